package pwsh

import "strings"

// scriptBody reads a script or script block, up to and including end.
func (p *parser) scriptBody(end rune) *Block {
	b := &Block{}
	for p.skipSeparators(); p.peekKeyword() == "using"; p.skipSeparators() {
		b.Stmts = append(b.Stmts, p.statement())
	}
	if p.skipToParamBlock() {
		b.Params = p.params()
	}
	for p.skipSeparators(); p.acceptSection(); p.skipSeparators() {
		b.Stmts = append(b.Stmts, p.block().Stmts...)
	}
	if rest := p.statements(end); b.Stmts == nil {
		b.Stmts = rest.Stmts
	} else {
		b.Stmts = append(b.Stmts, rest.Stmts...)
	}
	return b
}

// skipToParamBlock consumes the keyword param and any attributes before it.
func (p *parser) skipToParamBlock() bool {
	start := p.pos
	// Only an attribute that can stand here is tried, so that no text is parsed twice at each level.
	for p.peek() == '[' && isBlockAttribute(p.src[p.pos+1:]) {
		p.typeOrAttribute()
		p.skipLines()
		start = p.pos
	}
	if p.acceptKeyword("param") {
		if p.skipLines(); p.peek() == '(' {
			return true
		}
	}
	p.pos = start
	return false
}

func isBlockAttribute(src string) bool {
	end := strings.IndexFunc(src, func(r rune) bool { return !isNamePart(r) && r != '.' })
	if end < 0 || src[end] != '(' {
		return false
	}
	name := strings.ToLower(src[strings.LastIndexByte(src[:end], '.')+1 : end])
	switch strings.TrimSuffix(name, "attribute") {
	case "cmdletbinding", "outputtype", "alias", "suppressmessage", "debuggerhidden", "debuggerstepthrough":
		return true
	}
	return false
}

func (p *parser) acceptSection() bool {
	start := p.pos
	switch word := p.peekKeyword(); word {
	case "begin", "process", "end", "clean", "dynamicparam":
		p.pos += len(word)
		if p.skipLines(); p.peek() == '{' {
			return true
		}
	}
	p.pos = start
	return false
}

// params reads a list of parameters in parentheses.
func (p *parser) params() []Param {
	var params []Param
	p.expect("(")
	p.list(func() {
		var param Param
		for ; p.peek() == '['; p.skipLines() {
			name, args, _ := p.typeOrAttribute()
			param.Switch = param.Switch || strings.EqualFold(name, "switch")
			param.Checks = append(param.Checks, args...)
		}
		param.Name = p.variableName()
		if p.skipLines(); p.accept("=") {
			p.skipLines()
			param.Default = p.expression(false)
		}
		params = append(params, param)
	})
	return params
}

func (p *parser) variableName() string {
	if p.skipLines(); p.peek() != '$' {
		p.fail("missing variable")
	}
	return p.variable().Name
}

// statements reads statements up to and including end.
func (p *parser) statements(end rune) *Block {
	b := &Block{}
	for p.skipSeparators(); p.peek() != end; p.skipSeparators() {
		b.Stmts = append(b.Stmts, p.statement())
	}
	p.next()
	return b
}

func (p *parser) block() *Block {
	p.expect("{")
	return p.statements('}')
}

// condition reads a pipeline in parentheses.
func (p *parser) condition() Node {
	p.expect("(")
	p.skipLines()
	x := p.chain()
	p.expect(")")
	return x
}

func (p *parser) statement() Node {
	defer p.leave(p.descend())
	p.skipLabel()
	start, word := p.pos, p.peekKeyword()
	p.pos += len(word)
	switch word {
	case "if":
		return p.ifStatement()
	case "foreach":
		return p.forEach()
	case "for":
		return p.forLoop()
	case "while":
		return &Loop{Cond: p.condition(), Body: p.block()}
	case "do":
		body := p.block()
		if !p.acceptKeyword("while") && !p.acceptKeyword("until") {
			p.fail("missing while or until")
		}
		return &Loop{Body: body, Cond: p.condition()}
	case "switch":
		return p.switchStatement()
	case "try":
		return p.try()
	case "trap":
		return &Try{Body: &Block{}, Handlers: []*Block{p.handler()}}
	case "function", "filter", "workflow":
		return &Function{Name: p.bareText(), Body: p.functionBody()}
	case "class", "enum":
		return p.class()
	case "data":
		p.skipHeader()
		return &Sub{Body: p.block()}
	case "using":
		kind := strings.ToLower(p.bareText())
		p.skipSpace()
		return &Using{Kind: kind, Name: p.argument()}
	case "return", "throw", "exit", "break", "continue":
		return p.flow(word)
	}
	p.pos = start
	x := p.chain()
	switch x.(type) {
	case *Background, *Assign: // the & is a separator, and the assigned statement checked its own end
	default:
		if !endsCommand(p.peek()) {
			p.unexpected()
		}
	}
	return x
}

