package pwsh

import (
	"strings"
	"unicode"
)

// tightest is the highest precedence that a binary operator has.
const tightest = 8

// precedence returns how tightly a binary operator binds, or 0 if op is not one.
func precedence(op string) int {
	switch op {
	case "-and", "-or", "-xor":
		return 1
	case "-band", "-bor", "-bxor":
		return 2
	case "-is", "-isnot", "-as", "-join", "-shl", "-shr":
		return 3
	case "??":
		return 4
	case "+", "-":
		return 5
	case "*", "/", "%":
		return 6
	case "-f":
		return 7
	case "..":
		return tightest
	}
	if isComparison(CaseBlind(op)) {
		return 3
	}
	return 0
}

func isComparison(op string) bool {
	switch op {
	case "-eq", "-ne", "-ge", "-gt", "-le", "-lt", "-like", "-notlike", "-match", "-notmatch",
		"-replace", "-contains", "-notcontains", "-in", "-notin", "-split":
		return true
	}
	return false
}

// CaseBlind returns a comparison operator without its c or i prefix, and any other operator as it is.
func CaseBlind(op string) string {
	if len(op) > 2 && (op[1] == 'c' || op[1] == 'i') && isComparison("-"+op[2:]) {
		return "-" + op[2:]
	}
	return op
}

// operator consumes what may be an operator, and returns it in lower case with plain dashes.
func (p *parser) operator() string {
	start := p.pos
	switch r := p.next(); {
	case isDash(r) && isDash(p.peek()):
		p.next()
		return "--"
	case isDash(r) && unicode.IsLetter(p.peek()):
		return "-" + strings.ToLower(p.take(unicode.IsLetter))
	case p.peek() == '=' && r != '!', r == '*' && p.peek() == '>', r == '?' && p.has("?="):
		return "" // an assignment or a redirection
	case isDash(r):
		return "-"
	case (r == '+' || r == '.' || r == '?') && p.peek() == r:
		p.pos++
	}
	return p.src[start:p.pos]
}

// acceptOperator consumes and returns the next operator if it satisfies ok.
func (p *parser) acceptOperator(ok func(string) bool) string {
	start := p.pos
	if op := p.operator(); ok(op) {
		return op
	}
	p.pos = start
	return ""
}

func isBinary(op string) bool    { return precedence(op) > 0 }
func isIncrement(op string) bool { return op == "++" || op == "--" }

func isPrefix(op string) bool {
	switch CaseBlind(op) {
	case "!", "+", "-", "++", "--", "-not", "-bnot", "-join", "-split":
		return true
	}
	return false
}

// startsExpression reports whether an expression comes next, rather than a command.
func (p *parser) startsExpression() bool {
	start := p.pos
	defer func() { p.pos = start }()
	switch r, after := p.peek(), p.second(); {
	case r == '$':
		return after == '(' || after == '{' || startsVariable(after)
	case r == '(', r == '{', r == '@', r == '[', r == ',', isQuote(r):
		return true
	case isDigit(r), r == '.' && isDigit(after):
		return !p.startsRedirect() && p.number() != nil
	case r == '!':
		return !isNameStart(after)
	default:
		return (r == '+' || isDash(r)) && isPrefix(p.operator())
	}
}

// expression reads an expression. Among the arguments of a method, commas do not make arrays.
func (p *parser) expression(commas bool) Node {
	first := p.array(commas)
	var rest []Operand
	for {
		p.skipSpace()
		op := p.acceptOperator(isBinary)
		if op == "" {
			break
		}
		p.skipLines()
		rest = append(rest, Operand{Op: op, X: p.array(commas)})
	}
	x := group(first, rest, 1)
	if p.has("??") || !p.accept("?") {
		return x
	}
	defer p.leave(p.descend())
	p.skipLines()
	then := p.expression(commas)
	p.expect(":")
	p.skipLines()
	return &If{Clauses: []Clause{{Cond: x, Body: then}, {Body: p.expression(commas)}}}
}

