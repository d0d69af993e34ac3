package effects

import (
	"errors"
	"io"
	"maps"
	"slices"
	"strings"

	"wakebook/commands/effects/cmdexe"
)

// A cmdShell follows one cmd.exe process through a command line or batch file.
type cmdShell struct {
	*analyser
	delayed bool          // !NAME! expands
	loop    map[rune]word // the variables of the for loops that are running
	dirs    []string      // the stack of pushd
	holes   *origin       // where the holes in the text of the script came from
	line    *origin       // where the variables of the current statement came from

	spawns, pauses int    // how often a process was started, and how often something would slow or end a loop
	unbranched     int    // spawns, when the innermost branch began
	whole          string // the text of the script
}

// cmd analyses a script in a new cmd.exe process.
func (a *analyser) cmd(text string, in stream) stream {
	return (&cmdShell{analyser: a}).source(text, in)
}

// cmdProgram handles cmd.exe when it is started with a list of arguments, which Windows joins into one line.
func cmdProgram(a *analyser, c invocation) stream {
	args := slices.Clone(c.args)
	for i, arg := range args {
		if first, rest := cmdexe.CutWord(arg.text); rest != "" || first != arg.text || first == "" {
			args[i].text = `"` + arg.text + `"`
		} else if a.posix && a.env.Windows && len(arg.text) > 2 {
			args[i].text = a.fromMSYS(arg.text)
		}
	}
	return a.cmdLine(joinWords(args, " "), c.in)
}

// cmdLine follows cmd.exe from its command line.
func (a *analyser) cmdLine(line word, in stream) stream {
	a.indirect("cmd", CmdShell)
	defer a.subshell()()
	a.posix = false
	call := cmdexe.ParseInvocation(line.text)
	script := line.with(call.Script)
	if !call.Runs {
		a.unknown("cmd")
		script, in = in.word(), stream{}
	}
	s := &cmdShell{analyser: a, delayed: call.Delayed, holes: script.from}
	out := a.code("cmd", script, func(text string) stream { return s.source(text, in) })
	if !call.Runs {
		return unknownStream(out.from.and(&origin{shell: true}))
	}
	return out
}

func (s *cmdShell) source(text string, in stream) (out stream) {
	if !s.spend(len(text) / 2) { // for the tree
		return stream{}
	}
	outer, whole := s.line, s.whole
	defer func() { s.line, s.whole = outer, whole }()
	s.whole = text
	for parser := cmdexe.NewParser(text, s.lookupVariable); s.spend(1); {
		s.line = outer
		n, err := parser.Next()
		if err != nil {
			if !errors.Is(err, io.EOF) {
				s.rejected("cmd syntax", err)
			}
			break
		}
		out = out.then(s.node(n, in))
	}
	return out
}

func (s *cmdShell) lookupVariable(name string) (string, bool) {
	var value word
	switch strings.ToUpper(name) {
	case "CD":
		value.text = s.dir
	case "RANDOM":
		value.text = psFreshName
	default:
		value = s.getenv(name)
	}
	if s.line = s.line.and(value.from); !s.spend(1 + len(value.text)) {
		return Hole, false
	}
	return value.text, known(value.text)
}

func (s *cmdShell) node(n cmdexe.Node, in stream) (out stream) {
	if !s.spend(16) {
		return stream{}
	}
	switch n := n.(type) {
	case *cmdexe.Command:
		return s.redirected(n.Redirects, in, func(in stream) stream { return s.command(s.expand(n.Name), s.expand(n.Tail), in) })
	case *cmdexe.Group:
		return s.redirected(n.Redirects, in, func(in stream) stream { return s.node(n.Body, in) })
	case *cmdexe.List:
		for _, item := range n.Items {
			out = out.then(s.node(item, in))
		}
	case *cmdexe.Pipeline:
		for _, stage := range n.Stages {
			if call, ok := stage.(*cmdexe.Command); ok && oneOf(call.Name, "%0 %~f0 %~0") {
				s.system("cmd", ForkBomb, "starts copies of itself without end")
			}
			restore := s.subshell()
			if in = s.node(stage, in); in.empty() {
				in.text = Hole
			}
			restore()
		}
		return in
	case *cmdexe.If:
		return s.branch(n.Then, in).then(s.branch(n.Else, in))
	case *cmdexe.For:
		return s.forLoop(n, in)
	}
	return out
}

