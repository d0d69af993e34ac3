package effects

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// lookup returns the values of a variable or special parameter.
func (s *shell) lookup(name string) []word {
	if values, ok := s.vars[name]; ok && name != "PWD" {
		return values
	}
	if n, err := strconv.Atoi(name); err == nil && n >= 0 {
		if n < len(s.args) {
			return s.args[n : n+1]
		}
		return literals(Hole)
	}
	switch name {
	case "@", "*":
		if len(s.args) == 0 {
			return literals(Hole)
		}
		return s.args[1:]
	case "IFS":
		return literals(" ")
	case "$", "!", "?", "#", "-", "RANDOM":
		return literals(Hole)
	}
	return []word{s.getenv(name)}
}

func (s *shell) variable(name string) word { return joinWords(s.lookup(name), " ") }

func (s *shell) set(name string, values ...word) {
	if s.vars == nil {
		s.vars = map[string][]word{}
	}
	s.vars[name] = values
	if _, exported := s.environ[s.envKey(name)]; exported || name == "HOME" {
		s.setenv(name, joinWords(values, " "))
	}
}

// export puts a value in the environment of the programs to come.
func (a *analyser) export(name string, value word) {
	value.from.mark(Loaded)
	if !known(name) {
		a.loaded = a.loaded.and(value.from)
	}
	a.setenv(name, value)
}

func (s *shell) assign(assign *syntax.Assign) {
	if assign.Name == nil {
		return
	}
	name, values := assign.Name.Value, s.values(assign.Value)
	if assign.Array != nil {
		values = nil
		for _, element := range assign.Array.Elems {
			values = append(values, s.fields([]*syntax.Word{element.Value})...)
		}
	}
	switch {
	case assign.Index != nil:
		s.within(assign.Index)
		fallthrough
	case assign.Append && assign.Array != nil:
		s.spend(len(s.vars[name]))
		values = slices.Concat(s.vars[name], values)
	case assign.Append:
		values = []word{joinWords(slices.Concat(s.lookup(name), values), "")}
		s.spend(len(values[0].text) / 16)
	}
	s.set(name, values...)
}

// declare follows export, declare, local and their like.
func (s *shell) declare(decl *syntax.DeclClause) stream {
	by, flags, named := decl.Variant.Value, "", false
	var out stream
	for _, assign := range decl.Args {
		exports := by == "export" || strings.Contains(flags, "x")
		if assign.Name != nil {
			name := assign.Name.Value
			if named = true; !assign.Naked {
				s.assign(assign)
			}
			if strings.Contains(flags, "p") {
				out = out.then(s.variable(name).stream())
			} else if exports {
				s.export(name, s.variable(name))
			}
			continue
		}
		for _, w := range s.fields([]*syntax.Word{assign.Value}) {
			if strings.HasPrefix(w.text, "-") {
				flags += w.text
				continue
			}
			named = true
			name, value, _ := strings.Cut(w.text, "=")
			s.set(name, w.with(value))
			s.export(name, w.with(value))
		}
	}
	if !named && by != "local" && !strings.ContainsAny(flags, "fF") {
		return s.dumpEnv(by)
	}
	return out
}

// parameter expands $name and ${name...}.
func (s *shell) parameter(p *syntax.ParamExp) []word {
	if p.Param == nil || p.Names != 0 || p.Flags != nil || len(p.Modifiers) > 0 {
		if p.NestedParam != nil {
			s.within(p.NestedParam)
		}
		return literals(Hole)
	}
	name := p.Param.Value
	values := s.lookup(name)
	if p.Index != nil {
		s.within(p.Index)
		if index, ok := p.Index.(*syntax.Word); ok {
			if n, err := strconv.Atoi(index.Lit()); err == nil && 0 <= n && n < len(values) {
				values = values[n : n+1]
			}
		}
	}
	switch {
	case p.Length:
		joinWords(values, "").from.mark(Examined)
		return literals(Hole)
	case p.Excl:
		if target := joinWords(values, "").text; syntax.ValidName(target) {
			return s.lookup(target)
		} else if target == Hole && p.Index == nil && p.Exp == nil {
			return []word{s.dumpEnv("${!" + name + "}").word()} // it may be any variable
		}
		return literals(Hole)
	case p.Slice != nil:
		for _, bound := range []syntax.ArithmExpr{p.Slice.Offset, p.Slice.Length} {
			if bound != nil {
				s.within(bound)
			}
		}
		return s.edited(values, func(string) string { return Hole })
	case p.Repl != nil:
		old, with, count := s.value(p.Repl.Orig).text, s.value(p.Repl.With).text, 1
		if p.Repl.All {
			count = -1
		}
		return s.edited(values, func(text string) string {
			if old == "" || strings.ContainsAny(old, "*?[#%") || len(text)*len(with) > maxText {
				return Hole
			}
			return strings.Replace(text, old, with, count)
		})
	case p.Exp != nil:
		return s.operator(name, values, p.Exp)
	}
	return values
}

func (s *shell) edited(values []word, edit func(string) string) []word {
	values = slices.Clone(values)
	for i, w := range values {
		if s.spend(1 + len(w.text)/16) {
			values[i].text = edit(w.text)
		}
	}
	return values
}

// operator applies the op of ${name op word}.
func (s *shell) operator(name string, values []word, exp *syntax.Expansion) []word {
	operand, current := s.value(exp.Word), joinWords(values, "")
	_, assigned := s.vars[name]
	switch exp.Op {
	case syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AssignUnset, syntax.AssignUnsetOrNull:
		// A variable that neither the call nor the environment sets is taken to be unset.
		if current.text == "" || current.text == Hole && !assigned && operand.text != "" {
			operand.from = operand.from.and(current.from)
			if values = []word{operand}; exp.Op == syntax.AssignUnset || exp.Op == syntax.AssignUnsetOrNull {
				s.set(name, operand)
			}
		}
		return values
	case syntax.AlternateUnset, syntax.AlternateUnsetOrNull:
		return []word{operand}
	case syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
		return values
	case syntax.RemSmallSuffix, syntax.RemLargeSuffix, syntax.RemSmallPrefix, syntax.RemLargePrefix:
		return s.edited(values, func(text string) string {
			if !s.spend(len(text) * (1 + len(text)*len(operand.text)/256)) {
				return Hole
			}
			return trimPattern(text, operand.text, exp.Op)
		})
	}
	return s.edited(values, func(string) string { return Hole })
}

// trimPattern removes a prefix or suffix that matches pattern.
func trimPattern(text, pattern string, op syntax.ParExpOperator) string {
	for n := range len(text) + 1 {
		if op == syntax.RemLargeSuffix || op == syntax.RemLargePrefix {
			n = len(text) - n
		}
		if op == syntax.RemSmallPrefix || op == syntax.RemLargePrefix {
			if match(pattern, text[:n]) {
				return text[n:]
			}
		} else if match(pattern, text[len(text)-n:]) {
			return text[:len(text)-n]
		}
	}
	return text
}
