// Runs the wakebook program.

import { spawn, spawnSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { homedir } from 'node:os'

/** @typedef {import('./types.js').Answer} Answer */

/** The hook gives up by itself after 8 s. DeepSeek Harness would wait for ever. */
const HOOK_MS = 12_000
const MAX_OUTPUT = 8 << 20
const HOOK = ['hook', 'dsh']
const SECRET = /KEY|TOKEN|SECRET|PASSW|PASSPHRASE|CREDENTIAL|COOKIE|AUTHORIZATION|^DEEPSEEK_/i

/** Returns the program that wrote this copy of the bundle, or else the name to find on PATH. */
export function defaultPath() {
  try {
    return String(JSON.parse(readFileSync(new URL('binary.json', import.meta.url), 'utf8')))
  } catch {
    return 'wakebook'
  }
}

/** Returns how to start a child: without the host's API key, or any other secret. */
function childOptions() {
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !SECRET.test(name)))
  // Windows looks for a program in the working directory first, where an agent can write.
  return { env, cwd: process.platform === 'win32' ? homedir() : undefined, windowsHide: true }
}

/**
 * @param {string} output
 * @param {string} ending the exit code or signal
 */
function decode(output, ending) {
  try {
    return JSON.parse(output)
  } catch {
    throw new Error(`it ended with ${ending} and no answer`)
  }
}

/**
 * @param {any} value
 * @returns {Answer}
 */
function asAnswer(value) {
  if (!['pass', 'ask', 'deny'].includes(value?.decision)) throw new Error(value?.error?.message ?? 'its answer has no decision')
  return value
}

export class Binary {
  /** @param {string} path */
  constructor(path) {
    this.path = path
  }

  /**
   * Runs a verb, and returns the JSON that it prints, whatever its exit code.
   * @param {string[]} args
   * @param {unknown} input
   * @param {{timeout?: number, signal?: AbortSignal, killSignal?: NodeJS.Signals}} limits
   * @returns {Promise<any>}
   */
  async run(args, input, limits = { timeout: HOOK_MS, killSignal: 'SIGKILL' }) {
    const text = JSON.stringify(input ?? {})
    const { timeout, ...rest } = limits
    const child = spawn(this.path, args, { ...childOptions(), ...rest, stdio: ['pipe', 'pipe', 'ignore'] })
    let output = ''
    /** @type {NodeJS.Timeout | undefined} */
    let timer
    try {
      const ending = await new Promise((resolve, reject) => {
        /** @param {string} why */
        const stop = why => {
          child.kill(limits.killSignal)
          child.stdout.destroy()
          reject(new Error(why))
        }
        child.on('error', reject).on('close', (code, signal) => resolve(signal ?? `code ${code}`))
        if (timeout) timer = setTimeout(stop, timeout, `it gave no answer within ${timeout / 1000} s`)
        child.stdout.setEncoding('utf8').on('data', chunk => {
          if ((output += chunk).length > MAX_OUTPUT) stop('it printed more than 8 MiB')
        })
        child.stdin.on('error', () => {}).end(text) // one that stops reading may still answer
      })
      return decode(output, ending)
    } finally {
      clearTimeout(timer)
    }
  }

  /**
   * Starts a verb that goes on running.
   * @param {string[]} args
   */
  start(args) {
    return spawn(this.path, args, { ...childOptions(), stdio: ['pipe', 'pipe', 'ignore'] })
  }

  /** @param {object} payload */
  async hook(payload) {
    return asAnswer(await this.run(HOOK, payload))
  }

  /**
   * Is hook for the seam that cannot wait. It holds up the whole host.
   * @param {object} payload
   */
  hookNow(payload) {
    const done = spawnSync(this.path, HOOK, {
      ...childOptions(), input: JSON.stringify(payload), encoding: 'utf8', timeout: HOOK_MS, killSignal: 'SIGKILL', maxBuffer: MAX_OUTPUT,
    })
    if (done.error && !done.stdout) throw done.error
    return asAnswer(decode(done.stdout, done.signal ?? `code ${done.status}`))
  }
}
