import { h } from '../lib/dom.js'
import { baseName } from '../lib/format.js'
import { t } from '../lib/language.js'
import { go } from '../lib/route.js'
import { icon } from './icons.js'
import { toastFailure } from './toast.js'

/**
 * A button that is busy until its action is over, and tells of a failure.
 * @param {string} label
 * @param {() => unknown} action
 * @param {{kind?: 'primary' | 'danger' | 'quiet', icon?: import('./icons.js').Icon, key?: string, bare?: boolean}} [options] bare shows only the icon
 */
export function button(label, action, { kind, icon: picture, key, bare } = {}) {
  const onclick = async () => {
    if (element.ariaBusy) return
    element.ariaBusy = 'true'
    try {
      await action()
    } catch (error) {
      toastFailure(error)
    }
    element.ariaBusy = null
  }
  const named = bare ? { title: label, 'aria-label': label } : {}
  const element = h('button', { type: 'button', class: kind, 'data-key': key ?? label, onclick, ...named }, picture && icon(picture), !bare && label)
  return element
}

/**
 * @param {string} label
 * @param {[value: string, text: string][]} options
 * @param {string} chosen
 * @param {(value: string) => unknown} [change]
 */
export function select(label, options, chosen, change) {
  const element = h('select', { 'aria-label': label, 'data-key': label }, options.map(([value, text]) => h('option', { value, selected: value === chosen }, text)))
  element.addEventListener('change', () => change?.(element.value))
  return element
}

/**
 * A few choices side by side.
 * @param {string} label
 * @param {[value: string, text: string][]} options
 * @param {string} chosen
 * @param {(value: string) => unknown} change
 */
export const segments = (label, options, chosen, change) =>
  h('div', { class: 'segments', role: 'group', 'aria-label': label }, options.map(([value, text]) =>
    h('button', { type: 'button', 'aria-pressed': String(value === chosen), 'data-key': `${label} ${value}`, onclick: () => change(value) }, text)))

/**
 * @param {string} label
 * @param {(checked: boolean) => unknown} change
 * @param {import('../lib/dom.js').Attributes} [attributes]
 */
export function checkbox(label, change, attributes = {}) {
  const element = h('input', { type: 'checkbox', 'aria-label': label, 'data-key': label, ...attributes })
  element.addEventListener('change', () => change(element.checked))
  return element
}

/**
 * A box whose text becomes the parameter q.
 * @param {string} label
 * @param {string} [value]
 */
export function search(label, value) {
  const input = h('input', { type: 'search', placeholder: label, 'aria-label': label, 'data-key': 'search', value, spellcheck: 'false' })
  input.addEventListener('input', () => input.value || go({ q: '' }))
  /** @param {Event} event */
  const onsubmit = event => {
    event.preventDefault()
    go({ q: input.value.trim() })
  }
  return h('form', { class: 'search', role: 'search', onsubmit }, icon('search'), input, h('kbd', { 'aria-hidden': 'true' }, '/'))
}

/**
 * Chooses the parameter ws. A workspace goes by its folder's name unless another has the same.
 * @param {string[]} roots
 * @param {string} chosen
 * @param {boolean} [any] all of them at once can be chosen
 */
export function workspacePicker(roots, chosen, any = false) {
  const names = roots.map(baseName)
  /** @type {[string, string][]} */
  const options = roots.map((root, i) => [root, names.indexOf(names[i]) === names.lastIndexOf(names[i]) ? names[i] : root])
  if (any) options.unshift(['', t('All workspaces')])
  const element = select(t('Workspace'), options, chosen, ws => go({ ws }))
  element.title = chosen
  return roots.length > 0 && element
}
