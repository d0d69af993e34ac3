package cmdexe

import (
	"strconv"
	"strings"
)

const (
	// maxGrowth is how many bytes expansion may add to a text. cmd itself stops at 8,191 a line.
	maxGrowth = 1 << 20
	// maxValue is the longest value that cmd expands.
	maxValue = 8191
)

// A Lookup returns the text that stands for a variable. If that is the variable's real value, exact
// is true; otherwise it is the caller's own mark for an unknown value, and is never cut or edited.
type Lookup func(name string) (text string, exact bool)

// Expand replaces each NAME, NAME:~start,length and NAME:old=new between two marks, which are % or !.
// The variables of for loops are left alone. It fails if the text would grow by more than a mebibyte.
func Expand(text string, mark byte, lookup Lookup) (expanded string, ok bool) {
	if strings.IndexByte(text, mark) < 0 {
		return text, true
	}
	var out strings.Builder
	for limit := len(text) + maxGrowth; out.Len() <= limit; {
		start := strings.IndexByte(text, mark) + 1
		n := strings.IndexByte(text[start:], mark)
		if start == 0 || n < 0 {
			out.WriteString(text)
			return out.String(), true
		}
		name, edit, _ := strings.Cut(text[start:start+n], ":")
		loopVariable := mark == '%' && len(name) == 1 && strings.HasPrefix(text[start+n:], "%%")
		if loopVariable || !isVariableName(name) {
			out.WriteString(text[:start])
			text = text[start:]
			continue
		}
		value, exact := lookup(name)
		if exact {
			value = applyEdit(value[:min(len(value), maxValue)], edit)
		}
		out.WriteString(text[:start-1])
		out.WriteString(value)
		text = text[start+n+1:]
	}
	return "", false
}

// isVariableName tells a name from the text between two loop variables, as in %a in (*) do echo %a.
func isVariableName(name string) bool {
	return name != "" && name[0] != '~' && !strings.ContainsAny(name, delimiters+`"\/&|<>`)
}

func applyEdit(value, edit string) string {
	if bounds, ok := strings.CutPrefix(edit, "~"); ok {
		return substring([]rune(value), bounds)
	}
	old, replacement, ok := strings.Cut(edit, "=")
	old, prefix := strings.CutPrefix(old, "*")
	if !ok || old == "" {
		return value
	}
	var out strings.Builder
	for len(value) >= len(old) && out.Len() <= maxValue {
		switch {
		case !strings.EqualFold(value[:len(old)], old):
			out.WriteByte(value[0])
			value = value[1:]
		case prefix:
			return replacement + value[len(old):]
		default:
			out.WriteString(replacement)
			value = value[len(old):]
		}
	}
	return out.String() + value
}

// substring takes start and length from bounds. Negative numbers count from the end.
func substring(value []rune, bounds string) string {
	position := func(number string) int {
		n, _ := strconv.Atoi(strings.TrimSpace(number))
		if n < 0 {
			return max(len(value)+n, 0)
		}
		return min(n, len(value))
	}
	start, length, limited := strings.Cut(bounds, ",")
	if value = value[position(start):]; limited {
		value = value[:position(length)]
	}
	return string(value)
}
