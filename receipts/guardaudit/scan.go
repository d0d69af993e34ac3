package guardaudit

import (
	"math/bits"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// The functions here check JSON as strictly as encoding/json does. Each takes
// the offset at which something begins, and returns the offset after it or invalid.
const invalid = -1

// maxDepth is how far arrays and objects may nest, counting the row itself.
const maxDepth = 1000

// at returns s[i], or zero, which is valid nowhere, if i is invalid or past the end.
func at(s string, i int) byte {
	if uint(i) < uint(len(s)) {
		return s[i]
	}
	return 0
}

func skipSpace(s string, i int) int {
	for uint(i) < uint(len(s)) && s[i] <= ' ' && (s[i] == ' ' || s[i] == '\t' || s[i] == '\r' || s[i] == '\n') {
		i++
	}
	return i
}

// word returns the first eight bytes of s, the first one lowest. It compiles to one load.
func word(s string) uint64 {
	_ = s[7]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}

// stops sets the top bit of the lowest byte of w that is a quote, a backslash or
// a control character, and perhaps of later bytes. It is zero if there is none.
func stops(w uint64) uint64 {
	const each = 0x0101010101010101
	// Flipping bit 1 makes the quote 0x20, so that one comparison finds it and the controls.
	return ((w ^ each*2 - each*0x21) | (w ^ each*'\\' - each)) &^ w & (each * 0x80)
}

// skipString passes the rest of a string, from just after i, which is its opening quote
// or the end of a character or escape. It reports whether that rest has escapes.
func skipString(s string, i int) (end int, escaped bool) {
	for i++; i < len(s); {
		if i+16 <= len(s) {
			ahead := s[i : i+16]
			if found := stops(word(ahead)); found != 0 {
				i += bits.TrailingZeros64(found) >> 3
			} else if found := stops(word(ahead[8:])); found != 0 {
				i += 8 + bits.TrailingZeros64(found)>>3
			} else {
				i += 16
				continue
			}
		}
		switch b := s[i]; {
		case b == '"':
			return i + 1, escaped
		case b == '\\':
			escaped = true
			if next := at(s, i+1); next == '\\' || unescaped(next) != 0 {
				i += 2
			} else if hexEscape(s[i:]) != invalid {
				i += len(`\u0000`)
			} else {
				return invalid, false
			}
		case b < ' ':
			return invalid, false
		default:
			i++
		}
	}
	return invalid, false
}

// unescaped returns what a backslash and b stand for, or zero.
func unescaped(b byte) byte {
	switch b {
	case '"', '\\', '/':
		return b
	case 'b':
		return '\b'
	case 'f':
		return '\f'
	case 'n':
		return '\n'
	case 'r':
		return '\r'
	case 't':
		return '\t'
	}
	return 0
}

// hexEscape returns the UTF-16 unit of the \u escape that s begins with, or invalid.
func hexEscape(s string) rune {
	if len(s) >= len(`\u0000`) && s[:2] == `\u` {
		if unit, err := strconv.ParseUint(s[2:6], 16, 16); err == nil {
			return rune(unit)
		}
	}
	return invalid
}

// appendUnescaped appends the text of a valid string's inside. Half a surrogate
// pair becomes U+FFFD, and bytes that are not UTF-8 stay as they are.
func appendUnescaped(b []byte, s string) []byte {
	for {
		i := strings.IndexByte(s, '\\')
		if i < 0 {
			return append(b, s...)
		}
		if b, s = append(b, s[:i]...), s[i:]; s[1] != 'u' {
			b, s = append(b, unescaped(s[1])), s[2:]
			continue
		}
		r := hexEscape(s)
		if s = s[len(`\u0000`):]; utf16.IsSurrogate(r) {
			if r = utf16.DecodeRune(r, hexEscape(s)); r != utf8.RuneError {
				s = s[len(`\u0000`):]
			}
		}
		b = utf8.AppendRune(b, r)
	}
}

// skipName passes a member's name and colon, and returns the name in its quotes.
func skipName(s string, i int) (end int, name string) {
	if at(s, i) != '"' {
		return invalid, ""
	}
	quote, _ := skipString(s, i)
	if end = skipSpace(s, quote); at(s, end) != ':' {
		return invalid, ""
	}
	return end + 1, s[i:quote]
}

// skipValue passes a value that lies within depth arrays and objects.
func skipValue(s string, i, depth int) int {
	switch at(s, i) {
	case '"':
		i, _ = skipString(s, i)
		return i
	case '[':
		return skipItems(s, i, depth+1, ']')
	case '{':
		return skipItems(s, i, depth+1, '}')
	case 't':
		return skipLiteral(s, i, "true")
	case 'f':
		return skipLiteral(s, i, "false")
	case 'n':
		return skipLiteral(s, i, "null")
	}
	return skipNumber(s, i)
}

func skipItems(s string, i, depth int, closer byte) int {
	if depth > maxDepth {
		return invalid
	}
	if i = skipSpace(s, i+1); at(s, i) == closer {
		return i + 1
	}
	for {
		if closer == '}' {
			i, _ = skipName(s, i)
		}
		switch i = skipSpace(s, skipValue(s, skipSpace(s, i), depth)); at(s, i) {
		case closer:
			return i + 1
		case ',':
			i = skipSpace(s, i+1)
		default:
			return invalid
		}
	}
}

func skipLiteral(s string, i int, literal string) int {
	if !strings.HasPrefix(s[i:], literal) {
		return invalid
	}
	return i + len(literal)
}

func skipNumber(s string, i int) int {
	if at(s, i) == '-' {
		i++
	}
	if at(s, i) == '0' {
		i++
	} else {
		i = skipDigits(s, i)
	}
	if at(s, i) == '.' {
		i = skipDigits(s, i+1)
	}
	if b := at(s, i); b == 'e' || b == 'E' {
		if i++; at(s, i) == '+' || at(s, i) == '-' {
			i++
		}
		i = skipDigits(s, i)
	}
	return i
}

// skipDigits passes one digit or more.
func skipDigits(s string, i int) int {
	end := invalid
	for ; isDigit(at(s, i)); i++ {
		end = i + 1
	}
	return end
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }
