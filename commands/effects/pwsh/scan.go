package pwsh

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxDepth bounds the depth of the tree, and so the stack of whoever walks it.
const maxDepth = 200

// eof is what peek returns at the end of the text.
const eof rune = -1

// A SyntaxError says why and where a text could not be parsed.
type SyntaxError struct {
	Offset int // in bytes
	Reason string
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("%s at byte %d", e.Reason, e.Offset) }

// Parse parses src in time and memory linear in its length. Any error is a *SyntaxError.
func Parse(src string) (script *Script, err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case *SyntaxError:
			script, err = nil, r
		default:
			panic(r)
		}
	}()
	p := &parser{src: src}
	p.accept("\ufeff")
	body := p.scriptBody(eof)
	return &Script{Body: body, HereStrings: p.hereStrings}, nil
}

// A parser reads characters directly: where a token ends depends on where in the grammar it stands.
// It reports an error by panicking with a *SyntaxError.
type parser struct {
	src         string
	pos         int
	base        int // where src starts in the outermost text
	depth       int
	hereStrings []Span
}

func (p *parser) fail(format string, args ...any) {
	panic(&SyntaxError{Offset: p.base + p.pos, Reason: fmt.Sprintf(format, args...)})
}

func (p *parser) unexpected() {
	if p.peek() == eof {
		p.fail("unexpected end of text")
	}
	p.fail("unexpected %q", p.peek())
}

// descend counts one level of nesting, and returns the depth for leave to go back to.
func (p *parser) descend() int {
	if p.depth++; p.depth > maxDepth {
		p.fail("nested too deeply")
	}
	return p.depth - 1
}

func (p *parser) leave(depth int) { p.depth = depth }

func (p *parser) at(pos int) (rune, int) {
	if pos >= len(p.src) {
		return eof, 0
	}
	if c := p.src[pos]; c < utf8.RuneSelf {
		return rune(c), 1
	}
	return utf8.DecodeRuneInString(p.src[pos:])
}

func (p *parser) peek() rune {
	r, _ := p.at(p.pos)
	return r
}

// second returns the character after the one that peek returns.
func (p *parser) second() rune {
	_, n := p.at(p.pos)
	r, _ := p.at(p.pos + n)
	return r
}

func (p *parser) next() rune {
	r, n := p.at(p.pos)
	p.pos += n
	return r
}

func (p *parser) has(s string) bool { return strings.HasPrefix(p.src[p.pos:], s) }

func (p *parser) accept(s string) bool {
	if !p.has(s) {
		return false
	}
	p.pos += len(s)
	return true
}

// expect skips blank lines and then requires s.
func (p *parser) expect(s string) {
	p.skipLines()
	if !p.accept(s) {
		p.fail("missing %q", s)
	}
}

// take consumes the longest run of characters that satisfy ok.
func (p *parser) take(ok func(rune) bool) string {
	start := p.pos
	for r, n := p.at(p.pos); r != eof && ok(r); r, n = p.at(p.pos) {
		p.pos += n
	}
	return p.src[start:p.pos]
}

// skipSpace skips blanks, comments and line continuations, and stops at the end of the line.
func (p *parser) skipSpace() {
	for {
		switch r := p.peek(); {
		case isSpace(r):
			p.next()
		case r == '`' && (isSpace(p.second()) || isNewline(p.second())):
			p.pos++
			if !p.accept("\r\n") {
				p.next()
			}
		case r == '#':
			p.take(func(r rune) bool { return !isNewline(r) })
		case r == '<' && p.second() == '#':
			p.skipBlockComment()
		default:
			return
		}
	}
}

func (p *parser) skipBlockComment() {
	n := strings.Index(p.src[p.pos+2:], "#>")
	if n < 0 {
		p.fail("unclosed comment")
	}
	p.pos += n + 4
}

func (p *parser) skipLines() {
	for p.skipSpace(); isNewline(p.peek()); p.skipSpace() {
		p.pos++
	}
}

func (p *parser) skipSeparators() {
	for p.skipLines(); p.accept(";"); {
		p.skipLines()
	}
}

// peekKeyword returns the next word in lower case if it is all letters and could be a keyword.
func (p *parser) peekKeyword() string {
	start := p.pos
	word := p.take(isASCIILetter)
	whole := endsWord(p.peek())
	p.pos = start
	if !whole {
		return ""
	}
	return strings.ToLower(word)
}

// acceptKeyword consumes word if it comes next, on this line or a later one.
func (p *parser) acceptKeyword(word string) bool {
	start := p.pos
	p.skipLines()
	if strings.EqualFold(p.take(isNamePart), word) && p.peek() != '-' {
		return true
	}
	p.pos = start
	return false
}

func isNewline(r rune) bool { return r == '\n' || r == '\r' }

func isSpace(r rune) bool {
	if r < utf8.RuneSelf {
		return r == ' ' || r == '\t' || r == '\v' || r == '\f'
	}
	return r == '\u0085' || unicode.Is(unicode.Z, r)
}

func isDash(r rune) bool        { return r == '-' || '\u2013' <= r && r <= '\u2015' }
func isSingleQuote(r rune) bool { return r == '\'' || '\u2018' <= r && r <= '\u201b' }
func isDoubleQuote(r rune) bool { return r == '"' || '\u201c' <= r && r <= '\u201e' }
func isQuote(r rune) bool       { return isSingleQuote(r) || isDoubleQuote(r) }
func isDigit(r rune) bool       { return '0' <= r && r <= '9' }
func isASCIILetter(r rune) bool { return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' }
func isNameStart(r rune) bool   { return r == '_' || unicode.IsLetter(r) }
func isNamePart(r rune) bool    { return isNameStart(r) || unicode.IsDigit(r) }

// endsWord reports whether r ends a bare word.
func endsWord(r rune) bool {
	switch r {
	case eof, '&', '(', ')', ',', ';', '{', '|', '}', '\n', '\r':
		return true
	}
	return isSpace(r)
}

// endsCommand reports whether r ends a command's arguments.
func endsCommand(r rune) bool {
	switch r {
	case eof, '&', ')', ';', '|', '}', '\n', '\r':
		return true
	}
	return false
}
