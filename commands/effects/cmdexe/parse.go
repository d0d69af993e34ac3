package cmdexe

import (
	"errors"
	"io"
	"strings"
	"unicode/utf8"
)

const (
	// maxDepth bounds the depth of a tree, and so the stack of whoever walks it.
	maxDepth = 100
	// delimiters separate the words of cmd's own syntax.
	delimiters = " \t\v\f,;="
)

// A Parser reads statements from a command line or a batch file.
type Parser struct {
	lines  string // not yet expanded
	line   string // what remains of the current line, expanded
	lookup Lookup
	growth int // bytes that expansion has added
	depth  int
	groups int // open parentheses
	err    error
}

// NewParser returns a parser of src that expands %NAME% through lookup.
func NewParser(src string, lookup Lookup) *Parser {
	return &Parser{lines: strings.TrimPrefix(src, "\ufeff"), lookup: lookup}
}

// Next returns the next statement, or io.EOF after the last. After an error it returns no more.
func (p *Parser) Next() (Node, error) {
	for p.err == nil && p.nextLine() {
		if list := p.list(); p.err == nil && len(list.Items) > 0 {
			return list, nil
		}
	}
	if p.err != nil {
		return nil, p.err
	}
	return nil, io.EOF
}

// fail records the first error and drops the remaining text, which ends every loop.
func (p *Parser) fail(reason string) {
	if p.err == nil {
		p.err = errors.New(reason)
	}
	p.line, p.lines = "", ""
}

func (p *Parser) nextLine() bool {
	if p.lines == "" {
		return false
	}
	var raw string
	raw, p.lines, _ = strings.Cut(p.lines, "\n")
	raw = strings.ReplaceAll(raw, "\r", "")
	line, ok := Expand(raw, '%', p.lookup)
	p.line = line
	if p.growth += len(line) - len(raw); !ok || p.growth > maxGrowth {
		p.fail("variables expand to too much text")
	}
	return p.err == nil
}

func (p *Parser) accept(s string) (ok bool) {
	p.line, ok = strings.CutPrefix(p.line, s)
	return ok
}

func (p *Parser) skipDelimiters() { p.line = strings.TrimLeft(p.line, delimiters) }

// acceptKeyword consumes word if it comes next and is followed by a delimiter or one of after.
func (p *Parser) acceptKeyword(word, after string) bool {
	p.skipDelimiters()
	n := len(word)
	if len(p.line) < n || !strings.EqualFold(p.line[:n], word) {
		return false
	}
	if len(p.line) > n && strings.IndexByte(delimiters, p.line[n]) < 0 && strings.IndexByte(after, p.line[n]) < 0 {
		return false
	}
	p.line = p.line[n:]
	return true
}

func (p *Parser) list() *List {
	list := &List{}
	for more := true; more; more = p.accept("&&") || p.accept("||") || p.accept("&") {
		if x := p.pipeline(); x != nil {
			list.Items = append(list.Items, x)
		}
	}
	return list
}

func (p *Parser) pipeline() Node {
	var stages []Node
	for more := true; more; more = !strings.HasPrefix(p.line, "||") && p.accept("|") {
		if x := p.unit(); x != nil {
			stages = append(stages, x)
		}
	}
	switch len(stages) {
	case 0:
		return nil
	case 1:
		return stages[0]
	}
	return &Pipeline{Stages: stages}
}

// unit reads one command, or returns nil where there is none.
func (p *Parser) unit() Node {
	if p.depth++; p.depth > maxDepth {
		p.fail("nested too deeply")
	}
	defer func() { p.depth-- }()
	p.line = strings.TrimLeft(p.line, delimiters+"@")
	switch {
	case strings.HasPrefix(p.line, ":"), p.acceptKeyword("rem", ""):
		p.line = ""
		return nil
	case p.accept("("):
		return p.group()
	case p.acceptKeyword("if", "/"):
		return p.ifCommand()
	case p.acceptKeyword("for", "/"):
		return p.forCommand()
	}
	return p.command()
}

func (p *Parser) group() Node {
	g := &Group{Body: &List{}}
	p.groups++
	for {
		g.Body.Items = append(g.Body.Items, p.list().Items...)
		if p.accept(")") {
			break
		}
		if p.line != "" || !p.nextLine() {
			p.fail("unclosed parenthesis")
			break
		}
	}
	p.groups--
	for p.skipDelimiters(); p.startsRedirect(); p.skipDelimiters() {
		g.Redirects = p.redirect(g.Redirects)
	}
	return g
}

