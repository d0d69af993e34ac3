// Loads the installed bundle into a stand-in for DeepSeek Harness, passes it read-only calls through
// every seam, and prints the seconds for which the last one was held up. No command is run.
// Usage: node row_hook_dsh.mjs ENTRY_FILE SESSION < CALLS_AS_JSON

import { readFileSync } from 'node:fs'
import { pathToFileURL } from 'node:url'

const listeners = new Map()
let guard, stop
const { apply } = await import(pathToFileURL(process.argv[2]).href)
await apply({
  on: (event, listener) => listeners.set(event, listener),
  effect: setUp => (stop = setUp()),
  get() {},
  tools: { guard: check => (guard = check), register() {} },
})

const agent = { session: { header: { id: process.argv[3], cwd: process.cwd() } } }
let held
for (const call of JSON.parse(readFileSync(0, 'utf8'))) {
  const exec = { callId: call.id, name: call.name, arguments: call.arguments, agent }
  const began = performance.now()
  const decision = await listeners.get('tools/pre-execute')(exec, async () => ({ kind: 'allow' }))
  if (decision.kind !== 'allow' || guard(exec)) throw new Error(`refused: ${decision.reason}`)
  const result = await listeners.get('tools/execute')(exec, async () => ({ isError: false, value: { exitCode: 0 } }))
  await listeners.get('tools/post-execute')(exec, result, async () => ({ kind: 'accept' }))
  const recorded = listeners.get('tools/result')(exec, result)
  await new Promise(setImmediate) // starting the second hook holds the host up too
  held = performance.now() - began
  await recorded // in the host, the model is thinking by now
}
await stop()
console.log(held / 1000)
