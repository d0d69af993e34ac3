// What is waiting for the person, at the top of the overview.

import { run } from '../lib/api.js'
import { h } from '../lib/dom.js'
import { baseName, bytes } from '../lib/format.js'
import { t } from '../lib/language.js'
import { link } from '../lib/route.js'
import { notice } from '../ui/parts.js'
import { region } from '../ui/region.js'
import { MAX_PENDING } from './pending.js'
import { valueOf } from './setting.js'

/**
 * @param {import('../ui/parts.js').Tone} tone
 * @param {string} text
 * @param {string} href
 */
const remind = (tone, text, href) => notice(tone, text, h('a', { class: 'button', href }, t('Review')))

/**
 * @param {string} workspace
 * @param {() => Promise<import('../lib/types.js').Status>} status
 */
export function reminders(workspace, status) {
  const load = () => Promise.all([status(), run('guard pending', { flags: { limit: MAX_PENDING } }), run('settings show')])
  return region(load, ([{ capturePaused, hygiene, retained, expiring, backup }, pending, settings]) => {
    const lax = !valueOf(settings, 'guard.enabled') || valueOf(settings, 'guard.mode') === 'report'
    return [
      settings.fault ? remind('bad', t('Your settings file has a mistake, so mostly defaults apply.'), link('settings'))
        : lax && remind('bad', t('The guard is stopping nothing.'), link('settings')),
      capturePaused && remind('bad', t('The store is full, so new content is not being protected.'), link('settings')),
      pending.length > 0 && remind('warn', t('{n} call is waiting for your approval.|{n} calls are waiting for your approval.', { n: pending.length }), link('guard')),
      !!expiring?.sessions && remind('warn', t('Claude Code will soon delete {n} old session. Archive it to keep it.|Claude Code will soon delete {n} old sessions. Archive them to keep them.',
        { n: expiring.sessions }), link('sessions', { state: 'expiring' })),
      backup?.failure && remind('warn', t('The last backup failed: {error}', { error: backup.failure.error }), link('backups')),
      !!retained?.due && remind('plain', t('{n} retained file is due for a look.|{n} retained files are due for a look.', { n: retained.due }), link('retained')),
      hygiene.reclaimable.files > 0 && remind('plain', t('{n} leftover file ({size}) can be cleared from {name}.|{n} leftover files ({size}) can be cleared from {name}.',
        { n: hygiene.reclaimable.files, size: bytes(hygiene.reclaimable.bytes), name: baseName(workspace) }), link('hygiene', { ws: workspace })),
    ]
  }, { live: true, quiet: true })
}
