// Calls that the guard asked about and nobody has answered.

import { run } from '../lib/api.js'
import { h } from '../lib/dom.js'
import { ago, baseName, hostName, shortSession } from '../lib/format.js'
import { t } from '../lib/language.js'
import { link } from '../lib/route.js'
import { button } from '../ui/controls.js'
import { propose } from '../ui/dialog.js'
import { badge, code, empty, list, meta, notice, row } from '../ui/parts.js'
import { region } from '../ui/region.js'
import { toast } from '../ui/toast.js'
import { reasons } from '../ui/words.js'

/** @typedef {import('../lib/types.js').Pending} Pending */

export const MAX_PENDING = 99

/**
 * Blank space is counted and not drawn, since it could push the rest of a command out of sight.
 * @param {string} text
 */
const command = text => h('pre', 'command', text.split(/(\s{40,}|(?:\n[^\S\n]*){3,}\n)/).map((part, i) =>
  (i % 2 ? [part.includes('\n') && '\n', badge(t('{n} blank characters', { n: part.length }), 'warn'), part.includes('\n') && '\n'] : part)))

/**
 * The list may move under the pointer, so the call is shown once more by itself.
 * @param {Pending} call
 */
const approve = call => propose({
  title: t('Let this call run once?'),
  action: t('Approve'),
  preview: async () => call,
  draw: () => [
    !call.exact && notice('warn', t('This text is not the whole call: part of it was cut or redacted.')),
    reasons(call.findings), command(call.command), meta([t('In the folder'), ' ', code(call.workspace)], call.cwd && code(call.cwd)),
    h('p', 'muted', call.hostIsAsking ? t('The host is showing its own question about this call. Answer that one; approving here is for the next try.')
      : t('The same call passes once, in this folder, within a day. Tell the agent to try it again.')),
  ],
  apply: async () => {
    await run('guard approve', { args: [call.id] })
    toast('good', t('Approved. Tell the agent to try again.'))
  },
})

export const pending = () => region(() => run('guard pending', { flags: { limit: MAX_PENDING } }), calls => {
  if (calls.length === 0) return empty('check', t('Nothing is waiting'), t('When the guard asks about a call and nobody answers, it waits here for a day.'))
  return list(calls, call => row([
    command(call.command), reasons(call.findings),
    meta(ago(call.time), hostName(call.host), h('span', { title: call.workspace }, baseName(call.workspace)),
      call.session && h('a', { href: link('sessions', {}, call.session), 'data-row': true }, t('Session {id}', { id: shortSession(call.session) })),
      call.hostIsAsking && badge(t('The host is asking'))),
  ], button(t('Approve once'), () => approve(call), { kind: 'primary', key: call.id })), 10)
}, { live: true })
