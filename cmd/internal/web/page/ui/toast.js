// Short messages at the foot of the page.

import { h } from '../lib/dom.js'
import { t } from '../lib/language.js'
import { icon } from './icons.js'
import { failure, notice } from './parts.js'

export const toasts = h('div', { class: 'toasts', 'aria-live': 'polite' })

const MOST = 3
const BRIEF_MS = 5000

/** @param {HTMLElement} message */
function show(message) {
  message.append(h('button', { type: 'button', class: 'quiet', 'aria-label': t('Close'), onclick: () => message.remove() }, icon('close')))
  toasts.append(message)
  if (toasts.childElementCount > MOST) toasts.firstElementChild?.remove()
}

/**
 * Good news goes by itself, unless it offers something.
 * @param {import('./parts.js').Tone} tone
 * @param {string} text
 * @param {HTMLElement | false} [action]
 */
export function toast(tone, text, action) {
  const message = notice(tone, text, action)
  show(message)
  if (action) action.addEventListener('click', () => message.remove())
  else if (tone === 'good') setTimeout(() => message.remove(), BRIEF_MS)
}

/** @param {unknown} error */
export const toastFailure = error => show(failure(error))
