// Offers the model the tools that the wakebook program defines.

import { messageOf, tell } from './reporter.js'

/**
 * @param {import('./types.js').Context} ctx
 * @param {import('./reporter.js').Reporter} reporter
 * @param {import('./calls.js').Calls} calls
 */
export async function registerTools(ctx, reporter, calls) {
  const listed = await reporter.binary.run(['tool', 'list', '--json'], {})
  if (!Array.isArray(listed?.tools)) throw new Error(listed?.error?.message ?? 'it lists no tools')
  for (const { name, description, inputSchema, changesFiles } of listed.tools) {
    try {
      ctx.tools.register({
        name,
        description,
        parameters: inputSchema,
        output: { schema: {}, render: (/** @type {unknown} */ _, /** @type {unknown} */ value) => [{ type: 'text', text: JSON.stringify(value) }] },
        async execute(/** @type {unknown} */ args, /** @type {import('./types.js').Exec} */ exec) {
          const { agent, callId, signal } = exec
          const verb = [
            'tool', 'call', name,
            `--workspace=${agent?.session.header.cwd ?? process.cwd()}`, `--session=${reporter.top(agent?.session)}`, `--call=${calls.idOf(exec)}`,
          ]
          let value = await reporter.binary.run(verb, args, { signal })
          // The program has a question for the person if the call would change files.
          const reason = value?.question
          if (value?.error && reason && agent && (await ctx.get('approval')?.request({ agent, toolName: name, callId, reason, signal })) === 'allowed-once') {
            value = await reporter.binary.run([...verb, '--approved'], args, { signal })
          }
          if (value?.error) throw new Error(`${value.error.code}: ${value.error.message}`)
          return value
        },
      })
      calls.own.set(name, { changesFiles })
    } catch (error) {
      tell(`wakebook: the tool ${name} is not offered: ${messageOf(error)}`) // another plugin may have the name
    }
  }
}
