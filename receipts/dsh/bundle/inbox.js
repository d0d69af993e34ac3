// Does for "wakebook sessions" what only the running host can: it says which sessions are in use, changes the registry,
// and asks the host's model. A request is a file in the host's folder, so only the person can leave one.

import { randomUUID } from 'node:crypto'
import { mkdirSync, readFileSync, readdirSync, renameSync, rmSync, rmdirSync, watch, writeFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { messageOf, tell } from './reporter.js'

/**
 * @typedef {import('./types.js').Context} Context
 * @typedef {{id: string, archived?: boolean, workspace?: string, before?: string}} Standing
 * @typedef {{provider: string, model: string}} Route
 */

/**
 * Never fails. Without an inbox, wakebook refuses to change sessions while this host runs.
 * @param {Context} ctx
 */
export function openInbox(ctx) {
  /** @type {Set<string>} */
  const working = new Set()
  ctx.on('agent/status', (/** @type {{agent: import('./types.js').Agent, status: string}} */ { agent, status }) => {
    if (status === 'idle') working.delete(agent.session.header.id)
    else working.add(agent.session.header.id)
  })

  /** @param {any} request */
  const serve = async request => {
    if (request.op === 'status') return status(ctx, request.ids ?? [], working)
    if (request.op === 'set') return set(ctx, request.standings, request.uncache)
    if (request.op === 'complete') return complete(ctx, request)
    throw new Error('the bundle is older than this wakebook; run "wakebook init" and restart the host')
  }

  ctx.effect(() => {
    const all = join(process.env.DSH_HOME?.trim().replace(/^~(?=$|[\\/])/, homedir()) || join(homedir(), '.dsh'), 'wakebook-inbox')
    const dir = join(all, String(process.pid))
    try {
      mkdirSync(all, { recursive: true, mode: 0o700 })
      for (const pid of readdirSync(all)) {
        if (Number(pid) === process.pid || !alive(Number(pid))) rmSync(join(all, pid), { recursive: true, force: true })
      }
      mkdirSync(dir, { recursive: true, mode: 0o700 })
      const look = () => void answerAll(dir, serve).catch(() => {}) // whoever asked gives up by itself
      const watcher = watch(dir, { persistent: false }, look).on('error', () => {})
      look()
      return () => {
        watcher.close()
        rmSync(dir, { recursive: true, force: true })
        try {
          rmdirSync(all)
        } catch {
          // Another host is running.
        }
      }
    } catch (error) {
      tell(`wakebook: sessions cannot be archived or deleted while this host runs: ${messageOf(error)}`)
      return () => {}
    }
  })
}

/** @param {number} pid */
function alive(pid) {
  try {
    return process.kill(pid, 0)
  } catch (error) {
    return /** @type {NodeJS.ErrnoException} */ (error).code === 'EPERM'
  }
}

/**
 * @param {string} dir
 * @param {(request: unknown) => Promise<unknown>} serve
 */
async function answerAll(dir, serve) {
  await Promise.all(readdirSync(dir).filter(name => name.endsWith('.request')).map(async name => {
    const base = join(dir, name.slice(0, -'.request'.length))
    const request = JSON.parse(readFileSync(`${base}.request`, 'utf8'))
    rmSync(`${base}.request`)
    const answer = await serve(request).then(value => ({ value }), error => ({ error: messageOf(error) }))
    writeFileSync(`${base}.tmp`, JSON.stringify(answer), { mode: 0o600 })
    renameSync(`${base}.tmp`, `${base}.answer`)
  }))
}

/**
 * @param {Context} ctx
 * @param {string[]} ids
 * @param {Set<string>} working
 */
function status(ctx, ids, working) {
  const route = ctx.get('llm') && ctx.get('agentDefaultModel')?.currentSelection?.()
  return {
    registry: Boolean(ctx.get('workspaceRegistry')),
    loaded: ids.filter(id => ctx.get('sessions').get(id)),
    working: ids.filter(id => working.has(id)),
    model: route && { provider: route.provider, model: route.model },
  }
}

/**
 * @param {Context} ctx
 * @param {Standing[]} standings
 * @param {boolean} [uncache]
 */
async function set(ctx, standings, uncache) {
  const registry = ctx.get('workspaceRegistry')
  // The host has no public way to unarchive.
  if (!['list', 'archiveSession', 'enqueueOperation', 'requireState', 'setState'].every(name => typeof registry?.[name] === 'function')) {
    throw new Error('this version keeps its registry in a way that is not known; stop it and try again')
  }
  for (const { id, archived, workspace, before } of standings) {
    if (archived) await registry.archiveSession(id)
    for (const w of registry.list()) {
      if (w.id !== workspace) {
        await w.detachSession(id)
      } else if (!w.sessionIds.includes(id) && (await w.status()) === 'ok') {
        await w.attachSession(id)
        if (!before || w.sessionIds.includes(before)) await w.insertSessionBefore(id, before)
      }
    }
    if (!archived && registry.archivedSessionIds.includes(id)) {
      await registry.enqueueOperation(() => {
        const state = registry.requireState()
        return registry.setState({ ...state, archivedSessionIds: state.archivedSessionIds.filter((/** @type {string} */ other) => other !== id) })
      })
    }
    if (uncache) await ctx.get('sessionProjectionCache')?.table?.delete?.(id)
  }
  return {}
}

/**
 * @param {Context} ctx
 * @param {{model: Route, system: string, question: string, deadline: number}} request
 */
async function complete(ctx, { model, system, question, deadline }) {
  const messages = [{ id: randomUUID(), role: 'user', content: [{ type: 'text', text: question }], source: { kind: 'plugin', plugin: 'wakebook' } }]
  const signal = AbortSignal.timeout(Math.max(deadline - Date.now(), 0))
  let text = ''
  let reason
  for await (const chunk of ctx.get('llm').stream({ ...model, system, messages, maxTokens: 8192, signal })) {
    if (chunk.type === 'text-delta') text += chunk.text
    else if (chunk.type === 'finish') reason = chunk.reason
  }
  if (reason?.kind !== 'stop') throw new Error(`the model's answer ended with ${JSON.stringify(reason ?? 'no reason')}`)
  return { text }
}
