// Asks the server to run a verb of the command line.

import { recall } from './kept.js'
import { t } from './language.js'

/** @typedef {import('./types.js').Outputs} Outputs */
/** @typedef {{workspace?: string, flags?: Record<string, string | number | boolean | string[] | undefined>, args?: string[]}} Request */

export class Failure extends Error {
  /** @param {{code: string, message: string, hint?: string}} error */
  constructor({ code, message, hint }) {
    super(message)
    this.code = code
    this.hint = hint
  }
}

/** Hears of what concerns the whole page. */
export const listeners = {
  signedOut() {},
  /** @param {string} _text */
  warning(_text) {},
}

/**
 * @param {string} path
 * @param {Request} [request]
 */
async function send(path, request) {
  // A field that was left empty is a flag that is not given.
  const flags = Object.fromEntries(Object.entries(request?.flags ?? {}).filter(([, value]) => value !== ''))
  const response = await fetch(`/api/${path}`, {
    method: request ? 'POST' : 'GET',
    headers: { Authorization: `Bearer ${encodeURIComponent(recall('token'))}` },
    body: request && JSON.stringify({ ...request, flags }),
  }).catch(() => {
    throw new Failure({ code: 'OFFLINE', message: t('The server is not answering. Start it again with “wakebook serve”.') })
  })
  if (response.status === 401) listeners.signedOut()
  if (!response.ok) throw new Failure((await response.json()).error)
  return response
}

/** @returns {Promise<{events: number, workspace: string, version: string}>} */
export const state = async () => (await send('state')).json()

/**
 * @template {keyof Outputs} Verb
 * @param {Verb} verb
 * @param {Request} [request]
 * @returns {Promise<Outputs[Verb]>}
 */
export async function run(verb, request = {}) {
  const { output, warnings = [] } = await (await send(`verb/${verb.replaceAll(' ', '/')}`, request)).json()
  warnings.forEach(listeners.warning)
  if (output.error?.code) throw new Failure(output.error)
  return output
}

/**
 * Saves an export among the browser's downloads.
 * @param {Request} request
 * @param {string} name
 */
export async function download(request, name) {
  const link = document.createElement('a')
  link.href = URL.createObjectURL(await (await send('export', request)).blob())
  link.download = name
  link.click()
  setTimeout(URL.revokeObjectURL, 60_000, link.href)
}
