package effects

import (
	"regexp/syntax"
	"strings"
	"unicode"
)

// namesMatching returns wildcards for the last name of every path that a regular expression can select, or nil
// if they cannot be told. With whole, the expression must match all of a path.
func namesMatching(expression string, whole bool) []string {
	const maxExpression = 256
	if expression == "" || len(expression) > maxExpression {
		return nil
	}
	parsed, err := syntax.Parse(expression, syntax.Perl)
	if err != nil {
		return nil
	}
	names := wildcards(parsed)
	for i, name := range names {
		name, _, ends := strings.Cut(name, "\n") // what follows the end matches nothing more
		if !ends && !whole {
			name += "*"
		}
		if slash := strings.LastIndexByte(name, '/'); slash >= 0 {
			names[i] = name[slash+1:]
		} else {
			names[i] = "*" + strings.TrimLeft(name, "*")
		}
	}
	return names
}

// wildcards spells an expression out as a few wildcards that match at least as much. A newline stands for "$".
func wildcards(re *syntax.Regexp) (all []string) {
	const maxChoices = 16
	switch re.Op {
	case syntax.OpLiteral:
		var text strings.Builder
		for _, r := range re.Rune {
			text.WriteString(wildcardFor(r, re.Flags&syntax.FoldCase != 0))
		}
		return []string{text.String()}
	case syntax.OpEndText:
		return []string{"\n"}
	case syntax.OpBeginText, syntax.OpEmptyMatch:
		return []string{""}
	case syntax.OpCharClass:
		for i := 0; i < len(re.Rune); i += 2 {
			for r := re.Rune[i]; r <= re.Rune[i+1] && len(all) <= maxChoices; r++ {
				all = append(all, wildcardFor(r, false))
			}
		}
	case syntax.OpCapture, syntax.OpAlternate:
		for _, sub := range re.Sub {
			all = append(all, wildcards(sub)...)
		}
	case syntax.OpConcat:
		all = []string{""}
		for _, sub := range re.Sub {
			var longer []string
			for _, end := range wildcards(sub) {
				for _, start := range all {
					longer = append(longer, start+end)
				}
			}
			if all = longer; len(all) > maxChoices {
				break
			}
		}
	}
	if len(all) == 0 || len(all) > maxChoices {
		return []string{"*"}
	}
	return all
}

// wildcardFor returns a wildcard that matches r, in any case if fold is set.
func wildcardFor(r rune, fold bool) string {
	cases := []rune{r}
	for other := unicode.SimpleFold(r); fold && other != r; other = unicode.SimpleFold(other) {
		cases = append(cases, other)
	}
	switch {
	case r == '\n':
		return "?"
	case r == '[' || len(cases) > 1:
		return "[" + string(cases) + "]"
	}
	return string(r)
}

// selected returns the lines of s that an expression matches. A list of all files becomes a list of some names.
func (s stream) selected(expression string) stream {
	out := s.filtered()
	if len(out.paths) != 1 || !out.paths[0].glob || !strings.HasSuffix(out.paths[0].text, "/*") {
		return out
	}
	if every, names := out.paths[0], namesMatching(expression, false); names != nil {
		out.paths = nil
		for _, name := range names {
			out.paths = append(out.paths, every.with(strings.TrimSuffix(every.text, "*")+name))
		}
	}
	return out
}
