import { run } from '../lib/api.js'
import { fill, h } from '../lib/dom.js'
import { ago, baseName, bytes, when } from '../lib/format.js'
import { t } from '../lib/language.js'
import { button } from '../ui/controls.js'
import { dialog, propose } from '../ui/dialog.js'
import { badge, card, code, empty, heading, list, meta, row } from '../ui/parts.js'
import { refresh, region } from '../ui/region.js'
import { toast } from '../ui/toast.js'
import { settingRows } from './setting.js'

/** @typedef {import('../lib/types.js').Backup} Backup */

async function create() {
  const made = await run('backup create')
  toast('good', t('Backed up {n} file ({size}).|Backed up {n} files ({size}).', { n: made.files, size: bytes(made.bytes) }))
  for (const warning of made.warnings ?? []) toast('warn', warning)
  await refresh()
}

/** @type {import('./table.js').Draw} */
export async function backups() {
  return [
    heading(t('Backups'), t('The journal, retained files and your agents’ sessions, in one ZIP, without credential files.'), button(t('Back up now'), create, { kind: 'primary', icon: 'plus' })),
    card('', region(() => run('backup list'), all => (all.length > 0 ? list(all, backupRow)
      : empty('archive', t('No backups yet'), t('Make the first one now, and set a schedule below so that you need not think of it again.'))), { live: true })),
    card(t('Schedule'), settingRows(['backup.interval', 'backup.keep', 'backup.dir'])),
  ]
}

/** @param {Backup} backup */
function backupRow(backup) {
  const result = h('span', { 'aria-live': 'polite' }, backup.problem && badge(t('Damaged'), 'bad'))
  const verify = async () => {
    const { ok, problems } = await run('backup verify', { args: [backup.path] })
    fill(result, ok ? badge(t('Verified'), 'good') : badge(t('Damaged'), 'bad'))
    if (!ok) dialog(t('This backup is damaged'), list(problems, p => row([p.problem, meta(p.entry && code(p.entry))])))
  }
  return row([
    h('div', 'name', backup.problem ? baseName(backup.path) : when(backup.createdAt)),
    backup.problem ? meta(backup.problem) : meta(ago(backup.createdAt), bytes(backup.bytes), t('{n} file|{n} files', { n: backup.files }), t('{n} event|{n} events', { n: backup.events }),
      backup.trigger !== 'manual' && t('Automatic')),
    meta(code(backup.path)),
  ], result, button(t('Verify'), verify, { key: `verify ${backup.path}` }), button(t('Restore'), () => unpack(backup), { key: `restore ${backup.path}` }))
}

/** @param {Backup} backup */
function unpack(backup) {
  const to = h('input', { type: 'text', 'aria-label': t('The full path of a new or empty folder'), placeholder: t('The full path of a new or empty folder') })
  /** @type {(folder: string | undefined, confirm: boolean) => Promise<import('../lib/types.js').Outputs['backup restore'] | undefined>} */
  const restore = async (folder, confirm) => (folder ? run('backup restore', { args: [backup.path], flags: { to: folder, confirm } }) : undefined)
  propose({
    title: t('Restore a backup'),
    action: t('Restore'),
    // A preview reads the whole backup, so it waits for the whole name.
    options: again => {
      to.addEventListener('change', again)
      return [h('p', 'muted', t('It is unpacked beside your data, and replaces nothing.')), to]
    },
    preview: () => restore(to.value.trim(), false),
    draw: plan => (plan ? h('p', '', t('{n} file ({size}) will be written to {folder}.|{n} files ({size}) will be written to {folder}.', { n: plan.files, size: bytes(plan.contentBytes), folder: plan.to }))
      : h('p', 'muted small', t('Press Enter to see a preview.'))),
    possible: Boolean,
    apply: async plan => toast('good', t('Restored to {folder}.', { folder: (await restore(plan?.to, true))?.to ?? '' })),
  })
}
