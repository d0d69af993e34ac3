package secrets

import "strings"

// A reach says how far a value without quotes of its own goes.
type reach uint8

const (
	shellWord reach = iota // to a space or a shell operator
	dataWord               // to a space or the next name=
	phrase                 // to the end of the line or of the quotes around it
)

// value hides the value that starts at i, if a name of that secrecy admits it,
// and returns the place from which to scan on.
func (s *scanner) value(i int, level secrecy, r reach) int {
	text := s.text
	if window(text, i, 2) == "\\\n" {
		i += 2
	}
	open := s.openingQuote(i)
	start := i + len(open)
	if start >= len(text) || !level.admits(text[start:]) || computed(text[start:], open) {
		return i
	}
	var end, next int
	if open == "" {
		end = s.bareEnd(i, r)
		next = end
	} else if end, next = quotedEnd(text, start, open); joinsOn(text, next) {
		start, end = i, s.bareEnd(next, shellWord)
		next = end
	}
	if open != "" || r == phrase {
		if n := schemeLen(text[start:min(end+1, len(text))]); start+n <= end {
			start += n
		} else if r != shellWord && quote.has(at(text, start+n)) && !endsWord(at(text, start+n+1)) {
			return s.value(start+n+1, level, shellWord) // "Bearer "token
		} else {
			return next
		}
	}
	if !harmless(text[start:end], open) {
		s.hide(start, end)
	}
	return next
}

// openingQuote returns the quote that opens at i, with any escapes before it.
func (s *scanner) openingQuote(i int) string {
	text := s.text
	if ahead := window(text, i, 3); ahead == `"""` || ahead == `'''` {
		return ahead
	}
	if at(text, i) == '`' && blank.has(at(text, i-1)) && !quote.has(at(text, i+1)) && s.enclosing(i) != 0 {
		return "`" // a JavaScript string
	}
	q := i
	for q < i+7 && oneOf(at(text, q), "\\`") {
		q++
	}
	if q == i && oneOf(at(text, q), "$@bfr") {
		q++ // $'...', and strings with a prefix
	}
	if !quote.has(at(text, q)) || q == i && s.enclosing(i) == text[q] && endsWord(at(text, q+1)) {
		return ""
	}
	return text[i : q+1]
}

// quotedEnd finds the quote that matches open: the content ends at end, and the
// quote before next. With no such quote the content takes the rest of the text.
func quotedEnd(text string, i int, open string) (end, next int) {
	closing := strings.TrimLeft(open, "$@bfr")
	for ; i < len(text); i++ {
		switch {
		case strings.HasPrefix(text[i:], closing):
			return i, i + len(closing)
		case text[i] == '\\' && (open != "'" || !endsWord(at(text, i+2))), text[i] == '`' && open == `"` && !endsWord(at(text, i+2)):
			i++
		}
	}
	return len(text), len(text)
}

// joinsOn reports whether a shell word goes on after a closing quote.
func joinsOn(text string, i int) bool {
	if quote.has(at(text, i)) {
		return !endsWord(at(text, i+1))
	}
	return !endsWord(at(text, i)) && (text[i] != '\\' || at(text, i+1) == '\'')
}

func endsWord(b byte) bool { return space.has(b) || oneOf(b, ",;|&)]}<>") }

// bareEnd returns the end of a value that goes on from i outside quotes of its own.
func (s *scanner) bareEnd(i int, r reach) int {
	text, start, around := s.text, i, s.enclosing(i)
	for ; i < len(text); i++ {
		b := text[i]
		switch {
		case wordChar.has(b):
		case eol.has(b), blank.has(b) && r != phrase:
			return trimEnd(text, start, i)
		case b == '\\':
			next := at(text, i+1)
			escapedEnd := next == 'n' && r != shellWord && startsName(text, i+2) || next == '"' && endsValue(text, i+2)
			if eol.has(next) || around != 0 && escapedEnd {
				return trimEnd(text, start, i)
			}
			i++
		case quote.has(b) && r == phrase:
			if b == around {
				return trimEnd(text, start, i)
			}
		case quote.has(b):
			if endsValue(text, i+1) && (b == around || around == 0) {
				return i
			}
			if around == 0 || b == around {
				_, next := quotedEnd(text, i+1, text[i:i+1])
				i = next - 1
			}
		case r == shellWord && oneOf(b, ";&|<>)"), r == dataWord && oneOf(b, ";&,") && startsName(text, i+1),
			r == dataWord && oneOf(b, "&|") && at(text, i+1) == b, b == ',' && around == 0 && space.has(at(text, i+1)) && (r != phrase || startsField(text, i+2)):
			return trimEnd(text, start, i)
		}
	}
	return trimEnd(text, start, len(text))
}

