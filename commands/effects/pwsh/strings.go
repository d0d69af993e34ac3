package pwsh

import (
	"strconv"
	"strings"
)

// stringDepth is how many levels a subexpression in a string counts for. Its text is read once for
// each string around it, so few may nest.
const stringDepth = 12

// A text collects the literal and expanded parts of a string.
type text struct {
	literal strings.Builder
	parts   []Node
	inert   bool // variables and subexpressions stay as they are written
}

func (t *text) flush() {
	if t.literal.Len() > 0 {
		t.parts = append(t.parts, &String{Value: t.literal.String()})
		t.literal.Reset()
	}
}

func (t *text) add(n Node, source string) {
	if t.inert {
		t.literal.WriteString(source)
		return
	}
	t.flush()
	t.parts = append(t.parts, n)
}

func (t *text) done(bare bool) Node {
	if t.parts == nil {
		return &String{Value: t.literal.String(), Bare: bare}
	}
	t.flush()
	return &Expand{Parts: t.parts}
}

// word reads a bare word, which may hold quoted runs, escapes and variables.
// If it is inert, as the name of a command is, the result is a *String.
func (p *parser) word(inert bool) Node {
	start := p.pos
	plain := p.take(func(r rune) bool { return !endsWord(r) && r != '`' && r != '$' && !isQuote(r) })
	if endsWord(p.peek()) {
		if p.pos == start {
			p.unexpected()
		}
		return &String{Value: plain, Bare: true}
	}
	t := text{inert: inert}
	t.literal.WriteString(plain)
	for r := p.peek(); !endsWord(r); r = p.peek() {
		if isQuote(r) {
			p.quoted(&t)
		} else {
			p.expanding(&t, false)
		}
	}
	return t.done(true)
}

// quoted reads a string in single or double quotes into t.
func (p *parser) quoted(t *text) {
	expands, closes := isDoubleQuote(p.next()), isSingleQuote
	if expands {
		closes = isDoubleQuote
	}
	for {
		switch r := p.peek(); {
		case r == eof:
			p.fail("unclosed string")
		case closes(r):
			if p.next(); !closes(p.peek()) {
				return
			}
			t.literal.WriteRune(p.next())
		case expands:
			p.expanding(t, false)
		default:
			t.literal.WriteRune(p.next())
		}
	}
}

// expanding reads one character, escape, variable or subexpression into t.
func (p *parser) expanding(t *text, inHereString bool) {
	start := p.pos
	switch r, after := p.peek(), p.second(); {
	case r == '`' && after != eof:
		p.pos++
		t.literal.WriteRune(p.escape())
	case r == '$' && after == '(':
		sub := p.embedded(inHereString)
		t.add(sub, p.src[start:p.pos])
	case r == '$' && (after == '{' || startsVariable(after)):
		v := p.variable()
		t.add(v, p.src[start:p.pos])
	default:
		t.literal.WriteRune(p.next())
	}
}

// escape reads what follows a backtick.
func (p *parser) escape() rune {
	r := p.next()
	if i := strings.IndexRune("0abefnrtv", r); i >= 0 {
		return rune("\x00\a\b\x1b\f\n\r\t\v"[i])
	}
	if r != 'u' || !p.accept("{") {
		return r // Windows PowerShell has no `u, and keeps the letter
	}
	code, err := strconv.ParseUint(p.take(isNamePart), 16, 21)
	if err != nil || !p.accept("}") {
		p.fail("bad Unicode escape")
	}
	return rune(code)
}

// embedded reads a $(...) inside a string. As PowerShell does, it finds the end by counting
// parentheses, quoted or not, and outside a here-string it reads "" and `" as one quote.
func (p *parser) embedded(inHereString bool) Node {
	p.pos += len("$(")
	start, from := p.pos, p.pos
	var unescaped strings.Builder
	for open := 1; open > 0; {
		at := p.pos
		switch r := p.next(); {
		case r == eof:
			p.fail("unclosed subexpression")
		case r == '(':
			open++
		case r == ')':
			open--
		case !inHereString && (r == '`' || isDoubleQuote(r)) && isDoubleQuote(p.peek()):
			unescaped.WriteString(p.src[from:at])
			from = p.pos
			p.next()
		}
	}
	inner := &parser{src: p.src[from:p.pos], base: p.base + start, depth: p.depth + stringDepth}
	if from != start {
		inner.src = unescaped.String() + inner.src
	}
	inner.descend()
	body := inner.statements(')')
	if from == start {
		p.hereStrings = append(p.hereStrings, inner.hereStrings...)
	}
	return &Sub{Body: body}
}

// hereString reads @'...'@ or @"..."@.
func (p *parser) hereString() Node {
	p.pos++
	expands, closes := isDoubleQuote(p.next()), isSingleQuote
	if expands {
		closes = isDoubleQuote
	}
	p.take(isSpace)
	if !p.acceptNewline() {
		p.fail("text after the opening of a here-string")
	}
	footer := func() bool { return closes(p.peek()) && p.second() == '@' }
	var t text
	start, end, earlier := p.pos, p.pos, len(p.hereStrings)
	for closed := footer(); !closed; {
		end = p.pos
		switch {
		case p.peek() == eof:
			p.fail("unclosed here-string")
		case p.acceptNewline():
			if closed = footer(); !closed {
				t.literal.WriteString(p.src[end:p.pos])
			}
		case expands:
			p.expanding(&t, true)
		default:
			t.literal.WriteRune(p.next())
		}
	}
	p.next()
	p.pos++
	p.hereStrings = append(p.hereStrings[:earlier], Span{p.base + start, p.base + end})
	return t.done(false)
}

func (p *parser) acceptNewline() bool { return p.accept("\r\n") || p.accept("\n") || p.accept("\r") }

func startsVariable(r rune) bool {
	return isNamePart(r) || r == '?' || r == '$' || r == '^' || r == ':'
}

// variable reads $name, ${name} or @name.
func (p *parser) variable() *Variable {
	v := &Variable{Splat: p.next() == '@'}
	start := p.pos
	switch p.next() {
	case '{':
		v.Name = p.bracedName()
		return v
	case '$', '?', '^':
	default:
		p.take(func(r rune) bool { return isNamePart(r) || r == '?' || r == ':' && p.second() != ':' })
	}
	v.Name = p.src[start:p.pos]
	return v
}

func (p *parser) bracedName() string {
	var name strings.Builder
	for {
		switch r := p.next(); r {
		case eof:
			p.fail("unclosed variable name")
		case '}':
			return name.String()
		case '`':
			name.WriteRune(p.escape())
		default:
			name.WriteRune(r)
		}
	}
}
