import { run } from '../lib/api.js'
import { fill, h } from '../lib/dom.js'
import { ago, baseName, bytes, number } from '../lib/format.js'
import { t } from '../lib/language.js'
import { go, link } from '../lib/route.js'
import { workspaces } from '../lib/workspaces.js'
import { chart, lastDays, totals } from '../ui/chart.js'
import { button, segments, workspacePicker } from '../ui/controls.js'
import { dialog } from '../ui/dialog.js'
import { badge, card, code, empty, figure, heading, list, meta, meter, notice, row } from '../ui/parts.js'
import { region } from '../ui/region.js'
import { protection } from './protection.js'
import { reminders } from './reminders.js'

const RANGES = [7, 30, 90]

/** @type {import('./table.js').Draw} */
export async function overview({ query }) {
  const { all, chosen } = await workspaces(query.ws)
  const days = RANGES.find(n => String(n) === query.days) ?? 30
  const summary = () => run('audit summary', { workspace: query.ws, flags: { by: 'day', since: lastDays(days)[0].key } })
  const status = () => run('status', { workspace: chosen })
  const proof = h('div')
  return [
    heading(t('Overview'), t('What your agents did, and what was stopped.'), workspacePicker(all, query.ws ?? '', true),
      segments(t('Period'), RANGES.map(n => [String(n), t('{n} days', { n })]), String(days), n => go({ days: n }))),
    reminders(chosen, status),
    region(summary, data => verdicts(data, days), { live: true }),
    h('div', 'thirds',
      card(t('Protection'), protection(chosen)),
      card(t('Workspaces'), region(() => run('workspaces'), workspaceList, { live: true })),
      card(t('Journal and disk'), [region(status, store, { live: true }), proof],
        button(t('Verify'), async () => fill(proof, verdictOnJournal(await run('verify')))))),
  ]
}

/**
 * @param {import('../lib/types.js').Summary} summary
 * @param {number} days
 */
function verdicts(summary, days) {
  const [stopped, questioned, passed] = totals(summary.decisions)
  const all = stopped + questioned + passed
  if (all === 0) {
    return card('', empty('guard', t('No calls in the last {n} days', { n: days }),
      t('Connect your agents once, then start a session. Each call will show here as it happens.'), h('pre', 'command', 'wakebook init')))
  }
  /** @param {number} n */
  const share = n => t('{share}% of verdicts', { share: Math.round((1000 * n) / all) / 10 })
  const rules = Object.entries(summary.findings).slice(0, 6)
  return [
    h('div', 'figures', figure(t('Verdicts'), number(all), t('in the last {n} days', { n: days })), figure(t('Passed'), number(passed), share(passed)),
      figure(t('Questioned'), number(questioned), share(questioned)), figure(t('Stopped'), number(stopped), share(stopped))),
    h('div', 'wide-narrow',
      card(t('Verdicts over time'), chart(summary, days)),
      card(t('Frequent rules'), rules.length === 0
        ? empty('check', t('No rule has fired'), t('Every call so far was harmless.'))
        : h('ul', 'ranking', rules.map(([rule, n = 0]) => h('li', '',
          h('a', { href: link('guard', { q: rule }) }, code(rule)), h('span', '', number(n)), meter(n / (rules[0][1] ?? n))))))),
  ]
}

/** @param {import('../lib/types.js').Workspace[]} all */
function workspaceList(all) {
  if (all.length === 0) return h('p', 'aside', t('A folder appears here once an agent has worked in it.'))
  return list(all, w => row([
    h('a', { href: link('sessions', { ws: w.workspace }), title: w.workspace, class: 'name', 'data-row': true }, baseName(w.workspace)),
    meta(t('{n} session|{n} sessions', { n: w.sessions }), ago(w.last)),
  ], w.gone && badge(t('Folder is gone'), 'warn')), 4)
}

/** @param {import('../lib/types.js').Status} status */
function store({ events, sealed, disk }) {
  const share = disk.contentBytes / disk.maxContentBytes
  const showSeal = async () => dialog(t('The journal’s seal'), [
    h('p', 'muted', t('Keep this on another machine. Checking against it later exposes even a history that was rewritten and signed again.')),
    h('pre', 'command', (await run('seal')).seal)])
  return h('ul', 'rows',
    row([h('div', 'name', t('{n} event|{n} events', { n: events }), ' · ', bytes(disk.journalBytes)),
      meta(events > 0 && (sealed < events ? t('{n} not yet sealed', { n: events - sealed }) : t('All sealed')))],
    events > 0 && button(t('Seal'), showSeal, { kind: 'quiet' })),
    row([h('div', 'name', t('{size} of file content', { size: bytes(disk.contentBytes) })), meta(t('The limit is {size}', { size: bytes(disk.maxContentBytes) })),
      meter(share, share > 0.9 ? 'warn' : 'accent')]))
}

/** @param {import('../lib/types.js').Outputs['verify']} result */
function verdictOnJournal({ ok, events, problems }) {
  if (ok) return notice('good', t('Intact: {n} event was checked.|Intact: {n} events were checked.', { n: events }))
  return notice('bad', [t('The journal is damaged or has been tampered with.'), list(problems, p => row([p.problem, meta(p.file)]), 5)])
}
