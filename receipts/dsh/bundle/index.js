// wakebook's bundle for DeepSeek Harness. It carries events to the wakebook
// program and its answers back. Every judgement is the program's.

import { Binary, defaultPath } from './binary.js'
import { Calls } from './calls.js'
import { openInbox } from './inbox.js'
import { offerPage } from './page.js'
import { Reporter, messageOf, tell } from './reporter.js'
import { watchSessions } from './sessions.js'
import { registerTools } from './tools.js'

export const name = 'wakebook'
export const inject = ['tools']

/** Set while some copy of the bundle is at work in this process. */
const LOADED = Symbol.for('wakebook.bundle')

/**
 * Never fails: an exception here would stop the host from booting.
 * @param {import('./types.js').Context} ctx
 * @param {{binary?: string}} [config]
 */
export async function apply(ctx, config) {
  if (Reflect.get(globalThis, LOADED)) {
    tell('wakebook is installed twice in this profile; the second copy does nothing. "wakebook doctor" says how to remove it.')
    return
  }
  const reporter = new Reporter(new Binary(config?.binary || defaultPath()))
  try {
    const calls = new Calls(ctx, reporter, new Map())
    const closeSessions = watchSessions(ctx, reporter)
    ctx.effect(() => {
      Reflect.set(globalThis, LOADED, true)
      return () => {
        Reflect.deleteProperty(globalThis, LOADED)
        return closeSessions()
      }
    })
    openInbox(ctx)
    offerPage(ctx, reporter.binary)
    await registerTools(ctx, reporter, calls).catch(async error => {
      await reporter.send(undefined, 'ping')
      if (!reporter.outage) tell(`wakebook: its tools are not offered: ${messageOf(error)}`)
    })
  } catch (error) {
    tell(`wakebook could not attach to this DeepSeek Harness, so calls may be neither guarded nor recorded: ${messageOf(error)}`)
  }
}
