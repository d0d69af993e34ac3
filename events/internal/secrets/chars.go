package secrets

import "strings"

// A class is a set of kinds of byte.
type class uint8

const (
	lower class = 1 << iota
	upper
	digit
	joiner // - and _
	base64 // + and /
	blank  // space and tab
	eol
	quote

	letter    = lower | upper
	alnum     = letter | digit
	wordChar  = alnum | joiner
	tokenChar = wordChar | base64
	space     = blank | eol
)

var classes = [256]class{
	'a': lower, lower, lower, lower, lower, lower, lower, lower, lower, lower, lower, lower, lower,
	lower, lower, lower, lower, lower, lower, lower, lower, lower, lower, lower, lower, lower,
	'A': upper, upper, upper, upper, upper, upper, upper, upper, upper, upper, upper, upper, upper,
	upper, upper, upper, upper, upper, upper, upper, upper, upper, upper, upper, upper, upper,
	'0': digit, digit, digit, digit, digit, digit, digit, digit, digit, digit,
	'-': joiner, '_': joiner, '+': base64, '/': base64,
	' ': blank, '\t': blank, '\n': eol, '\r': eol, '"': quote, '\'': quote,
}

func (c class) has(b byte) bool { return classes[b]&c != 0 }

// at returns text[i], or a newline outside the text.
func at(text string, i int) byte {
	if uint(i) < uint(len(text)) {
		return text[i]
	}
	return '\n'
}

// skip returns the end of the run of class c that starts at i.
func skip(text string, i int, c class) int {
	for i < len(text) && c.has(text[i]) {
		i++
	}
	return i
}

// until returns the first place from i that holds a byte of class c, or the end.
func until(text string, i int, c class) int {
	for i < len(text) && !c.has(text[i]) {
		i++
	}
	return i
}

func classesOf(text string) (all class) {
	for i := range len(text) {
		all |= classes[text[i]]
	}
	return all
}

func oneOf(b byte, set string) bool { return strings.IndexByte(set, b) >= 0 }

// window returns at most n bytes of text from i.
func window(text string, i, n int) string {
	i = min(i, len(text))
	return text[i:min(i+n, len(text))]
}

// A folder lowers the end of a word without allocating.
type folder [32]byte

func (f *folder) fold(word string) []byte {
	folded := f[:copy(f[:], word[max(0, len(word)-len(f)):])]
	for i, b := range folded {
		if upper.has(b) {
			folded[i] = b + 'a' - 'A'
		}
	}
	return folded
}

func hasSuffixFold(word, suffix string) bool {
	n := len(word) - len(suffix)
	return n >= 0 && word[n]|0x20 == suffix[0] && strings.EqualFold(word[n:], suffix)
}
