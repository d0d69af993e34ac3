// Package secrets finds secrets in commands and other short texts, by the words
// around them (scan.go) and by their own look (shapes.go).
//
// The text may be in any shell or data language and may be cut short, so nothing
// is parsed. Every look ahead is bounded, or moves the scan past what it saw,
// which keeps the time linear.
package secrets

import (
	"cmp"
	"slices"
	"strings"
)

// Mark stands where a secret was.
const Mark = "[redacted]"

// maxRounds bounds the work on a text in which each replacement uncovers another.
const maxRounds = 5

// Redact replaces each secret in text by Mark. Its result holds nothing that it
// would replace. It does not allocate unless it finds something.
func Redact(text string) string {
	for range maxRounds {
		s := scanner{text: text}
		s.scanWords()
		s.scanShapes()
		if len(s.found) == 0 {
			return text
		}
		text = replace(text, s.found)
	}
	return Mark
}

// RedactValues is Redact, and also replaces the values of those NAME=value
// entries whose names suggest a secret.
func RedactValues(text string, environ []string) string {
	s := scanner{text: text}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		if value = strings.TrimSpace(value); secretVariable(name, value) {
			s.hideAll(value)
		}
	}
	if len(s.found) > 0 {
		text = replace(text, s.found)
	}
	return Redact(text)
}

func secretVariable(name, value string) bool {
	if len(value) < minSecret || strings.Contains(Mark, value) {
		return false
	}
	return classify(name).admits(value)
}

// A span is the part of a text from start up to end.
type span struct{ start, end int }

func (s *scanner) hide(start, end int) {
	if start < end && s.text[start:end] != Mark {
		s.found = append(s.found, span{start, end})
	}
}

func (s *scanner) hideAll(value string) {
	for at := 0; ; at += len(value) {
		i := strings.Index(s.text[at:], value)
		if i < 0 {
			return
		}
		at += i
		s.hide(at, at+len(value))
	}
}

// replace puts one Mark in place of each group of touching spans.
func replace(text string, found []span) string {
	slices.SortFunc(found, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var out strings.Builder
	out.Grow(len(text) + len(Mark))
	done := 0
	for i, secret := range found {
		if i == 0 || secret.start > done {
			out.WriteString(text[done:secret.start])
			out.WriteString(Mark)
		}
		done = max(done, secret.end)
	}
	out.WriteString(text[done:])
	return out.String()
}
