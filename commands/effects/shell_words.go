package effects

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// quoting is where in a word a part stands.
type quoting uint8

const (
	unquoted     quoting = iota
	inAssignment         // as unquoted, but neither split nor matched against files
	inQuotes
	inHereDocument
)

// A fieldBuilder gathers the fields that a word expands to.
type fieldBuilder struct {
	fields  []word
	current word
	text    strings.Builder
	open    bool // current exists, though it may be empty
}

func (b *fieldBuilder) add(w word) {
	if b.text.Len()+len(w.text) > maxText {
		w.text = Hole
	}
	b.text.WriteString(w.text)
	c := &b.current
	c.glob, c.hidden, c.some, c.from = c.glob || w.glob, c.hidden || w.hidden, c.some || w.some, c.from.and(w.from)
	b.open = true
}

func (b *fieldBuilder) end() {
	if b.open {
		b.fields = append(b.fields, b.current.with(b.text.String()))
		b.current, b.open = word{}, false
		b.text.Reset()
	}
}

func (b *fieldBuilder) done() []word {
	b.end()
	return b.fields
}

// expansion adds the result of a parameter or command substitution: a field for each value, split further
// unless quoted.
func (b *fieldBuilder) expansion(values []word, q quoting) {
	for i, w := range values {
		if i > 0 {
			b.end()
		}
		if q != unquoted || w.glob {
			b.add(w)
			continue
		}
		for j, piece := range strings.Split(strings.ReplaceAll(strings.ReplaceAll(w.text, "\t", " "), "\n", " "), " ") {
			if j > 0 {
				b.end()
			}
			if piece != "" {
				w.glob = strings.ContainsAny(piece, "*?[")
				b.add(w.with(piece))
			}
		}
	}
}

// fields expands the words of a command.
func (s *shell) fields(words []*syntax.Word) []word {
	var b fieldBuilder
	for _, w := range words {
		if w == nil || !s.spend(1) {
			break
		}
		if braced := *w; syntax.SplitBraces(&braced) {
			s.braces(nil, braced.Parts, 0, func(parts []syntax.WordPart) {
				s.parts(&b, parts, unquoted)
				b.end()
			})
			continue
		}
		s.parts(&b, w.Parts, unquoted)
		b.end()
	}
	return b.fields
}

// values expands a word as an assignment does. A list of files stays a list.
func (s *shell) values(w *syntax.Word) []word {
	if w == nil {
		return literals("")
	}
	b := fieldBuilder{open: true}
	s.parts(&b, w.Parts, inAssignment)
	return b.done()
}

func (s *shell) value(w *syntax.Word) word {
	values := s.values(w)
	if len(values) == 1 {
		return values[0]
	}
	return joinWords(values, " ")
}

// braces calls yield with each word that the brace expressions in rest make, after the parts in done.
func (s *shell) braces(done, rest []syntax.WordPart, depth int, yield func([]syntax.WordPart)) {
	const maxBraces = 64 // in one word
	if depth > maxBraces {
		s.giveUp("a word has too many brace expressions")
	}
	if !s.spend(8 + len(done) + len(rest)) {
		return
	}
	for i, part := range rest {
		if brace, ok := part.(*syntax.BraceExp); ok {
			done = slices.Concat(done, rest[:i])
			for _, choice := range braceChoices(brace) {
				s.braces(done, slices.Concat(choice.Parts, rest[i+1:]), depth+1, yield)
			}
			return
		}
	}
	yield(slices.Concat(done, rest))
}

// braceChoices lists a brace expression. A long or padded sequence is one hole.
func braceChoices(brace *syntax.BraceExp) []*syntax.Word {
	if !brace.Sequence {
		return brace.Elems
	}
	const maxSequence = 32
	lit := func(text string) *syntax.Word {
		return &syntax.Word{Parts: []syntax.WordPart{&syntax.Lit{Value: text}}}
	}
	first, last := brace.Elems[0].Lit(), brace.Elems[1].Lit()
	from, err1 := strconv.ParseUint(first, 10, 31)
	to, err2 := strconv.ParseUint(last, 10, 31)
	if err1 != nil || err2 != nil || to < from || to-from > maxSequence || len(brace.Elems) > 2 || len(first) > 1 && first[0] == '0' {
		return []*syntax.Word{lit(Hole)}
	}
	var choices []*syntax.Word
	for n := from; n <= to; n++ {
		choices = append(choices, lit(strconv.FormatUint(n, 10)))
	}
	return choices
}

