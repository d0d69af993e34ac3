// Verdicts by day, as stacked columns.

import { h } from '../lib/dom.js'
import { number, when } from '../lib/format.js'
import { t } from '../lib/language.js'

/** From the foot of a column up, so that what matters most has a level base. */
export const SERIES = [
  { tone: 'bad', name: t('Stopped'), decisions: ['blocked', 'blocked-hard', 'approval-rejected'] },
  { tone: 'warn', name: t('Questioned'), decisions: ['approval-requested', 'reported'] },
  { tone: 'calm', name: t('Passed'), decisions: ['allowed', 'approved-dispatch', 'other'] },
]

/**
 * Returns the count of each series.
 * @param {import('../lib/types.js').Counts} decisions
 */
export const totals = decisions => SERIES.map(series => series.decisions.reduce((sum, name) => sum + (decisions[name] ?? 0), 0))

/**
 * Returns the last so many days, oldest first, with the key that a summary gives each.
 * @param {number} count
 */
export function lastDays(count) {
  return Array.from({ length: count }, (_, i) => {
    const date = new Date()
    date.setDate(date.getDate() - count + 1 + i)
    return { date, key: [date.getFullYear(), date.getMonth() + 1, date.getDate()].map(n => String(n).padStart(2, '0')).join('-') }
  })
}

/**
 * Returns a round number, at least n, that halves evenly.
 * @param {number} n
 */
function ceiling(n) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(n / 2, 1)))
  return 2 * unit * Math.max(Math.ceil(n / 2 / unit), 1)
}

/**
 * @param {import('../lib/types.js').Summary} summary
 * @param {number} count of days
 */
export function chart(summary, count) {
  const groups = new Map(summary.groups.map(group => [group.key, group]))
  const days = lastDays(count)
  const top = ceiling(Math.max(...days.map(day => groups.get(day.key)?.records ?? 0)))
  const columns = days.map(({ date, key }) => {
    const counts = totals(groups.get(key)?.decisions ?? {})
    const lines = SERIES.map((series, i) => `${series.name} ${number(counts[i])}`)
    const parts = SERIES.map((series, i) => {
      const part = h('span', `part ${series.tone}`)
      part.style.height = `${(counts[i] / top) * 100}%`
      return counts[i] > 0 && part
    })
    return h('div', { class: 'column', role: 'img', 'aria-label': [when(date, 'day'), ...lines].join(', ') }, parts,
      h('div', 'tip', h('strong', '', when(date, 'day')), lines.toReversed().map(line => h('div', '', line))))
  })
  return h('div', 'chart',
    h('div', { class: 'scale', 'aria-hidden': 'true' }, [top, top / 2, 0].map(n => h('span', '', number(n)))),
    h('div', 'columns', columns),
    h('div', { class: 'days', 'aria-hidden': 'true' }, [0, (count - 1) >> 1, count - 1].map(i => h('span', '', when(days[i].date, 'day')))),
    h('div', 'legend', SERIES.toReversed().map(series => h('span', '', h('i', `part ${series.tone}`), series.name))))
}
