// Who changed a file, and the points that a workspace can go back to.

import { run } from '../lib/api.js'
import { h } from '../lib/dom.js'
import { ago, hostName, shortSession, when } from '../lib/format.js'
import { t } from '../lib/language.js'
import { go, link, note } from '../lib/route.js'
import { workspaces } from '../lib/workspaces.js'
import { button, search, workspacePicker } from '../ui/controls.js'
import { dialog } from '../ui/dialog.js'
import { diff } from '../ui/diff.js'
import { badge, card, code, empty, heading, list, meta, row, worded } from '../ui/parts.js'
import { refresh, region } from '../ui/region.js'
import { restore } from '../ui/revert.js'
import { toast } from '../ui/toast.js'
import { OPS } from '../ui/words.js'

const PAGE = 50

/** @type {Record<string, string | undefined>} */
const REASONS = {
  'before-call': t('Before a call'), 'after-call': t('After a call'), 'before-restore': t('Before a restore'), 'after-restore': t('After a restore'),
  'before-hygiene': t('Before a clean-up'), 'after-hygiene': t('After a clean-up'), 'session-start': t('Session started'), 'turn-end': t('End of a turn'),
  'snapshot': t('Snapshot'), 'continued': t('Finished in the background'),
}

export const noWorkspace = () => card('', empty('file', t('No workspace yet'), t('Run this in a project’s folder, or let an agent work there.'), h('pre', 'command', 'wakebook snapshot')))

/** @type {import('./table.js').Draw} */
export async function files({ query }) {
  const { all, chosen: workspace } = await workspaces(query.ws)
  const { q } = query
  const limit = Number(query.limit) || PAGE
  note({ ws: workspace })
  const snapshot = async () => {
    toast('good', t('Saved a restore point of {n} file.|Saved a restore point of {n} files.', { n: (await run('snapshot', { workspace })).files }))
    await refresh()
  }
  /** @param {number} shown */
  const older = shown => shown >= limit && h('div', 'more', button(t('Show older'), () => go({ limit: String(limit * 3) }), { kind: 'quiet' }))
  const history = (path = '') => region(() => run('why', { workspace, flags: { limit }, args: [path] }), ({ changes }) => (changes.length > 0
    ? [changeList(changes, workspace), older(changes.length)]
    : empty('search', t('No change is recorded there'), t('Give the whole path from the top of the workspace, or a folder. A dot is everything.'))))
  const points = () => region(() => run('points', { workspace, flags: { limit } }), found => (found.length > 0
    ? [list(found.toReversed(), point => pointRow(point, workspace), limit), older(found.length)]
    : empty('history', t('No restore points yet'), t('One is taken around every call that may write. You can also take one yourself.'))), { live: true })
  return [
    heading(t('File history'), t('Find who changed a file, and go back to any point.'), workspacePicker(all, workspace),
      workspace && button(t('Take a restore point'), snapshot, { icon: 'plus' })),
    workspace ? [h('div', 'toolbar', search(t('A file or folder, even a deleted one'), q)),
      q ? card(t('Latest changes to {path}', { path: q }), history(q)) : [unprotected(workspace), card(t('Restore points'), points())]] : noWorkspace(),
  ]
}

/** @param {string} workspace */
const unprotected = workspace => region(() => run('status', { workspace }).then(status => status.unprotected), paths => paths.length > 0 && h('details', 'card',
  h('summary', 'aside', t('{n} path is in no restore point|{n} paths are in no restore point', { n: paths.length })),
  list(paths, left => row([code(left.path), meta(left.reason)]), 20)), { quiet: true })

/** @param {import('../lib/types.js').Why} change */
function author(change) {
  if (change.restore) return t('by a restore')
  if (change.hygieneRun) return t('by a clean-up')
  if (change.attribution === 'ambiguous') return t('by an agent or by someone else')
  if (change.attribution !== 'call') return t('outside any agent’s call')
  return h('a', { href: link('sessions', { call: change.call }, change.session), 'data-row': true },
    t('by {host} in session {id}', { host: hostName(change.host ?? ''), id: shortSession(change.session) }))
}

/**
 * @param {import('../lib/types.js').Why[]} changes
 * @param {string} workspace
 */
export const changeList = (changes, workspace) => list(changes, change => {
  const { path, earlierPoint } = change
  return row([h('div', 'name', worded(OPS, change.op), ' ', code(path)), meta(ago(change.time), author(change), change.command && code(change.command))],
    earlierPoint && !change.earlierExpired && button(t('Restore the version before'), () => restore(t('Restore {path}', { path }), workspace, earlierPoint, [path]), { key: path + change.time }))
}, changes.length)

/**
 * @param {import('../lib/types.js').Point} point
 * @param {string} workspace
 */
function pointRow(point, workspace) {
  const time = when(point.time)
  return row([
    h('div', 'name one-line', point.label || REASONS[point.reason] || point.reason, ' ', point.tool && h('code', 'muted', point.tool, ' ', point.command), ' ',
      point.coverage === 'partial' && badge(t('partial'), 'warn'), (point.expired || point.unavailable) && badge(t('expired'))),
    meta(time, t('{n} file|{n} files', { n: point.files }), point.changed > 0 && t('{n} changed', { n: point.changed }),
      point.session && h('a', { href: link('sessions', { call: point.call }, point.session), 'data-row': true }, t('Session {id}', { id: shortSession(point.session) }))),
  ],
  button(t('Compare with now'), () => dialog(t('Changes since {time}', { time }), diff({ workspace, args: [point.point] })).classList.add('wide'), { kind: 'quiet', key: `diff ${point.point}` }),
  button(t('Restore'), () => restore(t('Restore the workspace to {time}', { time }), workspace, point.point), { key: `restore ${point.point}` }))
}
