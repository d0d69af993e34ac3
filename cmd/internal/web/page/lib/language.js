// The page is written in English, and each text is its own key in the Chinese table.

import { recall } from './kept.js'

// A host that frames the page names its own language in the address.
const wishes = [recall('language'), new URLSearchParams(location.search).get('lang') ?? '', ...navigator.languages]
const preferred = wishes.find(tag => /^(en|zh)(-[a-z]{4})?(-[a-z]{2})?$/i.test(tag)) ?? 'en'

export const chinese = /^zh/i.test(preferred)
export const locale = chinese ? 'zh-CN' : preferred

/** @type {Record<string, string>} */
const table = chinese ? (await import('../zh/texts.js')).default : {}

/** @type {Record<string, string>} */
export const ruleSummaries = chinese ? (await import('../zh/rules.js')).default : {}

/**
 * Translates a text and fills in its {names}. "one|many" is chosen between by the value n.
 * @param {string} english
 * @param {Record<string, string | number>} [values]
 */
export function t(english, values = {}) {
  const forms = (table[english] ?? english).split('|')
  return forms[values.n === 1 ? 0 : forms.length - 1].replace(/\{(\w+)\}/g, (_, name) => values[name].toLocaleString(locale))
}
