package pwsh

// chain reads an assignment, or pipelines joined by && and ||.
func (p *parser) chain() Node {
	defer p.leave(p.descend())
	var first Node
	if p.startsExpression() {
		first = p.expression(true)
		if op := p.assignOperator(); op != "" {
			p.skipLines()
			return &Assign{Target: first, Op: op, Value: p.statement()}
		}
	}
	x := p.pipeline(first)
	if p.has("&&") || p.has("||") {
		c := &Chain{Links: []Node{x}}
		for p.accept("&&") || p.accept("||") {
			p.skipLines()
			first = nil
			if p.startsExpression() {
				first = p.expression(true)
			}
			c.Links = append(c.Links, p.pipeline(first))
		}
		x = c
	}
	if p.accept("&") {
		return &Background{X: x}
	}
	return x
}

func (p *parser) assignOperator() string {
	p.skipSpace()
	if isDash(p.peek()) && p.second() == '=' {
		p.next()
		p.next()
		return "-="
	}
	for _, op := range [...]string{"=", "+=", "*=", "/=", "%=", "??="} {
		if p.accept(op) {
			return op
		}
	}
	return ""
}

// pipeline reads stages joined by |. If the first is an expression, the caller has read it.
// A lone stage is returned as it is.
func (p *parser) pipeline(first Node) Node {
	if first == nil {
		first = p.command()
	} else {
		var redirects []Redirect
		for p.skipSpace(); p.startsRedirect(); p.skipSpace() {
			redirects = append(redirects, p.redirect())
		}
		if redirects != nil {
			first = &Redirected{X: first, Redirects: redirects}
		}
	}
	if !p.acceptPipe() {
		return first
	}
	stages := []Node{first, p.command()}
	for p.acceptPipe() {
		stages = append(stages, p.command())
	}
	return &Pipeline{Stages: stages}
}

// acceptPipe consumes a |, which may stand at the start of the next line.
func (p *parser) acceptPipe() bool {
	start := p.pos
	p.skipLines()
	if p.has("||") || !p.accept("|") {
		p.pos = start
		return false
	}
	p.skipLines()
	return true
}

func (p *parser) command() *Command {
	c := &Command{}
	for ; p.startsRedirect(); p.skipSpace() {
		c.Redirects = append(c.Redirects, p.redirect())
	}
	switch r, after := p.peek(), p.second(); {
	case c.Redirects != nil && endsCommand(r):
		c.Name = &String{}
	case r == '&', r == '.' && (endsWord(after) || after == '$' || isQuote(after)):
		p.pos++
		p.skipSpace()
		c.Dot, c.Name = r == '.', p.argument()
	case r == '(', r == '{', r == '$', r == '@', isQuote(r):
		c.Name = p.argument()
	default:
		if c.Name = p.parameterWord(); c.Name == nil {
			c.Name = p.word(true)
		}
	}
	onlyWords := false
	for p.skipSpace(); !endsCommand(p.peek()); p.skipSpace() {
		switch {
		case p.startsRedirect():
			c.Redirects = append(c.Redirects, p.redirect())
		case p.acceptDoubleDash():
			if onlyWords {
				c.Args = append(c.Args, &String{Value: "--", Bare: true})
			} else {
				c.Args = append(c.Args, &Parameter{Name: "-"})
			}
			onlyWords = true
		default:
			c.Args = append(c.Args, p.element(onlyWords))
		}
	}
	return c
}

func (p *parser) acceptDoubleDash() bool {
	start := p.pos
	if first, second := p.next(), p.next(); isDash(first) && isDash(second) && endsWord(p.peek()) {
		return true
	}
	p.pos = start
	return false
}

// element reads one parameter or argument of a command.
func (p *parser) element(onlyWords bool) Node {
	if onlyWords {
		if word := p.parameterWord(); word != nil {
			return word
		}
	} else if name, colon, ok := p.parameterName(); ok {
		param := &Parameter{Name: name}
		if colon {
			p.skipSpace()
			param.Value = p.argumentList()
		}
		return param
	}
	if after, _ := p.at(p.pos + len("--%")); endsWord(after) && p.accept("--%") {
		return p.verbatim()
	}
	return p.argumentList()
}

// parameterName consumes -Name or -Name: if one comes next.
func (p *parser) parameterName() (name string, colon, ok bool) {
	if after := p.second(); !isDash(p.peek()) || !isNameStart(after) && after != '?' {
		return "", false, false
	}
	start := p.pos
	p.next()
	name = p.take(func(r rune) bool { return !endsWord(r) && r != '.' && r != '[' && r != ':' && !isQuote(r) })
	if isQuote(p.peek()) {
		p.pos = start
		return "", false, false
	}
	return name, p.accept(":"), true
}

// parameterWord reads as plain text what has the form of a parameter, and otherwise returns nil.
func (p *parser) parameterWord() Node {
	start := p.pos
	if _, _, ok := p.parameterName(); !ok {
		return nil
	}
	return &String{Value: p.src[start:p.pos], Bare: true}
}

// verbatim reads what follows --%: the rest of the line, up to an unquoted | or &&.
func (p *parser) verbatim() Node {
	p.take(isSpace)
	quoted := false
	return &Verbatim{Text: p.take(func(r rune) bool {
		quoted = quoted != isDoubleQuote(r)
		return !isNewline(r) && (quoted || r != '|' && !p.has("&&"))
	})}
}

// argumentList reads one argument, or several joined by commas.
func (p *parser) argumentList() Node {
	var items []Node
	for {
		item := p.parameterWord()
		if item == nil {
			item = p.argument()
		}
		end := p.pos
		if p.skipSpace(); !p.accept(",") {
			if p.pos = end; items == nil {
				return item
			}
			return &Array{Items: append(items, item)}
		}
		items = append(items, item)
		p.skipLines()
	}
}

// argument reads a value where bare words are strings.
func (p *parser) argument() Node {
	switch r, after := p.peek(), p.second(); {
	case r == '$' && (after == '{' || startsVariable(after)), r == '@' && startsVariable(after):
		start := p.pos
		v := p.variable()
		if r = p.peek(); endsWord(r) || r == '.' || r == '[' || r == '=' || p.has("::") {
			return p.postfix(v, true)
		}
		p.pos = start // the variable only begins a longer word
	case r == '(', r == '{', r == '@', r == '$' && after == '(', isQuote(r):
		return p.postfix(p.primary(), true)
	case r == '<':
		p.fail("PowerShell has no < operator")
	case r == ']', r == '.' && (after == '$' || isQuote(after)):
		return &String{Value: string(p.next()), Bare: true}
	}
	return p.word(false)
}

func (p *parser) startsRedirect() bool {
	r := p.peek()
	return r == '>' || (r == '*' || '1' <= r && r <= '6') && p.second() == '>'
}

func (p *parser) redirect() Redirect {
	r := Redirect{Stream: '1'}
	if c := p.next(); c != '>' {
		r.Stream = byte(c)
		if p.pos++; p.accept("&1") || p.accept("&2") {
			return r
		}
	}
	r.Append = p.accept(">")
	p.skipSpace()
	if r.Target = p.parameterWord(); r.Target == nil {
		r.Target = p.argument()
	}
	return r
}

// bareText returns the text of a constant argument, such as the name of a function.
func (p *parser) bareText() string {
	p.skipLines()
	return p.word(true).(*String).Value
}
