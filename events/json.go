package events

import (
	"encoding/binary"
	"encoding/hex"
	"math"
	"strconv"
	"unicode/utf8"
)

// AppendJSON appends e as one JSON object. The payload is translated value by
// value, so events of unknown types are shown whole. Binary values become hex.
func (e *Event) AppendJSON(b []byte) ([]byte, error) {
	b = strconv.AppendUint(append(b, `{"seq":`...), e.Seq, 10)
	b = appendID(append(b, `,"id":`...), e.ID)
	b = e.Time.appendJSON(append(b, `,"time":`...))
	b = appendText(append(b, `,"type":`...), e.Type)
	b = strconv.AppendUint(append(b, `,"version":`...), e.Version, 10)
	b = appendText(append(b, `,"workspace":`...), e.Workspace)
	b = appendText(append(b, `,"host":`...), e.Host)
	b = appendText(append(b, `,"session":`...), e.Session)
	b = appendText(append(b, `,"subagent":`...), e.Subagent)
	b = appendText(append(b, `,"call":`...), e.Call)
	b = appendID(append(b, `,"cause":`...), e.Cause)
	if e.Leaf != nil {
		b = append(b, `,"erased":true`...)
	}
	c := cursor{rest: e.Data}
	b = c.appendJSON(append(b, `,"data":`...), 0)
	if !c.done() {
		return nil, ErrMalformed
	}
	return append(b, '}'), nil
}

func appendID(b []byte, id ID) []byte {
	if id.IsZero() {
		return append(b, `""`...)
	}
	var text [26]byte
	_ = id.MarshalTextTo(text[:]) // fails only for a buffer of another size
	return append(append(append(b, '"'), text[:]...), '"')
}

func (c *cursor) appendJSON(b []byte, depth int) []byte {
	if text, ok := c.short(); ok {
		return appendText(b, text)
	}
	switch t := c.next(); t.kind {
	case kindBool:
		return strconv.AppendBool(b, t.num == 1)
	case kindInt:
		if t.negative {
			return strconv.AppendInt(b, int64(t.num), 10)
		}
		return strconv.AppendUint(b, t.num, 10)
	case kindFloat:
		return appendFloat(b, t.raw)
	case kindString:
		return appendText(b, t.raw)
	case kindBytes:
		return append(hex.AppendEncode(append(b, '"'), t.raw), '"')
	case kindArray, kindMap:
		if depth == maxDepth {
			c.fail()
		}
		brackets := "[]"
		if t.kind == kindMap {
			brackets = "{}"
		}
		b = append(b, brackets[0])
		for i := uint64(0); i < t.num && !c.failed; i++ {
			if i > 0 {
				b = append(b, ',')
			}
			if t.kind == kindMap {
				b = append(appendText(b, c.str()), ':')
			}
			b = c.appendJSON(b, depth+1)
		}
		return append(b, brackets[1])
	}
	return append(b, "null"...)
}

func appendFloat(b, raw []byte) []byte {
	f := math.NaN()
	switch len(raw) {
	case 4:
		f = float64(math.Float32frombits(binary.BigEndian.Uint32(raw)))
	case 8:
		f = math.Float64frombits(binary.BigEndian.Uint64(raw))
	}
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return append(b, "null"...)
	}
	return strconv.AppendFloat(b, f, 'g', -1, 64)
}

// Text is a path or command, which may hold any bytes. Its JSON form loses
// none: a byte that is not valid UTF-8 is written as U+FFFD and two lower-case
// hex digits, and so is each byte of a real U+FFFD that two such digits follow.
type Text string

// MarshalJSON writes the lossless form.
func (t Text) MarshalJSON() ([]byte, error) { return appendText(nil, t), nil }

const hexDigits = "0123456789abcdef"

func appendText[S ~string | ~[]byte](b []byte, s S) []byte {
	b = append(b, '"')
	plain := 0 // start of the run that needs no escape
	for i := 0; i < len(s); {
		if i+8 <= len(s) && allPlain(s[i:i+8]) {
			i += 8
			continue
		}
		for i < len(s) && s[i]-' ' < 0x7f-' ' && s[i] != '"' && s[i] != '\\' {
			i++
		}
		if i == len(s) {
			break
		}
		c := s[i]
		b = append(b, s[plain:i]...)
		r, size := utf8.DecodeRuneInString(string(s[i:min(i+utf8.UTFMax, len(s))]))
		switch {
		case r == '"' || r == '\\':
			b = append(b, '\\', c)
		case r == '\n':
			b = append(b, `\n`...)
		case r < 0xa0: // C0 and C1 controls, which a terminal would obey
			b = append(b, '\\', 'u', '0', '0', hexDigits[r>>4], hexDigits[r&15])
		case r == utf8.RuneError && (size == 1 || i+5 <= len(s) && isHex(s[i+3]) && isHex(s[i+4])):
			b = append(append(b, `\ufffd`...), hexDigits[c>>4], hexDigits[c&15])
			size = 1
		default:
			b = append(b, s[i:i+size]...)
		}
		i += size
		plain = i
	}
	return append(append(b, s[plain:]...), '"')
}

// allPlain reports whether eight bytes are all printable ASCII, with no quote or backslash.
func allPlain[S ~string | ~[]byte](s S) bool {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	_ = s[7]
	x := uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 | uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
	// A byte's top bit ends up set if it is over 0x7e, under a space, or equal to one of the two.
	return (x|(x+ones)|(x-ones*' ')|((x^ones*'"')-ones)|((x^ones*'\\')-ones))&highs == 0
}

func isHex(c byte) bool { return '0' <= c && c <= '9' || 'a' <= c && c <= 'f' }
