package effects

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"wakebook/commands/effects/pwsh"
)

func (s *psShell) expression(n pwsh.Node) (out psList) {
	switch n := n.(type) {
	case *pwsh.String:
		w := literal(n.Value)
		if s.spend(len(w.text) / 64); !known(w.text) {
			w.from = s.holes
		}
		return psWord(w)
	case *pwsh.Number:
		return psList{{word: literal(n.Text), kind: psNumber}}
	case *pwsh.Expand:
		return s.concat(s.evalAll(n.Parts), "")
	case *pwsh.Variable:
		return s.variable(n.Name)
	case *pwsh.Paren:
		return s.eval(n.X)
	case *pwsh.Sub:
		if out = s.list(n.Body); n.Array {
			return s.array(out)
		}
	case *pwsh.Array:
		for i, item := range n.Items {
			element := psNest(s.eval(item))
			if element.listed = i == 0; !s.spend(psValueCost) {
				return nil
			}
			out = append(out, element)
		}
	case *pwsh.Hash:
		out = psNew("hashtable", literal(Hole))
		for _, pair := range n.Pairs {
			key, value, table := s.eval(pair.Key), s.eval(pair.Value), out[0].object
			table.fields[key.lower()], table.from = value, table.from.and(key.origin()).and(value.origin())
			table.items = s.emit(table.items, key)
		}
	case *pwsh.Block:
		return psList{{word: literal(Hole), kind: psBlock, object: &psDetail{block: n}}}
	case *pwsh.Type:
		return psTypeNamed(n.Name)
	case *pwsh.Cast:
		return s.convert(psClass(n.Type), s.eval(n.X))
	case *pwsh.Member:
		return s.member(n)
	case *pwsh.Index:
		return s.index(s.eval(n.X), s.eval(n.At))
	case *pwsh.Unary:
		return s.unary(n)
	case *pwsh.Binary:
		out = s.eval(n.First)
		for _, operand := range n.Rest {
			out = s.operate(pwsh.CaseBlind(operand.Op), out, s.eval(operand.X))
		}
	}
	return out
}

func (s *psShell) evalAll(nodes []pwsh.Node) []psList {
	values := make([]psList, len(nodes))
	for i, n := range nodes {
		values[i] = s.eval(n)
	}
	return values
}

// psClass returns the name of a type in lower case, without its namespace or type arguments.
func psClass(name string) string {
	if open := strings.IndexByte(name, '['); open >= 0 && name[open:] != "[]" {
		name = name[:open]
	}
	return strings.ToLower(name[strings.LastIndexByte(name, '.')+1:])
}

func psTypeNamed(name string) psList {
	return psList{{word: literal(name), kind: psType, object: &psDetail{class: psClass(name)}}}
}

// convert follows a cast.
func (s *psShell) convert(class string, value psList) psList {
	switch class {
	case "void":
		value.origin().mark(Examined)
		return nil
	case "bool", "boolean":
		return psTested(value.origin())
	case "array", "string[]", "object[]":
		return s.array(value)
	case "string":
		return s.concat([]psList{value}, "")
	case "char", "char[]":
		return s.characters(value)
	case "fileinfo", "directoryinfo", "type", "wmiclass", "wmi", "adsi":
		return s.construct(class, []psList{value})
	}
	return value
}

// characters turns codes into characters, and strings into theirs.
func (s *psShell) characters(values psList) (out psList) {
	for _, v := range s.flat(values) {
		if code, ok := (psList{v}).number(); ok && v.kind == psNumber {
			v.text = string(rune(code))
		}
		for _, r := range v.text {
			if out = s.emit(out, psList{{word: v.with(string(r)), many: string(r) == Hole}}); s.exhausted {
				return nil
			}
		}
	}
	return out
}

func (s *psShell) index(x, at psList) (out psList) {
	if len(x) == 1 && x[0].kind == psObject {
		return s.property(x[0], at.lower())
	}
	if len(x) == 1 && x[0].kind == psText && !x[0].glob && len(at) > 1 {
		x = s.characters(x)
	}
	for _, v := range at {
		i, ok := psList{v}.number()
		if i < 0 {
			i += len(x)
		}
		if !ok || i < 0 || i >= len(x) || x[0].either || x[0].many || x[0].glob {
			return s.either(s.selection(x), nil)
		}
		element := x[i]
		element.listed = false
		out = s.emit(out, element.list())
	}
	return out
}

// selection returns values of which only some are meant.
func (s *psShell) selection(values psList) psList {
	out := s.emit(nil, values)
	for i := range out {
		out[i].some = out[i].glob
	}
	return out
}

func (s *psShell) unary(n *pwsh.Unary) psList {
	x := s.eval(n.X)
	switch n.Op {
	case "++", "--":
		if _, ok := n.X.(*pwsh.Variable); ok {
			s.assign(n.X, psUnknown(nil))
		}
		return nil
	case "!", "-not":
		return psTested(x.origin())
	case "-join":
		return psWord(s.join(s.words(x), ""))
	case "-split":
		return s.split(x, strings.Fields)
	case "-":
		if n, ok := x.number(); ok {
			return psInt(-n)
		}
	}
	return psUnknown(x.origin())
}

