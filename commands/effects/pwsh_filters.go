package effects

import (
	"strings"

	"wakebook/commands/effects/pwsh"
)

func psWhere(s *psShell, c *psCall) psList {
	in, test := append(c.get("inputobject"), c.in...), c.get("property filterscript")
	if len(test) == 1 && test[0].kind == psBlock {
		return s.where(in, test)
	}
	for _, op := range [...]string{"eq", "like", "match", "in"} {
		if c.has(op) {
			return s.filter(in, psNameTest(test.lower(), "-"+op, s.words(c.get("value"))))
		}
	}
	return s.filter(in, psFilter{})
}

// where keeps the objects that a script block may accept.
func (s *psShell) where(in, test psList) psList {
	s.each(in, "_", func() psList { return s.runBlocks(test, nil) }).origin().mark(Examined)
	if len(test) != 1 || test[0].kind != psBlock || test[0].object.block == nil || len(test[0].object.block.Stmts) != 1 {
		return s.filter(in, psFilter{})
	}
	return s.filter(in, s.filterOf(test[0].object.block.Stmts[0]))
}

// A psFilter is what a condition says about the names that pass it.
type psFilter struct {
	names []string // wildcards, one of which every name matches; nil if it says nothing
	exact bool     // it tests nothing else
}

func (s *psShell) filter(in psList, f psFilter) (out psList) {
	for _, v := range in {
		dir, name := psSplitPath(v.text)
		switch {
		case !s.spend(1 + len(f.names)*(1+len(v.text)/16)):
			return nil
		case v.class() == psEnv && f.names != nil && winOrdinaryNames(strings.Join(f.names, "|")):
			out = s.emit(out, psTested(v.from))
		case v.class() == "process" && f.names != nil:
			out = s.emit(out, psProcesses(literals(f.names...)))
		case v.class() == "process" && v.text == "*":
			out = s.emit(out, psProcesses(literals(Hole)))
		case v.kind == psFile && v.glob && name == "*" && f.names != nil:
			for _, name := range f.names {
				v.text, v.some = dir+name, v.some || !f.exact
				out = s.emit(out, psList{v})
			}
		default:
			out = s.emit(out, s.selection(psList{v}))
		}
	}
	return out
}

// filterOf reads a condition on $_ without running it.
func (s *psShell) filterOf(n pwsh.Node) (f psFilter) {
	if paren, ok := n.(*pwsh.Paren); ok {
		return s.filterOf(paren.X)
	}
	if m, ok := n.(*pwsh.Member); ok && len(m.Args) == 1 {
		return s.affixTest(m)
	}
	b, ok := n.(*pwsh.Binary)
	if !ok || !s.spend(len(b.Rest)) {
		return psFilter{}
	}
	switch op := pwsh.CaseBlind(b.Rest[0].Op); op {
	case "-and", "-or":
		f = s.filterOf(b.First)
		for _, operand := range b.Rest {
			switch next := s.filterOf(operand.X); {
			case operand.Op == "-and" && f.names == nil:
				f = psFilter{names: next.names}
			case operand.Op == "-and":
				f.exact = false
			case f.names == nil || next.names == nil:
				f = psFilter{}
			default:
				f.names, f.exact = append(f.names, next.names...), f.exact && next.exact
			}
		}
		return f
	case "-contains":
		return psNameTest(psItemProperty(b.Rest[0].X), "-in", s.constants(b.First))
	default:
		if len(b.Rest) > 1 {
			return psFilter{}
		}
		return psNameTest(psItemProperty(b.First), op, s.constants(b.Rest[0].X))
	}
}

// affixTest reads a condition such as $_.Name.EndsWith('.log').
func (s *psShell) affixTest(m *pwsh.Member) psFilter {
	method, affixes := joinWords(s.constants(m.Name), "").text, s.constants(m.Args[0])
	for i, affix := range affixes {
		switch strings.ToLower(method) {
		case "endswith":
			affixes[i].text = "*" + affix.text
		case "startswith":
			affixes[i].text += "*"
		default:
			return psFilter{}
		}
	}
	return psNameTest(psItemProperty(m.X), "-like", affixes)
}

// psItemProperty returns the name in $_.Name, in lower case, or "".
func psItemProperty(n pwsh.Node) string {
	if m, ok := n.(*pwsh.Member); ok && !m.Call {
		owner, _ := m.X.(*pwsh.Variable)
		if name, ok := m.Name.(*pwsh.String); ok && owner != nil && oneOf(strings.ToLower(owner.Name), "_ psitem") {
			return strings.ToLower(name.Value)
		}
	}
	return ""
}

// constants returns the strings of an expression that has no effects, and a hole for any other.
func (s *psShell) constants(n pwsh.Node) (words []word) {
	var parts []pwsh.Node
	switch n := n.(type) {
	case *pwsh.String, *pwsh.Variable:
		return s.words(s.eval(n))
	case *pwsh.Paren:
		return s.constants(n.X)
	case *pwsh.Array:
		parts = n.Items
	case *pwsh.Sub:
		parts = n.Body.Stmts
	default:
		return literals(Hole)
	}
	for _, part := range parts {
		words = append(words, s.constants(part)...)
	}
	return words
}

// psNameTest returns the filter for a comparison of a property with values.
func psNameTest(property, op string, values []word) (f psFilter) {
	if !oneOf(property, "name key processname extension fullname") || !oneOf(op, "-eq -like -in -match") {
		return psFilter{}
	}
	for _, value := range values {
		names := []string{value.text}
		if op == "-match" {
			names = psWildcards(value.text)
		}
		for _, name := range names {
			if property == "fullname" {
				name = strings.TrimPrefix(strings.TrimPrefix(name, `*\`), "*/")
			}
			if property == "extension" {
				name = "*" + strings.TrimPrefix(name, "*")
			}
			if !known(name) || strings.ContainsAny(name, `/\`) || property == "fullname" && strings.HasSuffix(name, "*") {
				return psFilter{}
			}
			f.names = append(f.names, name)
		}
	}
	f.exact = true
	return f
}

// psWildcards rewrites a regular expression of the form ^a(b|c)d$ as wildcards. Any other gives a hole.
func psWildcards(pattern string) (names []string) {
	const maxPattern = 200
	before, rest, grouped := strings.Cut(pattern, "(")
	choices, after, _ := strings.Cut(rest, ")")
	if !grouped {
		before, choices = "", pattern
	}
	if len(pattern) > maxPattern {
		return []string{Hole}
	}
	for choice := range strings.SplitSeq(choices, "|") {
		name := strings.ReplaceAll(strings.ReplaceAll("*"+before+choice+after+"*", `\\`, "/"), ".*", "*")
		if name = strings.TrimSuffix(strings.TrimPrefix(name, "*^"), "$*"); strings.ContainsAny(strings.ReplaceAll(name, `\.`, ""), `\.^$|()[]{}+?`) {
			return []string{Hole}
		}
		names = append(names, strings.ReplaceAll(strings.ReplaceAll(name, `\.`, "."), "**", "*"))
	}
	return names
}
