// Builds elements. Text only ever becomes a text node, and the content policy forbids any other way in.

/** @typedef {Node | string | number | false | null | undefined | Children} Child */
/** @typedef {Child[]} Children */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: any) => unknown)>} Attributes */

/** Characters that draw nothing, or that reorder what is around them, could disguise a command. */
const HIDDEN = /[\0-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2066-\u2069\ufeff]/g

/** @param {string} text */
const visible = text => text.replace(HIDDEN, c => `\\u${c.charCodeAt(0).toString(16).padStart(4, '0')}`)

/**
 * @param {Child} child
 * @returns {(Node | string)[]}
 */
function nodes(child) {
  if (Array.isArray(child)) return child.flatMap(nodes)
  if (child instanceof Node) return [child]
  return child || child === 0 ? [visible(String(child))] : []
}

/**
 * Replaces what is in an element.
 * @param {Element} parent
 * @param {Children} children
 */
export function fill(parent, ...children) {
  const all = document.createDocumentFragment()
  for (const node of nodes(children)) all.append(node)
  parent.replaceChildren(all)
}

/**
 * An attribute whose value is a function, such as onclick, is a listener.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes | string} [attributes] or just the class
 * @param {Children} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag)
  for (const [name, value] of Object.entries(typeof attributes === 'string' ? { class: attributes || undefined } : attributes)) {
    if (typeof value === 'function') element.addEventListener(name.slice(2), value)
    else if (value !== false && value !== undefined) element.setAttribute(name, value === true ? '' : String(value))
  }
  fill(element, children)
  return element
}

/**
 * Runs draw, and then returns the focus to the control with the same key or link if draw replaced it.
 * @param {Element} parent
 * @param {() => void} draw
 */
export function keepingFocus(parent, draw) {
  /** @param {Element} element */
  const keyOf = element => element.getAttribute('data-key') ?? element.getAttribute('href')
  const before = parent.contains(document.activeElement) ? document.activeElement : null
  draw()
  if (!(before instanceof HTMLElement)) return
  const key = keyOf(before)
  const after = before.isConnected ? before : [...parent.querySelectorAll('[data-key], [href]')].find(element => key && keyOf(element) === key)
  if (after instanceof HTMLElement) after.focus({ preventScroll: true })
}