func (s *shell) parts(b *fieldBuilder, parts []syntax.WordPart, q quoting) {
	for i, part := range parts {
		if s.exhausted {
			return
		}
		var values []word
		switch part := part.(type) {
		case *syntax.Lit:
			text := part.Value
			if i == 0 && q <= inAssignment {
				text = s.tilde(b, text)
			}
			s.spend(1 + len(text)/16)
			glob := q == unquoted && strings.ContainsAny(text, "*?[")
			b.add(word{text: unescape(text, q), glob: glob, hidden: glob && s.dotglob})
			continue
		case *syntax.SglQuoted:
			text := part.Value
			if s.spend(1 + len(text)/16); part.Dollar {
				text = backslashes(text)
			}
			b.add(literal(text))
			continue
		case *syntax.DblQuoted:
			b.open = b.open || len(part.Parts) == 0
			s.parts(b, part.Parts, inQuotes)
			continue
		case *syntax.ExtGlob:
			b.add(word{text: "*", glob: true, some: true})
			continue
		case *syntax.ParamExp:
			values = s.parameter(part)
		case *syntax.CmdSubst:
			out := s.substitute(part.Stmts, s.stdin)
			values = out.items(func(text string) []string { return []string{strings.TrimRight(text, "\n")} })
		case *syntax.ProcSubst:
			values = literals(s.processSubstitution(part))
		default:
			s.within(part)
			values = literals(Hole)
		}
		for _, w := range values {
			s.spend(1 + len(w.text)/2)
		}
		if !s.exhausted {
			b.expansion(values, q)
		}
	}
}

func (s *shell) substitute(stmts []*syntax.Stmt, in stream) stream {
	defer s.fork()()
	return s.list(stmts, in)
}

func (s *shell) processSubstitution(p *syntax.ProcSubst) (name string) {
	var content stream
	if p.Op == syntax.CmdOut {
		s.substitute(p.Stmts, unknownStream(s.stdin.from)).from.mark(Shown)
	} else {
		content = s.substitute(p.Stmts, stream{})
	}
	name = "/dev/fd/" + strconv.Itoa(100+len(s.pipes))
	s.pipe(name, content)
	return name
}

// tilde expands a tilde at the start of text, or after the "=" of an argument such as of=~/x,
// and returns the rest.
func (s *shell) tilde(b *fieldBuilder, text string) string {
	if name, value, ok := strings.Cut(text, "=~"); ok && syntax.ValidName(name) {
		b.add(literal(name + "="))
		text = "~" + value
	}
	if !strings.HasPrefix(text, "~") {
		return text
	}
	user, _, _ := strings.Cut(text[1:], "/")
	switch {
	case user == "":
		b.add(s.variable("HOME"))
	case user == "+":
		b.add(literal(s.dir))
	case user == "-":
		b.add(s.variable("OLDPWD"))
	case user == s.env.Base(s.env.Home):
		b.add(literal(s.env.Home))
	case user == "root":
		b.add(literal("/root"))
	case syntax.ValidName(strings.ReplaceAll(user, "-", "_")):
		b.add(literal("/home/" + user))
	default:
		return text
	}
	return text[1+len(user):]
}

// unescape removes the backslashes that quote a character.
func unescape(text string, q quoting) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) {
			if next := text[i+1]; q <= inAssignment || next == '$' || next == '`' || next == '\\' || next == '"' && q == inQuotes {
				i++
			}
		}
		out.WriteByte(text[i])
	}
	return out.String()
}

// backslashes interprets the escapes of C, as $'...', printf and most languages do.
func backslashes(text string) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, `\`)
		if out.WriteString(before); !found || after == "" {
			return out.String()
		}
		switch r, wide, rest, err := strconv.UnquoteChar(text[len(before):], 0); {
		case err == nil && wide:
			out.WriteRune(r)
			text = rest
		case err == nil:
			out.WriteByte(byte(r))
			text = rest
		case after[0] == '0':
			out.WriteByte(0)
			text = after[1:]
		case after[0] == '\'' || after[0] == '"':
			out.WriteByte(after[0])
			text = after[1:]
		default:
			out.WriteByte('\\')
			text = after
		}
	}
}
