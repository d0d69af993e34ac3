package events

import "wakebook/events/internal/secrets"

// HasToken reports whether the text of a file has a private key, or a token of a well-known service.
func HasToken(text string) bool { return secrets.HasToken(text) }
