package secrets

import "strings"

// url handles the URL whose authority starts at i. Its query is left to assignment.
func (s *scanner) url(i int) int {
	rest := s.text[i:]
	n := 0
	for n < len(rest) && !(space | quote).has(rest[n]) && !strings.HasPrefix(rest[n:], "://") {
		n++
	}
	rest = rest[:n]
	host := userinfoLen(rest)
	if host > 0 {
		s.userinfo(i, i+host-1)
	}
	if start, end := webhookSecret(rest[host:]); start < end && !harmless(rest[host+start:host+end], "") {
		s.hide(i+host+start, i+host+end)
		return i + host + end
	}
	// The host and port are not a name and its value.
	for host < len(rest) && (wordChar.has(rest[host]) || oneOf(rest[host], ".:")) {
		host++
	}
	if host == len(rest) && strings.HasPrefix(s.text[i+host:], "://") {
		return i
	}
	return i + host
}

// userinfoLen returns the length of the "user:password@" that url starts with, or 0.
func userinfoLen(url string) int {
	authority := url
	if end := strings.IndexAny(url, "/?#"); end >= 0 {
		authority = url[:end]
	}
	if n := strings.LastIndexByte(authority, '@'); n >= 0 {
		if strings.Contains(authority[:n], ":") && !strings.ContainsAny(authority[n:], ".:") {
			return strings.LastIndexByte(url, '@') + 1 // what looks like a bare host may be more of the password
		}
		return n + 1
	}
	// What follows the colon is no port, so it is a password with a / ? or # that nobody escaped.
	if _, port, ok := strings.Cut(authority, ":"); ok && skip(port, 0, digit) < len(port) && authority[0] != '[' && port[0] != '$' {
		return strings.LastIndexByte(url, '@') + 1
	}
	return 0
}

// userinfo hides a password, and a user name that may be a token.
func (s *scanner) userinfo(start, end int) {
	user, password, paired := strings.Cut(s.text[start:end], ":")
	if paired && !harmless(password, "") {
		s.hide(end-len(password), end)
	}
	if (password == "" || password == "x-oauth-basic" || len(user) >= minRandom) && madeUp(user) && !harmless(user, "") {
		s.hide(start, start+len(user))
	}
}

// bareLogin handles user:password@host without a scheme, as database drivers take it.
func (s *scanner) bareLogin(word span) int {
	rest := window(s.text, word.end+1, 128)
	rest = rest[:until(rest, 0, space|quote)]
	n := strings.LastIndexByte(rest, '@')
	if n <= 0 || !letter.has(at(rest, n+1)) || strings.HasPrefix(rest[n:], "@sha") || strings.ContainsAny(rest[:n], "/{") {
		return word.end
	}
	switch s.text[word.start:word.end] {
	case "mailto", "npm", "jsr", "sip", "user", "serviceAccount", "group":
		if !strings.HasPrefix(rest[n:], "@tcp(") {
			return word.end
		}
	}
	if !harmless(rest[:n], "") {
		s.hide(word.end+1, word.end+1+n)
	}
	return word.end + 1 + n
}

// webhookSecret finds the part of a URL, given without its scheme, that is all
// that anyone needs to post to a webhook.
func webhookSecret(url string) (start, end int) {
	for _, lead := range [...]string{
		"hooks.slack.com/services/", "hooks.slack.com/workflows/", "hooks.slack.com/triggers/", "/api/webhooks/",
		"webhook.office.com/", "outlook.office.com/webhook/", "hooks.zapier.com/hooks/", "api.telegram.org/bot",
		"/bot/v2/hook/", "/with/key/", "hc-ping.com/",
	} {
		if i := strings.Index(url, lead); i >= 0 {
			start = i + len(lead)
			end = start
			for end < len(url) && (tokenChar.has(url[end]) || oneOf(url[end], ":@%.")) {
				end++
			}
			return start, end
		}
	}
	return 0, 0
}

// secretParameter knows the names that mean a secret only in a URL's query.
func secretParameter(name string) bool {
	var f folder
	switch string(f.fold(name)) {
	case "key", "sig", "signature", "x-amz-signature", "x-goog-signature", "code", "auth", "session", "sid", "ticket", "appid", "hmac":
		return true
	}
	return false
}
