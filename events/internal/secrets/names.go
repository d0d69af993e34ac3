package secrets

import "strings"

// A secrecy is what a name says about its value.
type secrecy uint8

const (
	public     secrecy = iota
	doubtful           // a secret if it looks made up: key, auth
	unlessPath         // a secret, or the file that holds one: ssh-key, credentials
	certain            // password, token
)

// minSecret is the length from which a value can be told for a secret without a certain name.
const minSecret = 8

// admits reports whether the value at the start of text can be a secret under such a name.
func (s secrecy) admits(text string) bool {
	switch s {
	case doubtful:
		return !startsPath(text) && madeUp(text)
	case unlessPath:
		return !startsPath(text)
	}
	return s == certain
}

func startsPath(text string) bool {
	dots := len(window(text, 0, 2)) - len(strings.TrimLeft(window(text, 0, 2), ".~"))
	return oneOf(at(text, dots), `/\`) || letter.has(at(text, 0)) && at(text, 1) == ':' && oneOf(at(text, 2), `/\`)
}

// madeUp reports whether text starts with a word of letters and digits that is
// not a file name or a piece of code.
func madeUp(text string) bool {
	text = window(text, 0, 64)
	word := text[:until(text, 0, space|quote)]
	if i := strings.IndexAny(word, ",;&)"); i >= 0 {
		word = word[:i]
	}
	all := classesOf(word)
	return len(word) >= minSecret && all&digit != 0 && all&letter != 0 && !strings.ContainsAny(word, "([{./")
}

// classify judges the name of a variable, field, header or flag by its last word.
func classify(name string) secrecy {
	name = strings.TrimLeft(name[max(0, len(name)-64):], "-_")
	constant := classesOf(name)&lower == 0
	for sure := certain; name != ""; {
		rest, last := cutLastWord(name)
		if s := classifyWord(rest, last, constant); s != public {
			return min(s, sure)
		}
		switch {
		case describes(last):
			return public
		case qualifies(last):
		case constant:
			sure = unlessPath // API_TOKEN_BILLING
		default:
			return public
		}
		name = rest
	}
	return public
}

// cutLastWord splits snake_case, kebab-case and camelCase, dropping final digits.
func cutLastWord(name string) (rest, last string) {
	end := len(name)
	for end > 0 && !letter.has(name[end-1]) {
		end--
	}
	start := end
	for start > 0 && lower.has(name[start-1]) {
		start--
	}
	for capitals := start == end; start > 0 && upper.has(name[start-1]); {
		start--
		if !capitals {
			break
		}
	}
	return name[:start], name[start:end]
}

func classifyWord(rest, last string, constant bool) secrecy {
	var f folder
	switch string(f.fold(last)) {
	case "pass", "pw", "pswd", "psk", "passin", "passout", "storepass", "keypass", "sshpass", "requirepass", "masterauth",
		"authorization", "cookie", "jwt", "bearer", "totp", "otp", "mnemonic", "sessionid", "phpsessid", "jsessionid":
		return unlessSwitch(rest)
	case "pwd", "credential", "credentials", "creds":
		return unlessPath
	case "pat", "pin", "salt", "auth", "webhook":
		if constant && rest != "" {
			return unlessPath
		}
		return doubtful
	case "secrets", "tokens", "keys", "passwords", "signature":
		return doubtful
	case "key":
		_, kind := cutLastWord(rest)
		return classifyKey(kind, constant)
	}
	for _, ending := range [...]string{"password", "passwd", "passphrase", "passcode", "secret", "token"} {
		if hasSuffixFold(last, ending) {
			return unlessSwitch(rest)
		}
	}
	if hasSuffixFold(last, "key") && classifyKey(last[:len(last)-len("key")], false) == unlessPath {
		return unlessPath
	}
	return public
}

// unlessSwitch tells --password from --no-password and max_token.
func unlessSwitch(rest string) secrecy {
	_, before := cutLastWord(rest)
	var f folder
	switch string(f.fold(before)) {
	case "no", "ask", "with", "without", "use", "show", "skip", "has", "is", "max", "min", "num", "eos", "bos", "pad", "unk":
		return public
	}
	return certain
}

func classifyKey(kind string, constant bool) secrecy {
	var f folder
	switch string(f.fold(kind)) {
	case "api", "secret", "access", "private", "priv", "auth", "account", "master", "signing", "encryption", "license",
		"app", "client", "shared", "session", "subscription", "admin", "service", "deploy", "functions":
		return unlessPath
	case "public", "pub", "primary", "foreign", "sort", "partition", "cache", "host", "idempotency":
		return public
	}
	if constant && kind != "" || hasSuffixFold(kind, "api") {
		return unlessPath
	}
	return doubtful
}

// describes reports whether a last word makes a name be about a secret, not the secret.
func describes(word string) bool {
	var f folder
	switch string(f.fold(word)) {
	case "file", "path", "dir", "name", "id", "url", "uri", "endpoint", "host", "port", "type", "mode", "user", "username",
		"sock", "count", "limit", "length", "size", "ttl", "timeout", "age", "expiry", "enabled", "required", "header", "prefix",
		"field", "backend", "backends", "model", "provider", "method", "domain", "hashers", "validators", "helper", "command":
		return true
	}
	return false
}

// qualifies reports whether a last word only says which secret, or in what form.
func qualifies(word string) bool {
	var f folder
	switch string(f.fold(word)) {
	case "value", "string", "str", "data", "base", "b", "hex", "hash", "plain", "text", "raw",
		"prod", "production", "staging", "dev", "old", "new", "confirmation":
		return true
	}
	return false
}
