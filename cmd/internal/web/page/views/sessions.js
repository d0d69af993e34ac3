import { run } from '../lib/api.js'
import { h } from '../lib/dom.js'
import { ago, baseName, hostName, shortSession } from '../lib/format.js'
import { t } from '../lib/language.js'
import { go, link } from '../lib/route.js'
import { workspaces } from '../lib/workspaces.js'
import { button, search, select, workspacePicker } from '../ui/controls.js'
import { badge, card, code, empty, heading, list, meta, worded } from '../ui/parts.js'
import { region } from '../ui/region.js'
import { selection } from '../ui/selection.js'
import { exportButton } from './export.js'
import { changeList } from './files.js'
import { manageButtons } from './manage.js'

/** @typedef {import('../lib/types.js').Session} Session */

const PAGE = 50
const WORKSPACES_SEARCHED = 8

/** @type {import('../ui/parts.js').Words} */
const STATES = { archived: [t('Archived'), 'plain'], deleted: [t('Deleted'), 'bad'] }

/** @type {import('./table.js').Draw} */
export async function sessions({ query }) {
  const { all } = await workspaces(query.ws)
  const { q, ws, host, state, since } = query
  const limit = Number(query.limit) || PAGE
  const flags = { host, since, limit, ...(state === 'expiring' ? { expiring: true } : { state }) }
  const load = () => (q ? run('sessions search', { workspace: ws, flags, args: q.split(/\s+/) }) : run('sessions list', { workspace: ws, flags: { ...flags, titles: true } }))
  const ticked = new Set()
  return [
    heading(t('Sessions'), t('Every conversation with an agent, and what it did to your files.'), exportButton({ workspace: ws, flags: { host, since } }, 'wakebook')),
    h('div', 'toolbar', search(t('Search conversations, commands and files'), q), workspacePicker(all, ws ?? '', true),
      select(t('Host'), [['', t('All hosts')], ...['claude-code', 'codex', 'dsh'].map(name => /** @type {[string, string]} */ ([name, hostName(name)]))], host ?? '', value => go({ host: value })),
      select(t('Period'), [['', t('Any time')], ['today', t('Today')], ['7d', t('{n} days', { n: 7 })], ['30d', t('{n} days', { n: 30 })]], since ?? '', value => go({ since: value })),
      select(t('State'), [['', t('All but deleted')], ['active', t('Active')], ['expiring', t('Expiring')], ['archived', t('Archived')], ['deleted', t('Deleted')]], state ?? '', value => go({ state: value }))),
    q && (ws ? [ws] : all.slice(0, WORKSPACES_SEARCHED)).map(workspace => changesTo(q, workspace)),
    card('', region(load, found => {
      if (found.length > 0) return [sessionList(found, ticked), found.length >= limit && h('div', 'more', button(t('Show older'), () => go({ limit: String(limit * 3) }), { kind: 'quiet' }))]
      if (q || ws || host || state || since) return empty('search', t('No session matches'), t('Try fewer words, or clear the filters.'), h('a', { class: 'button', href: link('sessions') }, t('Clear the filters')))
      return empty('sessions', t('No sessions yet'), t('Connect your agents, and bring in the sessions that they already have.'), h('pre', 'command', 'wakebook init\nwakebook import sessions'))
    }, { live: !q })),
  ]
}

/**
 * A search may be for a file. If it is not a path in the workspace, there is nothing to say of it.
 * @param {string} path
 * @param {string} workspace
 */
const changesTo = (path, workspace) => region(() => run('why', { workspace, flags: { limit: 3 }, args: [path] }).then(why => why.changes, () => []),
  found => found.length > 0 && card([t('Latest changes to {path}', { path }), ' ', badge(baseName(workspace))], changeList(found, workspace),
    h('a', { href: link('files', { ws: workspace, q: path }) }, t('Whole history'))), { quiet: true })

/**
 * @param {Session[]} found
 * @param {Set<string>} ticked
 */
function sessionList(found, ticked) {
  const { bar, box } = selection(found, s => s.session, ticked, manageButtons, t('{n} session|{n} sessions', { n: found.length }))
  return [bar, list(found, s => h('li', 'row linked', box(s, s.title || s.session),
    h('div', 'grow',
      h('a', { class: 'name', href: link('sessions', {}, s.session), 'data-row': true }, s.title || t('Session {id}', { id: shortSession(s.session) })),
      meta(hostName(s.host), s.workspace && h('span', { title: s.workspace }, baseName(s.workspace)), s.calls > 0 && t('{n} call|{n} calls', { n: s.calls }), s.title && code(shortSession(s.session))),
      s.excerpts?.slice(0, 2).map(excerpt => h('p', 'excerpt', excerpt.text))),
    h('div', 'actions', STATES[s.state] && worded(STATES, s.state), s.state === 'active' && s.expires && Date.parse(s.expires) - Date.now() < 7 * 86_400_000 && badge(t('Its host will delete it soon'), 'warn'),
      h('span', 'muted small', ago(s.updated)))), found.length)]
}
