import { run } from '../lib/api.js'
import { h } from '../lib/dom.js'
import { ago, bytes, number, shortSession } from '../lib/format.js'
import { chinese, t } from '../lib/language.js'
import { go, link, note } from '../lib/route.js'
import { workspaces } from '../lib/workspaces.js'
import { button, search, segments, select, workspacePicker } from '../ui/controls.js'
import { badge, card, code, empty, figure, heading, list, meta, notice, row } from '../ui/parts.js'
import { refresh, region } from '../ui/region.js'
import { toast } from '../ui/toast.js'
import { noWorkspace } from './files.js'
import { planCleanUp, runs } from './hygiene-runs.js'
import { override, overrides, takesAway } from './overrides.js'

/** @typedef {import('../lib/types.js').Entry} Entry */

/** @type {[string, string][]} */
const ACTIONS = [['retain', t('Keep')], ['review', t('Undecided')], ['archive', t('Archive')], ['delete', t('Delete')]]

/** @type {Record<string, string | undefined>} the verb's own reasons say more, but only in English */
const SIGNALS = {
  'litter-name': t('Named like a leftover'), 'scratch-folder': t('In a scratch folder'), 'copy-name': t('Named like a copy'), 'draft-name': t('Named like a draft'),
  'duplicate': t('Another file has the same content'), 'agent-made': t('An agent made it'), 'never-read': t('Never read since'), 'read-later': t('Read later'),
  'deliverable': t('Among deliverables'), 'referenced': t('A project file names it'), 'person-edited': t('A person edited it'),
  'ambiguous-change': t('Unclear who changed it'), 'too-young': t('Too new to clear'),
}

/** @type {Set<string>} the workspaces whose filters stay, and keep the focus, while the catalog loads again */
const drawn = new Set()

/** @type {import('./table.js').Draw} */
export async function hygiene({ query }) {
  const { all, chosen: workspace } = await workspaces(query.ws)
  note({ ws: workspace })
  const drawnBefore = drawn.has(workspace)
  drawn.add(workspace)
  const scan = async () => {
    toast('good', t('Looked at {n} file.|Looked at {n} files.', { n: (await run('hygiene scan', { workspace })).files }))
    await refresh()
  }
  const prune = () => run('hygiene prune', { workspace }).then(() => refresh())
  const toolbar = h('div', { class: 'toolbar', hidden: !drawnBefore }, search(t('Filter by path'), query.q),
    segments(t('Recommendation'), [['', t('All')], ['archive,delete', t('To clear')], ['review', t('Undecided')], ['retain', t('Keep')]], query.show ?? '', show => go({ show })))
  const summary = () => region(() => run('hygiene status', { workspace }), ({ latestScan, reclaimable, quarantined, entries }) => {
    if (!latestScan) return card('', empty('hygiene', t('Not scanned yet'), t('A scan says what each file is worth, and why. It changes none of your files.'), button(t('Scan now'), scan, { kind: 'primary' })))
    return [
      h('div', 'figures',
        figure(t('Can be cleared'), bytes(reclaimable.bytes), t('{n} file|{n} files', { n: reclaimable.files })),
        figure(t('In quarantine'), bytes(quarantined.bytes), t('{n} file|{n} files', { n: quarantined.files })),
        figure(t('Files scanned'), number(latestScan.files), ago(latestScan.time))),
      latestScan.truncated && notice('warn', t('The scan reached a limit, so some files were not assessed.')),
      !!entries.stale && notice('plain', t('{n} entry is of a file that has gone or changed.|{n} entries are of files that have gone or changed.', { n: entries.stale }), button(t('Remove from the catalog'), prune)),
      !entries.pending && card('', empty('check', t('All tidy'), t('The last scan found no leftovers.'))),
    ]
  })
  const pending = () => region(() => run('hygiene catalog', { workspace, flags: { 'dry-run': true } }), found => {
    const entries = found.entries.filter(entry => entry.status === 'pending')
    toolbar.hidden = entries.length === 0
    return entries.length > 0 && catalog(entries, workspace, query)
  }, { quiet: true })
  return [
    heading(t('Hygiene'), t('Clear away what agents left behind. Every clean-up can be taken back.'), workspacePicker(all, workspace),
      workspace && [button(t('Scan'), scan, { icon: 'search' }), button(t('Plan a clean-up'), () => planCleanUp(workspace), { kind: 'primary', icon: 'hygiene' })]),
    workspace ? [summary(), toolbar, pending(), runs(workspace)] : noWorkspace(),
  ]
}

/**
 * @param {Entry[]} entries
 * @param {string} workspace
 * @param {import('../lib/route.js').Route['query']} query
 */
function catalog(entries, workspace, { q = '', show = '' }) {
  const chosen = overrides(workspace)
  const order = ACTIONS.map(([action]) => action)
  const shown = entries
    .filter(e => (!show || show.split(',').includes(e.recommendation)) && e.relativePath.toLowerCase().includes(q.toLowerCase()))
    .sort((a, b) => order.indexOf(b.recommendation) - order.indexOf(a.recommendation) || b.size - a.size)
  return card(t('Catalog'), shown.length > 0 ? list(shown, entry => entryRow(entry, workspace, chosen.get(entry.relativePath)), 50) : empty('search', t('No file matches'), t('Try fewer words, or clear the filters.')))
}

/**
 * @param {Entry} entry
 * @param {string} workspace
 * @param {string} [chosen] the person's override
 */
function entryRow(entry, workspace, chosen) {
  const path = entry.relativePath
  const mark = badge(t('Your choice'), 'accent')
  mark.hidden = !chosen
  const choice = select(t('Action for {path}', { path }), ACTIONS, chosen ?? entry.recommendation, action => {
    mark.hidden = action === entry.recommendation
    override(workspace, [path], mark.hidden ? undefined : action)
  })
  for (const option of choice.options) option.disabled = !entry.eligible && takesAway(option.value)
  choice.dataset.row = ''
  const why = chinese && entry.signals.length > 0 && entry.valueClass !== 'protected' ? entry.signals.map(signal => SIGNALS[signal] ?? signal) : entry.reasons
  return row([h('div', 'name', code(path)), meta(bytes(entry.size), ...why,
    entry.session && h('a', { href: link('sessions', { call: entry.call }, entry.session) }, t('Session {id}', { id: shortSession(entry.session) })))],
  mark, entry.valueClass === 'protected' ? badge(t('Protected'), 'good') : choice)
}
