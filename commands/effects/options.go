package effects

import (
	"slices"
	"strings"
)

// arguments are a command line sorted into options and operands.
type arguments struct {
	options  []option
	operands []word
	dashes   int // how many operands came before "--", or -1
}

type option struct {
	name  string
	value word
}

// parseArgs reads a command line as GNU getopt does. Each of valued is a space-separated list of options that
// take a value; one such as "-out" is a long option although it has one dash.
func parseArgs(args []word, valued ...string) arguments { return parseOptions(args, false, valued) }

// parseLeading is like parseArgs, but options end at the first operand.
func parseLeading(args []word, valued ...string) arguments { return parseOptions(args, true, valued) }

func parseOptions(args []word, leading bool, valued []string) arguments {
	p := arguments{dashes: -1}
	takesValue := func(name string) bool {
		return slices.ContainsFunc(valued, func(list string) bool { return oneOf(name, list) })
	}
	for len(args) > 0 {
		arg := args[0]
		if len(arg.text) < 2 || arg.text[0] != '-' {
			if leading {
				p.operands = args
				break
			}
			p.operands, args = append(p.operands, arg), args[1:]
			continue
		}
		if args = args[1:]; arg.text == "--" {
			p.dashes = len(p.operands)
			p.operands = append(p.operands, args...)
			break
		}
		name, value, attached := strings.Cut(arg.text, "=")
		if arg.text[1] != '-' && (len(name) == 2 || !takesValue(name)) {
			name, value = p.cluster(arg.text, takesValue)
			attached = value != ""
		}
		o := option{name, arg.with(value)}
		if !attached && len(args) > 0 && takesValue(name) {
			o.value, args = args[0], args[1:]
		}
		p.options = append(p.options, o)
	}
	return p
}

// cluster adds all but the last of a run of one-letter options, and returns the last with its value.
func (p *arguments) cluster(text string, takesValue func(string) bool) (name, value string) {
	const maxCluster = 32
	for i := 1; ; i++ {
		name = "-" + text[i:i+1]
		if i == len(text)-1 || i == maxCluster || takesValue(name) {
			return name, text[i+1:]
		}
		p.options = append(p.options, option{name: name})
	}
}

// has reports whether one of the space-separated options was given.
func (p arguments) has(names string) bool {
	return slices.ContainsFunc(p.options, func(o option) bool { return oneOf(o.name, names) })
}

// hasLong reports whether a long option was given, in full or shortened.
func (p arguments) hasLong(name string) bool {
	return slices.ContainsFunc(p.options, func(o option) bool { return len(o.name) > 2 && strings.HasPrefix(name, o.name) })
}

// values returns the values given to any of the space-separated options.
func (p arguments) values(names string) []word {
	var values []word
	for _, o := range p.options {
		if oneOf(o.name, names) {
			values = append(values, o.value)
		}
	}
	return values
}

// value returns the last of the values, or an empty word.
func (p arguments) value(names string) word {
	if values := p.values(names); len(values) > 0 {
		return values[len(values)-1]
	}
	return word{}
}

// operand returns the text of an operand, or "" if there are not that many.
func (p arguments) operand(i int) string {
	if i < len(p.operands) {
		return p.operands[i].text
	}
	return ""
}

// after returns the operands that follow the first n.
func (p arguments) after(n int) []word { return p.operands[min(n, len(p.operands)):] }

// operandsOr returns the operands, or else one literal.
func (p arguments) operandsOr(text string) []word {
	if len(p.operands) == 0 {
		return literals(text)
	}
	return p.operands
}

// mentions reports whether any of the words is in the space-separated list.
func mentions(words []word, list string) bool {
	return slices.ContainsFunc(words, func(w word) bool { return oneOf(w.text, list) })
}

// containsAny reports whether text holds any of the space-separated pieces.
func containsAny(text, pieces string) bool {
	for piece := range strings.SplitSeq(pieces, " ") {
		if strings.Contains(text, piece) {
			return true
		}
	}
	return false
}

// originOf returns the origin of all the words together.
func originOf(words []word) (from *origin) {
	for _, w := range words {
		from = from.and(w.from)
	}
	return from
}
