package effects

import (
	"cmp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Preview returns the command without the bodies of its here-documents and here-strings, which are file
// content rather than command. It is neither redacted nor cut. A patch gives its file headers, and the
// file tools give "".
func Preview(c Call) string {
	switch c.Kind {
	case Shell:
		return shellPreview(c.Command)
	case PowerShell, Cmd:
		return dropBodies(c.Command)
	case Argv:
		args := make([]string, len(c.Args))
		for i, arg := range c.Args {
			if args[i] = dropBodies(arg); arg == "" || strings.ContainsAny(arg, " \t\n\"'\\$`|&;<>()*?") {
				args[i] = "'" + strings.ReplaceAll(args[i], "'", `'\''`) + "'"
			}
		}
		return strings.Join(args, " ")
	case Patch:
		var headers []string
		for line := range strings.Lines(c.Command) {
			if _, _, ok := patchHeader(line); ok && line[0] != ' ' {
				headers = append(headers, strings.TrimSpace(line))
			}
		}
		return strings.Join(headers, "\n")
	}
	return ""
}

// shellPreview uses the syntax tree where there is one, so that a "<<" in quotes hides nothing after them.
func shellPreview(text string) string {
	const maxParsed = 1 << 16
	if !strings.Contains(text, "<<") && !strings.Contains(text, "\n'@") && !strings.Contains(text, "\n\"@") {
		return text
	}
	if len(text) > maxParsed {
		return dropBodies(text)
	}
	stmts, err := parseDialect(text, syntax.LangBash)
	if err != nil {
		return dropBodies(text)
	}
	type cut struct {
		from, to int
		with     string
	}
	var cuts []cut
	span := func(node syntax.Node) (from, to int) {
		to = min(int(node.End().Offset()), len(text))
		return min(int(node.Pos().Offset()), to), to
	}
	syntax.Walk(&syntax.File{Stmts: stmts}, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Redirect:
			if node.Op == syntax.WordHdoc {
				from, to := span(node.Word)
				cuts = append(cuts, cut{from, to, "…"})
			} else if node.Hdoc != nil {
				from, _ := span(node.Hdoc)
				to := len(text)
				if node.ClosePos.IsValid() {
					to = max(from, min(to, int(node.ClosePos.Offset())))
				}
				cuts = append(cuts, cut{from, to, ""})
			}
			return false
		case *syntax.Word:
			// A word may be a script for another shell.
			from, to := span(node)
			if short := dropBodies(text[from:to]); len(short) != to-from {
				cuts = append(cuts, cut{from, to, short})
			}
			return false
		}
		return true
	})
	slices.SortFunc(cuts, func(a, b cut) int { return cmp.Compare(a.from, b.from) })
	var out strings.Builder
	done := 0
	for _, c := range cuts {
		if c.from >= done {
			out.WriteString(text[done:c.from] + c.with)
		}
		done = max(done, c.to)
	}
	return out.String() + text[done:]
}

// dropBodies removes whatever looks like a here-document or here-string, in any language and at any depth
// of quoting. When in doubt it removes too much.
func dropBodies(text string) string {
	var out strings.Builder
	var closers []string // of the bodies that are still to end
	for line := range strings.Lines(text) {
		trimmed := strings.TrimSpace(line)
		if len(closers) > 0 {
			rest, closes := strings.CutPrefix(trimmed, closers[0])
			if !closes || !strings.HasSuffix(closers[0], "@") && rest != "" && !strings.ContainsAny(rest[:1], "'\")`") {
				continue
			}
			closers = closers[1:]
		}
		if before, after, ok := strings.Cut(line, "<<<"); ok {
			after = strings.TrimLeft(after, " ")
			if line = before + "<<< …\n"; after != "" && (after[0] == '"' || after[0] == '\'') && strings.Count(after, after[:1])%2 == 1 {
				return out.String() + line // it goes on for lines whose end cannot be told
			}
		}
		out.WriteString(line)
		if strings.HasSuffix(trimmed, `@"`) || strings.HasSuffix(trimmed, `@'`) {
			closers = append(closers, trimmed[len(trimmed)-1:]+"@")
		}
		for _, after := range strings.Split(line, "<<")[1:] {
			after = strings.TrimLeft(after, "-~ \t'\"\\")
			if end := strings.IndexAny(after+" ", " \t\r\n'\"\\;|&<>()"); end > 0 && strings.Trim(after[:end], "0123456789") != "" {
				closers = append(closers, after[:end])
			}
		}
	}
	return out.String()
}