// group builds the tree for operands whose operators all bind at least as tightly as level.
func group(first Node, rest []Operand, level int) Node {
	if len(rest) == 0 {
		return first
	}
	tighter := func(from int) int {
		for from < len(rest) && precedence(rest[from].Op) > level {
			from++
		}
		return from
	}
	i := tighter(0)
	first = group(first, rest[:i], level+1)
	if i == len(rest) {
		return first
	}
	b := &Binary{First: first}
	for i < len(rest) {
		end := tighter(i + 1)
		b.Rest = append(b.Rest, Operand{Op: rest[i].Op, X: group(rest[i].X, rest[i+1:end], level+1)})
		i = end
	}
	return b
}

func (p *parser) array(commas bool) Node {
	x := p.unary()
	if p.skipSpace(); !commas || p.peek() != ',' {
		return x
	}
	items := []Node{x}
	for p.accept(",") {
		p.skipLines()
		items = append(items, p.unary())
		p.skipSpace()
	}
	return &Array{Items: items}
}

func (p *parser) unary() Node {
	defer p.leave(p.descend())
	if p.accept(",") {
		p.skipLines()
		return &Array{Items: []Node{p.unary()}}
	}
	if op := p.acceptOperator(isPrefix); op != "" {
		signed := (op == "-" || op == "+") && isDigit(p.peek())
		p.skipLines()
		x := p.unary()
		if n, ok := x.(*Number); ok && signed {
			return &Number{Text: op + n.Text}
		}
		return &Unary{Op: op, X: x}
	}
	var x Node
	if p.peek() == '[' {
		x = p.typed()
	} else {
		x = p.postfix(p.primary(), false)
	}
	p.skipSpace()
	if op := p.acceptOperator(isIncrement); op != "" {
		return &Unary{Op: op, X: x}
	}
	return x
}

// typed reads an expression that starts with a type or an attribute.
func (p *parser) typed() Node {
	name, args, attribute := p.typeOrAttribute()
	if attribute {
		p.skipLines()
	} else if p.peek() == '.' && p.second() != '.' || p.has("::") {
		return p.postfix(&Type{Name: name}, false)
	}
	if p.skipSpace(); p.peek() == ',' || !p.startsExpression() {
		return &Type{Name: name}
	}
	return &Cast{Type: name, Args: args, X: p.unary()}
}

// typeOrAttribute reads [Name] or [Name(args)].
func (p *parser) typeOrAttribute() (name string, args []Node, attribute bool) {
	p.pos++
	open := 0
	name = strings.Join(strings.Fields(p.take(func(r rune) bool {
		switch r {
		case '[':
			open++
		case ']':
			open--
			return open >= 0
		}
		return isNamePart(r) || isSpace(r) || isNewline(r) || strings.ContainsRune("[.,+`=#\\-", r)
	})), "")
	if name == "" {
		p.fail("missing type name")
	}
	if attribute = p.accept("("); attribute {
		p.list(func() {
			if isNameStart(p.peek()) {
				p.take(isNamePart)
				if p.skipSpace(); !p.accept("=") {
					return
				}
				p.skipLines()
			}
			args = append(args, p.expression(false))
		})
	}
	p.expect("]")
	return name, args, attribute
}

// list reads items separated by commas, and the parenthesis that closes them.
func (p *parser) list(item func()) {
	for p.skipLines(); !p.accept(")"); p.skipLines() {
		item()
		if p.skipLines(); p.peek() != ')' {
			p.expect(",")
		}
	}
}

func (p *parser) primary() Node {
	switch r, after := p.peek(), p.second(); {
	case p.accept("$("), p.accept("@("):
		return &Sub{Body: p.statements(')'), Array: r == '@'}
	case p.accept("@{"):
		return p.hash()
	case r == '@' && isQuote(after):
		return p.hereString()
	case r == '$' && after == '{', (r == '$' || r == '@') && startsVariable(after):
		return p.variable()
	case isQuote(r):
		var t text
		p.quoted(&t)
		return t.done(false)
	case r == '(':
		return &Paren{X: p.condition()}
	case p.accept("{"):
		return p.scriptBody('}')
	}
	n := p.number()
	if n == nil {
		p.unexpected()
	}
	return n
}

