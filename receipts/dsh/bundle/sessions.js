// Reports sessions, turns and instruction loads, and does what is due when an agent goes idle.

import { randomUUID } from 'node:crypto'

/**
 * @typedef {import('./types.js').Session} Session
 * @typedef {import('./types.js').Agent} Agent
 */

/** The host lists what its budget cut or dropped on a line of its own, ahead of any file's text. */
const BUDGET = /^(?:<system-reminder>\n)?(Workspace instruction budget [^\n]*)/

/**
 * @param {import('./types.js').Context} ctx
 * @param {import('./reporter.js').Reporter} reporter
 * @returns {() => Promise<unknown>} ends the sessions that are still open
 */
export function watchSessions(ctx, reporter) {
  /** @type {Set<Session>} */
  const open = new Set()
  /** @type {WeakMap<Session, {outage?: string, news?: string}>} what each session's model was last told */
  const told = new WeakMap()
  /** @type {WeakMap<Session, Agent>} */
  const agents = new WeakMap()

  /** @param {Session} session */
  const close = session => open.delete(session) && reporter.send(session, 'session/disposed')

  ctx.on('session/created', (/** @type {Session} */ session) => {
    if (reporter.top(session) !== session.header.id) return
    open.add(session)
    const source = !session.seq ? 'startup' : session.header.parentSession ? 'fork' : 'resume'
    reporter.send(session, 'session/created', { source })
  }, { prepend: true })
  ctx.on('session/disposed', close)

  ctx.on('session/event', (/** @type {Session} */ session, /** @type {import('./types.js').SessionEvent} */ { type, seq, data }) => {
    if (type === 'user/message' && data?.source?.kind === 'agent-instructions') {
      reporter.send(session, 'instructions', { seq, source: data.source, budget: BUDGET.exec(data.content?.[0]?.text)?.[1] })
    } else if (type === 'turn/start' || (type === 'compaction/end' && !data?.error)) {
      reporter.send(session, type, { turn: data?.turn })
    } else if (type === 'turn/end') {
      /** @type {{status: string}[]} */
      const jobs = ctx.get('jobs')?.list?.(agents.get(session)) ?? []
      reporter.send(session, type, { turn: data?.turn, reason: data?.reason?.kind, jobs: jobs.filter(job => /^(running|stopping)$/.test(job.status)).length })
    }
  })

  // The end of a turn seals the journal and starts idle maintenance. Headless exits once the agent's maintenance is over.
  ctx.on('agent/status', (/** @type {{agent: Agent, status: string}} */ { agent, status }) => {
    agents.set(agent.session, agent)
    if (status !== 'idle') return
    try {
      agent.runMaintenance?.(() => reporter.settled(agent.session))
    } catch {
      // Another plugin's maintenance is running. Ours goes on by itself, and shutdown waits for it.
    }
  })

  // The web page shows no standard error, so the conversation is where a person learns of an outage.
  ctx.on('agent/pre-step', async (/** @type {{agent: Agent, step: number}} */ { agent, step }, /** @type {() => Promise<any>} */ next) => {
    const decision = await next()
    if (!decision?.messages || (step === 1 && decision.messages.length === 0) || !open.has(agent.session)) return decision
    const news = step === 1 ? (await reporter.send(agent.session, 'agent/pre-step')).news : undefined
    const last = told.get(agent.session) ?? {}
    const notes = []
    if (reporter.outage && reporter.outage !== last.outage) notes.push(note('wakebook is not running', `Tell the user: ${reporter.outage}`))
    if (news && news !== last.news) notes.push(note('workspace hygiene', news))
    told.set(agent.session, { outage: reporter.outage, news: news ?? last.news })
    return notes.length > 0 ? { ...decision, messages: [...decision.messages, ...notes] } : decision
  })

  return () => {
    open.forEach(close)
    return reporter.drain()
  }
}

/**
 * @param {string} summary
 * @param {string} text
 */
function note(summary, text) {
  return { id: randomUUID(), role: 'user', content: [{ type: 'text', text }], source: { kind: 'plugin', plugin: 'wakebook', form: 'notice', summary } }
}
