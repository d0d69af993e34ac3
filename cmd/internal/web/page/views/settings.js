import { run } from '../lib/api.js'
import { h } from '../lib/dom.js'
import { remember } from '../lib/kept.js'
import { t } from '../lib/language.js'
import { button } from '../ui/controls.js'
import { card, code, heading, row } from '../ui/parts.js'
import { SETTINGS, settingRows } from './setting.js'

const SECTIONS = { guard: t('Guard'), points: t('Restore points'), hygiene: t('Hygiene'), backup: t('Backups') }

function signOut() {
  remember('token', '')
  location.reload()
}

/** @type {import('./table.js').Draw} */
export async function settings() {
  const { path } = await run('settings show')
  return [
    heading(t('Settings'), [t('A change applies from the next call. These and the rest are in'), ' ', code(path)]),
    Object.entries(SECTIONS).map(([section, title]) => card(title, settingRows(Object.keys(SETTINGS).filter(key => key.startsWith(`${section}.`))))),
    card(t('This browser'), h('ul', 'rows', row([t('It holds the token that unlocks this page. To sign out every browser, run'), ' ', code('wakebook serve --renew-token')],
      button(t('Sign out'), signOut)))),
  ]
}
