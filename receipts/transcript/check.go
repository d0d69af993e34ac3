package transcript

import "strings"

const (
	maxDepth   = 10_000 // as for a hook's payload
	maxMembers = 1024   // of an Object
	// longString is how much of a string is examined before leaping to its end.
	longString = 128
	// invalid is the position that the methods below give for text that is not JSON.
	invalid = -1
)

// Checked returns j, or nothing if it is not valid. Only the start of a long string is examined.
func (j JSON) Checked() JSON {
	if j = JSON(strings.TrimSpace(string(j))); j.check(0, 0, nil) != len(j) {
		return ""
	}
	return j
}

// check returns where the value at a position ends. If it is an object, its members are added to a non-nil o.
func (j JSON) check(at, depth int, o *Object) int {
	if at >= len(j) || depth > maxDepth {
		return invalid
	}
	switch j[at] {
	case '"':
		return j.checkString(at)
	case '{', '[':
		return j.checkList(at, depth, o)
	case 't':
		return j.checkWord(at, "true")
	case 'f':
		return j.checkWord(at, "false")
	case 'n':
		return j.checkWord(at, "null")
	}
	return j.checkNumber(at)
}

func (j JSON) checkList(at, depth int, o *Object) int {
	object, closer := j[at] == '{', byte(']')
	if object {
		closer = '}'
	}
	if at = j.afterSpace(at + 1); j.has(at, closer) {
		return at + 1
	}
	for {
		var key JSON
		if object {
			end := j.checkString(at)
			if end == invalid {
				return invalid
			}
			if key, at = j[at:end], j.afterSpace(end); !j.has(at, ':') {
				return invalid
			}
			at = j.afterSpace(at + 1)
		}
		end := j.check(at, depth+1, nil)
		if end == invalid {
			return invalid
		}
		if object && o != nil && len(*o) < maxMembers {
			*o = append(*o, member{key.Text(), j[at:end]})
		}
		if at = j.afterSpace(end); j.has(at, closer) {
			return at + 1
		} else if !j.has(at, ',') {
			return invalid
		}
		at = j.afterSpace(at + 1)
	}
}

func (j JSON) checkString(at int) int {
	if !j.has(at, '"') {
		return invalid
	}
	start := j[:min(len(j), at+longString)]
	for at++; at < len(start); at++ {
		switch c := start[at]; {
		case c > '"' && c != '\\':
		case c == '"':
			return at + 1
		case c < ' ':
			return invalid
		case c != '\\':
		case j.has(at+1, 'u') && at+6 <= len(j) && hex(j[at+2]) && hex(j[at+3]) && hex(j[at+4]) && hex(j[at+5]):
			at += 5
		case at+1 < len(j) && strings.IndexByte(`nt"\/bfr`, j[at+1]) >= 0:
			at++
		default:
			return invalid
		}
	}
	if at = j.closingQuote(at - 1); at == len(j) {
		return invalid
	}
	return at + 1
}

func (j JSON) checkWord(at int, word string) int {
	if !strings.HasPrefix(string(j[at:]), word) {
		return invalid
	}
	return at + len(word)
}

func (j JSON) checkNumber(at int) int {
	if j.has(at, '-') {
		at++
	}
	if j.has(at, '0') {
		at++
	} else {
		at = j.checkDigits(at)
	}
	if j.has(at, '.') {
		at = j.checkDigits(at + 1)
	}
	if j.has(at, 'e') || j.has(at, 'E') {
		if at++; j.has(at, '+') || j.has(at, '-') {
			at++
		}
		at = j.checkDigits(at)
	}
	return at
}

func (j JSON) checkDigits(start int) int {
	at := start
	for at < len(j) && digit(j[at]) {
		at++
	}
	if at == start {
		return invalid
	}
	return at
}

func (j JSON) has(at int, c byte) bool { return at >= 0 && at < len(j) && j[at] == c }

func (j JSON) afterSpace(at int) int {
	for at < len(j) && j[at] <= ' ' && (j[at] == ' ' || j[at] == '\t' || j[at] == '\r' || j[at] == '\n') {
		at++
	}
	return at
}

func digit(c byte) bool { return '0' <= c && c <= '9' }

func hex(c byte) bool { return digit(c) || 'a' <= c && c <= 'f' || 'A' <= c && c <= 'F' }