func (s *cmdShell) branch(n cmdexe.Node, in stream) stream {
	defer s.perhaps()()
	defer func(outer int) { s.unbranched = outer }(s.unbranched)
	s.unbranched = s.spawns
	return s.node(n, in)
}

// perhaps starts code that may or may not run, and returns the function that ends it. A folder or environment
// variable that it changes is unknown afterwards, except that a variable which had no value keeps the new one.
func (a *analyser) perhaps() (end func()) {
	a.spend(len(a.environ))
	dir, environ := a.dir, maps.Clone(a.environ)
	return func() {
		if a.dir != dir {
			a.dir = Hole
		}
		for name, before := range environ {
			if after := a.environ[name]; after != before {
				a.setenv(name, word{text: Hole, from: before.from.and(after.from)})
			}
		}
	}
}

func (s *cmdShell) redirected(redirects []cmdexe.Redirect, in stream, run func(stream) stream) stream {
	if !s.spend(32 * len(redirects)) {
		return stream{}
	}
	files := make([]word, len(redirects))
	for i, r := range redirects {
		if files[i] = s.file(cmdexe.Unquote(s.expand(r.Target))); r.Op == "<" {
			in = s.read("redirection", files[i])
		} else {
			files[i].text = s.path(files[i]).Abs // it is opened before the command can change folder
		}
	}
	out := run(in)
	for i, r := range redirects {
		var content stream
		if r.Stream == '1' {
			content, out = out, stream{}
		}
		if r.Op != "<" {
			s.writeAs(Effect{By: "redirection", Replaces: r.Op == ">"}, files[i], content)
		}
	}
	return out
}

// text returns a word for part of a command. Its holes may hold any variable of the statement.
func (s *cmdShell) text(text string) word {
	if known(text) {
		return literal(text)
	}
	return word{text: text, from: s.holes.and(s.line)}
}

// file is like text, for a path whose wildcards are live.
func (s *cmdShell) file(text string) word {
	w := winWildcards(s.text(text))
	for _, item := range s.loop {
		w.some = w.some || item.some && w.glob
	}
	if !s.env.Windows && strings.EqualFold(text, "nul") {
		w.text = "/dev/null"
	}
	return w
}

// winWildcards makes the wildcards of a path live, as Windows programs read them.
func winWildcards(w word) word {
	w.glob = w.glob || strings.ContainsAny(strings.TrimPrefix(w.text, `\\?\`), "*?")
	if _, name := psSplitPath(w.text); name == "*.*" {
		w.text = strings.TrimSuffix(w.text, ".*")
	}
	return w
}

// expand replaces what is expanded only as a command runs: loop variables, a batch file's parameters and !NAME!.
func (s *cmdShell) expand(text string) string {
	if !s.spend(len(text) / 4) {
		return Hole
	}
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, "%")
		if out.WriteString(before); !found {
			break
		}
		value, rest, ok := s.parameter(strings.TrimPrefix(after, "%"))
		if !ok {
			value, rest = "%", after
		}
		if !s.spend(4 + len(value)) {
			return Hole
		}
		out.WriteString(value)
		text = rest
	}
	if !s.delayed {
		return out.String()
	}
	text, ok := cmdexe.Expand(out.String(), '!', s.lookupVariable)
	if !ok {
		s.giveUp("it expands to more than can be checked")
	}
	return text
}

// parameter reads what follows a percent sign, such as f or ~nxf.
func (s *cmdShell) parameter(text string) (value, rest string, ok bool) {
	const maxModifiers = 12
	body, edited := strings.CutPrefix(text, "~")
	last := 0
	if edited {
		head := body[:min(len(body), maxModifiers)]
		last = len(head) - len(strings.TrimLeft(head, "fdpnxsatz"))
	}
	for i := min(last, len(body)-1); i >= 0; i-- {
		name := rune(body[i])
		if item, ok := s.loop[name]; ok {
			s.line = s.line.and(item.from)
			return s.modified(item.text, body[:i], edited), body[i+1:], true
		}
		if edited && name == '0' && strings.Contains(body[:i], "p") { // the batch file's own folder
			return Hole + `\`, body[i+1:], true
		}
		// In a URL, %20 is not a parameter.
		if '1' <= name && name <= '9' && (len(body) == i+1 || strings.ContainsAny(body[i+1:i+2], ` "\`)) {
			return Hole, body[i+1:], true
		}
	}
	return "", "", false
}

