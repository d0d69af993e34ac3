// The parts of DeepSeek Harness that the bundle uses, and the answer of "wakebook hook dsh".
// The bundle imports nothing from the host, whose packages change between versions.

/**
 * @typedef {{id: string, cwd?: string, parentSession?: string, origin?: string}} Header
 * @typedef {{header: Header, seq?: number}} Session
 * @typedef {{type: string, seq: number, data?: any}} SessionEvent
 * @typedef {{session: Session, runMaintenance?: (job: () => Promise<unknown>) => Promise<unknown>}} Agent
 * @typedef {{name: string, arguments: any, callId: string, parent?: unknown, agent?: Agent, signal?: AbortSignal}} Exec
 * @typedef {{isError: boolean, value?: any, error?: {info?: {code?: string}}}} Result
 * @typedef {{kind: string, reason?: string}} Decision
 */

/**
 * @typedef {object} Tools
 * @property {(check: (exec: Exec) => string | undefined) => unknown} [guard]
 * @property {(name: string, agent?: Agent) => {parameters?: any} | undefined} [get]
 * @property {(definition: object) => unknown} register
 */

/**
 * @typedef {object} Context
 * @property {Tools} tools
 * @property {(event: string, listener: (...args: any[]) => unknown, options?: {prepend: boolean}) => unknown} on
 * @property {(service: string) => any} get
 * @property {(services: string[], start: (scope: Context) => void) => unknown} [inject]
 * @property {(setUp: () => () => unknown) => unknown} effect
 */

/**
 * @typedef {object} Answer
 * @property {'pass' | 'ask' | 'deny'} decision
 * @property {string} [reason]
 * @property {string} [refusal] what to say instead if nobody can be asked
 * @property {string[]} [notices] for the person alone
 * @property {string[]} [earlier] what a lasting shell's next call must be told, if this one runs
 * @property {string} [news] for the model, before its next turn
 */

export {}
