// Package events is the vocabulary of the journal: the envelope that every
// event shares, the typed payloads, their msgpack form, and the redaction that
// text passes through before it is recorded.
//
// Type names, payload keys and enumerated values reach the disk. They are never
// renamed or reused; docs/format.md describes them for other readers.
package events
