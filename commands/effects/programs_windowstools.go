package effects

import (
	"slices"
	"strings"
)

// windowsProgram is the table of Windows' own programs.
func windowsProgram(name string) program {
	switch name {
	case "cmd":
		return cmdProgram
	case "powershell", "pwsh", "pwsh-preview":
		return psProgram
	case "wsl":
		return winWSL
	case "runas":
		return func(a *analyser, c invocation) stream {
			return a.script(Cmd, joinWords(winParse(c.args).operands, " "), c.in)
		}
	case "conhost", "wt":
		return wrapper{chdir: "-d --startingDirectory", values: "-p -w --title", detaches: true, opaque: true}.run
	case "forfiles":
		return winForFiles
	case "mshta", "regsvr32", "rundll32", "msiexec", "wscript", "cscript":
		return winLoader

	case "where", "tasklist", "systeminfo", "hostname", "getmac", "driverquery", "ver", "chcp", "choice", "qwinsta", "quser",
		"gpresult", "tracert", "pathping", "nbtstat", "vswhere":
		return usage{}.run
	case "ipconfig":
		return winChange{act: SystemChange, detail: "changes the network settings", when: "release release6", reports: true}.run
	case "findstr":
		return winFindText
	case "find", "sort", "more", "timeout", "tree", "fc", "comp":
		return winOrPOSIX
	case "clip":
		return func(_ *analyser, c invocation) stream {
			c.in.from.mark(Shown)
			return stream{}
		}
	case "robocopy":
		return winRobocopy
	case "xcopy":
		return winXcopy
	case "attrib":
		return winAttrib
	case "sdelete", "sdelete64":
		return func(a *analyser, c invocation) stream {
			p := winParse(c.args, "p")
			for _, file := range p.operands {
				a.remove(c.name, winWildcards(file), p.has("s r"))
			}
			return stream{}
		}
	case "psexec", "psexec64":
		return winPsExec
	case "makecab", "esentutl", "replace":
		return func(a *analyser, c invocation) stream {
			if p := winParse(c.args); len(p.operands) > 1 {
				a.copy(c.name, winWildcards(p.operands[0]), p.operands[1], c.name == "replace", false)
			}
			return unknownProgram(a, c)
		}
	case "certutil":
		return winCertutil
	case "bitsadmin":
		return winBitsadmin
	}
	return winSystemProgram(name)
}

