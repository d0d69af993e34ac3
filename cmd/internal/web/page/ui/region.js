// A part of the page that loads by itself, so that a slow or failed one holds up no other.

import { fill, h, keepingFocus } from '../lib/dom.js'
import { t } from '../lib/language.js'
import { failure } from './parts.js'

/** @type {WeakMap<Element, {live: boolean, reload: () => Promise<void>}>} */
const regions = new WeakMap()

/**
 * @template T
 * @param {() => Promise<T>} load
 * @param {(data: T) => import('../lib/dom.js').Child} draw called again only when the data differs
 * @param {{live?: boolean, quiet?: boolean}} [options] a live one follows the journal; a quiet one takes no room until it has something to show
 */
export function region(load, draw, { live = false, quiet = false } = {}) {
  const element = h('div', { class: 'region', 'aria-busy': 'true' }, !quiet && h('div', { class: 'loading', 'aria-label': t('Loading') }))
  let shown = ''
  const once = async () => {
    try {
      const data = await load()
      const text = JSON.stringify(data)
      if (text !== shown) keepingFocus(element, () => fill(element, draw(data)))
      shown = text
    } catch (error) {
      shown = ''
      fill(element, failure(error))
    }
    element.ariaBusy = null
  }
  // Loads take turns, and any number of requests during one are met by the next.
  let last = once()
  let waiting = false
  const reload = () => {
    if (!waiting) {
      waiting = true
      last = last.then(() => {
        waiting = false
        return once()
      })
    }
    return last
  }
  regions.set(element, { live, reload })
  return element
}

/**
 * Loads again every region on the page.
 * @param {{onlyLive?: boolean}} [options]
 */
export async function refresh({ onlyLive = false } = {}) {
  const found = [...document.querySelectorAll('.region')].map(element => regions.get(element))
  await Promise.all(found.map(r => r && (r.live || !onlyLive) && r.reload()))
}
