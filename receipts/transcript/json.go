package transcript

import (
	"bytes"
	"iter"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// JSON is the text of one value, or "" for one that is missing. Most of a log is
// long strings that nobody asks for, so these methods leap over strings and
// decode nothing unasked. On text that is not valid they give nonsense, safely.
type JSON string

// All yields an object's members, or an array's elements with empty keys.
func (j JSON) All() iter.Seq2[string, JSON] {
	return func(yield func(string, JSON) bool) {
		if j == "" || j[0] != '{' && j[0] != '[' {
			return
		}
		for at := j.next(1); at < len(j)-1; {
			key := ""
			if j[0] == '{' {
				end := j.end(at)
				key, at = j[at:end].Text(), j.next(end)
			}
			end := j.end(at)
			if !yield(key, j[at:end]) {
				return
			}
			at = j.next(end)
		}
	}
}

// next passes over what lies between values.
func (j JSON) next(at int) int {
	for at < len(j) && (j[at] <= ' ' || j[at] == ',' || j[at] == ':') {
		at++
	}
	return at
}

// end returns where the value that begins at start ends.
func (j JSON) end(start int) int {
	depth := 0
	for at := start; at < len(j); at++ {
		switch j[at] {
		case '"':
			if at = j.closingQuote(at); depth == 0 {
				return min(at+1, len(j))
			}
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth == 0 {
				return at + 1
			} else if depth < 0 {
				return max(at, start+1)
			}
		case ',', ' ', '\t', '\r', '\n':
			if depth == 0 {
				return at
			}
		}
	}
	return len(j)
}

func (j JSON) closingQuote(at int) int {
	for {
		i := strings.IndexByte(string(j[at+1:]), '"')
		if i < 0 {
			return len(j)
		}
		if at += 1 + i; !escaped(j, at) {
			return at
		}
	}
}

// escaped reports whether an odd number of backslashes comes before a byte.
func escaped[T ~string | []byte](text T, at int) bool {
	odd := false
	for ; at > 0 && text[at-1] == '\\'; at-- {
		odd = !odd
	}
	return odd
}

// appendRespelled adds a line with each \" spelled \u0022. It means the same, but
// a string then ends at the next quote, which is found many bytes at a time.
func appendRespelled(out, line []byte) []byte {
	done := 0
	for at := 0; ; at++ {
		i := bytes.IndexByte(line[at:], '"')
		if i < 0 {
			return append(out, line[done:]...)
		}
		if at += i; escaped(line, at) {
			out, done = append(append(out, line[done:at]...), "u0022"...), at+1
		}
	}
}

// Get follows keys into nested objects.
func (j JSON) Get(keys ...string) JSON {
	for _, wanted := range keys {
		var found JSON
		for key, value := range j.All() {
			if key == wanted {
				found = value
				break
			}
		}
		j = found
	}
	return j
}

// Text returns a string's content, and "" for any other value. It may point into j.
func (j JSON) Text() string {
	switch {
	case len(j) < 2 || j[0] != '"':
		return ""
	case !strings.Contains(string(j), `\`):
		return string(j[1 : len(j)-1])
	}
	return j.Parsed().Str
}

// Name returns a string that should be short, in memory of its own.
func (j JSON) Name() string { return name(j.Text()) }

// Int returns a whole number, and whether j is one.
func (j JSON) Int() (int64, bool) {
	if j == "" {
		return 0, false
	}
	if n, err := strconv.ParseInt(string(j), 10, 64); err == nil {
		return n, true
	}
	f, err := strconv.ParseFloat(string(j), 64)
	return int64(f), err == nil && f == float64(int64(f))
}

// True reports whether j is true.
func (j JSON) True() bool { return j == "true" }

// Parsed converts j for the code that reads hook payloads.
func (j JSON) Parsed() gjson.Result { return gjson.Parse(string(j)) }

// Object is an object split into its members, for one that is asked for several.
type Object []member

type member struct {
	key   string
	value JSON
}

// Split replaces o's members with those of j.
func (o *Object) Split(j JSON) {
	clear(*o)
	*o = (*o)[:0]
	for key, value := range j.All() {
		if *o = append(*o, member{key, value}); len(*o) == maxMembers {
			break
		}
	}
}

// Get returns a member's value.
func (o Object) Get(key string) JSON {
	for i := range o {
		if o[i].key == key {
			return o[i].value
		}
	}
	return ""
}

// worthLeaping is the length of a line from which its strings are likely to be long.
const worthLeaping = 1024

// Texts returns a string, or the strings of an array.
func (j JSON) Texts() (texts []string) {
	if strings.HasPrefix(string(j), `"`) {
		return []string{j.Text()}
	}
	for _, element := range j.All() {
		texts = append(texts, element.Text())
	}
	return texts
}

// first returns the string of a message's content, which is a string or a list of blocks.
func (j JSON) first() JSON {
	for _, block := range j.All() {
		if text := block.Get("text"); text != "" {
			return text
		}
	}
	return j
}

// FirstText returns the text of a message's content.
func (j JSON) FirstText() string { return j.first().Text() }

// LastLine returns what follows the last line break in a message's content, without decoding the rest.
func (j JSON) LastLine() string {
	j = j.first()
	if at := strings.LastIndex(string(j), `\n`); at > 0 && j[0] == '"' && !escaped(j, at) {
		j = `"` + j[at+2:]
	}
	text := j.Text()
	return text[strings.LastIndexByte(text, '\n')+1:]
}