// modified applies the modifiers of %~dpnxf to a path.
func (s *cmdShell) modified(path, modifiers string, edited bool) string {
	if !edited {
		return path
	}
	if path = cmdexe.Unquote(path); modifiers == "" {
		return path
	}
	full := s.path(literal(path)).Abs
	if !strings.ContainsAny(modifiers, "dpnx") {
		return full
	}
	dir, name := psSplitPath(full)
	drive, dot := 0, strings.LastIndexByte(name, '.')
	if hasDrive(dir) {
		drive = 2
	}
	if dot < 0 {
		dot = len(name)
	}
	var out strings.Builder
	for i, part := range [...]string{dir[:drive], dir[drive:], name[:dot], name[dot:]} {
		if strings.IndexByte(modifiers, "dpnx"[i]) >= 0 {
			out.WriteString(part)
		}
	}
	return out.String()
}

func (s *cmdShell) forLoop(n *cmdexe.For, in stream) (out stream) {
	outer := s.loop
	spawns, pauses := s.spawns, s.pauses
	defer func() {
		if s.loop = outer; s.spawns > spawns && s.pauses == pauses && n.Range && cmdEndless(n.Set) {
			s.system("for", ForkBomb, "starts processes without end")
		}
	}()
	for _, item := range s.loopItems(n) {
		if !s.spend(8 + len(outer)) {
			break
		}
		s.loop = map[rune]word{}
		maps.Copy(s.loop, outer)
		if s.loop[n.Var] = item; strings.Contains(strings.ToLower(n.Option), "tokens=") {
			for next := n.Var + 1; next <= n.Var+4; next++ {
				s.loop[next] = item.with(Hole)
			}
		}
		out = out.then(s.node(n.Body, in))
	}
	return out
}

// cmdEndless reports whether the range of "for /l" has a step of zero, which is also what a missing one means.
func cmdEndless(set string) bool {
	numbers := strings.FieldsFunc(set, func(r rune) bool { return strings.ContainsRune(", ;\t", r) })
	return !strings.ContainsAny(set, "%!"+Hole) && (len(numbers) < 2 || strings.Trim(numbers[1], "+-0") == "")
}

// jump records a goto that always leads back to the start of a process, with nothing to slow it.
func (s *cmdShell) jump(label string) {
	if s.pauses > 0 || s.spawns == s.unbranched {
		return
	}
	before, _, _ := strings.Cut(strings.ToLower(s.whole), "goto")
	if slices.Contains(strings.Fields(before), ":"+strings.ToLower(strings.Trim(label, ": \t"))) {
		s.system("goto", ForkBomb, "starts processes without end")
	}
}

func (s *cmdShell) loopItems(n *cmdexe.For) (items []word) {
	set := s.expand(n.Set)
	switch {
	case n.Range:
		return literals(Hole)
	case n.Lines:
		return s.loopLines(set, strings.ToLower(n.Option))
	}
	for _, field := range cmdexe.Fields(set) {
		item := s.file(field.Text)
		if n.Recursive {
			root := strings.TrimRight(s.expand(n.Option), `\`)
			if root == "" {
				root = "."
			}
			item.text = root + `\**\` + item.text
		}
		if s.spend(len(item.text) / 16); strings.Contains(item.text, " ") {
			item.text = `"` + item.text + `"`
		}
		items = append(items, item)
	}
	return items
}

// loopLines returns the lines that "for /f" reads from a command, a string or files.
func (s *cmdShell) loopLines(set, options string) []word {
	command, quote := "'", `"`
	if strings.Contains(options, "usebackq") {
		command, quote = "`", "'"
	}
	var content stream
	switch {
	case strings.HasPrefix(set, command):
		restore := s.subshell()
		content = s.eval("for", strings.TrimSuffix(set[1:], command), stream{})
		restore()
	case strings.HasPrefix(set, quote):
		content = s.text(strings.Trim(set, quote)).stream()
	default:
		for _, field := range cmdexe.Fields(set) {
			content = content.then(s.read("for", s.file(field.Text)))
		}
	}
	if !s.spend(len(content.text)) {
		return nil
	}
	if items := content.items(lines); len(items) > 0 {
		return items
	}
	return []word{{text: Hole, from: content.from}}
}

// eval runs text in this shell.
func (s *cmdShell) eval(by, text string, in stream) stream {
	return s.code(by, s.text(text), func(text string) stream { return s.source(text, in) })
}
