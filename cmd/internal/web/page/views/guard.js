import { run } from '../lib/api.js'
import { fill, h } from '../lib/dom.js'
import { ruleSummaries, t } from '../lib/language.js'
import { link, note } from '../lib/route.js'
import { workspaces } from '../lib/workspaces.js'
import { button, search, select, workspacePicker } from '../ui/controls.js'
import { card, code, empty, heading, list, row, worded } from '../ui/parts.js'
import { region } from '../ui/region.js'
import { DECISIONS, LEVELS, reasons } from '../ui/words.js'
import { pending } from './pending.js'
import { settingRows, valueOf } from './setting.js'

/** @type {import('./table.js').Draw} */
export async function guard({ query }) {
  const { all, chosen } = await workspaces(query.ws)
  return [
    heading(t('Guard'), t('Answer its questions, and see what it would say to any call.')),
    card(t('Waiting for approval'), pending()),
    h('div', 'halves',
      card(t('Try a call'), dryRun(chosen, query), workspacePicker(all, chosen)),
      card(t('How firm it is'), settingRows(['guard.mode', 'guard.strict', 'guard.guardSensitiveData']), h('a', { href: link('settings') }, t('All settings')))),
    card(t('Rules'), rules(query.q), search(t('Find a rule'), query.q)),
  ]
}

/** @param {string} [q] */
function rules(q = '') {
  return region(() => Promise.all([run('guard rules'), run('settings show')]), ([all, settings]) => {
    const level = valueOf(settings, 'guard.strict') ? 'strict' : 'level'
    const found = all.rules.map(rule => ({ ...rule, summary: ruleSummaries[rule.id] ?? rule.summary }))
      .filter(rule => `${rule.id} ${rule.summary}`.toLowerCase().includes(q.toLowerCase()))
    const element = found.length === 0 ? empty('search', t('No rule matches'), t('Try fewer words, or clear the filters.')) : list(found, rule =>
      row([code(rule.id), h('div', 'muted small', rule.summary.split('`').map((text, i) => (i % 2 ? code(text) : text)))], worded(LEVELS, rule[level])), 12)
    if (q) requestAnimationFrame(() => element.scrollIntoView({ block: 'nearest' }))
    return element
  })
}

/**
 * Judges a call and runs nothing. The answer follows the settings, and the call is kept in the address.
 * @param {string} workspace
 * @param {import('../lib/route.js').Route['query']} query
 */
function dryRun(workspace, query) {
  const tools = select(t('Tool'), [['', t('This system’s shell')], ['bash', 'Bash'], ['pwsh', 'PowerShell'], ['cmd', 'cmd'], ['read', t('Read a file')], ['write', t('Write a file')]], query.tool ?? '')
  const input = h('textarea', { rows: 2, 'aria-label': t('A command or path'), placeholder: 'git reset --hard', spellcheck: 'false' })
  input.value = query.call ?? ''
  const answer = h('div', { 'aria-live': 'polite' }, h('p', 'muted small', t('Nothing is run or recorded.')))
  const judge = () => {
    const [tool, call] = [tools.value, input.value]
    if (!call.trim()) return input.focus()
    note({ tool, call })
    fill(answer, region(() => run('guard check', { workspace, flags: { tool }, args: [call] }), ({ decision, findings }) =>
      h('div', 'stack verdict', h('div', '', worded({ ...DECISIONS, allowed: LEVELS.pass, 'approval-requested': LEVELS.ask, blocked: LEVELS.block, 'blocked-hard': LEVELS.block }, decision)),
        reasons(findings) || h('p', 'muted', t('No rule objects to this call.'))), { quiet: true }))
  }
  input.addEventListener('keydown', event => {
    if (event.key !== 'Enter' || event.shiftKey || event.isComposing) return
    event.preventDefault()
    judge()
  })
  if (query.call) judge()
  return h('div', 'stack padded', input, h('div', 'actions', tools, button(t('Check'), judge, { kind: 'primary' })), answer)
}
