// The parts of each verb's JSON that the page reads. docs/cli.md has the whole.

/**
 * @typedef {Record<string, number | undefined>} Counts
 * @typedef {{files: number, bytes: number}} Amount
 * @typedef {{path: string, reason: string}} Left
 * @typedef {{rule: string, reason: string}} Finding
 * @typedef {{level: string, host?: string, check: string, message: string, fix?: string}} Check
 * @typedef {{decisions: Counts, findings: Counts, groups: {key: string, records: number, decisions: Counts}[]}} Summary
 * @typedef {{workspace: string, last: string, sessions: number, points: number, gone: boolean}} Workspace
 * @typedef {{point: string, time: string, session: string, call: string, reason: string, label?: string, tool?: string, command?: string, files: number, changed: number, coverage: string, expired: boolean, unavailable?: boolean}} Point
 */

/**
 * @typedef {object} Status
 * @property {number} events
 * @property {number} sealed
 * @property {{journalBytes: number, contentBytes: number, maxContentBytes: number}} disk
 * @property {boolean} [capturePaused]
 * @property {Left[]} unprotected
 * @property {HygieneStatus} hygiene
 * @property {Amount & {due: number, orphaned: number}} [retained]
 * @property {{sessions: number}} [expiring]
 * @property {{failure?: {error: string}}} [backup]
 */

/**
 * @typedef {{seq: number, id: string, time: string, type: string, subagent: string, call: string, data: Record<string, any>}} Event
 * @typedef {{path: string, op: string, kind: string, attribution: string}} Touched
 * @typedef {{event: Event, end?: Event, workspace: string, pointBefore?: Point, changes?: Touched[], changed: number}} Step
 * @typedef {{session: string, host: string, workspace: string, changedWorkspaces: string[], steps: Step[], undos: {time: string, call?: string}[], earlier: boolean}} Timeline
 * @typedef {Touched & {time: string, session: string, call: string, host?: string, tool?: string, command?: string, restore?: string, hygieneRun?: string, earlierPoint: string | null, earlierExpired?: boolean}} Why
 * @typedef {{path: string, op: string, added: number, removed: number, binary?: boolean, withheld?: string, mixed?: boolean, patch?: string}} FileDiff
 * @typedef {{workspace: string, plan: string, changes: {path: string, action: string, kind: string}[], conflicts?: Left[], left?: Left[], skipped: Left[], undoPoint: string | null, gitCommand?: string}} Restored
 */

/**
 * @typedef {{id: string, time: string, workspace: string, cwd?: string, host: string, session: string, tool: string, command: string, exact: boolean, findings: Finding[], hostIsAsking: boolean}} Pending
 * @typedef {boolean | number | string | string[]} Value
 * @typedef {{path: string, fault?: string, written: Record<string, Value | undefined>, defaults: Record<string, Value | undefined>}} Settings
 */

/**
 * @typedef {{latestScan: {time: string, files: number, truncated: boolean} | null, entries: Counts, reclaimable: Amount, quarantined: Amount}} HygieneStatus
 * @typedef {{relativePath: string, valueClass: string, recommendation: string, reasons: string[], signals: string[], eligible: boolean, size: number, status: string, runId?: string, session?: string, call?: string}} Entry
 * @typedef {{runId: string, failed: number, results: {relativePath: string, status: string, effect: string, code?: string, message?: string, size: number}[]}} HygieneRun
 */

/**
 * @typedef {{session: string, host: string, workspace: string, state: string, updated: string, calls: number, title?: string, expires?: string, excerpts?: {text: string}[]}} Session
 * @typedef {{path: string, size: number, keep: boolean | null, reason: string, excerpt?: string}} Output
 * @typedef {{status: string, reason?: string, notes?: string[]}} Outcome
 * @typedef {{results: (Outcome & {session: string, host: string, review?: {by: string, to?: string}, outputs?: Output[]})[]}} Managed
 * @typedef {{id: string, time: string, workspace: string, path: string, size: number, session: string, reason: string, original: string}} Retained
 * @typedef {{results: (Outcome & {id: string, path: string, to?: string})[]}} Handled
 * @typedef {{path: string, createdAt: string, bytes: number, files: number, events: number, trigger: string, problem?: string}} Backup
 * @typedef {{machine: string, state: string, events: number, sealed: number, lag: number, lastHeard?: string, problems?: {detail: string}[]}} Machine
 * @typedef {{configured: boolean, server: string, serverError?: string, lastPull?: string, self?: {machine: string, events: number, unpushed?: number}, machines?: Machine[]}} Team
 */

/**
 * @typedef {{
 *   'status': Status, 'workspaces': Workspace[], 'doctor': {findings: Check[]}, 'audit summary': Summary, 'seal': {seal: string},
 *   'verify': {ok: boolean, events: number, problems: {file?: string, problem: string}[]},
 *   'log': Event[], 'timeline': Timeline, 'why': {changes: Why[]}, 'points': Point[], 'snapshot': {files: number}, 'diff': {changes: FileDiff[]},
 *   'undo': Restored, 'restore': Restored,
 *   'guard check': {verdict: string, decision: string, findings: Finding[]}, 'guard pending': Pending[], 'guard approve': {},
 *   'guard rules': {rules: {id: string, level: string, strict: string, summary: string}[]},
 *   'settings show': Settings, 'settings set': Settings, 'settings unset': Settings,
 *   'hygiene status': HygieneStatus, 'hygiene catalog': {entries: Entry[]}, 'hygiene scan': {files: number}, 'hygiene prune': {pruned: number},
 *   'hygiene plan': {planId: string, token: string, deferred: number}, 'hygiene apply': HygieneRun, 'hygiene restore': HygieneRun,
 *   'sessions list': Session[], 'sessions show': Session, 'sessions search': Session[], 'sessions archive': Managed, 'sessions unarchive': Managed,
 *   'sessions delete': Managed, 'sessions recover': Managed, 'sessions purge': Managed,
 *   'retained list': Retained[], 'retained restore': Handled, 'retained remove': Handled,
 *   'backup list': Backup[], 'backup create': Backup & {warnings?: string[]},
 *   'backup verify': {ok: boolean, files: number, problems: {entry: string, problem: string}[]},
 *   'backup restore': {to: string, files: number, contentBytes: number, events: number},
 *   'team status': Team, 'team push': {events: number}, 'team pull': {events: number},
 * }} Outputs
 */

export {}
