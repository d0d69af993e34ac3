package events

import "wakebook/events/internal/secrets"

// Redacted stands where a secret was.
const Redacted = secrets.Mark

// Redact replaces the secrets in a command or other text by "[redacted]": the
// values of flags, variables, fields, headers and URL parameters with telling
// names, passwords in URLs and in the arguments or input of well-known programs,
// PEM blocks, tokens with well-known prefixes, and long random-looking words.
// References such as $TOKEN, paths, git hashes and UUIDs stay. A secret that
// nothing announces and that reads like a word, a hash or a UUID is not found.
//
// Redact is idempotent, takes linear time, keeps invalid UTF-8 as it is, and
// does not allocate unless it finds something. Call it before cutting a text short.
func Redact(text string) string { return secrets.Redact(text) }

// RedactValues is Redact, and also replaces the values, of 8 bytes or more, of
// the variables in environ whose names suggest a secret. Environ has the form
// of os.Environ.
func RedactValues(text string, environ []string) string { return secrets.RedactValues(text, environ) }

// HasToken reports whether the text of a file has a private key, or a token of a well-known service.
func HasToken(text string) bool { return secrets.HasToken(text) }
