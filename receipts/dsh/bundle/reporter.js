// Sends what happens to "wakebook hook dsh", in order, and tells the person when that fails.

/**
 * @typedef {import('./types.js').Answer} Answer
 * @typedef {import('./types.js').Session} Session
 */

const PING = { event: 'ping' }

/** @param {unknown} error */
export const messageOf = error => (error instanceof Error ? error.message : String(error))

/**
 * Tells the person something. Control characters are escaped, since a notice may quote a file's name.
 * @param {string} text
 */
export function tell(text) {
  process.stderr.write(text.replace(/[^\P{Cc}\n]/gu, c => `\\u${c.charCodeAt(0).toString(16).padStart(4, '0')}`) + '\n')
}

export class Reporter {
  /** Why nothing is guarded or recorded just now, or ''. */
  outage = ''
  /** @type {Map<string, string>} the top session of each subagent */
  #tops = new Map()
  /** @type {Map<string, Promise<unknown>>} the latest report of each top session that has some under way */
  #queues = new Map()
  /** @type {string[]} */
  #lastNotices = []

  /** @param {import('./binary.js').Binary} binary */
  constructor(binary) {
    this.binary = binary
  }

  /**
   * Returns the ID of the session that the person started, of which this one may be a subagent.
   * @param {Session} [session]
   */
  top(session) {
    const { id = '', origin, parentSession } = session?.header ?? {}
    if (origin !== 'subagent' || !parentSession) return id
    if (!this.#tops.has(id)) this.#tops.set(id, this.#tops.get(parentSession) ?? parentSession)
    return this.#tops.get(id) ?? id
  }

  /**
   * Reports an event after the session's earlier ones. It never fails.
   * @param {Session | undefined} session
   * @param {string} event
   * @param {object} [fields]
   * @returns {Promise<Answer>}
   */
  send(session, event, fields) {
    const payload = this.#payload(session, event, fields)
    const sent = this.settled(session).then(async () => {
      try {
        return this.#heard(await this.binary.hook(payload))
      } catch (error) {
        return this.#failed(error, await this.binary.hook(PING).then(() => true, () => false))
      } finally {
        if (this.#queues.get(payload.session) === sent) this.#queues.delete(payload.session)
      }
    })
    this.#queues.set(payload.session, sent)
    return sent
  }

  /**
   * Is send for the seam that cannot wait.
   * @param {Session | undefined} session
   * @param {string} event
   * @param {object} fields
   */
  sendNow(session, event, fields) {
    try {
      return this.#heard(this.binary.hookNow(this.#payload(session, event, fields)))
    } catch (error) {
      try {
        this.binary.hookNow(PING)
      } catch {
        return this.#failed(error, false)
      }
      return this.#failed(error, true)
    }
  }

  /**
   * Waits for a session's reports so far.
   * @param {Session} [session]
   */
  settled(session) {
    return this.#queues.get(this.top(session)) ?? Promise.resolve()
  }

  /** Waits for all reports so far. */
  drain() {
    return Promise.all(this.#queues.values())
  }

  /**
   * Notes that the program does not work, and says so once.
   * @param {unknown} error
   */
  down(error) {
    if (this.outage) return
    this.outage = `wakebook is not running, so calls are neither guarded nor recorded: ${this.binary.path}: ${messageOf(error)}. ` +
      'Install wakebook again and run "wakebook init", then "wakebook doctor".'
    tell(this.outage)
  }

  /**
   * @param {Session | undefined} session
   * @param {string} event
   * @param {object} [fields]
   */
  #payload(session, event, fields) {
    const { id, cwd } = session?.header ?? {}
    const top = this.top(session)
    return { event, session: top, subagent: id === top ? undefined : id, cwd: cwd ?? process.cwd(), ...fields }
  }

  /** @param {Answer} answer */
  #heard(answer) {
    if (this.outage) tell('wakebook is running again.')
    this.outage = ''
    if (answer.notices) {
      answer.notices.filter(notice => !this.#lastNotices.includes(notice)).forEach(tell)
      this.#lastNotices = answer.notices
    }
    return answer
  }

  /**
   * A broken install must not stop the host. But a call that kills a sound program must not get past it that way.
   * @param {unknown} error
   * @param {boolean} sound whether the program answers other questions
   * @returns {Answer}
   */
  #failed(error, sound) {
    if (!sound) {
      this.down(error)
      return { decision: 'pass' }
    }
    tell(`wakebook: recording failed: ${messageOf(error)}`)
    return { decision: 'ask', reason: `wakebook could not judge this call: ${messageOf(error)}.` }
  }
}