// skipLabel skips the :name before a loop or switch.
func (p *parser) skipLabel() {
	start := p.pos
	if p.accept(":") && p.take(isNamePart) != "" {
		p.skipLines()
		switch p.peekKeyword() {
		case "for", "foreach", "while", "do", "switch":
			return
		}
	}
	p.pos = start
}

func (p *parser) flow(keyword string) Node {
	f := &Flow{Keyword: keyword}
	switch p.skipSpace(); {
	case endsCommand(p.peek()) && (p.peek() != '&' || p.has("&&")):
	case (keyword == "break" || keyword == "continue") && isNameStart(p.peek()):
		p.take(isNamePart)
	default:
		f.Value = p.chain()
	}
	return f
}

func (p *parser) ifStatement() Node {
	s := &If{}
	for more := true; more; more = p.acceptKeyword("elseif") {
		s.Clauses = append(s.Clauses, Clause{Cond: p.condition(), Body: &Sub{Body: p.block()}})
	}
	if p.acceptKeyword("else") {
		s.Clauses = append(s.Clauses, Clause{Body: &Sub{Body: p.block()}})
	}
	return s
}

func (p *parser) forEach() Node {
	p.expect("(")
	s := &ForEach{Var: p.variableName()}
	if p.skipLines(); !strings.EqualFold(p.take(isNamePart), "in") {
		p.fail("missing in")
	}
	p.skipLines()
	s.In = p.chain()
	p.expect(")")
	s.Body = p.block()
	return s
}

func (p *parser) forLoop() Node {
	s := &Loop{}
	p.expect("(")
	for _, part := range []*Node{&s.Init, &s.Cond, &s.Step} {
		if p.skipLines(); p.peek() != ';' && p.peek() != ')' {
			*part = p.chain()
		}
		p.skipSpace()
		p.accept(";")
	}
	p.expect(")")
	s.Body = p.block()
	return s
}

func (p *parser) switchStatement() Node {
	s := &Switch{}
	for p.skipLines(); isDash(p.peek()); p.skipLines() {
		name, _, ok := p.parameterName()
		if !ok {
			p.unexpected()
		}
		if len(name) <= len("file") && strings.EqualFold(name, "file"[:len(name)]) {
			p.skipLines()
			s.File, s.Subject = true, p.argument()
		}
	}
	if !s.File {
		s.Subject = p.condition()
	}
	p.expect("{")
	for p.skipSeparators(); !p.accept("}"); p.skipSeparators() {
		s.Clauses = append(s.Clauses, Clause{Cond: p.argument(), Body: &Sub{Body: p.block()}})
	}
	return s
}

func (p *parser) try() Node {
	s := &Try{Body: p.block()}
	for p.acceptKeyword("catch") {
		s.Handlers = append(s.Handlers, p.handler())
	}
	if p.acceptKeyword("finally") {
		s.Finally = p.block()
	}
	return s
}

// handler reads the types and the body of a catch or trap.
func (p *parser) handler() *Block {
	for p.skipLines(); p.peek() == '['; p.skipLines() {
		p.typeOrAttribute()
		p.skipLines()
		p.accept(",")
	}
	return p.block()
}

// functionBody reads optional parameters in parentheses and then a script block.
func (p *parser) functionBody() *Block {
	var params []Param
	if p.skipLines(); p.peek() == '(' {
		params = p.params()
	}
	var base []Node
	if p.skipLines(); p.accept(":") { // a constructor that calls its base
		p.acceptKeyword("base")
		p.expect("(")
		p.list(func() { base = append(base, p.expression(false)) })
	}
	p.expect("{")
	body := p.scriptBody('}')
	body.Params = append(params, body.Params...)
	if base != nil {
		body.Stmts = append(base, body.Stmts...)
	}
	return body
}

// skipHeader skips the names between a keyword and its opening brace.
func (p *parser) skipHeader() {
	for p.skipLines(); p.peek() != '{'; p.skipLines() {
		if !p.accept(",") {
			p.word(true)
		}
	}
}

func (p *parser) class() Node {
	p.skipLines()
	c := &Class{Name: p.take(isNamePart)}
	p.skipHeader()
	p.expect("{")
	for p.skipSeparators(); !p.accept("}"); p.skipSeparators() {
		switch r := p.peek(); {
		case r == '[':
			_, args, _ := p.typeOrAttribute()
			c.Members = append(c.Members, args...)
		case r == '$':
			p.variable()
		case p.accept("="):
			p.skipLines()
			c.Members = append(c.Members, p.expression(true))
		case r == '(':
			c.Members = append(c.Members, p.functionBody())
		case p.take(isNamePart) == "":
			p.unexpected()
		}
	}
	return c
}
