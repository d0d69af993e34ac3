// Controls that change a setting at once.

import { run } from '../lib/api.js'
import { h } from '../lib/dom.js'
import { t } from '../lib/language.js'
import { button, checkbox, segments } from '../ui/controls.js'
import { list, notice, row } from '../ui/parts.js'
import { refresh, region } from '../ui/region.js'
import { toast, toastFailure } from '../ui/toast.js'

/** @typedef {import('../lib/types.js').Settings} Settings */
/** @typedef {import('../lib/types.js').Value} Value */

/**
 * @typedef {object} Setting
 * @property {'switch' | 'number' | 'text' | 'list' | [string, string][]} kind
 * @property {string} name
 * @property {string} about
 * @property {string} [example]
 * @property {[size: number, name: string]} [unit]
 */

/** @type {Record<string, Setting>} */
export const SETTINGS = {
  'guard.enabled': { kind: 'switch', name: t('Judge calls'), about: t('When this is off, calls are still recorded and can be undone.') },
  'guard.mode': {
    kind: [['report', t('Only report')], ['ask', t('Ask')], ['block', t('Block')]],
    name: t('Risky calls'), about: t('With “Only report”, nothing at all is stopped.'),
  },
  'guard.strict': { kind: 'switch', name: t('Strict'), about: t('Also refuse indirect forms, such as nested shells and wildcards.') },
  'guard.guardSensitiveData': { kind: 'switch', name: t('Guard credentials'), about: t('Refuse to read, copy or send keys and .env files.') },
  'guard.guardExistingLinks': { kind: 'switch', name: t('Guard links'), about: t('Refuse to leave the workspace through a link.') },
  'guard.protectedPaths': { kind: 'list', example: 'data/raw', name: t('Protected paths'), about: t('Files and folders that no agent may change. One a line.') },
  'guard.sensitivePaths': { kind: 'list', example: 'config/production', name: t('Sensitive paths'), about: t('More files and folders to treat as credentials.') },
  'guard.workspaceRoots': { kind: 'list', example: '~/code/shared', name: t('Other writable folders'), about: t('Absolute, or starting with ~.') },
  'guard.allowExact': { kind: 'list', example: 'git clean -fd', name: t('Commands that need no question'), about: t('Each must match exactly. This never lifts a block.') },
  'guard.auditIncludeCommand': { kind: 'switch', name: t('Record whole commands'), about: t('Otherwise only a preview is kept. Secrets are redacted either way.') },
  'guard.auditFailClosed': { kind: 'switch', name: t('Refuse what cannot be recorded'), about: t('For example when the disk is full.') },
  'points.keepDays': { kind: 'number', unit: [1, t('days')], name: t('Keep restore points for'), about: t('A workspace’s latest point is always kept.') },
  'points.maxStoreBytes': { kind: 'number', unit: [2 ** 30, 'GiB'], name: t('Disk limit'), about: t('For the file content of all workspaces together.') },
  'points.maxFileBytes': { kind: 'number', unit: [2 ** 20, 'MiB'], name: t('Largest file'), about: t('Larger files are left out of restore points.') },
  'hygiene.minAgeHours': { kind: 'number', unit: [1, t('hours')], name: t('Leave new files alone for'), about: t('No plan takes a younger file.') },
  'hygiene.autoScan': { kind: 'switch', name: t('Scan after each turn'), about: t('Keeps the catalog up to date, and moves nothing.') },
  'hygiene.autoArchive': { kind: 'switch', name: t('Clear leftovers without asking'), about: t('They go to the quarantine, from which you can restore them.') },
  'backup.interval': { kind: 'text', example: '24h', name: t('Back up every'), about: t('Such as 24h or 7d. Empty is never.') },
  'backup.keep': { kind: 'number', name: t('Backups to keep'), about: t('Older ones are removed.') },
  'backup.dir': { kind: 'text', name: t('Backup folder'), about: t('Best on another disk.') },
}

