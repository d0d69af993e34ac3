// Shows what "wakebook diff" prints.

import { run } from '../lib/api.js'
import { fill, h } from '../lib/dom.js'
import { number } from '../lib/format.js'
import { t } from '../lib/language.js'
import { button } from './controls.js'
import { code, list, worded } from './parts.js'
import { region } from './region.js'
import { OPS } from './words.js'

/** @typedef {import('../lib/types.js').FileDiff} FileDiff */
/** @typedef {import('../lib/api.js').Request} Request */

const LINES_AT_ONCE = 400
const FILES_AT_ONCE = 20

/**
 * Returns a patch's hunks as lines, each with its number before and after.
 * @param {string} patch
 */
function parse(patch) {
  const lines = []
  let [before, after, inHunk] = [0, 0, false]
  for (const text of patch.replace(/\r?\n$/, '').split(/\r?\n/)) {
    const hunk = /^@@ -(\d+)(?:,\d+)? \+(\d+)/.exec(text)
    if (hunk) [before, after, inHunk] = [Number(hunk[1]), Number(hunk[2]), true]
    else if (text.startsWith('diff ')) inHunk = false
    if (!inHunk) continue
    if (hunk || text[0] === '\\') lines.push({ kind: 'hunk', before: '', after: '', text })
    else if (text[0] === '+') lines.push({ kind: 'added', before: '', after: after++, text })
    else if (text[0] === '-') lines.push({ kind: 'removed', before: before++, after: '', text })
    else lines.push({ kind: 'same', before: before++, after: after++, text })
  }
  return lines
}

/** @param {FileDiff} file */
function content(file) {
  if (file.withheld) return h('p', 'aside', t('Not shown: {reason}', { reason: file.withheld }))
  if (file.binary) return h('p', 'aside', t('A binary file.'))
  const lines = parse(file.patch ?? '')
  if (lines.length === 0) return h('p', 'aside', t('No lines changed.'))
  const element = list(lines, line => h('li', line.kind, h('span', '', line.before), h('span', '', line.after), code(line.text)), LINES_AT_ONCE)
  element.className = 'patch'
  return element
}

/**
 * @param {FileDiff} file
 * @param {Request} request
 */
function fileDiff(file, request) {
  const body = h('div')
  const fetchIt = async () => {
    const { changes } = await run('diff', { ...request, flags: { ...request.flags, path: file.path } })
    fill(body, content(changes.find(other => other.path === file.path) ?? file))
  }
  // Naming a path is how a person asks for a file that git ignores.
  const onRequest = file.withheld ? file.withheld.includes('ignore') : !file.binary && file.patch === undefined
  fill(body, onRequest ? h('p', 'aside', file.withheld && t('Git ignores this file.'), button(t('Show the changes'), fetchIt, { kind: 'quiet' })) : content(file))
  return h('li', 'diff',
    h('header', '', worded(OPS, file.op), h('code', 'grow', file.path),
      file.added > 0 && h('span', 'plus', `+${number(file.added)}`), file.removed > 0 && h('span', 'minus', `−${number(file.removed)}`)),
    file.mixed && h('p', 'aside', t('Someone else’s edits in between are shown too.')), body)
}

/**
 * @param {Request} request
 * @param {number} [expected] how many files it has, if that is known; of many, only the counts are fetched at first
 */
export function diff(request, expected = Infinity) {
  const load = async () => {
    if (expected > FILES_AT_ONCE) {
      const counted = await run('diff', { ...request, flags: { ...request.flags, stat: true } })
      if (counted.changes.length > FILES_AT_ONCE) return counted
    }
    return run('diff', request)
  }
  return region(load, ({ changes }) => (changes.length > 0 ? list(changes, file => fileDiff(file, request)) : h('p', 'muted', t('No file’s content differs.'))))
}
