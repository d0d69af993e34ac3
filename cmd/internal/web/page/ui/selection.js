// Ticking some rows of a list, to act on them together.

import { fill, h } from '../lib/dom.js'
import { t } from '../lib/language.js'
import { checkbox } from './controls.js'

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => string} idOf
 * @param {Set<string>} ticked outlives the list, so that a live update keeps the person's choice
 * @param {(chosen: T[]) => import('../lib/dom.js').Child} actions
 * @param {string} summary shown while nothing is ticked
 */
export function selection(items, idOf, ticked, actions, summary) {
  /** @type {Map<string, HTMLInputElement>} */
  const boxes = new Map()
  const [label, buttons] = [h('span', 'grow muted'), h('div', 'actions')]
  const update = () => {
    const chosen = items.filter(item => ticked.has(idOf(item)))
    for (const [id, box] of boxes) box.checked = ticked.has(id)
    all.checked = chosen.length === items.length
    all.indeterminate = chosen.length > 0 && !all.checked
    fill(label, chosen.length > 0 ? t('{n} selected', { n: chosen.length }) : summary)
    fill(buttons, chosen.length > 0 && actions(chosen))
  }
  /** @type {(some: T[], on: boolean) => void} */
  const tick = (some, on) => {
    for (const item of some) ticked[on ? 'add' : 'delete'](idOf(item))
    update()
  }
  const all = checkbox(t('Select all'), on => tick(items, on))
  update()
  return {
    bar: h('div', 'selection', all, label, buttons),
    /** @type {(item: T, name: string) => HTMLInputElement} */
    box(item, name) {
      const box = checkbox(t('Select {name}', { name }), on => tick([item], on), { checked: ticked.has(idOf(item)), 'data-key': `tick ${idOf(item)}` })
      boxes.set(idOf(item), box)
      return box
    },
  }
}
