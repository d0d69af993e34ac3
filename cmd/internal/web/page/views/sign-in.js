import { languageButton } from '../frame.js'
import { state, Failure } from '../lib/api.js'
import { fill, h } from '../lib/dom.js'
import { recall, remember } from '../lib/kept.js'
import { t } from '../lib/language.js'
import { failure, notice } from '../ui/parts.js'

/**
 * Asks for the token, or for the whole link.
 * @param {boolean} refused the browser had one, and it is no longer valid
 */
export function signIn(refused) {
  const problem = h('div', '', refused && notice('warn', t('That token is not valid. It may have been renewed.')))
  const input = h('input', { type: 'password', 'aria-label': t('Link or token'), placeholder: t('Link or token'), autocomplete: 'off', autofocus: true, required: true })
  /** @param {Event} event */
  const onsubmit = async event => {
    event.preventDefault()
    remember('token', /token=(\w+)/.exec(input.value)?.[1] ?? input.value.trim())
    try {
      await state()
      enter()
    } catch (error) {
      fill(problem, error instanceof Failure && error.code === 'NO_TOKEN' ? notice('warn', t('That token is not valid. It may have been renewed.')) : failure(error))
    }
  }
  // By the link, since a browser may be set to keep nothing across a reload.
  const enter = () => {
    const address = new URL(location.href)
    address.searchParams.set('token', recall('token'))
    location.replace(address)
  }
  addEventListener('storage', event => event.key === 'token' && state().then(enter, () => {})) // the link was opened in another tab
  return h('main', 'sign-in', h('form', { class: 'card stack', onsubmit },
    h('div', 'brand', h('img', { src: '/page/icon.svg', alt: '' }), h('span', 'grow', 'wakebook'), languageButton()),
    h('h1', '', t('Unlock this page')),
    h('p', 'muted', t('Run this in your own terminal, then open the link that it prints or paste it here. This browser will remember it.')),
    h('pre', 'command', 'wakebook serve --link'),
    input, problem,
    h('button', { class: 'primary' }, t('Unlock')),
    h('p', 'muted small', t('Never give the link to an agent: with it, an agent could approve its own calls.'))))
}
