// The page's words for the values that verbs print.

import { h } from '../lib/dom.js'
import { t } from '../lib/language.js'
import { code } from './parts.js'

/** @typedef {import('./parts.js').Words} Words */

/** @type {Words} */
export const DECISIONS = {
  'allowed': [t('Passed'), 'good'],
  'reported': [t('Reported'), 'warn'],
  'approval-requested': [t('Asked'), 'warn'],
  'approved-dispatch': [t('Approved'), 'good'],
  'approval-rejected': [t('Rejected'), 'bad'],
  'blocked': [t('Blocked'), 'bad'],
  'blocked-hard': [t('Blocked'), 'bad'],
}

/** @type {Words} */
export const LEVELS = { pass: [t('Pass'), 'good'], ask: [t('Ask'), 'warn'], block: [t('Block'), 'bad'] }

/** @type {Words} what happened to a path */
export const OPS = { created: [t('created'), 'good'], modified: [t('modified'), 'accent'], deleted: [t('deleted'), 'bad'] }

/** @type {Words} how a step of a batch ended, or would */
export const OUTCOMES = {
  planned: [t('Ready'), 'accent'],
  done: [t('Done'), 'good'],
  unchanged: [t('Nothing to do'), 'plain'],
  refused: [t('Refused'), 'bad'],
  failed: [t('Failed'), 'bad'],
}

/** @param {import('../lib/types.js').Finding[]} findings */
export const reasons = findings => findings.length > 0 && h('ul', 'reasons', findings.map(f => h('li', '', code(f.rule), ' ', f.reason)))
