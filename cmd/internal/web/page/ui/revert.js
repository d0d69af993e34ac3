// Undo and restore, each after a preview.

import { Failure, run } from '../lib/api.js'
import { h } from '../lib/dom.js'
import { t } from '../lib/language.js'
import { button, checkbox } from './controls.js'
import { propose } from './dialog.js'
import { code, list, notice, row, worded } from './parts.js'
import { toast } from './toast.js'

/** @typedef {import('../lib/types.js').Restored} Restored */

/** @type {import('./parts.js').Words} */
const ACTIONS = {
  create: [t('bring back'), 'good'], replace: [t('revert'), 'accent'], merge: [t('merge'), 'accent'], delete: [t('remove'), 'bad'], adjust: [t('mode or time'), 'plain'],
}

/** The most characters of paths that a request names. */
const MAX_PATHS = 20_000

/** @param {Restored} plan */
const conflictsOf = plan => plan.conflicts ?? plan.left ?? []

/** @param {import('../lib/types.js').Left[]} paths */
const leftAlone = paths => list(paths, left => row([code(left.path), h('div', 'muted small', left.reason)]))

/** @param {Restored} plan */
function draw(plan) {
  const conflicts = conflictsOf(plan)
  return [
    plan.gitCommand && notice('warn', [t('The work also moved HEAD, which is left to git:'), ' ', code(plan.gitCommand)]),
    conflicts.length > 0 && [notice('warn', t('{n} path cannot be changed, and stays as it is.|{n} paths cannot be changed, and stay as they are.', { n: conflicts.length })), leftAlone(conflicts)],
    plan.changes.length === 0
      ? h('p', '', t('There is nothing to change.'))
      : [h('p', 'muted', t('{n} path will change. The files as they are now are saved first.|{n} paths will change. The files as they are now are saved first.', { n: plan.changes.length })),
        list(plan.changes, change => row(code(change.path, change.kind === 'dir' && '/'), worded(ACTIONS, change.action)))],
    plan.skipped.length > 0 && h('details', '', h('summary', 'muted', t('{n} path is left alone|{n} paths are left alone', { n: plan.skipped.length })), leftAlone(plan.skipped)),
  ]
}

/** @param {Restored} done */
function report(done) {
  const { workspace, undoPoint, changes } = done
  const left = conflictsOf(done).length
  // Taking it back touches only these paths, unless they are too many to name. Either way there is a preview.
  const paths = changes.map(change => change.path)
  const takeBack = () => restore(t('Take it back'), workspace, undoPoint ?? '', paths.join().length > MAX_PATHS ? [] : paths)
  const text = t('Changed {n} path.|Changed {n} paths.', { n: changes.length })
  toast(left > 0 ? 'warn' : 'good', left > 0 ? `${text} ${t('{n} could not be changed.', { n: left })}` : text, !!undoPoint && button(t('Take it back'), takeBack))
}

/**
 * @param {'undo' | 'restore'} verb
 * @param {string} title
 * @param {import('../lib/api.js').Request} request
 */
function revert(verb, title, request) {
  const flags = { ...request.flags }
  /** @type {(flag: string, label: string, again: () => void) => HTMLElement} */
  const option = (flag, label, again) => h('label', 'option', checkbox(label, on => {
    flags[flag] = on
    again()
  }), label)
  /** @type {HTMLElement} */
  let anyBranch
  propose({
    title,
    action: verb === 'undo' ? t('Undo') : t('Restore'),
    options: again => {
      anyBranch = option('any-branch', t('Go on even on another branch, or during a merge'), again)
      anyBranch.hidden = true
      return [verb === 'undo' && option('include-ambiguous', t('Include changes that may be someone else’s'), again), anyBranch]
    },
    preview: () => run(verb, { ...request, flags }).catch(error => {
      if (error instanceof Failure && error.hint?.includes('--any-branch')) anyBranch.hidden = false
      throw error
    }),
    draw,
    possible: plan => plan.changes.length > 0,
    apply: async ({ plan }) => report(await run(verb, { ...request, flags: { ...flags, plan, confirm: true } })),
  })
}

/**
 * @param {string} title
 * @param {string} workspace
 * @param {{session: string, call?: string, turns?: number}} work
 */
export const undo = (title, workspace, work) => revert('undo', title, { workspace, flags: work })

/**
 * @param {string} title
 * @param {string} workspace
 * @param {string} point
 * @param {string[]} [paths]
 */
export const restore = (title, workspace, point, paths = []) => revert('restore', title, { workspace, args: [point, ...paths] })
