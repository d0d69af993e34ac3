// What this browser remembers. Where storage is switched off, it lasts as long as the page.

/** @typedef {'token' | 'language' | 'theme' | 'workspace' | `overrides ${string}`} Name */

/** @type {Map<Name, string>} */
const fallback = new Map()

/** @param {Name} name */
export function recall(name) {
  try {
    return localStorage.getItem(name) ?? ''
  } catch {
    return fallback.get(name) ?? ''
  }
}

/**
 * @param {Name} name
 * @param {string} value or '' to forget it
 */
export function remember(name, value) {
  try {
    if (value) localStorage.setItem(name, value)
    else localStorage.removeItem(name)
  } catch {
    fallback.set(name, value)
  }
}
