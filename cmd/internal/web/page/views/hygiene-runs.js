// Applying a hygiene plan, and taking a run back.

import { run } from '../lib/api.js'
import { h } from '../lib/dom.js'
import { ago, bytes } from '../lib/format.js'
import { t } from '../lib/language.js'
import { button } from '../ui/controls.js'
import { dialog, propose } from '../ui/dialog.js'
import { badge, card, code, list, meta, notice, row, worded } from '../ui/parts.js'
import { region } from '../ui/region.js'
import { toast } from '../ui/toast.js'
import { decisions, override } from './overrides.js'

/** @typedef {import('../lib/types.js').HygieneRun} HygieneRun */

/** @type {import('../ui/parts.js').Words} */
const EFFECTS = { archived: [t('to quarantine'), 'accent'], deleted: [t('remove'), 'bad'], moved: [t('move'), 'accent'], kept: [t('Keep'), 'plain'] }

/** @param {HygieneRun} outcome */
const affected = outcome => outcome.results.filter(r => r.status !== 'failed' && r.effect !== 'kept')

/**
 * @param {HygieneRun['results']} results
 * @param {boolean} back the run is being taken back
 */
const resultList = (results, back) => list(results, r => row([code(r.relativePath), meta(bytes(r.size), r.message ?? r.code)],
  r.status === 'failed' ? badge(t('Left alone'), 'warn') : back ? badge(t('bring back'), 'good') : worded(EFFECTS, r.effect)))

/**
 * @param {HygieneRun} done
 * @param {boolean} back
 * @param {string} text
 */
function report(done, back, text) {
  if (done.failed > 0) dialog(t('Not all of it was done'), [h('p', 'muted', text), resultList(done.results.filter(r => r.status === 'failed'), back)])
  else toast('good', text)
}

/** @param {string} workspace */
export async function planCleanUp(workspace) {
  const plan = await run('hygiene plan', { workspace, flags: { decisions: await decisions(workspace) } })
  const flags = { plan: plan.planId, token: plan.token }
  propose({
    title: t('Clean up the workspace'),
    action: t('Apply'),
    preview: () => run('hygiene apply', { workspace, flags: { ...flags, 'dry-run': true } }),
    draw: preview => (affected(preview).length + preview.failed === 0 ? h('p', '', t('There is nothing to clear away.')) : [
      h('p', 'muted', t('{n} file ({size}) will leave the workspace. You can bring it back.|{n} files ({size}) will leave the workspace. You can bring them back.',
        { n: affected(preview).length, size: bytes(affected(preview).reduce((sum, r) => sum + r.size, 0)) })),
      plan.deferred > 0 && notice('plain', t('{n} more must wait for another plan.', { n: plan.deferred })),
      resultList(preview.results, false),
    ]),
    possible: preview => affected(preview).length > 0,
    apply: async () => {
      const done = await run('hygiene apply', { workspace, flags: { ...flags, confirm: true } })
      // A choice to keep a file holds for the next plan too.
      override(workspace, affected(done).map(r => r.relativePath))
      report(done, false, t('Cleared {n} file.|Cleared {n} files.', { n: affected(done).length }))
    },
  })
}

/**
 * @param {string} workspace
 * @param {string} id
 */
const takeBack = (workspace, id) => propose({
  title: t('Take the clean-up back'),
  action: t('Restore'),
  preview: () => run('hygiene restore', { workspace, flags: { run: id, 'dry-run': true } }),
  draw: preview => (preview.results.length > 0 ? [h('p', 'muted', t('No file that is there now is overwritten.')), resultList(preview.results, true)] : h('p', '', t('There is nothing to change.'))),
  possible: preview => affected(preview).length > 0,
  apply: async () => {
    const done = await run('hygiene restore', { workspace, flags: { run: id, confirm: true } })
    report(done, true, t('Brought back {n} file.|Brought back {n} files.', { n: affected(done).length }))
  },
})

/** @param {string} workspace */
export const runs = workspace => region(() => run('log', { workspace, flags: { type: 'hygiene.started', limit: 40 } }), started => {
  const restored = new Set(started.map(e => e.data.restores))
  const cleanUps = started.filter(e => !e.data.restores).reverse()
  return cleanUps.length > 0 && card(t('Past clean-ups'), list(cleanUps, e => row(
    [h('div', 'name', t('{n} file|{n} files', { n: e.data.steps?.length ?? 0 })), meta(ago(e.time), e.data.automatic && t('Automatic'), code(e.id.slice(0, 12)))],
    restored.has(e.id) && badge(t('Taken back'), 'good'), button(t('Restore'), () => takeBack(workspace, e.id), { icon: 'undo', key: e.id })), 5))
}, { quiet: true })
