package effects

import (
	"encoding/base64"
	"strings"
	"unicode/utf16"

	"wakebook/commands/effects/cmdexe"
)

// psLaunchCmdlet is the table of cmdlets that run code or programs.
func psLaunchCmdlet(name string) psCmdlet {
	const runs = "argumentlist filepath computername hostname session containerid vmname inputobject name initializationscript " +
		"workingdirectory throttlelimit username keyfilepath port configurationname"
	switch name {
	case "invoke-expression":
		return psCmdlet{positions: "command", piped: "command", run: psInvokeExpression}
	case "invoke-command", "start-job", "start-threadjob", "enter-pssession":
		return psCmdlet{values: "scriptblock command " + runs, run: psInvokeCommand}
	case "measure-command":
		return psCmdlet{positions: "expression", run: func(s *psShell, c *psCall) psList {
			return psTested(s.runBlocks(c.get("expression"), nil).origin())
		}}
	case "start-process":
		return psCmdlet{positions: "filepath argumentlist", switches: "wait nonewwindow", run: psStartProcess,
			values: "path workingdirectory verb windowstyle environment redirectstandardoutput redirectstandarderror redirectstandardinput"}
	case "invoke-item":
		return psCmdlet{positions: "path", piped: "path", run: func(s *psShell, c *psCall) psList {
			for _, item := range s.paths(c) {
				s.runFile(c.by(), "", item.word, stream{})
			}
			return nil
		}}
	case "import-module", "remove-module":
		return psCmdlet{positions: "name", values: "argumentlist minimumversion requiredversion prefix scope", run: func(s *psShell, c *psCall) psList {
			s.indirect(c.by(), ModuleState)
			for _, module := range s.words(c.get("name")) {
				s.runScript(module, &psCall{dotted: true})
			}
			return nil
		}}
	case "add-type":
		return psCmdlet{positions: "typedefinition", values: "assemblyname memberdefinition name namespace path language", run: func(s *psShell, c *psCall) psList {
			if code := c.get("typedefinition memberdefinition"); len(code) > 0 {
				s.indirect(c.by(), NativeEscape)
				s.code(c.by(), s.join(s.words(code), "\n"), s.cSharp)
			}
			return nil
		}}
	}
	return psCmdlet{}
}

