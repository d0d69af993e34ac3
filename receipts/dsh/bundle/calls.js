// Puts each tool call before wakebook, enforces the answer in both seams, and reports how the call ended.

import { tell } from './reporter.js'
import { Shells } from './shells.js'

/**
 * @typedef {import('./types.js').Exec} Exec
 * @typedef {import('./types.js').Result} Result
 * @typedef {import('./types.js').Decision} Decision
 */

/**
 * @typedef {object} Call
 * @property {Exec} exec
 * @property {string} top
 * @property {{id: string} & Record<string, unknown>} fields what the hook is told of it
 * @property {import('./types.js').Answer} [answer]
 * @property {boolean} [late] another plugin kept it from our first seam
 * @property {string} [request] the ID of the host's latest request for approval
 * @property {boolean} [prompted] that request was put to someone
 * @property {string} [approval] its outcome
 * @property {number} [began] when the tool began to run
 * @property {boolean} [ended]
 */

const FIRST = { prepend: true }
/** The tools that make further calls while they run. */
const SCRIPTS = ['run_code', 'workflow']

/**
 * DeepSeek Harness words a refusal by its policy as if the person had made it.
 * @param {Call} call
 */
const unanswered = call => call.approval === undefined || call.approval === 'unavailable' || (call.approval === 'rejected' && !call.prompted)

export class Calls {
  /** @type {Map<Exec, Call>} */
  #open = new Map()
  #repeats = 0

  /**
   * @param {import('./types.js').Context} ctx
   * @param {import('./reporter.js').Reporter} reporter
   * @param {Map<string, {changesFiles: boolean}>} own wakebook's own tools, by name
   */
  constructor(ctx, reporter, own) {
    this.reporter = reporter
    this.own = own
    this.shells = new Shells(ctx.tools)
    ctx.on('tools/pre-execute', this.#before.bind(this), FIRST)
    ctx.on('approval/request', this.#prompt.bind(this), FIRST)
    ctx.on('session/event', this.#logged.bind(this))
    ctx.on('tools/execute', this.#around.bind(this), FIRST)
    ctx.on('tools/post-execute', this.#reword.bind(this))
    ctx.on('tools/result', this.#after.bind(this))
    if (ctx.tools.guard) ctx.tools.guard(this.#guard.bind(this))
    else tell('wakebook: this DeepSeek Harness has no ctx.tools.guard, so another plugin can let a blocked call run.')
  }

  /**
   * Returns the ID under which a call is recorded.
   * @param {Exec} exec
   */
  idOf(exec) {
    return this.#open.get(exec)?.fields.id ?? exec.callId
  }

  /** @param {Exec} exec */
  #call(exec) {
    let call = this.#open.get(exec)
    if (call) return call
    const session = exec.agent?.session
    const top = this.reporter.top(session)
    const others = [...this.#open.values()].filter(other => other.top === top)
    const maker = exec.parent ? session?.header.id : session?.header.parentSession
    const script = others.findLast(other => SCRIPTS.includes(other.exec.name) && other.exec.agent?.session.header.id === maker)
    // The model chooses the ID, and a subagent may choose its parent's.
    const id = others.some(other => other.fields.id === exec.callId) ? `${exec.callId}#${++this.#repeats}` : exec.callId
    const fields = { id, name: exec.name, arguments: exec.arguments, within: script?.fields.id, shell: this.shells.of(exec), own: this.own.get(exec.name) }
    this.#open.set(exec, (call = { exec, top, fields }))
    return call
  }

  /**
   * @param {Exec} exec
   * @param {() => Promise<Decision>} next
   * @returns {Promise<Decision>}
   */
  async #before(exec, next) {
    const call = this.#call(exec)
    const { decision, reason } = (call.answer = await this.reporter.send(exec.agent?.session, 'tools/pre-execute', { call: call.fields }))
    if (decision === 'deny') return { kind: 'deny', reason }
    const theirs = await next() // to return "allow" would skip the other plugins
    if (decision === 'pass' || theirs.kind === 'deny') return theirs
    return { kind: 'ask', reason: theirs.reason ? `${reason}\n${theirs.reason}` : reason }
  }

  /**
   * Holds even if another plugin skips or overrules the first seam.
   * @param {Exec} exec
   */
  #guard(exec) {
    const call = this.#call(exec)
    call.late ||= !call.answer
    call.answer ??= this.reporter.sendNow(exec.agent?.session, 'tools/pre-execute', { call: call.fields })
    const { decision, reason, refusal } = call.answer
    // An approval counts only if the question had our reason in it.
    if (decision === 'ask' && call.late) call.approval = undefined
    return decision === 'pass' || (decision === 'ask' && call.approval === 'allowed-once') ? undefined : (refusal ?? reason)
  }

  /**
   * @param {import('./types.js').Session | undefined} session
   * @param {(call: Call) => boolean} wanted
   */
  #waiting(session, wanted) {
    return [...this.#open.values()].findLast(call => call.exec.agent?.session === session && call.began === undefined && wanted(call))
  }

  /**
   * @param {{agent?: import('./types.js').Agent, callId?: string}} request
   * @param {() => unknown} next
   */
  #prompt(request, next) {
    const call = this.#waiting(request.agent?.session, c => c.exec.callId === request.callId)
    if (call) call.prompted = true
    return next()
  }

  /**
   * @param {import('./types.js').Session} session
   * @param {import('./types.js').SessionEvent} event
   */
  #logged(session, { type, data }) {
    if (type === 'approval/asked') {
      const call = this.#waiting(session, c => c.exec.callId === data.callId && c.exec.name === data.toolName)
      if (call) call.request = data.id
    } else if (type === 'approval/decided') {
      const call = this.#waiting(session, c => c.request === data.id)
      if (call) call.approval = data.outcome
    }
  }

  /**
   * @param {Exec} exec
   * @param {() => Promise<Result>} next
   */
  async #around(exec, next) {
    const call = this.#call(exec)
    call.began = performance.now()
    const result = await next()
    this.shells.ran(exec, result, call.answer?.earlier)
    // The point after a call is taken while the model thinks, unless what comes next would not wait for it.
    if (exec.parent || call.late) await this.#end(call, result)
    return result
  }

  /**
   * Says why a call was refused, and how to approve it, where the host had nobody to ask.
   * @param {Exec} exec
   * @param {Result} result
   * @param {() => unknown} next
   */
  #reword(exec, result, next) {
    const call = this.#open.get(exec)
    if (call?.answer?.decision !== 'ask' || !result.isError || !call.request || !unanswered(call)) return next()
    const text = call.answer.refusal ?? call.answer.reason ?? ''
    tell(text)
    return { kind: 'block', feedback: [{ type: 'text', text: `Error: ${text}` }] }
  }

  /**
   * @param {Exec} exec
   * @param {Result} result
   */
  #after(exec, result) {
    const call = this.#call(exec)
    this.#open.delete(exec)
    return this.#end(call, result)
  }

  /**
   * Reports the end of a call, once, and without its output.
   * @param {Call} call
   * @param {Result} result
   */
  async #end(call, { isError, error, value }) {
    if (call.ended || call.answer?.decision === 'deny') return
    call.ended = true
    const result = {
      isError, code: error?.info?.code, ran: call.began !== undefined, ms: Math.round(performance.now() - (call.began ?? performance.now())),
      exitCode: value?.exitCode, aborted: value?.aborted, timedOut: value?.timedOut, rejected: call.approval === 'rejected' && call.prompted,
    }
    await this.reporter.send(call.exec.agent?.session, 'tools/result', { call: call.fields, result })
  }
}