func (p *Parser) ifCommand() Node {
	p.acceptKeyword("/i", "")
	p.acceptKeyword("not", "")
	unary := p.acceptKeyword("exist", "") || p.acceptKeyword("defined", "") ||
		p.acceptKeyword("errorlevel", "") || p.acceptKeyword("cmdextversion", "")
	if !unary {
		p.word()
		if p.line = strings.TrimLeft(p.line, " \t"); !p.accept("==") {
			p.word() // EQU and its kin
		}
	}
	p.word()
	x := &If{Then: p.list()}
	if p.acceptKeyword("else", "(") {
		x.Else = p.list()
	}
	return x
}

func (p *Parser) forCommand() Node {
	f := &For{}
	for p.skipDelimiters(); p.line != "" && p.line[0] != '%'; p.skipDelimiters() {
		switch word := p.word(); strings.ToLower(word) {
		case "/d":
			f.Dirs = true
		case "/r":
			f.Recursive = true
		case "/f":
			f.Lines = true
		case "/l":
			f.Range = true
		case "":
			p.fail("missing variable after for")
		default:
			f.Option += Unquote(word)
		}
	}
	f.Var, _ = utf8.DecodeRuneInString(strings.TrimLeft(p.word(), "%"))
	in := p.acceptKeyword("in", "(")
	if p.skipDelimiters(); !in || !p.accept("(") {
		p.fail("missing in ( after for")
	}
	var set strings.Builder
	for p.copyUntil(&set, ")"); !p.accept(")") && p.nextLine(); p.copyUntil(&set, ")") {
		set.WriteByte(' ')
	}
	if !p.acceptKeyword("do", "(") {
		p.fail("missing do after for")
	}
	f.Set, f.Body = strings.TrimSpace(set.String()), p.list()
	return f
}

func (p *Parser) command() Node {
	c := &Command{}
	stops := "&|<>"
	if p.groups > 0 {
		stops = "&|<>)"
	}
	var text strings.Builder
	for p.copyUntil(&text, stops); p.startsRedirect(); p.copyUntil(&text, stops) {
		c.Redirects = p.redirect(c.Redirects)
	}
	if c.Name, c.Tail = SplitName(text.String()); c.Name == "" && c.Redirects == nil {
		return nil
	}
	return c
}

func (p *Parser) startsRedirect() bool {
	s := p.line
	if len(s) > 1 && '0' <= s[0] && s[0] <= '9' {
		s = s[1:]
	}
	return s != "" && (s[0] == '<' || s[0] == '>')
}

// redirect reads one redirection, and appends it to list if it names a file.
func (p *Parser) redirect(list []Redirect) []Redirect {
	r := Redirect{Stream: '1'}
	switch c := p.line[0]; c {
	case '<':
		r.Stream = '0'
	case '>':
	default:
		r.Stream, p.line = c, p.line[1:]
	}
	for _, r.Op = range [...]string{"<", ">>", ">"} {
		if p.accept(r.Op) {
			break
		}
	}
	if p.accept("&") {
		p.line = strings.TrimLeft(p.line, "0123456789")
		return list
	}
	if r.Target = Unquote(p.word()); r.Target == "" {
		p.fail("missing file after " + r.Op)
	}
	return append(list, r)
}

func (p *Parser) word() string {
	p.skipDelimiters()
	stops := delimiters + "&|<>"
	if p.groups > 0 {
		stops = delimiters + "&|<>)"
	}
	var word strings.Builder
	p.copyUntil(&word, stops)
	return word.String()
}

// copyUntil moves text to out, less carets, up to the end of the line or a byte of stops that is
// neither quoted nor escaped. If > is one, it stops before the stream number of a redirection.
func (p *Parser) copyUntil(out *strings.Builder, stops string) {
	quoted, wordStart := false, true
	redirects := strings.Contains(stops, ">")
	for p.line != "" {
		c := p.line[0]
		switch {
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '^':
			if p.line = p.line[1:]; p.line == "" && (!p.nextLine() || p.line == "") {
				return
			}
		case strings.IndexByte(stops, c) >= 0, redirects && wordStart && p.startsRedirect():
			return
		}
		out.WriteByte(p.line[0])
		p.line = p.line[1:]
		wordStart = c == '"' || strings.IndexByte(delimiters, c) >= 0
	}
}