/** @type {(settings: Settings, key: string) => Value | undefined} */
export const valueOf = (settings, key) => settings.written[key] ?? settings.defaults[key]

/**
 * @param {string} key
 * @param {Value} [value] none returns it to its default
 * @param {Value} [base] what the value is an edit of, if saving it over anything else would lose something
 * @returns {Promise<boolean>} whether it was saved
 */
async function save(key, value, base) {
  try {
    if (base !== undefined && JSON.stringify(valueOf(await run('settings show'), key) ?? []) !== JSON.stringify(base)) {
      toast('warn', t('This setting was changed elsewhere, so yours was not saved. Here it is as it stands now.'))
      await refresh()
      return false
    }
    await (value === undefined ? run('settings unset', { args: [key] }) : run('settings set', { args: [key, JSON.stringify(value)] }))
  } catch (error) {
    toastFailure(error)
    return false
  }
  toast('good', t('Saved. It applies from the next call.'))
  await refresh()
  return true
}

/**
 * @param {string} key
 * @param {Value | undefined} value
 */
function control(key, value) {
  const { kind, name, example, unit: [size, unit] = [1, ''] } = SETTINGS[key]
  if (Array.isArray(kind)) return segments(name, kind, String(value).toLowerCase(), chosen => save(key, chosen))
  if (kind === 'switch') {
    /** @type {HTMLInputElement} */
    const box = checkbox(name, async on => await save(key, on) || (box.checked = !on), { role: 'switch', checked: value === true })
    return box
  }
  const named = { 'aria-label': name, 'data-key': key, spellcheck: 'false', placeholder: example && t('For example: {text}', { text: example }) }
  const items = [value ?? []].flat()
  const field = kind === 'list' ? h('textarea', { ...named, rows: Math.max(items.length, 2) }) : h('input', { ...named, type: kind, min: 0, step: 'any' })
  field.value = kind === 'number' && value !== undefined ? String(Number(value) / size) : items.join('\n')
  // The box would split it, and each of its lines would then stand alone.
  if (items.some(item => /[\r\n]/.test(String(item)))) return h('span', 'muted small', t('An entry has several lines. Change this in the file.'))
  field.addEventListener('change', async () => {
    // What is not a number reads as empty, which would mean the default.
    if (field.validity.badInput) return void field.reportValidity()
    const text = field.value.trim()
    const amount = size > 1 ? Math.round(Number(text) * size) : Number(text)
    const parsed = kind === 'list' ? text.split('\n').map(line => line.trim()).filter(Boolean) : kind === 'number' ? amount : text
    field.ariaInvalid = String(!await save(key, text ? parsed : undefined, kind === 'list' ? value ?? [] : undefined))
  })
  return [field, unit && h('span', 'muted unit', unit)]
}

/** @param {string[]} keys */
export function settingRows(keys) {
  /** @type {Map<string, {text: string, element: HTMLElement}>} saving one setting must not disturb the next, which may be half typed */
  const drawn = new Map()
  return region(() => run('settings show'), settings => [
    settings.fault && keys.some(key => key.startsWith('guard.')) && notice('bad', [t('Your settings file has a mistake, so mostly defaults apply.'), h('pre', '', settings.fault)]),
    list(keys, key => {
      const text = JSON.stringify([settings.written[key]])
      const old = drawn.get(key)
      if (old?.text === text) return old.element
      const { name, about } = SETTINGS[key]
      const changed = key in settings.written && text !== JSON.stringify([settings.defaults[key]])
      const element = row([h('div', { class: 'name', title: key }, name), h('div', 'muted small', about)],
        changed && button(t('Return to the default'), () => save(key), { kind: 'quiet', icon: 'undo', bare: true, key: `reset ${key}` }), control(key, valueOf(settings, key)))
      element.classList.add('setting')
      drawn.set(key, { text, element })
      return element
    }),
  ])
}