// number consumes a numeric literal if one comes next. The 7 of 7z is not one.
func (p *parser) number() *Number {
	start := p.pos
	var digits string
	if r := unicode.ToLower(p.second()); p.peek() == '0' && (r == 'x' || r == 'b') {
		p.pos += 2
		digits = p.take(func(r rune) bool { return unicode.Is(unicode.ASCII_Hex_Digit, r) })
	} else {
		digits = p.take(isDigit)
		if !p.has("..") && p.accept(".") {
			digits += p.take(isDigit)
		}
		if p.accept("e") || p.accept("E") {
			_ = p.accept("+") || p.accept("-")
			if p.take(isDigit) == "" {
				digits = ""
			}
		}
	}
	suffixed := isNumberSuffix(strings.ToLower(p.take(isASCIILetter)))
	if r := p.peek(); digits == "" || !suffixed || !endsWord(r) && !isDash(r) && !strings.ContainsRune("!#%*+./<=>]?:", r) || p.has("::") {
		p.pos = start
		return nil
	}
	return &Number{Text: p.src[start:p.pos]}
}

func isNumberSuffix(s string) bool {
	if n := len(s) - 2; n >= 0 && s[n+1] == 'b' && strings.ContainsAny(s[n:n+1], "kmgtp") {
		s = s[:n]
	}
	switch s {
	case "", "d", "l", "n", "s", "u", "y", "ul", "us", "uy":
		return true
	}
	return false
}

func (p *parser) hash() Node {
	h := &Hash{}
	for p.skipSeparators(); !p.accept("}"); p.skipSeparators() {
		var key Node
		if isNameStart(p.peek()) {
			key = &String{Value: p.take(func(r rune) bool { return !endsWord(r) && r != '=' }), Bare: true}
		} else {
			key = p.expression(true)
		}
		p.expect("=")
		p.skipLines()
		h.Pairs = append(h.Pairs, Pair{Key: key, Value: p.statement()})
	}
	return h
}

// postfix reads the members, calls and indexes that follow x. Among the arguments of a command,
// a dot before a space is not a member access.
func (p *parser) postfix(x Node, inCommand bool) Node {
	defer p.leave(p.depth)
	for {
		for p.has("<#") {
			p.skipBlockComment()
		}
		start := p.pos
		if p.accept("[") || p.accept("?[") {
			p.descend()
			p.skipLines()
			x = &Index{X: x, At: p.expression(true)}
			p.expect("]")
			continue
		}
		static := p.accept("::")
		access := static || !p.has("..") && p.accept(".") || p.accept("?.")
		if r := p.peek(); !access || inCommand && (r == eof || isSpace(r) || isNewline(r)) {
			p.pos = start
			return x
		}
		p.descend()
		x = p.member(x, static)
	}
}

func (p *parser) member(x Node, static bool) Node {
	m := &Member{X: x, Static: static}
	if p.skipLines(); isNameStart(p.peek()) {
		m.Name = &String{Value: p.take(isNamePart), Bare: true}
		p.skipTypeArguments()
	} else {
		m.Name = p.primary()
	}
	switch {
	case p.accept("("):
		m.Call = true
		p.list(func() { m.Args = append(m.Args, p.expression(false)) })
	case p.peek() == '{':
		m.Call, m.Args = true, []Node{p.primary()}
	}
	return m
}

// skipTypeArguments skips the [T] of a call to a generic method. An index never starts with a letter.
func (p *parser) skipTypeArguments() {
	if p.peek() == '[' && isNameStart(p.second()) {
		p.typeOrAttribute()
	}
}
