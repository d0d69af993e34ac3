package secrets

import "strings"

// HasToken reports whether text has a private key in PEM form, or a token with a
// well-known prefix. Unlike the rest of what Redact finds, those are not met in ordinary code.
func HasToken(text string) bool {
	const header, leastKey = "PRIVATE KEY-----", 40
	for rest, found := text, true; found; {
		if _, rest, found = strings.Cut(rest, header); found {
			body := strings.TrimLeft(strings.TrimPrefix(window(rest, 0, 256), `\n`), " \t\r\n")
			if strings.HasPrefix(body, "Proc-Type:") || skip(body, 0, tokenChar) >= leastKey {
				return true
			}
		}
	}
	for i := 0; i+minToken <= len(text); i++ {
		// Within a word, as in a long run of base64, a prefix comes up by chance.
		if int(text[i]) < len(prefixes) && !alnum.has(at(text, i-1)) && prefixedLen(text, i) > 0 {
			return true
		}
	}
	return false
}
