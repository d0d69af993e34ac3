// Archiving, deleting and recovering sessions, several at once.

import { run } from '../lib/api.js'
import { h } from '../lib/dom.js'
import { bytes, shortSession } from '../lib/format.js'
import { t } from '../lib/language.js'
import { button } from '../ui/controls.js'
import { dialog, propose } from '../ui/dialog.js'
import { badge, code, list, meta, notice, row, worded } from '../ui/parts.js'
import { toast } from '../ui/toast.js'
import { OUTCOMES } from '../ui/words.js'

/** @typedef {import('../lib/types.js').Session} Session */

/** @type {{verb: `sessions ${'archive' | 'unarchive' | 'delete' | 'recover' | 'purge'}`, from: string[], label: string, about: string, danger?: boolean}[]} */
const ACTIONS = [
  { verb: 'sessions archive', from: ['active'], label: t('Archive'), about: t('The host stops listing these sessions. You can unarchive them at any time.') },
  { verb: 'sessions unarchive', from: ['archived'], label: t('Unarchive'), about: t('The host lists these sessions again.') },
  { verb: 'sessions delete', from: ['active', 'archived'], label: t('Delete'), about: t('The conversations move to wakebook’s recycle area, and files worth keeping are retained. Your workspace is not touched.') },
  { verb: 'sessions recover', from: ['deleted'], label: t('Recover'), about: t('The conversations go back to their host.') },
  { verb: 'sessions purge', from: ['deleted'], label: t('Delete for good'), about: t('The conversations leave the recycle area. This cannot be taken back.'), danger: true },
]

/** @param {import('../lib/types.js').Output} output */
const outputRow = output => row([code(output.path), meta(bytes(output.size), output.reason),
  output.excerpt && h('details', '', h('summary', 'muted small', t('What will be sent')), h('pre', 'command', output.excerpt))],
output.keep === null ? badge(t('To be reviewed'), 'warn') : output.keep ? badge(t('Retain'), 'good') : badge(t('Not retained')))

/**
 * @param {import('../lib/types.js').Managed} managed
 * @param {Session[]} chosen
 */
const results = (managed, chosen) => list(managed.results, r => row([
  h('div', 'actions', h('span', 'name grow', chosen.find(s => s.session === r.session)?.title || shortSession(r.session)), worded(OUTCOMES, r.status)),
  [r.reason, ...(r.notes ?? [])].map(text => text && h('div', 'muted small', text)),
  r.review?.to && r.outputs?.some(o => o.keep === null) && notice('warn', t('Excerpts of these files will be sent to {to} for review.', { to: r.review.to })),
  !!r.outputs?.length && list(r.outputs, outputRow, 10),
]))

/**
 * Returns a button for each thing that can be done to any of some sessions.
 * @param {Session[]} chosen
 */
export const manageButtons = chosen => ACTIONS.map(({ verb, from, label, about, danger }) => {
  const args = chosen.filter(s => from.includes(s.state)).map(s => s.session)
  return args.length > 0 && button(label, () => propose({
    title: `${label} · ${t('{n} session|{n} sessions', { n: args.length })}`, action: label, danger,
    preview: () => run(verb, { args }),
    draw: plan => [h('p', 'muted', about), results(plan, chosen)],
    possible: plan => plan.results.some(r => r.status === 'planned'),
    apply: async plan => {
      // One that the preview refused is not tried again, even if it could be done by now.
      const done = await run(verb, { args: plan.results.filter(r => r.status === 'planned').map(r => r.session), flags: { confirm: true } })
      if (done.results.some(r => r.status === 'refused' || r.status === 'failed')) dialog(t('Not all of it was done'), results(done, chosen))
      else toast('good', t('Done for {n} session.|Done for {n} sessions.', { n: done.results.length }))
    },
  }))
})
