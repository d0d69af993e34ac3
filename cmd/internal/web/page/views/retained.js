import { run } from '../lib/api.js'
import { h } from '../lib/dom.js'
import { ago, baseName, bytes, shortSession } from '../lib/format.js'
import { t } from '../lib/language.js'
import { link } from '../lib/route.js'
import { button } from '../ui/controls.js'
import { dialog, propose } from '../ui/dialog.js'
import { card, code, empty, heading, list, meta, row, worded } from '../ui/parts.js'
import { region } from '../ui/region.js'
import { selection } from '../ui/selection.js'
import { toast } from '../ui/toast.js'
import { OUTCOMES } from '../ui/words.js'

/** @typedef {import('../lib/types.js').Retained} Retained */

/** @type {import('../ui/parts.js').Words} */
const ORIGINALS = { present: [t('Original is there'), 'plain'], changed: [t('Original has changed'), 'warn'], missing: [t('The only copy'), 'accent'] }

/** @type {import('./table.js').Draw} */
export async function retained() {
  const ticked = new Set()
  return [
    heading(t('Retained files'), t('What deleted sessions made that was worth keeping.')),
    card('', region(() => run('retained list'), files => {
      if (files.length === 0) {
        return empty('retained', t('Nothing is retained'), t('When you delete a session, the files that it made are reviewed, and copies of the valuable ones are kept here.'),
          h('a', { class: 'button', href: link('sessions') }, t('Go to sessions')))
      }
      const total = `${t('{n} file|{n} files', { n: files.length })} · ${bytes(files.reduce((sum, file) => sum + file.size, 0))}`
      const { bar, box } = selection(files, file => file.id, ticked, chosen => [button(t('Restore'), () => act('restore', chosen)), button(t('Delete for good'), () => act('remove', chosen))], total)
      return [bar, list(files, file => h('li', 'row', box(file, file.path),
        h('div', 'grow', h('div', 'name', code(file.path)), meta(bytes(file.size), h('span', { title: file.workspace }, baseName(file.workspace)), ago(file.time), file.reason,
          h('a', { href: link('sessions', {}, file.session), 'data-row': true }, t('Session {id}', { id: shortSession(file.session) })))),
        worded(ORIGINALS, file.original)))]
    })),
  ]
}

/** @param {import('../lib/types.js').Handled} handled */
const results = handled => list(handled.results, r => row([code(r.to ?? r.path), meta(r.reason)], worded(OUTCOMES, r.status)))

/**
 * @param {'restore' | 'remove'} what
 * @param {Retained[]} chosen
 */
function act(what, chosen) {
  const args = chosen.map(file => file.id)
  const removing = what === 'remove'
  const label = removing ? t('Delete for good') : t('Restore')
  const to = h('input', { type: 'text', 'aria-label': t('Into another folder'), placeholder: t('Into another folder: its full path, or leave this empty') })
  propose({
    title: label, action: label, danger: removing,
    options: again => {
      to.addEventListener('input', again)
      return !removing && to
    },
    preview: () => run(`retained ${what}`, { args, flags: { to: to.value.trim() } }),
    draw: plan => [h('p', 'muted', removing ? t('The retained copies are destroyed. This cannot be taken back.') : t('No file that is there now is overwritten.')), results(plan)],
    possible: plan => plan.results.some(r => r.status === 'planned'),
    apply: async () => {
      const done = await run(`retained ${what}`, { args, flags: { to: to.value.trim(), confirm: true } })
      if (done.results.some(r => r.status === 'refused' || r.status === 'failed')) dialog(t('Not all of it was done'), results(done))
      else toast('good', t('Done for {n} file.|Done for {n} files.', { n: done.results.length }))
    },
  })
}