// cSharp finds the calls of File and Directory in C# code whose first argument is a string.
func (s *psShell) cSharp(code string) stream {
	s.unknown("Add-Type")
	for s.spend(psValueCost) {
		before, after, found := strings.Cut(code, "(")
		if code = after; !found {
			break
		}
		callee := strings.ToLower(before[strings.LastIndexAny(before, " \t\r\n=;{")+1:])
		dot := strings.LastIndexByte(callee, '.')
		args, _, _ := strings.Cut(strings.TrimLeft(after[:min(len(after), 1024)], " @"), ")")
		if class := psClass(callee[:max(dot, 0)]); oneOf(class, "file directory") && strings.HasPrefix(args, `"`) {
			path, rest, _ := strings.Cut(args[1:], `"`)
			if !strings.HasPrefix(strings.TrimLeft(after, " "), "@") {
				path = strings.ReplaceAll(path, `\\`, `\`)
			}
			values := psArgs{psString(path)}
			if strings.Contains(rest, ",") {
				values = append(values, psUnknown(nil))
			}
			s.static(class, callee[dot+1:], values)
		}
	}
	return stream{}
}

func psInvokeExpression(s *psShell, c *psCall) (out psList) {
	s.indirect(c.by(), NestedShell)
	code := c.get("command")
	if len(code) == 1 && code[0].kind == psBlock {
		return s.runBlocks(code, nil)
	}
	text := s.join(s.words(code), "\n")
	if strings.Trim(text.text, Hole+" \r\n") == "" && text.from != nil && text.from.foreign() == "" {
		s.load(text.from) // a script on disk, or the output of a tool that sets up the environment
		s.unknown(c.by())
		return nil
	}
	if len(code) == 0 {
		text.text = Hole
	}
	return s.evalText(c.by(), text, nil)
}

func psInvokeCommand(s *psShell, c *psCall) (out psList) {
	blocks, hosts := c.get("scriptblock command initializationscript"), c.get("computername hostname session containerid vmname")
	for _, v := range c.rest {
		if v.kind == psBlock || len(blocks) == 0 && len(c.rest) == 1 && c.name != "enter-pssession" {
			blocks = append(blocks, v)
		} else {
			hosts = append(hosts, v)
		}
	}
	if strings.HasPrefix(c.name, "start") {
		defer s.job(c.by())()
	}
	if c.has("workingdirectory") {
		s.chdir(s.fileWord(literal(c.get("workingdirectory").text())))
	}
	if host := hosts.text(); len(hosts) > 0 && host != "." && !isLoopback(host) {
		s.unknown(c.by())
		s.indirect(c.by(), RemoteCommand)
		s.network(c.by(), host, c.origin())
		defer s.subshell()()
		s.remote, s.server = true, Display(host)
	}
	for _, file := range s.words(c.get("filepath")) {
		out = s.emit(out, s.runScript(file, &psCall{args: c.get("argumentlist")}))
	}
	for _, block := range blocks {
		if block.kind == psBlock {
			out = s.emit(out, s.runBlock(block, c.get("argumentlist"), c.in, false))
		} else {
			out = s.emit(out, s.evalText(c.by(), block.asWord(), nil))
		}
	}
	return out
}

func psStartProcess(s *psShell, c *psCall) psList {
	if c.has("wait") {
		defer s.subshell()()
	} else {
		defer s.job(c.by())()
	}
	in := s.stream(s.content(c.by(), s.items(c.get("redirectstandardinput"), false), true))
	outputs := s.items(c.get("redirectstandardoutput"), false)
	s.put(Effect{By: c.by(), Replaces: true}, s.items(c.get("redirectstandarderror"), false), nil)
	dir := s.dir
	for _, item := range s.items(c.get("workingdirectory"), false) {
		s.chdir(item.word)
	}
	var out stream
	for _, program := range s.words(c.get("filepath path")) {
		out = out.then(s.startProgram(s.tilde(program), s.join(s.words(append(c.get("argumentlist"), c.rest...)), " "), in))
	}
	if s.dir = dir; len(outputs) == 0 {
		out.from.mark(Shown)
	}
	s.put(Effect{By: c.by(), Replaces: true}, outputs, s.objects(out))
	return psProcesses(literals(Hole))
}

// startProgram runs a program whose arguments are one line of text, which the program splits itself.
func (a *analyser) startProgram(program, line word, in stream) stream {
	if !a.spend(len(line.text)) {
		return stream{}
	}
	if strings.Contains(program.text, "://") {
		return a.network("browser", program.text, program.from)
	}
	if programName(program.text) == "cmd" {
		return a.cmdLine(line, in)
	}
	// Unlike PowerShell itself, cmd and Start-Process look in the current folder first.
	for _, extension := range [...]string{"", ".exe", ".bat", ".cmd"} {
		if len(a.files) == 0 {
			break
		}
		file := a.path(program.with(program.text + extension)).Abs
		if _, ok := a.files[a.pathKey(file)]; ok {
			program.text = file
			break
		}
	}
	argv := []word{program}
	for _, arg := range cmdexe.Argv(line.text) {
		w := word{text: arg, glob: strings.ContainsAny(arg, "*?") && a.env.Windows}
		if !known(arg) {
			w.from = line.from
		}
		argv = append(argv, w)
	}
	return a.run(argv, in)
}

// psProgram handles powershell and pwsh when they are started as programs.
func psProgram(a *analyser, c invocation) stream {
	a.indirect(c.name, NestedShell)
	defer a.subshell()()
	a.posix = false
	run := func(text word, in stream) stream {
		s := a.newPowerShell(in)
		return s.stream(s.evalText(c.name, text, nil))
	}
	args, file := c.args, c.name != "powershell" // what a first operand is
	for len(args) > 0 && len(args[0].text) > 1 && strings.ContainsAny(args[0].text[:1], "-/") && !strings.Contains(args[0].text[1:], "/") {
		name, _, _ := strings.Cut(strings.ToLower(strings.TrimLeft(args[0].text, "-/")), ":")
		is := func(full string, least int) bool { return len(name) >= least && strings.HasPrefix(full, name) }
		if args = args[1:]; is("command", 1) || is("commandwithargs", 8) || name == "cwa" || is("file", 1) {
			file = name[0] == 'f'
			break
		}
		switch {
		case is("help", 1), name == "?", is("version", 1) && len(args) == 0:
			return unknownStream(nil)
		case len(args) == 0:
		case is("encodedcommand", 1), name == "ec":
			return run(psDecodeCommand(args[0]), c.in)
		case is("workingdirectory", 2), name == "wd":
			a.chdir(a.toolPath(args[0].text))
			fallthrough
		case is("executionpolicy", 2), is("windowstyle", 1), is("inputformat", 3), is("outputformat", 1), is("version", 1),
			is("configurationname", 4), is("settingsfile", 3), is("psconsolefile", 1), oneOf(name, "ep if of"):
			args = args[1:]
		}
	}
	switch {
	case len(args) == 0 || args[0].text == "-":
		if a.unknown(c.name); c.in.text == Hole && c.in.from != nil && c.in.from.foreign() == "" {
			return unknownStream(c.in.from.and(&origin{shell: true}))
		}
		return unknownStream(run(c.in.word(), stream{}).from.and(&origin{shell: true}))
	case file && !strings.ContainsAny(args[0].text, " ;|") || strings.HasSuffix(strings.ToLower(args[0].text), ".ps1") && file:
		s := a.newPowerShell(c.in)
		call := &psCall{}
		for _, w := range args[1:] {
			if name, flag := strings.CutPrefix(w.text, "-"); flag {
				call.args = append(call.args, psValue{word: literal(name), kind: psFlag})
			} else {
				call.args = append(call.args, psValue{word: w})
			}
		}
		return s.stream(s.runScript(args[0], call))
	}
	return run(joinWords(args, " "), c.in)
}

// psDecodeCommand returns the script of -EncodedCommand. One that cannot be read here counts as decoded text.
func psDecodeCommand(w word) word {
	if data := psFromBase64(w.text); data != Hole {
		return w.with(psFromUTF16(data))
	}
	return word{text: Hole, from: decoded(w.from)}
}

// psFromBase64 returns the bytes that text stands for, or a hole.
func psFromBase64(text string) string {
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.Join(strings.Fields(text), ""), "="))
	if err != nil {
		return Hole
	}
	return string(data)
}

func psFromUTF16(data string) string {
	if !known(data) {
		return Hole
	}
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = uint16(data[2*i]) | uint16(data[2*i+1])<<8
	}
	return string(utf16.Decode(units))
}

func psToUTF16(text string) string {
	if !known(text) {
		return Hole
	}
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = append(data, byte(unit), byte(unit>>8))
	}
	return string(data)
}
