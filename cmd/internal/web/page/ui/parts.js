// The pieces that every view is made of.

import { Failure } from '../lib/api.js'
import { h } from '../lib/dom.js'
import { t } from '../lib/language.js'
import { icon } from './icons.js'

/** @typedef {import('../lib/dom.js').Child} Child */
/** @typedef {'good' | 'warn' | 'bad' | 'accent' | 'plain'} Tone */
/** @typedef {Record<string, [string, Tone] | undefined>} Words how to show each value of a field */

/**
 * @param {Child} title
 * @param {Child} about
 * @param {Child[]} actions
 */
export const heading = (title, about, ...actions) =>
  h('header', 'heading', h('div', '', h('h1', { tabindex: -1 }, title), h('p', 'muted', about)), h('div', 'actions', actions))

/**
 * @param {Child} title
 * @param {Child} body
 * @param {Child[]} actions
 */
export const card = (title, body, ...actions) =>
  h('section', 'card', title && h('header', '', h('h2', '', title), h('div', 'actions', actions)), body)

/**
 * @param {Child} text
 * @param {Tone} [tone]
 */
export const badge = (text, tone = 'plain') => h('span', `badge ${tone}`, text)

/**
 * Shows a value in the page's words, or as it is if they have none for it.
 * @param {Words} words
 * @param {string} value
 */
export const worded = (words, value) => badge(...(words[value] ?? [value, 'plain']))

/** @param {Child[]} text */
export const code = (...text) => h('code', '', text)

/** @param {Child[]} parts */
export const meta = (...parts) => h('div', 'meta', parts.filter(Boolean).map(part => h('span', '', part)))

/**
 * Says that there is nothing to show, and what to do about it.
 * @param {import('./icons.js').Icon} picture
 * @param {string} title
 * @param {Child} advice
 * @param {Child[]} more
 */
export const empty = (picture, title, advice, ...more) => h('div', 'empty', h('span', 'picture', icon(picture)), h('h3', '', title), h('p', 'muted', advice), more)

/**
 * @param {Tone} tone
 * @param {Child} text
 * @param {Child[]} actions
 */
export const notice = (tone, text, ...actions) =>
  h('div', { class: `notice ${tone}`, role: tone === 'bad' ? 'alert' : undefined }, icon(tone === 'good' ? 'check' : tone === 'plain' ? 'info' : 'alert'), h('div', 'grow', text), actions)

/** @param {unknown} error */
export const failure = error =>
  notice('bad', [error instanceof Error ? error.message : String(error), error instanceof Failure && error.hint && h('p', 'muted', error.hint)])

/**
 * @param {string} label
 * @param {Child} value
 * @param {Child} [detail]
 */
export const figure = (label, value, detail) => h('div', 'card figure', h('div', 'muted', label), h('strong', '', value), h('div', 'muted small', detail))

/**
 * @param {number} share from 0 to 1
 * @param {Tone} [tone]
 */
export function meter(share, tone = 'accent') {
  const bar = h('span', tone)
  bar.style.width = `${Math.min(share, 1) * 100}%`
  return h('div', { class: 'meter', 'aria-hidden': 'true' }, bar)
}

/**
 * One line of a list: what it is on the left, and the rest on the right.
 * @param {Child} main
 * @param {Child[]} side
 */
export const row = (main, ...side) => h('li', 'row', h('div', 'grow', main), side.some(Boolean) && h('div', 'actions', side))

/**
 * Draws a list a part at a time, however long it is.
 * @template T
 * @param {T[]} items
 * @param {(item: T) => Node} draw
 * @param {number} [step]
 */
export function list(items, draw, step = 100) {
  const element = h('ul', 'rows')
  /** @param {number} from */
  const add = from => {
    element.append(...items.slice(from, from + step).map(item => draw(item)))
    const left = items.length - from - step
    if (left <= 0) return
    const onclick = () => {
      more.remove()
      add(from + step)
    }
    const more = element.appendChild(h('li', 'more', h('button', { type: 'button', class: 'quiet', onclick }, t('Show more ({n} left)', { n: left }))))
  }
  add(0)
  return element
}
