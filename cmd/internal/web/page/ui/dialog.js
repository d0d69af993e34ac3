import { fill, h } from '../lib/dom.js'
import { t } from '../lib/language.js'
import { button } from './controls.js'
import { failure, notice } from './parts.js'
import { refresh } from './region.js'

/** @typedef {import('../lib/dom.js').Child} Child */

/**
 * @param {string} title
 * @param {Child} body
 * @param {Child[]} actions
 */
export function dialog(title, body, ...actions) {
  const close = button(actions.length > 0 ? t('Cancel') : t('Close'), () => element.close())
  /** @type {HTMLDialogElement} */
  const element = h('dialog', { 'aria-label': title, onclose: () => element.remove() }, h('h2', '', title), h('div', 'body', body), h('footer', 'actions', close, actions))
  document.body.appendChild(element).showModal()
  if (!(document.activeElement instanceof HTMLInputElement && document.activeElement.type === 'text')) close.focus()
  return element
}

/**
 * @template Plan
 * @typedef {object} Proposal
 * @property {string} title
 * @property {string} action the label of the button that does it
 * @property {boolean} [danger] it cannot be taken back
 * @property {(again: () => void) => Child} [options] controls that change the preview
 * @property {() => Promise<Plan>} preview
 * @property {(plan: Plan) => Child} draw
 * @property {(plan: Plan) => boolean} [possible]
 * @property {(plan: Plan) => Promise<unknown>} apply
 */

/**
 * Shows what an action would do, and does it once the person agrees. What they
 * agreed to is worked out again first, and if it has changed they are asked again.
 * @template Plan
 * @param {Proposal<Plan>} proposal
 */
export function propose({ title, action, danger, options, preview, draw, possible = () => true, apply }) {
  const body = h('div', 'stack', h('div', 'loading'))
  let drawn = ''
  let turn = 0

  /** Returns the plan if it is the one that was already shown. */
  const look = async () => {
    const mine = ++turn
    confirm.disabled = true
    try {
      const plan = await preview()
      if (mine !== turn) return
      const text = JSON.stringify([plan]) // and not what is drawn, which is only the start of a long list
      const same = text === drawn
      drawn = text
      fill(body, h('div', 'stack', draw(plan)))
      confirm.disabled = !possible(plan)
      return same && possible(plan) ? { plan } : undefined
    } catch (error) {
      if (mine === turn) fill(body, failure(error))
      drawn = ''
    }
  }

  const confirm = button(action, async () => {
    const agreed = await look()
    if (!element.open) return
    if (!agreed) {
      if (drawn) body.prepend(notice('warn', t('Something changed after the preview. Nothing was done; look again.')))
      return
    }
    try {
      await apply(agreed.plan)
      element.close()
    } catch (error) {
      body.prepend(failure(error))
    }
    await refresh()
  }, { kind: danger ? 'danger' : 'primary' })

  // The second half of a double click, or a key that is held down, would agree to a plan that nobody has read.
  confirm.addEventListener('keydown', event => event.repeat && event.key === 'Enter' && event.preventDefault())
  confirm.addEventListener('click', event => event.detail > 1 && event.stopImmediatePropagation(), { capture: true })

  const element = dialog(title, [options?.(look), body], confirm)
  look()
}
