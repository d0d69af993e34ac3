// The person's own choices for a workspace's files, which this browser keeps.

import { run } from '../lib/api.js'
import { recall, remember } from '../lib/kept.js'

/** @param {string} action */
export const takesAway = action => action === 'archive' || action === 'delete'

/**
 * Returns actions by path. They are read each time, since another tab may have changed them.
 * @param {string} workspace
 * @returns {Map<string, string>}
 */
export const overrides = workspace => new Map(JSON.parse(recall(`overrides ${workspace}`) || '[]'))

/**
 * @param {string} workspace
 * @param {string[]} paths
 * @param {string} [action] none returns them to their recommendations
 */
export function override(workspace, paths, action) {
  const all = overrides(workspace)
  for (const path of paths) {
    if (action) all.set(path, action)
    else all.delete(path)
  }
  remember(`overrides ${workspace}`, all.size > 0 ? JSON.stringify([...all]) : '')
}

/**
 * Returns the overrides as a plan takes them, and drops those of files that have gone, which it would refuse.
 * @param {string} workspace
 */
export async function decisions(workspace) {
  if (overrides(workspace).size === 0) return ''
  await run('hygiene scan', { workspace })
  const { entries } = await run('hygiene catalog', { workspace, flags: { 'dry-run': true } })
  const there = new Map(entries.filter(entry => entry.status === 'pending').map(entry => [entry.relativePath, entry]))
  const lapsed = [...overrides(workspace)].filter(([path, action]) => !there.has(path) || (takesAway(action) && !there.get(path)?.eligible))
  override(workspace, lapsed.map(([path]) => path))
  return JSON.stringify(Object.fromEntries(overrides(workspace)))
}
