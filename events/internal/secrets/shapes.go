package secrets

import "strings"

const (
	minToken  = 16 // the shortest token with a known prefix
	minRandom = 20 // the shortest word that can be told to be random
)

// scanShapes finds the secrets that can be told by their look alone.
func (s *scanner) scanShapes() {
	s.scanPEM()
	text := s.text
	for start := 0; start+minToken <= len(text); {
		// Looking backwards from the last byte that a token needs skips most text unread.
		i := start + minToken - 1
		for i >= start && tokenChar.has(text[i]) {
			i--
		}
		if i >= start {
			start = i + 1
			continue
		}
		start = s.run(start, skip(text, start+minToken, tokenChar))
	}
}

// scanPEM hides the body of each PEM block that is not plainly public.
func (s *scanner) scanPEM() {
	const begin, dashes = "-----BEGIN ", "-----"
	for i := 0; ; {
		n := strings.Index(s.text[i:], begin)
		if n < 0 {
			return
		}
		i += n + len(begin)
		label, _, ok := strings.Cut(window(s.text, i, 64), dashes)
		if !ok || strings.Contains(label, "PUBLIC") {
			continue
		}
		i += len(label) + len(dashes)
		body, _, closed := strings.Cut(s.text[i:], "-----END ")
		if !closed && quote.has(at(body, 0)) && len(body) < minRandom*4 {
			return // the header is only being searched for
		}
		s.hide(i, i+len(body))
		i += len(body)
	}
}

// run looks at a run of token characters, and returns the place from which to scan on.
func (s *scanner) run(start, end int) int {
	text := s.text
	all := classesOf(text[start:end])
	if all&(upper|digit|joiner) == 0 {
		return end
	}
	for i := start; i+minToken <= end; i++ {
		if n := prefixedLen(text, i); n > 0 {
			s.hide(i, i+n)
			return i + n
		}
	}
	if all&(upper|digit) == 0 {
		return end
	}
	padded := end
	for padded < end+2 && at(text, padded) == '=' && !tokenChar.has(at(text, padded+1)) {
		padded++
	}
	if run := text[start:end]; random(run) && !hasFolder(run) || loneHex(run) && at(text, end) != '.' {
		s.hide(start, padded)
		return padded
	}
	for i := start; all&base64 != 0 && i < end; {
		next := skip(text, i, wordChar)
		if random(text[i:next]) {
			s.hide(i, next)
		}
		i = next + 1
	}
	return end
}

// hasFolder reports whether run has a plain word between slashes, as paths do and base64 seldom does.
func hasFolder(run string) bool {
	switch window(run, 0, len("/tmp/")) {
	case "/tmp/", "/var/", "/usr/", "/opt/", "/mnt/", "/srv/", "/etc/":
		return true
	}
	for part := range strings.SplitSeq(run, "/") {
		if len(part) >= 4 && classesOf(part) == lower && readable(part) {
			return true
		}
	}
	return false
}

// prefixedLen returns the length of the well-known kind of token at i, or 0.
func prefixedLen(text string, i int) int {
	for _, prefix := range prefixes[text[i]] {
		if text[i+1] != prefix[1] || !strings.HasPrefix(text[i:], prefix) {
			continue
		}
		// A short prefix also occurs inside words, as sk- does in task-runner.
		short := len(prefix) <= 3
		if short && letter.has(at(text, i-1)) && at(text, i-2) != '\\' {
			continue
		}
		head := window(text, i+len(prefix), 64)
		head = head[:skip(head, 0, wordChar)]
		if len(head) < minToken-len(prefix) || classesOf(head)&(upper|digit) == 0 && classesOf(head)&joiner != 0 ||
			(short || prefix == "npm_" || prefix == "ASIA") && !dense(head) {
			continue
		}
		end := skip(text, i+len(prefix), wordChar)
		for at(text, end) == '.' && skip(window(text, end+1, 8), 0, wordChar) >= 6 {
			end = skip(text, end+1, wordChar) // the further parts of a JWT and the like
		}
		return end - i
	}
	return 0
}

