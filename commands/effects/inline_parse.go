package effects

import "strings"

// An operand is the value of an expression in inline code.
type operand struct {
	word
	name  string // the dotted name that it was reached by, such as "os.path.join"
	key   string // the keyword or property that it was given as
	items []operand
}

func unknownOperand(from *origin) operand { return operand{word: word{text: Hole, from: from}} }

// A snippet follows inline code closely enough to see calls whose arguments are spelt out: strings, paths
// joined from them, and variables that hold those. It takes every statement to run once.
type snippet struct {
	*analyser
	scanner
	by      string
	next    token
	vars    map[string]operand
	nesting int

	importsFiles bool // it imports file functions by their bare names
}

// inline records the effects of code in a scripting language, and returns the value of its last expression.
func (a *analyser) inline(by string, code word, in stream) stream {
	a.unknown(by)
	defer a.subshell()()
	return a.code(by, code, func(text string) stream {
		s := &snippet{analyser: a, by: by, vars: map[string]operand{"stdin": unknownOperand(in.from)}}
		s.scanner = scanner{rest: text, slashNotes: oneOf(by, "node nodejs bun tsx ts-node deno php")}
		s.importsFiles = strings.Contains(text, "from os import") || strings.Contains(text, "from shutil import")
		s.hazards(text)
		s.advance()
		items := s.sequence("")
		if len(items) == 0 {
			return stream{}
		}
		return unknownStream(s.whole(items[len(items)-1]))
	})
}

func (s *snippet) advance() token {
	t := s.next
	if s.next = s.scan(); !s.spend(1) {
		s.next = token{}
	}
	return t
}

func (s *snippet) at(marks string) bool {
	return s.next.kind == markToken && strings.Contains(marks, s.next.text)
}

// sequence reads expressions up to a closing bracket, passing over whatever is not one.
func (s *snippet) sequence(closer string) (items []operand) {
	const maxNesting, maxItems = 200, 256
	if s.nesting++; s.nesting > maxNesting {
		s.giveUp("its inline code is nested too deeply")
		s.next = token{}
	}
	start, first, tested := s.scanner, s.next, false
	for s.next.kind != endToken && !s.at(closer) {
		if s.next.kind == markToken && !s.at("([{") || s.next.kind == nameToken && oneOf(s.next.text, "if not typeof") {
			t := s.advance()
			tested = t.text == "!" || t.kind == nameToken
			continue
		}
		comprehension := s.next.kind == nameToken && s.next.text == "for" && len(items) == 1 && closer != "" && !s.slashNotes
		item := s.statement(closer)
		if comprehension && item.text != Hole {
			// Its body came before its variable was bound, so read that again.
			rest, next := s.scanner, s.next
			s.scanner, s.next = start, first
			items[0] = s.statement(closer)
			s.scanner, s.next = rest, next
		}
		if tested || s.atTest() {
			item.from.mark(Examined)
			item, tested = unknownOperand(nil), false
		}
		if len(items) < maxItems {
			items = append(items, item)
		} else {
			items[maxItems-1] = item
		}
	}
	s.nesting--
	s.advance()
	return items
}

// atTest reports whether what follows a value only compares it, or chooses by it.
func (s *snippet) atTest() bool {
	return s.at("=!") && strings.HasPrefix(s.rest, "=") || s.at("?") && strings.HasPrefix(s.rest, " ") || s.next.kind == nameToken && s.next.text == "is"
}

// statement reads an expression, with the assignment, loop variable or keyword that may go with it.
func (s *snippet) statement(closer string) operand {
	if s.next.kind == nameToken && s.next.text == "for" {
		return s.loop()
	}
	first := s.next
	v := s.expression()
	switch {
	case s.next.kind == nameToken && s.next.text == "as":
		s.advance()
		s.vars[s.advance().text] = v
	case s.next.kind == nameToken && s.next.text == "in":
		s.advance()
		s.expression()
		return unknownOperand(nil)
	case s.at("=") && !strings.HasPrefix(s.rest, "=") && !strings.HasPrefix(s.rest, ">"), s.at(":") && closer == "}":
		s.advance()
		v = s.expression()
		if v.key = first.text; closer != ")" && first.kind == nameToken && !oneOf(first.text, "os process self this sys") {
			s.vars[first.text] = v
		}
	}
	return v
}

// loop binds the variables of "for a, b in x" to the items of x.
func (s *snippet) loop() operand {
	var names []string
	for s.advance(); s.next.kind == nameToken && s.next.text != "in" || s.at(","); {
		names = append(names, s.advance().text)
	}
	if s.next.text != "in" {
		return unknownOperand(nil)
	}
	s.advance()
	v := s.expression()
	each := unknownOperand(s.whole(v))
	if each.items = v.items; v.glob {
		each.word = v.word
	}
	for _, name := range names {
		s.vars[name] = each
	}
	return each
}

// expression reads terms joined by the operators that build strings and paths.
func (s *snippet) expression() operand {
	v := s.term()
	for s.at("+/%") || s.at(".") {
		op := s.advance().text
		right := s.term()
		joined := operand{word: joinWords([]word{v.word, right.word}, "")}
		switch op {
		case "/":
			joined.word = joinPath([]operand{v, right})
		case "%":
			joined.text = Hole
		}
		s.spend(len(joined.text) / 16)
		v = joined
	}
	return v
}

