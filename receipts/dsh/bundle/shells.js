// Remembers the shells that keep their folder and variables from one call to the next.

/**
 * @typedef {import('./types.js').Exec} Exec
 * @typedef {{earlier: string[], cwd?: string, typed?: string}} Shell
 */

const RESET = /The persistent \w+ shell was reset; [^\n]*\s*$/

export class Shells {
  /** @type {WeakMap<object, Map<string, Shell>>} by agent */
  #shells = new WeakMap()

  /** @param {import('./types.js').Tools} tools */
  constructor(tools) {
    this.tools = tools
  }

  /**
   * Returns the lasting shell that a call goes to, if it does.
   * @param {Exec} exec
   */
  of(exec) {
    if (exec.name === 'terminal_send') return this.#named(exec, `terminal ${exec.arguments?.sessionId}`)
    if (exec.name !== 'bash' && exec.name !== 'pwsh') return undefined
    // The lasting kind has the same name as the usual one, and no choice of folder.
    const accepted = this.tools.get?.(exec.name, exec.agent)?.parameters?.properties
    return accepted && !accepted.workdir ? this.#named(exec, exec.name) : undefined
  }

  /**
   * Hears that a call has run.
   * @param {Exec} exec
   * @param {import('./types.js').Result} result
   * @param {string[]} [earlier] from the answer about it
   */
  ran(exec, result, earlier) {
    if (exec.name === 'terminal_open' && !result.isError) this.#named(exec, `terminal ${result.value?.sessionId}`).cwd = exec.arguments?.cwd
    const shell = this.of(exec)
    if (!shell) return
    const terminal = exec.name === 'terminal_send'
    if (!terminal && (exec.signal?.aborted || (typeof result.value === 'string' && RESET.test(result.value.slice(-400))))) {
      shell.earlier = []
    } else if (!result.isError) {
      shell.typed = terminal && exec.arguments.submit === false ? (shell.typed ?? '') + exec.arguments.text : ''
      if (earlier && !shell.typed) shell.earlier = earlier
    }
  }

  /**
   * @param {Exec} exec
   * @param {string} name
   * @returns {Shell}
   */
  #named(exec, name) {
    const owner = exec.agent ?? this
    const shells = this.#shells.get(owner) ?? new Map()
    this.#shells.set(owner, shells)
    if (!shells.has(name)) shells.set(name, { earlier: [] })
    return shells.get(name)
  }
}
