// All that a view shows is named in the address, after the #, so that any link survives a reload.

/** @typedef {{view: string, id: string, query: Record<string, string | undefined>}} Route */

/** @returns {Route} */
export function current() {
  const [, view = '', id = '', query] = /^#\/([^/?]*)\/?([^?]*)\??(.*)$/.exec(location.hash) ?? []
  return { view, id: new URLSearchParams(`id=${id}`).get('id') ?? '', query: Object.fromEntries(new URLSearchParams(query)) }
}

/**
 * @param {string} view
 * @param {Route['query']} [query]
 * @param {string} [id]
 */
export function link(view, query = {}, id = '') {
  const given = new URLSearchParams(Object.entries(query).flatMap(([name, value]) => (value ? [[name, value]] : []))).toString()
  return `#/${view}${id && `/${encodeURIComponent(id)}`}${given && `?${given}`}`
}

/** @param {Route['query']} changes */
function changed(changes) {
  const { view, id, query } = current()
  return link(view, { ...query, ...changes }, id)
}

/**
 * Shows the same view with other parameters.
 * @param {Route['query']} changes
 */
export function go(changes) {
  location.hash = changed(changes)
}

/**
 * Puts in the address what the view already shows.
 * @param {Route['query']} changes
 */
export function note(changes) {
  history.replaceState(null, '', changed(changes))
}