func (s *snippet) term() operand {
	v := unknownOperand(nil)
	for s.next.kind == nameToken && oneOf(s.next.text, "await new const let var my") {
		s.advance()
	}
	switch {
	case s.next.kind == stringToken:
		v.word = s.text(s.advance())
	case s.next.kind == nameToken:
		name := s.advance().text
		if known, ok := s.vars[name]; ok {
			v = known
		} else {
			v.name = name
		}
		if s.next.kind == stringToken && oneOf(name, "system exec unlink rmtree remove_tree") {
			v = s.call(v, name, []operand{s.expression()}) // Perl and Ruby need no brackets
		} else if oneOf(name, "puts print p pp echo") && (s.next.kind == nameToken || s.next.kind == stringToken) && s.next.text != name {
			v = s.call(v, "print", []operand{s.primary()})
		}
	case s.at("([{"):
		closer := map[string]string{"(": ")", "[": "]", "{": "}"}[s.advance().text]
		items := s.sequence(closer)
		if closer == ")" && len(items) == 1 {
			v = items[0]
		} else {
			v.items, v.from = items, s.whole(items...)
		}
	default:
		return v
	}
	return s.suffixes(v)
}

// primary reads an expression one level deeper.
func (s *snippet) primary() operand {
	const maxNesting = 200
	if s.nesting++; s.nesting > maxNesting {
		return unknownOperand(nil)
	}
	defer func() { s.nesting-- }()
	return s.expression()
}

// suffixes reads the properties, calls and subscripts that follow a value.
func (s *snippet) suffixes(v operand) operand {
	receiver, method := unknownOperand(nil), v.name[strings.LastIndexByte(v.name, '.')+1:]
	for {
		switch {
		case s.at(".") && s.rest != "" && isNameByte(s.rest[0]):
			s.advance()
			receiver, method = v, s.advance().text
			v = s.property(v, method)
		case s.at("("):
			s.advance()
			receiver.name = v.name
			v = s.call(receiver, method, s.sequence(")"))
			receiver, method = unknownOperand(nil), ""
		case s.at("[") || s.at("{") && v.name == "$ENV":
			closer := "]"
			if s.advance().text == "{" {
				closer = "}"
			}
			if index := s.sequence(closer); isEnvironment(v.name) && len(index) == 1 {
				v = operand{word: s.getenv(strings.Replace(index[0].text, Hole, index[0].name, 1))}
			} else {
				v = unknownOperand(v.from)
			}
		default:
			return v
		}
	}
}

func isEnvironment(name string) bool {
	return oneOf(name, "os.environ environ process.env ENV $ENV $_ENV Deno.env Bun.env ENVIRON")
}

func (s *snippet) property(v operand, name string) operand {
	const maxName = 128
	switch {
	case oneOf(v.name, "process.env Bun.env"):
		return operand{word: s.getenv(name)}
	case name == "parent" && v.text != Hole:
		return operand{word: v.with(v.text + "/..")}
	case name == "length":
		return unknownOperand(nil)
	case name == "stdin":
		return s.vars[name]
	}
	property := unknownOperand(v.from)
	if !oneOf(name, "to_h to_hash inspect") {
		property.name = v.name[:min(len(v.name), maxName)] + "." + name
	} else {
		property.name = v.name
	}
	return property
}

// whole returns the origin of all that the operands hold. The environment counts as read once it is used whole.
func (s *snippet) whole(operands ...operand) (from *origin) {
	for _, v := range operands {
		if from = from.and(v.from); isEnvironment(v.name) {
			from = from.and(s.dumpEnv(s.by).from)
		}
	}
	return from
}

// text returns the value of a string, with the expressions in a template replaced.
func (s *snippet) text(t token) word {
	if !t.template {
		return literal(t.text)
	}
	var pieces []word
	for rest := t.text; rest != ""; {
		before, inner, found := strings.Cut(rest, "{")
		if pieces = append(pieces, literal(strings.TrimSuffix(before, "$"))); !found {
			break
		}
		inner, rest, _ = strings.Cut(inner, "}")
		outer, next := s.scanner, s.next
		s.rest = inner
		s.advance()
		v := s.primary()
		pieces = append(pieces, word{text: v.text, glob: v.glob, from: s.whole(v)})
		s.scanner, s.next = outer, next
	}
	joined := joinWords(pieces, "")
	s.spend(len(joined.text) / 16)
	return joined
}

// hazards records what is recognised by its ingredients rather than by one call.
func (s *snippet) hazards(text string) {
	if containsAny(text, "socket Socket fsockopen require('net') require(\"net\")") && containsAny(text, "dup2 pty.spawn >&S <&3 <&%d .pipe(sh .pipe(client .stdin)") &&
		containsAny(text, "/sh bash 'sh' \"sh\" cmd.exe") {
		s.system(s.by, NetworkShell, "connects a shell to the network")
	}
	if strings.Contains(text, "fetch(") && strings.Contains(text, "(eval)") {
		s.code(s.by, word{text: Hole, from: downloaded()}, nil)
	}
	if len(text) < 100 && strings.Contains(text, "fork") && containsAny(text, "while loop for(;;)") && !containsAny(text, "wait exit break") {
		s.system(s.by, ForkBomb, "starts processes without end")
	}
}
