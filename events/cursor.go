package events

import "github.com/vmihailenco/msgpack/v5/msgpcode"

// Limits on msgpack that is read back. A checksum does not stop a deliberate
// edit, so no declared length is believed.
const (
	maxDepth = 16
	maxItems = 1 << 16
)

type kind uint8

const (
	kindInvalid kind = iota
	kindNil
	kindBool
	kindInt
	kindFloat
	kindString
	kindBytes
	kindArray
	kindMap
)

// token is the head of one msgpack value.
type token struct {
	kind     kind
	negative bool   // num is a negative int64
	num      uint64 // a number's bits, a truth value, or a count of items
	raw      []byte // the bytes of a string, binary or float
}

// cursor reads msgpack in place, without allocating. After the first fault it
// stays failed and gives invalid tokens.
type cursor struct {
	rest   []byte
	failed bool
}

func (c *cursor) done() bool { return !c.failed && len(c.rest) == 0 }

func (c *cursor) fail() token {
	c.rest, c.failed = nil, true
	return token{}
}

func (c *cursor) take(n uint64) []byte {
	if n > uint64(len(c.rest)) {
		c.fail()
		return nil
	}
	b := c.rest[:n]
	c.rest = c.rest[n:]
	return b
}

func (c *cursor) uint(width uint64) (n uint64) {
	for _, b := range c.take(width) {
		n = n<<8 | uint64(b)
	}
	return n
}

func (c *cursor) container(k kind, n uint64) token {
	if n > maxItems || n > uint64(len(c.rest)) {
		return c.fail()
	}
	return token{kind: k, num: n}
}

func (c *cursor) next() token {
	if len(c.rest) == 0 {
		return c.fail()
	}
	code := c.rest[0]
	c.rest = c.rest[1:]
	switch {
	case msgpcode.IsFixedString(code):
		return token{kind: kindString, raw: c.take(uint64(code & msgpcode.FixedStrMask))}
	case msgpcode.IsFixedNum(code):
		return token{kind: kindInt, num: uint64(int8(code)), negative: int8(code) < 0}
	case msgpcode.IsFixedMap(code):
		return c.container(kindMap, uint64(code&msgpcode.FixedMapMask))
	case msgpcode.IsFixedArray(code):
		return c.container(kindArray, uint64(code&msgpcode.FixedArrayMask))
	}
	switch code {
	case msgpcode.Nil:
		return token{kind: kindNil}
	case msgpcode.False, msgpcode.True:
		return token{kind: kindBool, num: uint64(code - msgpcode.False)}
	case msgpcode.Uint8, msgpcode.Uint16, msgpcode.Uint32, msgpcode.Uint64:
		return token{kind: kindInt, num: c.uint(1 << (code - msgpcode.Uint8))}
	case msgpcode.Int8, msgpcode.Int16, msgpcode.Int32, msgpcode.Int64:
		width := uint64(1) << (code - msgpcode.Int8)
		spare := 64 - 8*width
		n := int64(c.uint(width)<<spare) >> spare
		return token{kind: kindInt, num: uint64(n), negative: n < 0}
	case msgpcode.Float, msgpcode.Double:
		return token{kind: kindFloat, raw: c.take(4 << (code - msgpcode.Float))}
	case msgpcode.Str8, msgpcode.Str16, msgpcode.Str32:
		return token{kind: kindString, raw: c.take(c.uint(1 << (code - msgpcode.Str8)))}
	case msgpcode.Bin8, msgpcode.Bin16, msgpcode.Bin32:
		return token{kind: kindBytes, raw: c.take(c.uint(1 << (code - msgpcode.Bin8)))}
	case msgpcode.Array16, msgpcode.Array32:
		return c.container(kindArray, c.uint(2<<(code-msgpcode.Array16)))
	case msgpcode.Map16, msgpcode.Map32:
		return c.container(kindMap, c.uint(2<<(code-msgpcode.Map16)))
	}
	return c.fail()
}

func (c *cursor) want(k kind) token {
	if k == kindString {
		return token{kind: k, raw: c.str()}
	}
	if t := c.next(); t.kind == k {
		return t
	}
	return c.fail()
}

// short reads a string of under 256 bytes, if one comes next. Most values are
// such strings, and they need no token.
func (c *cursor) short() ([]byte, bool) {
	b := c.rest
	from, to := 1, 0
	switch {
	case len(b) < 2:
		return nil, false
	case b[0]&^msgpcode.FixedStrMask == msgpcode.FixedStrLow:
		to = 1 + int(b[0]&msgpcode.FixedStrMask)
	case b[0] == msgpcode.Str8:
		from, to = 2, 2+int(b[1])
	}
	if to == 0 || to > len(b) {
		return nil, false
	}
	c.rest = b[to:]
	return b[from:to], true
}

// str reads a string, in place.
func (c *cursor) str() []byte {
	if raw, ok := c.short(); ok {
		return raw
	}
	if t := c.next(); t.kind == kindString {
		return t.raw
	}
	c.fail()
	return nil
}

// skip passes over one value that sits depth containers deep.
func (c *cursor) skip(depth int) {
	if _, ok := c.short(); ok {
		return
	}
	t := c.next()
	if t.kind != kindArray && t.kind != kindMap {
		return
	}
	if depth == maxDepth {
		c.fail()
	}
	for n := t.num; n > 0 && !c.failed; n-- {
		if t.kind == kindMap {
			c.str()
		}
		c.skip(depth + 1)
	}
}

// text reads a string into s, keeping s if it is already equal.
func (c *cursor) text(s *string) {
	if raw := c.str(); string(raw) != *s {
		*s = string(raw)
	}
}

// id reads an ID, or nil for none.
func (c *cursor) id() (id ID) {
	switch t := c.next(); {
	case t.kind == kindBytes && len(t.raw) == len(id):
		copy(id[:], t.raw)
	case t.kind != kindNil:
		c.fail()
	}
	return id
}
