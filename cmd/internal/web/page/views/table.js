import { t } from '../lib/language.js'
import { backups } from './backups.js'
import { files } from './files.js'
import { guard } from './guard.js'
import { hygiene } from './hygiene.js'
import { overview } from './overview.js'
import { retained } from './retained.js'
import { session } from './session.js'
import { sessions } from './sessions.js'
import { settings } from './settings.js'
import { team } from './team.js'

/** @typedef {(route: import('../lib/route.js').Route) => Promise<import('../lib/dom.js').Child>} Draw */

/** @type {{name: string, title: string, icon: import('../ui/icons.js').Icon, key: string, draw: Draw}[]} */
export const VIEWS = [
  { name: 'overview', title: t('Overview'), icon: 'overview', key: 'o', draw: overview },
  { name: 'sessions', title: t('Sessions'), icon: 'sessions', key: 's', draw: route => (route.id ? session(route) : sessions(route)) },
  { name: 'files', title: t('File history'), icon: 'history', key: 'f', draw: files },
  { name: 'guard', title: t('Guard'), icon: 'guard', key: 'g', draw: guard },
  { name: 'hygiene', title: t('Hygiene'), icon: 'hygiene', key: 'h', draw: hygiene },
  { name: 'retained', title: t('Retained files'), icon: 'retained', key: 'r', draw: retained },
  { name: 'backups', title: t('Backups'), icon: 'archive', key: 'b', draw: backups },
  { name: 'team', title: t('Team'), icon: 'team', key: 't', draw: team },
  { name: 'settings', title: t('Settings'), icon: 'settings', key: ',', draw: settings },
]
