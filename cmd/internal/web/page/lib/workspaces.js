// Which workspace a view is about.

import { run, state } from './api.js'
import { recall, remember } from './kept.js'

/**
 * Returns the workspaces to choose from, and the one in the address, else the last
 * one chosen, else the server's own if it has history, else the latest.
 * @param {string} [named]
 */
export async function workspaces(named) {
  const [known, { workspace: own }] = await Promise.all([run('workspaces'), state()])
  const roots = known.map(w => w.workspace)
  const latest = known.find(w => !w.gone)?.workspace
  const all = [...new Set([...roots, own, named ?? ''].filter(Boolean))]
  if (named) remember('workspace', named)
  return { all, chosen: named || all.find(root => root === recall('workspace')) || roots.find(root => root === own) || latest || all[0] || '' }
}