// operate applies a binary operator.
func (s *psShell) operate(op string, x, y psList) psList {
	both := x.origin().and(y.origin())
	if !s.spend(len(x) + len(y)) {
		return nil
	}
	switch op {
	case "+":
		return s.plus(x, y)
	case "..":
		return s.sequence(x, y)
	case "??":
		return s.either(x, y)
	case "-as":
		return s.convert(psClass(y.text()), x)
	case "-f":
		return s.format(x, y)
	case "-join":
		return psWord(s.join(s.words(x), y.text()))
	case "-split":
		return s.splitAt(x, y[:min(1, len(y))].text(), true)
	case "-replace":
		return s.replace(x, y)
	case "-match", "-notmatch", "-like", "-notlike", "-eq", "-ne", "-gt", "-ge", "-lt", "-le":
		if op == "-match" || op == "-notmatch" {
			s.setMatches(x, y.text())
		}
		if len(x) > 1 && !x[0].either || len(x) == 1 && x[0].many {
			return s.selection(x) // on a list these pick the items that match
		}
		return psTested(both)
	case "-and", "-or", "-xor", "-is", "-isnot", "-in", "-notin", "-contains", "-notcontains":
		return psTested(both)
	}
	return psUnknown(both)
}

func (s *psShell) setMatches(x psList, pattern string) {
	matches := psNew("hashtable", word{text: Hole, from: x.origin()})
	if name, _, ok := strings.Cut(strings.ReplaceAll(pattern, `)\s*=`, ")="), ")="); ok && psSettingsLines(x) && strings.Count(name, "(") == 1 {
		matches[0].object.fields["1"] = psUnknown(nil)
	}
	s.setPlain("matches", matches)
}

// psSettingsLines reports whether values are NAME=value lines of a settings file, whose names are no secret.
func psSettingsLines(x psList) bool {
	if len(x) != 1 || x[0].from == nil || x[0].from.source == nil || x[0].kind != psText {
		return false
	}
	source := x[0].from.source
	return source.Op == OpRead && assignments(literals(source.Path.Abs))
}

func (s *psShell) plus(x, y psList) psList {
	if len(x) == 1 && x[0].kind == psNumber {
		m, ok := x.number()
		if n, also := y.number(); ok && also && s.loops == 0 {
			return psInt(m + n)
		}
		return psUnknown(y.origin())
	}
	if len(x) == 0 || len(x) > 1 && !x[0].either || x[0].listed || x[0].many || x[0].class() == "hashtable" {
		return s.array(slices.Concat(x, y))
	}
	return s.concat([]psList{x, y}, "")
}

// sequence follows a range. A long one is a single unknown number.
func (s *psShell) sequence(x, y psList) (out psList) {
	const maxListed = 64
	from, ok := x.number()
	to, also := y.number()
	if !ok || !also || max(from, to)-min(from, to) > maxListed {
		return psList{{word: literal(Hole), many: true}}
	}
	for n := min(from, to); n <= max(from, to); n++ {
		out = s.emit(out, psInt(n))
	}
	if from > to {
		slices.Reverse(out)
	}
	return out
}

// format follows -f and String.Format.
func (s *psShell) format(layout, args psList) psList {
	parts := []psList{psWord(word{from: layout.origin()})}
	for rest := layout.text(); rest != "" && s.spend(psValueCost); {
		before, after, _ := strings.Cut(rest, "{")
		field, after, closed := strings.Cut(after, "}")
		parts, rest = append(parts, psString(before)), after
		if i, err := strconv.Atoi(field); err == nil && 0 <= i && i < len(args) {
			parts = append(parts, args[i].list())
		} else if closed || !known(before) {
			s.spend(len(args))
			parts = append(parts, psUnknown(args.origin()))
		}
	}
	return s.concat(parts, "")
}

// pattern compiles a regular expression as PowerShell's operators read it. It returns nil for one that Go
// reads differently, or that would be costly.
func (s *psShell) pattern(text string) *regexp.Regexp {
	const maxPattern = 200
	if len(text) > maxPattern || strings.Contains(text, "{") || !known(text) || !s.spend(200+20*len(text)) {
		return nil
	}
	re, _ := regexp.Compile("(?i)" + text)
	return re
}

func (s *psShell) replace(x, y psList) psList {
	pattern, with := y[:min(1, len(y))].text(), y[min(1, len(y)):]
	if psSettingsLines(x) && oneOf(strings.TrimSuffix(pattern, "$"), `=.* =.+ (?<==).* (?<==).+`) && !strings.Contains(with.text(), "$") {
		return psTested(x.origin())
	}
	with = s.each(x, "_", func() psList { return s.runBlocks(with, nil) })
	if with = with[:min(1, len(with))]; x.text() == Hole && len(x) == 1 && with.origin() == nil {
		return s.edit(x, nil)
	}
	re := s.pattern(pattern)
	out := s.edit(x, func(text string) string {
		if re == nil || !s.spend(len(text)*(len(pattern)+len(with.text()))/8) {
			return Hole
		}
		return re.ReplaceAllString(text, with.text())
	})
	for i := range out {
		out[i].from = out[i].from.and(with.origin())
	}
	return out
}

// splitAt splits at a separator, which is a regular expression if pattern is set.
func (s *psShell) splitAt(x psList, separator string, pattern bool) psList {
	if separator == "=" && psSettingsLines(x) {
		return append(psTested(x.origin()), psUnknown(x.origin())...)
	}
	if !pattern {
		return s.split(x, func(text string) []string { return strings.Split(text, separator) })
	}
	re := s.pattern(separator)
	return s.split(x, func(text string) []string {
		if re == nil || !s.spend(len(text)*len(separator)/8) {
			return []string{Hole}
		}
		return re.Split(text, -1)
	})
}

func (s *psShell) split(x psList, cut func(string) []string) (out psList) {
	for _, w := range s.words(x) {
		if !s.spend(len(w.text)) {
			break
		}
		for _, piece := range cut(w.text) {
			out = s.emit(out, psList{{word: w.with(piece), many: !known(piece)}})
		}
	}
	return out
}
