// Keyboard shortcuts. None of them changes anything.

import { h } from './lib/dom.js'
import { t } from './lib/language.js'
import { link } from './lib/route.js'
import { dialog } from './ui/dialog.js'
import { list, row } from './ui/parts.js'
import { VIEWS } from './views/table.js'

export function showKeys() {
  const all = [
    ['/', t('Search')], ['j k', t('Next and previous row')], ['Enter', t('Open the row')], ['Esc', t('Close')], ['?', t('Keyboard shortcuts')],
    ...VIEWS.map(view => [`g ${view.key}`, view.title]),
  ]
  dialog(t('Keyboard shortcuts'), list(all, ([keys, what]) => row(what, keys.split(' ').map(key => h('kbd', '', key)))))
}

/** @param {1 | -1} step */
function moveFocus(step) {
  const rows = [...document.querySelectorAll('main [data-row]')]
  const next = rows[rows.findIndex(element => element === document.activeElement) + step] ?? (step > 0 ? rows.at(-1) : rows[0])
  if (next instanceof HTMLElement) next.focus()
}

function focusSearch() {
  const box = document.querySelector('main input[type=search], main textarea')
  if (box instanceof HTMLElement) box.focus()
  else location.hash = link('sessions')
}

export function listenForKeys() {
  let previous = ''
  addEventListener('keydown', event => {
    const typing = event.target instanceof Element && event.target.matches('input:not([type=checkbox]), textarea, select')
    if (typing || event.ctrlKey || event.metaKey || event.altKey || document.querySelector('dialog[open]')) return
    const view = previous === 'g' && VIEWS.find(v => v.key === event.key)
    previous = view ? '' : event.key
    if (view) location.hash = link(view.name)
    else if (event.key === '/') focusSearch()
    else if (event.key === '?') showKeys()
    else if (event.key === 'j' || event.key === 'k') moveFocus(event.key === 'j' ? 1 : -1)
    else return
    event.preventDefault()
  })
}