// winParse sorts arguments into switches, which begin with a slash or a dash, and operands. Names are in lower
// case and without that mark. A switch has the value after its colon, or if it is in valued the next argument.
func winParse(args []word, valued ...string) (p arguments) {
	for i := 0; i < len(args); i++ {
		arg := args[i]
		name, value, attached := strings.Cut(strings.TrimLeft(arg.text, "/-"), ":")
		if name == "" || !strings.ContainsAny(arg.text[:1], "/-") || strings.ContainsAny(name, `/\`) && len(name) > 5 {
			p.operands = append(p.operands, arg)
			continue
		}
		o := option{strings.ToLower(name), arg.with(value)}
		if !attached && i+1 < len(args) && oneOf(o.name, strings.Join(valued, " ")) {
			i++
			o.value = args[i]
		}
		p.options = append(p.options, o)
	}
	return p
}

// winOrPOSIX handles a name that both Windows and the POSIX tools installed on it use.
func winOrPOSIX(a *analyser, c invocation) stream {
	dashed := slices.ContainsFunc(c.args, func(w word) bool { return strings.HasPrefix(w.text, "-") })
	p := winParse(c.args, "o t")
	switch {
	case c.name == "find" && dashed:
		return find(a, c)
	case c.name == "find":
		return winFindText(a, c)
	case c.name == "timeout" && len(p.operands) > 1:
		return launcher(c.name)(a, c)
	case c.name == "timeout", c.name == "tree" && !dashed:
		return unknownStream(nil)
	case dashed:
		if u, ok := usageOf(c.name); ok {
			return u.run(a, c)
		}
	}
	out := a.input(c, p.operands).filtered()
	if a.apply(c.name, writes, p.values("o"), out); p.has("o") {
		return stream{}
	}
	return out
}

// winFindText handles findstr and find.
func winFindText(a *analyser, c invocation) stream {
	p := winParse(c.args)
	var letters string // findstr's switches may be run together
	var patterns []word
	for _, o := range p.options {
		if o.name == "c" && o.value.text != "" {
			patterns = append(patterns, o.value)
		} else {
			letters += o.name[:min(len(o.name), max(0, 64-len(letters)))]
		}
	}
	files := p.operands
	if len(patterns) == 0 && len(files) > 0 && !p.has("g") {
		if patterns, files = files[:1], files[1:]; c.name == "findstr" {
			patterns = literals(strings.Fields(patterns[0].text)...)
		}
	}
	search, content := Effect{By: c.name}, c.in
	if !strings.ContainsAny(letters, "vg") {
		search.Match = searchExpression("grep", arguments{}, patterns)
	}
	if len(files) > 0 {
		content = stream{}
	}
	for _, file := range files {
		e, file := search, winWildcards(file)
		if dir, name := psSplitPath(file.text); strings.Contains(letters, "s") {
			if e.Recursive, file = true, literal(dir+"."); name != "*" {
				e.narrow(name)
			}
		}
		content = content.then(a.readAs(e, file))
	}
	if strings.ContainsAny(letters, "mc") || content.from.onlyEnvironment() && search.Match != "" && winOrdinaryNames(joinWords(patterns, "|").text) {
		return keysOnly(content)
	}
	return content.filtered()
}

// winOrdinaryNames reports whether wildcards or patterns, joined by "|", pick only variables that configure tools.
func winOrdinaryNames(patterns string) bool {
	for pattern := range strings.SplitSeq(strings.ToUpper(patterns), "|") {
		name := strings.Trim(pattern, "*^$_=()")
		family, _, _ := strings.Cut(name, "_")
		if !ordinaryTopic(name) && (SecretName(name) || !oneOf(family, "DOTNET ASPNETCORE MSBUILD PROCESSOR PROGRAMFILES PROGRAM PSMODULEPATH "+
			"VS VSCMD VC VCPKG ANDROID JDK RUSTUP CMAKE USERPROFILE APPDATA COMPUTERNAME OS WSL PY JAVA NODE PYTHON CUDA")) {
			return false
		}
	}
	return true
}

func winRobocopy(a *analyser, c invocation) stream {
	var args []word
	search, excluding := Effect{By: c.name, Recursive: true}, false
	for _, arg := range c.args {
		if strings.HasPrefix(arg.text, "/") {
			excluding = oneOf(strings.ToLower(strings.TrimLeft(arg.text, "/")), "xd xf")
		} else if excluding {
			search.narrow("!" + a.env.Base(arg.text))
			continue
		}
		args = append(args, arg)
	}
	p := winParse(args)
	a.apply(c.name, writes, p.values("log unilog"), stream{})
	a.apply(c.name, edits, p.values("log+ unilog+"), stream{})
	if len(p.operands) < 2 || p.has("l ?") {
		return unknownStream(nil)
	}
	source, dest, deep := p.operands[0], p.operands[1], p.has("s e mir")
	mirrors, movesFiles, movesAll := p.has("mir purge"), p.has("mov move"), p.has("move")
	for _, name := range (arguments{operands: p.after(2)}).operandsOr("*") {
		if !a.spend(16 + (len(source.text)+len(dest.text))/16) {
			break
		}
		beneath := func(dir word) word { return winWildcards(dir.with(dir.text + `\` + name.text)) }
		if name = winWildcards(name); deep && name.text == "*" {
			a.writeAs(Effect{By: c.name, Replaces: true, Recursive: true}, dest, a.readAs(search, source))
		} else {
			a.copy(c.name, beneath(source), dest, true, false)
		}
		if mirrors {
			a.indirect(c.name, MirrorDelete)
			extra := beneath(dest)
			extra.some = true
			a.remove(c.name, extra, true)
		}
		if movesAll && name.text == "*" {
			a.move(c.name, source, dest, false)
		} else if movesFiles {
			a.move(c.name, beneath(source), dest, true)
		}
	}
	return unknownStream(nil)
}

func winXcopy(a *analyser, c invocation) stream {
	if p := winParse(c.args); len(p.operands) > 0 && !p.has("l ?") {
		source, dest := winWildcards(p.operands[0]), arguments{operands: p.after(1)}.operandsOr(".")[0]
		a.copy(c.name, source, dest, source.glob, p.has("s e"))
	}
	return unknownStream(nil)
}

func winAttrib(a *analyser, c invocation) stream {
	isChange := func(w word) bool { return len(w.text) == 2 && strings.ContainsAny(w.text[:1], "+-") }
	if slices.ContainsFunc(c.args, isChange) {
		p := winParse(slices.DeleteFunc(slices.Clone(c.args), isChange))
		for _, file := range p.operandsOr("*") {
			a.chmod(c.name, winWildcards(file), p.has("s"))
		}
	}
	return unknownStream(nil)
}

func winCertutil(a *analyser, c invocation) stream {
	p := winParse(c.args, "p")
	switch files := p.operands; {
	case p.has("addstore delstore importpfx delkey repairstore"):
		a.system(c.name, SystemChange, "changes a certificate store")
	case p.has("exportpfx"):
		a.system(c.name, SecretStore, "exports a private key")
	case len(files) == 0:
	case p.has("hashfile"):
		return keysOnly(a.read(c.name, files[0]))
	case p.has("urlcache verifyctl"):
		a.fetchOrSend(c.name, files[0], joinWords(p.after(1), " "))
	case p.has("encode encodehex decode decodehex"):
		content := unknownStream(a.read(c.name, files[0]).from)
		if p.has("decode decodehex") {
			content.from = decoded(content.from)
		}
		a.apply(c.name, writes, p.after(1), content)
	default:
		a.unknown(c.name)
	}
	return unknownStream(nil)
}

func winBitsadmin(a *analyser, c invocation) stream {
	p := winParse(c.args, "priority")
	if n := len(p.operands); p.has("transfer addfile") && n >= 2 {
		if remote, local := p.operands[n-2], p.operands[n-1]; p.has("upload") {
			a.fetchOrSend(c.name, local, remote)
		} else {
			a.fetchOrSend(c.name, remote, local)
		}
	}
	return winChange{act: TaskChange, detail: "has a job run a program later", when: "setnotifycmdline"}.run(a, c)
}

// winLoader handles the programs that run a script, library or installer, which may come from a URL.
func winLoader(a *analyser, c invocation) stream {
	line := joinWords(c.args, " ")
	if text := strings.ToLower(line.text); containsAny(text, "http:// https://") {
		a.code(c.name, a.network(c.name, line.text, nil).word(), func(string) stream { return stream{} })
	} else if containsAny(text, "javascript: vbscript:") {
		a.code(c.name, literal(Hole), nil)
	} else if strings.Contains(text, "minidump") {
		a.system(c.name, SecretStore, "copies the memory of a process")
	}
	p := winParse(c.args)
	for _, file := range p.operands {
		a.runFile(c.name, "", file, stream{})
	}
	if c.name == "regsvr32" && len(p.operands) > 0 {
		a.system(c.name, RegistryChange, "registers a library with the system")
	}
	return winChange{act: PackageRemoval, detail: "removes software from the machine", when: "x uninstall"}.run(a, c)
}

func winWSL(a *analyser, c invocation) stream {
	p := parseLeading(c.args, "-d -u --distribution --user --cd --shell-type")
	defer a.subshell()()
	a.unknown(c.name)
	if a.posix = true; p.operand(0) == "~" {
		p.options, p.operands = append(p.options, option{"--cd", p.operands[0]}), p.after(1)
	}
	if dir := p.value("--cd"); dir.text != "" {
		a.chdir(a.toolPath(dir.text))
	}
	switch {
	case p.has("--unregister"):
		a.system(c.name, DataLoss, "deletes a Linux distribution and all its files")
	case p.has("--mount --unmount"):
		a.system(c.name, DiskChange, "attaches or detaches a disk")
	case p.has("--install --uninstall"):
		a.system(c.name, SystemChange, "changes the features of Windows")
	case p.has("--export"):
		a.apply(c.name, writes, p.after(1), stream{})
	case p.has("-l -t -s --list --status --version --help --shutdown --terminate --set-default --set-version --update --import"):
	case p.has("-e --exec"):
		return a.run(p.operands, c.in)
	case len(p.operands) == 0:
		return posixShell(a, invocation{name: c.name, in: c.in})
	default: // the default shell reads the line, in which arguments with spaces are quoted
		words := slices.Clone(p.operands)
		for i, w := range words {
			if len(words) > 1 && strings.ContainsAny(w.text, " \t") {
				words[i].text = `"` + strings.ReplaceAll(w.text, `"`, `\"`) + `"`
			}
		}
		return a.script(Shell, joinWords(words, " "), c.in)
	}
	return unknownStream(nil)
}

// winForFiles runs a command for each file that it finds.
func winForFiles(a *analyser, c invocation) stream {
	p := winParse(c.args, "p m c d")
	dir, name := arguments{operands: p.values("p")}.operandsOr(".")[0], arguments{operands: p.values("m")}.operandsOr("*")[0]
	levels := `\`
	if p.has("s") {
		levels = `\**\`
	}
	file := `"` + winWildcards(literal(a.path(dir).Abs+levels+name.text)).text + `"`
	command := p.value("c")
	if !a.spend(strings.Count(command.text, "@") * len(file)) {
		return stream{}
	}
	command.text = strings.NewReplacer("@path", file, "@file", file, "@relpath", file, "@PATH", file, "@FILE", file, "0x22", `"`).Replace(command.text)
	return a.script(Cmd, command, stream{})
}

func winPsExec(a *analyser, c invocation) stream {
	defer a.subshell()()
	a.unknown(c.name)
	if len(c.args) > 0 && strings.HasPrefix(c.args[0].text, `\\`) {
		if host := c.args[0].text[2:]; host != "." && !isLoopback(host) {
			a.indirect(c.name, RemoteCommand)
			a.remote, a.server = true, Display(host)
		}
		c.args = c.args[1:]
	}
	return a.run(parseLeading(c.args, "-u -p -n -w -r").operands, c.in)
}