func endsValue(text string, i int) bool { return endsWord(at(text, i)) || quote.has(at(text, i)) }

// startsName reports whether the text ends at i, or goes on with a quote or a name=.
func startsName(text string, i int) bool {
	ahead := window(text, i, 64)
	n := skip(ahead, 0, wordChar)
	return n > 0 && at(ahead, n) == '=' && !oneOf(at(ahead, n+1), "=\"' \n") || n == 0 && (space|quote).has(at(ahead, 0))
}

// startsField reports whether a name and a colon stand at i.
func startsField(text string, i int) bool {
	ahead := window(text, i, 64)
	return at(ahead, skip(ahead, 0, wordChar|quote)) == ':'
}

// trimEnd leaves out the punctuation that follows a value.
func trimEnd(text string, start, end int) int {
	if strings.HasPrefix(text[start:end], "${") || at(text, start) == '{' {
		return start + len(strings.TrimRight(text[start:end], " \t,;)"))
	}
	return start + len(strings.TrimRight(text[start:end], " \t,;)}"))
}

// enclosing returns the quote that is open at i on its line, or 0. Calls must
// come in the order of the text.
func (s *scanner) enclosing(i int) byte {
	for ; s.quotesSeen < min(i, len(s.text)); s.quotesSeen++ {
		switch b := s.text[s.quotesSeen]; {
		case b == '\n', b == s.openQuote:
			s.openQuote = 0
		case b == '\\' && s.openQuote != '\'':
			s.quotesSeen++
		case s.openQuote == 0 && quote.has(b):
			s.openQuote = b
		}
	}
	return s.openQuote
}

// schemeLen returns the length of a leading "Bearer " or the like.
func schemeLen(value string) int {
	n := skip(value, 0, letter)
	var f folder
	switch string(f.fold(value[:n])) {
	case "bearer", "basic", "token", "digest", "negotiate", "bot", "apikey":
		if at(value, n) == ' ' {
			return n + 1
		}
	}
	return 0
}

// computed reports whether text starts with a command or expression that yields
// the value. What it does is worth reading, and is scanned like any other text.
func computed(text, open string) bool {
	if strings.HasPrefix(text, "$(") || strings.HasPrefix(text, "${{") || strings.HasPrefix(text, "{{") {
		return true
	}
	if open != "" {
		return false
	}
	text = window(text, 0, 64)
	n := 0
	for letter.has(at(text, n)) || oneOf(at(text, n), "._") {
		n++
	}
	call := at(text, n) == '(' && (n == 0 || strings.Contains(text[n:], ")") || eol.has(at(text, n+1)))
	return call || n > 0 && at(text, n) == '[' && quote.has(at(text, n+1)) || text[0] == '`' ||
		strings.HasPrefix(text, "process.env.") || strings.HasPrefix(text, "self.")
}

// harmless reports whether a whole value is a reference, a switch or a small number.
func harmless(value, open string) bool {
	if len(value) <= 3 && skip(value, 0, digit) == len(value) {
		return true
	}
	var f folder
	switch string(f.fold(value)) {
	case "true", "false", "null", "none", "nil", "undefined", "yes", "no", "on", "off", "str", "string", "-", "...", "[]", "{}":
		return true
	}
	name, ok := variable(value)
	// In single quotes, $ecret1 is only a reference if it is spelt like one.
	return ok && (open != "'" || classesOf(name)&lower == 0)
}

// variable returns the name in $NAME, ${NAME}, $env:NAME or %NAME%.
func variable(value string) (name string, ok bool) {
	value = strings.TrimPrefix(value, `\`)
	n := len(value)
	switch {
	case n > 3 && value[:2] == "${" && value[n-1] == '}':
		name = value[2 : n-1]
	case n > 2 && value[0] == '%' && value[n-1] == '%':
		name = value[1 : n-1]
	case n > 1 && value[0] == '$':
		name = value[1:]
	default:
		return "", false
	}
	if strings.EqualFold(window(name, 0, 4), "env:") {
		name = name[4:]
	}
	return name, skip(name, 0, wordChar) == len(name)
}
