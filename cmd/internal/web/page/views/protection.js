// What "wakebook doctor" finds, host by host.

import { run } from '../lib/api.js'
import { h } from '../lib/dom.js'
import { hostName } from '../lib/format.js'
import { t } from '../lib/language.js'
import { dialog } from '../ui/dialog.js'
import { icon } from '../ui/icons.js'
import { badge, list, row, worded } from '../ui/parts.js'
import { region } from '../ui/region.js'

/** @typedef {import('../lib/types.js').Check} Check */

/** @type {import('../ui/parts.js').Words} */
const LEVELS = { problem: [t('Problem'), 'bad'], warning: [t('Warning'), 'warn'], note: [t('Note'), 'plain'], ok: [t('OK'), 'good'] }

/**
 * @param {string} host or '' for wakebook's own checks
 * @param {Check[]} checks
 */
function verdict(host, checks) {
  if (checks.some(c => c.check === 'host')) return badge(t('Not installed'))
  if (checks.some(c => c.level === 'problem')) return badge(host ? t('Not protected') : t('Problem'), 'bad')
  if (checks.some(c => c.level === 'warning')) return badge(t('Needs a look'), 'warn')
  return badge(host ? t('Protected') : t('OK'), 'good')
}

/** @param {string} workspace */
export const protection = workspace => region(() => run('doctor', { workspace, flags: { quick: true } }), ({ findings }) => {
  const hosts = [...new Set(findings.map(f => f.host ?? ''))].filter(Boolean).sort()
  return list([...hosts, ''], host => {
    const checks = findings.filter(f => (f.host ?? '') === host)
    const name = hostName(host) || t('Guard and store')
    const onclick = () => dialog(name, list(checks, c => row([c.message, c.fix && h('div', 'muted small', t('To fix: {fix}', { fix: c.fix }))], worded(LEVELS, c.level))))
    return h('li', '', h('button', { type: 'button', class: 'row', 'data-row': true, onclick }, h('span', 'grow name', name), verdict(host, checks), icon('next')))
  })
})
