// One line of a timeline.

import { h } from '../lib/dom.js'
import { duration, when, within } from '../lib/format.js'
import { t } from '../lib/language.js'
import { current, note } from '../lib/route.js'
import { button } from '../ui/controls.js'
import { diff } from '../ui/diff.js'
import { icon } from '../ui/icons.js'
import { badge, code, meta, worded } from '../ui/parts.js'
import { restore, undo } from '../ui/revert.js'
import { DECISIONS, OPS, reasons } from '../ui/words.js'

/** @typedef {import('../lib/types.js').Step} Step */
/** @typedef {import('../ui/icons.js').Icon} Icon */

const CHANGES_SHOWN = 4

/** @type {Record<string, string | undefined>} */
const MILESTONES = {
  'session.started': t('Session started'),
  'session.imported': t('Session started, by its host’s log'),
  'session.ended': t('Session ended'),
  'session.compacted': t('The conversation was summarised'),
  'turn.started': t('New prompt'),
  'turn.ended': t('The agent finished its turn'),
  'subagent.started': t('A subagent started'),
  'subagent.ended': t('A subagent finished'),
}

/** @type {Record<string, string | undefined>} */
const RECEIPTS = { replace: t('Instructions changed'), remove: t('Instructions removed') }

/** @type {import('../ui/parts.js').Words} */
const OUTCOMES = { failed: [t('Failed'), 'warn'], interrupted: [t('Interrupted'), 'warn'], denied: [t('Did not run'), 'plain'] }

/** @type {Record<string, Icon | undefined>} */
const KINDS = { bash: 'shell', pwsh: 'shell', cmd: 'shell', argv: 'shell', write: 'edit', edit: 'edit', patch: 'edit', read: 'eye', glob: 'search', grep: 'search' }

/**
 * Reports whether a step changed a file, or did not simply pass.
 * @param {Step} step
 */
export const matters = step => step.changed > 0 || (step.event.data.decision ?? 'allowed') !== 'allowed'

/**
 * @param {string} time
 * @param {string} classes
 * @param {Icon} picture
 * @param {import('../lib/dom.js').Child} body
 */
const line = (time, classes, picture, body) =>
  h('li', `step ${classes}`, h('time', { datetime: time, title: when(time) }, when(time, 'clock')), h('span', 'node', icon(picture)), h('div', 'what', body))

/** @param {{time: string, call?: string}} undone */
export const drawUndo = ({ time, call }) => line(time, 'minor undone', 'undo', call ? t('You undid a call') : t('You undid this session’s work'))

/**
 * @param {Step} step
 * @param {string} session
 * @param {boolean} open
 */
export function drawStep(step, session, open) {
  const { type, time, data } = step.event
  if (type === 'instruction.loaded') {
    return line(time, 'minor', 'file', [RECEIPTS[data.action] ?? t('Instructions loaded'), ' ', code(within(step.workspace, data.path)), ' ', data.digest && h('code', { class: 'faint', title: data.digest }, `#${data.digest.slice(0, 8)}`), ' ',
      data.evidence === 'inferred' && badge(t('inferred')), data.budget && badge(t('not in full'), 'warn')])
  }
  if (!type.startsWith('call.')) return line(time, type === 'turn.started' ? 'minor turn' : 'minor', 'dot', meta(MILESTONES[type] ?? type, data.model, data.kind))

  const tone = data.decision === 'allowed' ? undefined : DECISIONS[data.decision]?.[1]
  const details = h('details', { open }, summary(step))
  const fillIn = () => details.childElementCount > 1 || details.append(body(step, session))
  if (open) fillIn()
  details.addEventListener('toggle', () => {
    if (!details.isConnected) return
    if (details.open) fillIn()
    if (details.open || current().query.call === step.event.call) note({ call: details.open ? step.event.call : '' })
  })
  const picture = tone === 'bad' ? 'block' : tone === 'warn' ? 'question' : KINDS[data.kind] ?? 'dot'
  return line(time, `${tone ?? (step.changed > 0 ? 'accent' : '')} ${step.event.subagent && 'nested'}`, picture, details)
}

/** @param {Record<string, any>} call */
const textOf = call => call.command || call.preview || (call.paths ?? call.reads ?? []).join(' ')

/** @type {(rules?: string[], why?: string[]) => import('../lib/types.js').Finding[]} */
const findings = (rules = [], why = []) => rules.map((rule, i) => ({ rule, reason: why[i] ?? '' }))

/** @param {Step} step */
function summary({ event, end, changes = [], changed }) {
  const call = event.data
  const result = end?.data ?? call
  const more = changed - Math.min(changes.length, CHANGES_SHOWN)
  return h('summary', { 'data-row': true, 'data-key': `step ${event.seq}` },
    h('div', 'call', h('span', 'tool', call.tool), h('code', 'grow text', textOf(call)),
      event.subagent && badge(t('subagent')),
      call.decision && call.decision !== 'allowed' && worded(DECISIONS, call.decision), result.answer && worded(DECISIONS, result.answer),
      result.exitCode ? badge(t('exit {code}', { code: String(result.exitCode) }), 'warn') : OUTCOMES[result.outcome] && !result.answer && worded(OUTCOMES, result.outcome),
      result.durationMs >= 1000 && h('span', 'muted small', duration(result.durationMs)), icon('next')),
    reasons(findings(call.findings, call.reasons)),
    changed > 0 && h('div', 'touched',
      changes.slice(0, CHANGES_SHOWN).map(c => h('span', '', worded(OPS, c.op), code(c.path, c.kind === 'dir' && '/'), c.attribution === 'ambiguous' && badge(t('maybe not this call'), 'warn'))),
      more > 0 && h('span', 'muted small', t('and {n} more', { n: more }))))
}

/**
 * @param {Step} step
 * @param {string} session
 */
function body({ event, workspace, pointBefore, changed }, session) {
  const { call, data } = event
  return h('div', 'stack opened',
    data.cwd && meta([t('In the folder'), ' ', code(data.cwd)]),
    event.type !== 'call.judged' && h('p', 'muted', t('The guard did not see this call, and no restore point was taken for it.')),
    data.waived && [h('p', 'muted', t('The guard did not ask, because a restore point holds what the call could destroy.')), reasons(findings(data.waived, data.waivers))],
    changed > 0 ? diff({ workspace, flags: { session, call, 'include-ambiguous': true } }, changed) : event.type === 'call.judged' && h('p', 'muted', t('No change to any file is recorded for this call.')),
    h('div', 'actions',
      changed > 0 && button(t('Undo this call'), () => undo(t('Undo this call'), workspace, { session, call }), { icon: 'undo', key: `undo ${call}` }),
      pointBefore && button(t('Restore to before this'), () => restore(t('Restore the workspace to {time}', { time: when(pointBefore.time) }), workspace, pointBefore.point), { icon: 'history', key: `restore ${call}` })))
}
