// Starts the page: signs in, shows the view that the address names, and follows the journal.

import { drawFrame } from './frame.js'
import { listenForKeys } from './keys.js'
import { Failure, listeners, state } from './lib/api.js'
import { fill } from './lib/dom.js'
import { refreshAges } from './lib/format.js'
import { recall, remember } from './lib/kept.js'
import { locale } from './lib/language.js'
import { refresh } from './ui/region.js'
import { toast } from './ui/toast.js'
import { signIn } from './views/sign-in.js'

const POLL_MS = 1000

document.documentElement.lang = locale
document.documentElement.dataset.theme = recall('theme')
document.documentElement.classList.toggle('framed', window !== top)

const address = new URL(location.href)
const given = address.searchParams.get('token')
if (given) {
  address.searchParams.delete('token')
  history.replaceState(null, '', address)
  // An old link must not sign out a browser that has the new token.
  const kept = recall('token')
  remember('token', given)
  await state().catch(() => remember('token', kept || given))
}

const { events } = await state().catch(error => ({ events: error instanceof Failure && error.code === 'NO_TOKEN' ? undefined : -1 }))
if (events === undefined) {
  fill(document.body, signIn(recall('token') !== ''))
} else {
  const told = new Set()
  listeners.warning = text => {
    if (!told.has(text)) toast('warn', text)
    told.add(text)
  }
  listeners.signedOut = () => location.reload()
  const setOnline = drawFrame()
  listenForKeys()
  follow(events, setOnline)
}

/**
 * Asks whether the journal has grown, but only while someone can see the page.
 * @param {number} seen how many events there were, or -1 if the server did not answer
 * @param {(online: boolean) => void} setOnline
 */
async function follow(seen, setOnline) {
  for (;;) {
    await new Promise(resolve => setTimeout(resolve, POLL_MS))
    if (document.hidden) await new Promise(resolve => document.addEventListener('visibilitychange', resolve, { once: true }))
    const { events } = await state().catch(() => ({ events: -1 }))
    setOnline(events >= 0)
    if (events >= 0 && events !== seen) await refresh({ onlyLive: seen >= 0 })
    seen = events
    refreshAges()
  }
}
