package effects

import (
	"maps"
	"slices"
	"strings"

	"wakebook/commands/effects/cmdexe"
	"wakebook/commands/effects/pwsh"
)

// command follows one stage of a pipeline.
func (s *psShell) command(n *pwsh.Command, in psList, piped bool) psList {
	return s.redirect(n.Redirects, func() (out psList) {
		names, args := s.eval(n.Name), s.arguments(n.Args)
		if len(names) > 1 && !names[0].either {
			names = names[:1]
		}
		for _, name := range names {
			out = s.emit(out, s.call(name, &psCall{args: args, in: in, piped: piped, dotted: n.Dot}))
		}
		return out
	})
}

// arguments evaluates the elements of a command, one value for each. Splatted variables are spread out.
func (s *psShell) arguments(nodes []pwsh.Node) (args psList) {
	for _, n := range nodes {
		if !s.spend(psValueCost) {
			return nil
		}
		switch n := n.(type) {
		case *pwsh.Parameter:
			flag := psValue{word: literal(n.Name), kind: psFlag}
			if s.spend(len(n.Name) / 16); n.Value != nil {
				flag.object = &psDetail{items: s.eval(n.Value)}
			}
			args = append(args, flag)
			continue
		case *pwsh.Verbatim:
			args = s.emit(args, s.verbatim(n.Text))
			continue
		case *pwsh.Variable:
			if n.Splat {
				args = s.emit(args, s.splat(s.variable(n.Name)))
				continue
			}
		}
		arg := psNest(s.eval(n))
		if text, ok := n.(*pwsh.String); ok && text.Bare {
			arg.glob = strings.ContainsAny(arg.text, "*?")
		}
		args = append(args, arg)
	}
	return args
}

// verbatim splits what follows --%, in which only %NAME% is expanded.
func (s *psShell) verbatim(text string) (args psList) {
	var from *origin
	text, ok := cmdexe.Expand(text, '%', func(name string) (string, bool) {
		value := s.getenv(name)
		from = from.and(value.from)
		return value.text, known(value.text)
	})
	if !ok || !s.spend(len(text)) {
		s.giveUp("it expands to more than can be checked")
		return nil
	}
	for _, arg := range cmdexe.Argv(text) {
		args = append(args, psValue{word: word{text: arg, from: from}})
	}
	return args
}

func (s *psShell) splat(values psList) (args psList) {
	for _, v := range values {
		if s.exhausted {
			break
		}
		if v.class() != "hashtable" {
			args = append(args, v)
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(v.object.fields)) {
			args = s.emit(args, psList{{word: literal(name), kind: psFlag, object: &psDetail{items: s.charge(v.object.fields[name])}}})
			s.spend(psValueCost + len(name)/16)
		}
	}
	return args
}

