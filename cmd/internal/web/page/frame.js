// The navigation, and the place where the current view goes.

import { showKeys } from './keys.js'
import { run } from './lib/api.js'
import { fill, h, keepingFocus } from './lib/dom.js'
import { recall, remember } from './lib/kept.js'
import { chinese, t } from './lib/language.js'
import { current, link } from './lib/route.js'
import { button } from './ui/controls.js'
import { icon } from './ui/icons.js'
import { badge, failure, notice } from './ui/parts.js'
import { region } from './ui/region.js'
import { toasts } from './ui/toast.js'
import { MAX_PENDING } from './views/pending.js'
import { VIEWS } from './views/table.js'

/** Each language is named in itself. */
export const languageButton = () => button(chinese ? 'English' : '中文', () => {
  remember('language', chinese ? 'en' : 'zh-CN')
  location.reload()
}, { kind: 'quiet' })

function switchTheme() {
  const system = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light'
  const next = (recall('theme') || system) === 'dark' ? 'light' : 'dark'
  remember('theme', next === system ? '' : next)
  document.documentElement.dataset.theme = recall('theme')
}

function navigation() {
  const waiting = region(() => run('guard pending', { flags: { limit: MAX_PENDING } }).then(all => all.length, () => 0),
    count => count > 0 && badge(count, 'warn'), { live: true, quiet: true })
  const links = VIEWS.map(view => h('a', { href: link(view.name), 'data-view': view.name, hidden: view.name === 'team' },
    icon(view.icon), h('span', 'grow', view.title), view.name === 'guard' && waiting))
  run('team status', { flags: { offline: true } }).then(team => {
    for (const a of links) a.hidden &&= !team.configured && !team.machines?.length
  }, () => {}) // the team's view says what is wrong
  return links
}

/** Draws the page, and returns a function that says whether the server is answering. */
export function drawFrame() {
  const links = navigation()
  const main = h('main')
  const offline = notice('bad', t('The server is not answering. Start it again with “wakebook serve”.'))
  offline.hidden = true
  const toContent = () => main.querySelector('h1')?.focus({ preventScroll: true })
  fill(document.body,
    h('button', { class: 'skip', onclick: toContent }, t('Skip to the content')),
    h('aside', '',
      h('a', { class: 'brand', href: link('overview') }, h('img', { src: '/page/icon.svg', alt: '' }), 'wakebook'),
      h('nav', {}, links),
      h('footer', '', languageButton(), h('span', 'grow'),
        button(t('Light or dark'), switchTheme, { kind: 'quiet', icon: 'theme', bare: true }),
        button(t('Keyboard shortcuts'), showKeys, { kind: 'quiet', icon: 'keys', bare: true }))),
    h('div', 'content', offline, main), toasts)

  let [turn, place] = [0, '']
  const show = async () => {
    const [mine, route] = [++turn, current()]
    const view = VIEWS.find(v => v.name === route.view) ?? VIEWS[0]
    for (const open of document.querySelectorAll('dialog')) open.close()
    for (const a of links) a.ariaCurrent = a.dataset.view === view.name ? 'page' : null
    const content = await view.draw(route).catch(failure)
    if (mine !== turn) return
    document.title = `${view.title} · wakebook`
    keepingFocus(main, () => fill(main, content))
    if (place && place !== view.name + route.id) {
      scrollTo(0, 0)
      toContent()
    }
    place = view.name + route.id
  }
  addEventListener('hashchange', show)
  show()
  return /** @param {boolean} online */ online => {
    if (online && !offline.hidden && !main.querySelector('h1')) show()
    offline.hidden = online
  }
}
