import { download } from '../lib/api.js'
import { fill, h } from '../lib/dom.js'
import { t } from '../lib/language.js'
import { button } from '../ui/controls.js'
import { dialog } from '../ui/dialog.js'
import { failure, list } from '../ui/parts.js'

const FORMATS = [
  { format: 'bundle', ending: '.zip', name: t('Evidence bundle'), about: t('A ZIP with proofs, which anyone can verify without your store.') },
  { format: 'jsonl', ending: '.jsonl', name: 'JSON Lines', about: t('The events as they are, for scripts.') },
  { format: 'csv', ending: '.csv', name: 'CSV', about: t('For a spreadsheet.') },
  { format: 'ocsf', ending: '.ocsf.jsonl', name: 'OCSF', about: t('For a security team’s tools.') },
  { format: 'otlp', ending: '.otlp.jsonl', name: 'OpenTelemetry', about: t('For a log collector.') },
]

/**
 * @param {import('../lib/api.js').Request} request which events
 * @param {string} name of the file, without its ending
 */
export const exportButton = (request, name) => button(t('Export'), () => {
  let chosen = FORMATS[0]
  const problem = h('div')
  const save = () => download({ ...request, flags: { ...request.flags, format: chosen.format } }, name + chosen.ending).then(() => box.close(), error => fill(problem, failure(error)))
  const box = dialog(t('Export'), [
    h('p', 'muted', t('An export has commands and paths. It has no prompts and no file contents.')),
    list(FORMATS, f => h('li', '', h('label', 'row', h('input', { type: 'radio', name: 'format', checked: f === chosen, onchange: () => { chosen = f } }),
      h('div', 'grow', h('div', 'name', f.name), h('div', 'muted small', f.about))))),
    problem,
  ], button(t('Download'), save, { kind: 'primary' }))
}, { icon: 'download' })
