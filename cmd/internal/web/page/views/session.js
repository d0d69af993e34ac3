// One session, step by step, as it happens.

import { Failure, run } from '../lib/api.js'
import { fill, h } from '../lib/dom.js'
import { baseName, hostName, shortSession, when } from '../lib/format.js'
import { t } from '../lib/language.js'
import { go, link } from '../lib/route.js'
import { button, segments } from '../ui/controls.js'
import { dialog } from '../ui/dialog.js'
import { diff } from '../ui/diff.js'
import { card, code, empty, heading, meta } from '../ui/parts.js'
import { region } from '../ui/region.js'
import { undo } from '../ui/revert.js'
import { exportButton } from './export.js'
import { drawStep, drawUndo, matters } from './step.js'

/** @typedef {import('../lib/types.js').Timeline} Timeline */

const PAGE = 150
const MOST = 40_000

/** @type {import('./table.js').Draw} */
export async function session({ id, query }) {
  let limit = Number(query.limit) || PAGE
  const load = () => run('timeline', { flags: { limit }, args: [id] })
  const back = h('a', { class: 'back', href: link('sessions') }, '← ', t('Sessions'))
  /** @type {Timeline | undefined} */
  let first
  try {
    // A link may be to a call from long ago.
    while ((first = await load()).earlier && query.call && limit < MOST && !first.steps.some(step => step.event.call === query.call)) limit *= 4
  } catch (error) {
    if (!(error instanceof Failure && error.code === 'NOT_FOUND')) throw error
    return [back, heading(t('Session {id}', { id: shortSession(id) }), ''), card('', empty('sessions', t('This session is not in the journal'),
      t('If it ran before wakebook was connected, bring it in from its host’s log.'), h('pre', 'command', 'wakebook import sessions')))]
  }
  const { session: whole, host, workspace } = first
  const title = h('span', '', t('Session {id}', { id: shortSession(whole) }))
  run('sessions show', { args: [whole], flags: { brief: true } }).then(s => s.title && fill(title, s.title), () => {}) // its ID will do

  /** @type {Map<number, {text: string, element: HTMLElement}>} a step that has not changed keeps its element, and so stays open */
  let drawn = new Map()
  const actions = h('div', 'actions')
  /** @param {Timeline} timeline */
  const draw = timeline => {
    fill(actions, timeline.changedWorkspaces.map(root => workButtons(whole, root, timeline.changedWorkspaces.length > 1)))
    const following = drawn.size > 0 && scrollY > 0 && innerHeight + scrollY >= document.documentElement.scrollHeight - 40
    const [before, opening] = [drawn, drawn.size === 0]
    drawn = new Map()
    const steps = timeline.steps.filter(step => !query.only || matters(step)).map(step => {
      const [text, old] = [JSON.stringify(step), before.get(step.event.seq)]
      const open = opening ? !!query.call && step.event.call === query.call : !!old?.element.querySelector('details[open]')
      const element = old?.text === text ? old.element : drawStep(step, whole, open)
      drawn.set(step.event.seq, { text, element })
      return { time: step.event.time, element }
    })
    const items = [...steps, ...timeline.undos.map(u => ({ time: u.time, element: drawUndo(u) }))].sort((a, b) => Date.parse(a.time) - Date.parse(b.time))
    requestAnimationFrame(() => {
      if (following) scrollTo(0, document.documentElement.scrollHeight)
      else if (opening) document.querySelector('.step details[open]')?.scrollIntoView({ block: 'nearest' })
    })
    return [
      timeline.earlier && h('div', 'more', button(t('Show earlier steps'), () => go({ limit: String(limit * 3) }), { kind: 'quiet' })),
      items.length === 0 ? empty('check', t('Nothing to show'), t('No step here changed a file or was stopped.')) : h('ol', 'timeline', items.map(({ time, element }, i) =>
        [when(time, 'date') !== when(items[i - 1]?.time ?? '', 'date') && h('li', 'day', when(time, 'date')), element])),
    ]
  }
  const loadOnce = async () => {
    const timeline = first ?? await load()
    first = undefined
    return timeline
  }
  return [
    back,
    heading(title, meta(hostName(host), workspace && h('a', { href: link('sessions', { ws: workspace }), title: workspace }, baseName(workspace)), h('span', { title: whole }, code(shortSession(whole)))),
      exportButton({ flags: { session: whole } }, `wakebook-${shortSession(whole)}`), actions),
    card(t('Timeline'), region(loadOnce, draw, { live: true }),
      segments(t('Steps'), [['', t('All steps')], ['changes', t('Changes and stops')]], query.only ?? '', only => go({ only }))),
  ]
}

/**
 * @param {string} session
 * @param {string} workspace
 * @param {boolean} named the session changed several, so the buttons say which
 */
function workButtons(session, workspace, named) {
  const where = named ? ` (${baseName(workspace)})` : ''
  return [
    button(t('All changes') + where, () => dialog(t('All changes'), diff({ workspace, flags: { session, 'include-ambiguous': true } })).classList.add('wide')),
    button(t('Undo last turn') + where, () => undo(t('Undo last turn'), workspace, { session, turns: 1 })),
    button(t('Undo session') + where, () => undo(t('Undo session'), workspace, { session }), { kind: 'primary', icon: 'undo' }),
  ]
}