// call runs a script block, alias, function, cmdlet, script or program, in PowerShell's order of preference.
func (s *psShell) call(name psValue, c *psCall) psList {
	if name.kind == psBlock {
		return s.runBlock(name, c.args, c.in, c.dotted)
	}
	if !s.spend(32 + len(c.args) + len(c.in) + len(name.text)/16) {
		return nil
	}
	// Windows PowerShell reads `e as the letter, and PowerShell 7 as an escape character.
	key := strings.ToLower(strings.ReplaceAll(name.text, "\x1b", "e"))
	if s.unsure[key] {
		s.callBuiltin(name, key, c).origin().mark(Shown)
	}
	for range 8 { // an alias may name another
		if target, ok := s.aliases[key]; ok && s.spend(len(target)/4) {
			name.text, key = target, strings.ToLower(target)
		}
	}
	if module, rest, ok := strings.Cut(key, `\`); ok && strings.HasPrefix(module, "microsoft.powershell.") {
		key = rest
	} else if body := s.funcs[key]; body != nil {
		return s.callFunction(key, body, c)
	}
	return s.callBuiltin(name, key, c)
}

// callBuiltin runs a command that the script has not defined itself. The key is its name in lower case.
func (s *psShell) callBuiltin(name psValue, key string, c *psCall) psList {
	if s.env.Windows && oneOf(key, "sudo gsudo") && len(c.args) > 0 && c.args[0].kind != psFlag {
		return s.call(c.args[0], &psCall{args: c.args[1:], in: c.in, piped: c.piped}) // gsudo runs cmdlets too
	}
	if s.env.Windows && cmdexe.IsBuiltin(key) && slices.ContainsFunc(c.args, psIsCmdSwitch) {
		// PowerShell refuses "rmdir /s /q dir", but what was meant is judged.
		return s.native(literal("cmd"), slices.Concat(psString("/c"), psString(key), c.args), c.in)
	}
	if c.name = s.unalias(key, c.args); strings.HasSuffix(key, ".ps1") {
		return s.runScript(name.asWord(), c)
	}
	row, ok := psCmdletNamed(c.name)
	if !ok {
		return s.native(name.asWord(), c.args, c.in)
	}
	s.bind(row, c)
	if c.params["whatif"].isTrue() || s.exhausted {
		return psUnknown(nil)
	}
	out := row.run(s, c)
	if c.has("outvariable") {
		s.set(c.get("outvariable").text(), out)
	}
	if c.has("pipelinevariable") {
		s.set(c.get("pipelinevariable").text(), s.either(out, nil))
	}
	return out
}

func psIsCmdSwitch(v psValue) bool {
	return len(v.text) >= 2 && v.text[0] == '/' && (len(v.text) == 2 || v.text[2] == ':')
}

func (s *psShell) callFunction(name string, body *pwsh.Block, c *psCall) psList {
	if slices.Contains(s.calling, body) && s.spawns > 0 && s.pauses == 0 {
		s.system(name, ForkBomb, "starts copies of itself without end")
	}
	return s.invoke(body, c.args, c.in, c.dotted)
}

// runScript follows a script file as far as the call itself has written it.
func (s *psShell) runScript(file word, c *psCall) psList {
	by := programName(file.text)
	s.unknown(by)
	file = s.fileWord(file)
	content := s.read(by, file)
	if content.from.mark(Loaded); c.dotted {
		s.indirect(by, DotSource)
		s.load(content.from)
	} else {
		scope := s.scope
		s.scope = &psScope{parent: scope}
		defer func() { s.scope = scope }()
	}
	if content.text == Hole && content.from.foreign() == "" {
		return psUnknown(c.in.origin().and(&origin{}))
	}
	s.setPlain("psscriptroot", psString(s.env.Parent(s.path(file).Abs)))
	return s.evalText(by, content.word(), c.args)
}

// native runs a program.
func (s *psShell) native(name word, args, in psList) psList {
	if lang := programName(name.text); oneOf(lang, "pwsh powershell") {
		if i := slices.IndexFunc(args, func(v psValue) bool { return v.kind == psBlock }); i >= 0 {
			s.indirect(lang, NestedShell)
			defer s.subshell()()
			return s.runBlock(args[i], s.flat(args[min(i+2, len(args)):]), in, false)
		}
	}
	name = s.tilde(name)
	return s.objects(s.run(append([]word{name}, s.argv(args)...), s.stream(in)))
}

// argv returns arguments as a program receives them.
func (s *psShell) argv(args psList) (argv []word) {
	for _, v := range s.flat(args) {
		w := v.asWord()
		if s.spend(len(w.text) / 16); v.kind == psFlag {
			if w.text = "-" + w.text; v.object != nil {
				w = s.join([]word{w, s.join(s.words(v.object.items), ",")}, ":")
			}
		}
		argv = append(argv, s.tilde(w))
	}
	return argv
}

func (s *psShell) tilde(w word) word {
	if w.text == "~" || strings.HasPrefix(w.text, "~/") || strings.HasPrefix(w.text, `~\`) {
		w.text = s.home() + w.text[1:]
	}
	return w
}

// A psCall is one use of a command.
type psCall struct {
	name          string // of the cmdlet, in lower case
	args, in      psList
	piped, dotted bool
	params        map[string]psList // by full name in lower case
	rest          psList            // the arguments that no parameter took
}

// by returns the cmdlet's name for a person to read.
func (c *psCall) by() string {
	name := []byte(c.name)
	for i, b := range name {
		if (i == 0 || name[i-1] == '-') && 'a' <= b && b <= 'z' {
			name[i] = b - 'a' + 'A'
		}
	}
	for _, part := range []string{"Item", "Property", "Request", "Method", "Task", "Policy", "Instance", "Object", "Preference", "User", "Rule"} {
		name = []byte(strings.ReplaceAll(string(name), strings.ToLower(part), part))
	}
	return string(name)
}

// get returns the values of the space-separated parameters.
func (c *psCall) get(names string) (values psList) {
	for name := range strings.SplitSeq(names, " ") {
		values = append(values, c.params[name]...)
	}
	return values
}

// has reports whether one of the space-separated parameters was given, and is not known to be off.
func (c *psCall) has(names string) bool {
	for name := range strings.SplitSeq(names, " ") {
		if !c.params[name].isFalse() {
			return true
		}
	}
	return false
}

// origin returns the origin of all that the command was given.
func (c *psCall) origin() *origin {
	from := c.in.origin().and(c.args.origin())
	for _, v := range c.args {
		if v.kind == psFlag && v.object != nil {
			from = from.and(v.object.items.origin())
		}
	}
	return from
}

// bind sorts the arguments of a cmdlet into its parameters.
func (s *psShell) bind(row psCmdlet, c *psCall) {
	c.params = map[string]psList{}
	var loose psList
	for i, named := 0, true; i < len(c.args); i++ {
		arg := c.args[i]
		if arg.kind != psFlag {
			loose = append(loose, arg)
			continue
		}
		if arg.text == "-" || !named {
			named = false
			continue
		}
		if !s.spend(16) {
			return
		}
		switch name, valued := row.parameter(strings.ToLower(arg.text)); {
		case arg.object != nil:
			c.params[name] = s.emit(nil, arg.object.items)
		case valued && i+1 < len(c.args) && c.args[i+1].kind != psFlag:
			i++
			c.params[name] = s.emit(nil, c.args[i].list())
		default:
			c.params[name] = s.automatic("true")
		}
	}
	given := func(name string) bool {
		_, ok := c.params[name]
		return ok || name == "path" && c.params["literalpath"] != nil
	}
	takesPipe := c.piped && row.piped != "" && !given(row.piped)
	for name := range strings.FieldsSeq(row.positions) {
		// Copy-Item with piped files and one argument is taken to mean a destination.
		if len(loose) > 0 && !given(name) && (!takesPipe || name != row.piped || len(loose) == len(strings.Fields(row.positions))) {
			c.params[name], loose = s.emit(nil, loose[0].list()), loose[1:]
		}
	}
	c.rest = loose
	if c.piped && row.piped != "" {
		s.bindPipeline(row, c, !given(row.piped))
	}
}

// bindPipeline gives piped objects to their parameter, and to the script blocks that stand for other values.
func (s *psShell) bindPipeline(row psCmdlet, c *psCall, free bool) {
	for _, name := range slices.Sorted(maps.Keys(c.params)) {
		if value := c.params[name]; len(value) == 1 && value[0].kind == psBlock {
			c.params[name] = s.each(c.in, "_", func() psList { return s.runBlocks(value, nil) })
		}
	}
	if free {
		c.params[row.piped] = c.in
	}
}

// parameter returns the full name of a parameter that may be shortened, and whether it takes a value.
// One that the row does not list is taken for a switch, so that no path after it is lost.
func (row psCmdlet) parameter(given string) (name string, valued bool) {
	const (
		commonSwitches = "whatif confirm verbose debug force passthru"
		commonValues   = "erroraction errorvariable warningaction warningvariable informationaction informationvariable " +
			"outvariable outbuffer pipelinevariable progressaction literalpath filter include exclude encoding credential stream"
	)
	switch given {
	case "ea", "ev", "wa", "wv", "ob", "infa", "iv", "proga":
		return given, true
	case "pv":
		return "pipelinevariable", true
	case "ov":
		return "outvariable", true
	case "lp", "pspath":
		return "literalpath", true
	case "cn":
		return "computername", true
	case "args":
		return "argumentlist", true
	case "wi":
		if !strings.Contains(row.values, " wi") { // -WindowStyle and -Width begin so too
			return "whatif", false
		}
	case "rf", "fr": // PowerShell refuses these, but what was meant is judged
		return "recurse", false
	}
	lists := [...]string{row.positions, row.switches, row.values, commonSwitches, commonValues}
	for i, list := range lists {
		if oneOf(given, list) {
			return given, i%2 == 0
		}
	}
	for i, list := range lists {
		for name := range strings.FieldsSeq(list) {
			if strings.HasPrefix(name, given) && (name != "whatif" || len(given) > 1) {
				return name, i%2 == 0
			}
		}
	}
	return given, false
}
