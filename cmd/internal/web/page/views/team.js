import { run } from '../lib/api.js'
import { h } from '../lib/dom.js'
import { ago } from '../lib/format.js'
import { t } from '../lib/language.js'
import { chart, lastDays, totals } from '../ui/chart.js'
import { button } from '../ui/controls.js'
import { badge, card, code, empty, heading, list, meta, row, worded } from '../ui/parts.js'
import { refresh, region } from '../ui/region.js'
import { toast } from '../ui/toast.js'

const DAYS = 30

/** @type {import('../ui/parts.js').Words} */
const STATES = {
  ok: [t('Verified'), 'good'], behind: [t('Behind'), 'warn'], silent: [t('Silent'), 'warn'], gap: [t('Events are missing'), 'bad'], damaged: [t('Damaged'), 'bad'],
  duplicate: [t('Duplicate'), 'bad'], forged: [t('Forged'), 'bad'], impostor: [t('Wrong key'), 'bad'], fork: [t('History was rewritten'), 'bad'],
}

/** @param {'push' | 'pull'} way */
async function exchange(way) {
  const { events: n } = await run(`team ${way}`)
  toast('good', way === 'push' ? t('Sent {n} event.|Sent {n} events.', { n }) : t('Fetched {n} event.|Fetched {n} events.', { n }))
  await refresh()
}

/** @type {import('./table.js').Draw} */
export async function team() {
  // Looking at the page connects to nothing. Only the buttons do.
  const status = () => run('team status', { flags: { offline: true } })
  const { configured, server } = await status()
  /** @param {string} by */
  const summary = by => run('audit summary', { flags: { team: true, by, since: lastDays(DAYS)[0].key } })
  const load = async () => {
    const { machines = [], self, lastPull } = await status()
    const [byDay, byMachine] = machines.length > 0 ? await Promise.all([summary('day'), summary('machine')]) : []
    return { machines, self, lastPull, byDay, byMachine }
  }
  return [
    heading(t('Team'), configured ? [t('Each machine’s journal, checked against its own seals.'), ' ', code(server)] : t('Each machine’s journal, checked against its own seals.'),
      configured && [button(t('Send mine'), () => exchange('push')), button(t('Fetch the team’s'), () => exchange('pull'), { kind: 'primary', icon: 'download' })]),
    region(load, ({ machines, self, lastPull, byDay, byMachine }) => {
      if (!byDay) {
        return card('', configured ? empty('team', t('No machines yet'), t('Fetch the team’s journals to see them here.'))
          : empty('team', t('No team is set up'), t('Name your team’s NATS server, and this machine’s journal can be shared.'), h('pre', 'command', 'wakebook settings set team.server URL')))
      }
      return [
        card(t('Machines'), list(machines, m => {
          const [stopped, questioned] = totals(byMachine?.groups.find(group => group.key === m.machine)?.decisions ?? {})
          return row([
            h('div', 'name', m.machine, ' ', m.machine === self?.machine && badge(t('This machine'))),
            meta(t('{n} event|{n} events', { n: m.events }), m.lastHeard && ago(m.lastHeard), t('{stopped} stopped and {questioned} questioned in {n} days', { stopped, questioned, n: DAYS })),
            m.problems?.map(problem => h('p', 'small minus', problem.detail)),
          ], worded(STATES, m.state))
        }), lastPull && h('span', 'muted small', t('Last fetched:'), ' ', ago(lastPull))),
        card(t('Verdicts over time'), chart(byDay, DAYS)),
      ]
    }),
  ]
}
