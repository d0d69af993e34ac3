// In a web profile, starts "wakebook serve" and adds its page to the host's settings. Anything on this
// machine can call the host's routes, so neither they nor this process ever have the page's token.

import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { createInterface } from 'node:readline'
import { messageOf } from './reporter.js'

/**
 * @typedef {(request: import('node:http').IncomingMessage, response: import('node:http').ServerResponse) => Promise<unknown>} Handler
 * @typedef {object} WebServer
 * @property {number} port
 * @property {(route: {kind: 'exact', path: string, handler: Handler}) => () => unknown} register
 * @property {(change: (html: string) => string) => () => unknown} [tapIndex]
 */

const CLIENT = { id: 'dsh-wakebook', url: '/wakebook/client.js', rev: '1', inject: ['@deepseek-ai/dsh-client-ui-settings'] }

/** The host finds the browser half of a package by itself, but not that of a row that names a file, as init's does. */
const LIST_CLIENT = `<script>{
  const entries = window.__DSH_BOOT__?.entries, ours = ${JSON.stringify(CLIENT)}
  if (Array.isArray(entries) && !entries.some(e => e.id === ours.id) && entries.some(e => e.id === ours.inject[0])) entries.push(ours)
}</script>`

class Server {
  /** @type {{child: import('node:child_process').ChildProcess, address: Promise<string>} | undefined} */
  #running

  /** @param {import('./binary.js').Binary} binary */
  constructor(binary) {
    this.binary = binary
  }

  /**
   * Returns the page's address. If the store has a server already, ours says where that is and ends.
   * @param {number} port the host's, whose pages may then frame ours
   */
  address(port) {
    if (this.#running) return this.#running.address
    const child = this.binary.start(['serve', '--json', `--inside=${port}`])
    const address = new Promise((resolve, reject) => {
      createInterface(child.stdout).once('line', resolve)
      child.on('error', reject).on('close', () => reject(new Error('it ended with no answer')))
    }).then(line => {
      const { url, error } = JSON.parse(line)
      if (!url) throw new Error(error?.message)
      return String(url)
    })
    child.on('close', () => { this.#running = undefined })
    this.#running = { child, address }
    return address
  }

  /** The server ends when its input does, and so also when the host is killed. */
  async stop() {
    const child = this.#running?.child
    child?.stdin?.on('error', () => {}).end()
    if (child) await once(child, 'close').catch(() => {})
  }
}

/**
 * @param {import('./types.js').Context} ctx
 * @param {import('./binary.js').Binary} binary
 */
export function offerPage(ctx, binary) {
  ctx.inject?.(['webServer'], scope => {
    /** @type {WebServer} */
    const web = scope.get('webServer')
    const server = new Server(binary)
    /** @type {Handler} */
    const address = async (request, response) => {
      if (request.method !== 'POST') return response.writeHead(405, { Allow: 'POST' }).end()
      const answer = await server.address(web.port).then(url => ({ url }), error => ({ error: messageOf(error) }))
      response.writeHead(200, { 'Content-Type': 'application/json' }).end(JSON.stringify(answer))
    }
    const client = readFileSync(new URL('client.js', import.meta.url))
    scope.effect(() => web.register({ kind: 'exact', path: '/wakebook/address', handler: address }))
    scope.effect(() => web.register({
      kind: 'exact', path: CLIENT.url, handler: async (_, response) => response.writeHead(200, { 'Content-Type': 'text/javascript; charset=utf-8', 'Cache-Control': 'no-cache' }).end(client),
    }))
    scope.effect(() => web.tapIndex?.(html => html.replace('</head>', () => `${LIST_CLIENT}</head>`)) ?? (() => {}))
    scope.effect(() => {
      server.address(web.port).catch(() => {}) // the settings page tries again, and says what is wrong
      return () => server.stop()
    })
  })
}
