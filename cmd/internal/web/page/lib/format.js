import { h } from './dom.js'
import { locale, t } from './language.js'

/** @param {number} n */
export const number = n => n.toLocaleString(locale)

/** @param {number} n */
export function bytes(n) {
  const units = ['B', 'KiB', 'MiB', 'GiB', 'TiB']
  const power = Math.min(Math.floor(Math.log2(Math.max(n, 1)) / 10), units.length - 1)
  return `${(n / 1024 ** power).toLocaleString(locale, { maximumFractionDigits: 1 })} ${units[power]}`
}

/** @param {number} ms */
export function duration(ms) {
  const [unit, size] = ms < 1000 ? ['millisecond', 1] : ms < 120_000 ? ['second', 1000] : ['minute', 60_000]
  return (ms / size).toLocaleString(locale, { style: 'unit', unit, unitDisplay: 'narrow', maximumFractionDigits: 1 })
}

const formats = {
  moment: new Intl.DateTimeFormat(locale, { dateStyle: 'medium', timeStyle: 'medium' }),
  clock: new Intl.DateTimeFormat(locale, { timeStyle: 'medium', hourCycle: 'h23' }),
  day: new Intl.DateTimeFormat(locale, { month: 'short', day: 'numeric' }),
  date: new Intl.DateTimeFormat(locale, { dateStyle: 'medium' }),
}

/**
 * @param {string | Date} time
 * @param {keyof formats} [form]
 */
export function when(time, form = 'moment') {
  const date = new Date(time)
  return Number.isNaN(date.getTime()) ? '' : formats[form].format(date)
}

const relative = new Intl.RelativeTimeFormat(locale, { numeric: 'auto' })

/** @param {string} time */
function age(time) {
  const minutes = (Date.parse(time) - Date.now()) / 60_000
  const size = Math.abs(minutes)
  if (size < 1) return t('just now')
  if (size < 60) return relative.format(Math.trunc(minutes), 'minute')
  if (size < 24 * 60) return relative.format(Math.trunc(minutes / 60), 'hour')
  return size < 30 * 24 * 60 ? relative.format(Math.round(minutes / 24 / 60), 'day') : when(time, 'date')
}

/** @param {string} time */
export const ago = time => h('time', { class: 'ago', datetime: time, title: when(time) }, age(time))

/** Brings every "5 minutes ago" up to date. */
export function refreshAges() {
  for (const element of document.querySelectorAll('time.ago')) {
    const text = age(element.getAttribute('datetime') ?? '')
    if (element.textContent !== text) element.textContent = text
  }
}

/** @param {string} path */
export const baseName = path => path.split(/[\\/]/).findLast(Boolean) ?? path

/** @param {string} id */
export const shortSession = id => (/^(session-)?[0-9a-f]{8}-/.exec(id)?.[0].slice(0, -1) ?? id.slice(0, 32))

/** @param {string} host */
export const hostName = host => ({ 'claude-code': 'Claude Code', codex: 'Codex', dsh: 'DeepSeek Harness', run: 'wakebook run' })[host] ?? host

/**
 * Returns a path from the top of a workspace, or as it is if it lies elsewhere.
 * @param {string} root
 * @param {string} path
 */
export const within = (root, path) => (root && path.startsWith(root) && /[\\/]/.test(path[root.length]) ? path.slice(root.length + 1) : path)