// dense reports whether text has a long stretch without a joiner, and a capital or digit.
func dense(text string) bool {
	for i := 0; i < len(text); i++ {
		end := skip(text, i, alnum)
		if end-i >= 12 && classesOf(text[i:end])&(upper|digit) != 0 {
			return true
		}
		i = end
	}
	return false
}

// prefixes lists, by first letter, how the tokens of well-known services start.
var prefixes = [128][]string{
	'A': {"AKIA", "ASIA", "AIza", "AGE-SECRET-KEY-", "ATATT", "ATBB"},
	'G': {"GOCSPX-"},
	'P': {"PMAK-"},
	'd': {"dop_v1_", "doo_v1_", "dckr_pat_"},
	'e': {"eyJ"},
	'g': {"ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "glrt-", "gldt-", "glptt-", "glsa_", "gsk_"},
	'h': {"hf_"},
	'l': {"lin_api_", "lsv2_"},
	'n': {"npm_", "ntn_", "nvapi-"},
	'p': {"pypi-AgE", "pplx-"},
	'r': {"rk_live_", "rk_test_", "r8_", "rubygems_"},
	's': {"sk-ant-", "sk-proj-", "sk-", "sk_live_", "sk_test_", "shpat_", "shpss_", "sq0atp-", "sq0csp-", "sbp_", "sntrys_"},
	't': {"tskey-", "tvly-"},
	'w': {"whsec_"},
	'x': {"xoxa-", "xoxb-", "xoxc-", "xoxe-", "xoxp-", "xoxr-", "xoxs-", "xapp-", "xai-", "xkeysib-"},
}

// loneHex reports whether word is hexadecimal and as long as a key, but not as a git object's name.
func loneHex(word string) bool {
	return len(word) >= 32 && len(word) != 40 && len(word) != 64 && isHex(word) && classesOf(word)&letter != 0 && classesOf(word)&digit != 0
}

func isHex(word string) bool {
	for i := range len(word) {
		if b := word[i] | 0x20; !digit.has(word[i]) && (b < 'a' || b > 'f') {
			return false
		}
	}
	return true
}

// isULID knows the names of our own events and points, which commands often hold.
func isULID(word string) bool {
	return len(word) == 26 && word[0] == '0' && classesOf(word)&^(upper|digit) == 0 && !strings.ContainsAny(word, "ILOU")
}

// random reports whether text is long, and little of it reads as words, numbers or hashes.
func random(text string) bool {
	if len(text) < minRandom || isULID(text) {
		return false
	}
	noise, total, separators := 0, 0, 0
	for i := 0; i < len(text); i++ {
		end := skip(text, i, alnum)
		part := text[i:end]
		total += len(part)
		if !isHex(part) {
			noise += noiseIn(part)
		}
		separators++
		i = end
	}
	return noise >= 12 && noise*5 >= total*2+separators*5
}

// noiseIn counts the bytes of part, which is letters and digits, that are not in a readable word.
func noiseIn(part string) (noise int) {
	numbers := 0
	for i := 0; i < len(part); {
		if digit.has(part[i]) {
			if numbers++; numbers > 3 {
				return len(part) // no name has so many
			}
		}
		end := skip(part, i, classes[part[i]])
		if upper.has(part[i]) && lower.has(at(part, end)) {
			// The last capital starts a word.
			if end--; end == i {
				end = skip(part, i+1, lower)
			}
		}
		if !readable(part[i:end]) {
			noise += end - i
		}
		i = end
	}
	return noise
}

// readable reports whether a run of letters could be said aloud, or one of digits is long like a date.
func readable(piece string) bool {
	if digit.has(piece[0]) {
		return len(piece) >= 4
	}
	vowels, consonants, rare := 0, 0, 0
	for i := range len(piece) {
		switch piece[i] | 0x20 {
		case 'a', 'e', 'i', 'o', 'u', 'y':
			vowels++
			consonants = 0
		case 'j', 'q', 'x', 'z':
			rare++
			fallthrough
		default:
			if consonants++; consonants > 4 {
				return false
			}
		}
	}
	return len(piece) >= 3 && vowels*5 >= len(piece) && rare*4 <= len(piece)
}
