package effects

import (
	"slices"
	"strings"

	"wakebook/commands/effects/cmdexe"
)

// command follows one of cmd's own commands, and hands any other to the program table.
func (s *cmdShell) command(name, tail string, in stream) stream {
	if strings.ContainsAny(name, " \t") && !strings.ContainsAny(name, `\/`) { // a variable that held a whole command
		name, tail = cmdexe.SplitName(name + tail)
	}
	by := strings.ToLower(name)
	if by == "goto" {
		s.jump(tail)
	}
	if oneOf(programName(by), "timeout ping sleep pause choice waitfor exit goto") {
		s.pauses++
	}
	switch {
	case name == "":
		return stream{}
	case len(name) == 2 && hasDrive(name):
		if !strings.EqualFold(name, s.dir[:min(2, len(s.dir))]) {
			s.chdir(literal(name + `\`))
		}
		return stream{}
	case !cmdexe.IsBuiltin(name):
		return s.startProgram(s.text(cmdexe.Unquote(name)), s.text(tail), in)
	case strings.TrimSpace(tail) == "/?" || !s.spend(len(tail)):
		return unknownStream(nil)
	}
	switch by {
	case "echo":
		return s.text(tail[min(1, len(tail)):] + "\n").stream()
	case "set":
		return s.set(strings.TrimSpace(tail), in)
	case "setlocal":
		s.delayed = s.delayed || strings.Contains(strings.ToLower(tail), "enabledelayedexpansion")
	case "cd", "chdir", "pushd", "popd":
		return s.changeDir(by, strings.TrimSpace(tail))
	case "call":
		if !strings.HasPrefix(strings.TrimSpace(tail), ":") { // the lines after a label are followed where they stand
			return s.eval(by, strings.ReplaceAll(tail, "%%", "%"), in)
		}
	case "start":
		return s.start(tail, in)
	case "assoc", "ftype":
		if strings.Contains(tail, "=") {
			s.system(by, RegistryChange, "changes which program opens a kind of file")
		}
	case "date", "time":
		if tail = strings.TrimSpace(tail); tail != "" && !strings.EqualFold(tail, "/t") {
			s.system(by, SystemChange, "sets the clock")
		}
		return unknownStream(nil)
	default:
		return s.fileCommand(by, tail)
	}
	return stream{}
}

func (s *cmdShell) fileCommand(by, tail string) (out stream) {
	var files []word
	var switches []string
	for _, field := range cmdexe.Fields(tail) {
		if !s.spend(16) {
			return stream{}
		}
		if field.Switch {
			switches = append(switches, field.Text)
		} else {
			files = append(files, s.file(field.Text))
		}
	}
	has := func(name string) bool { return slices.Contains(switches, name) }
	switch by {
	case "type":
		for _, file := range files {
			out = out.then(s.read(by, file))
		}
	case "dir":
		return s.dirListing(files, has("b"), has("s"))
	case "md", "mkdir":
		for _, file := range files {
			s.create(by, file)
		}
	case "rd", "rmdir":
		if has("s") {
			s.apply(by, deletesTree, files, stream{})
		} else {
			s.apply(by, edits, files, stream{}) // it removes only empty folders
		}
	case "del", "erase":
		for _, file := range files {
			s.remove(by, s.filesOf(file, has("s")), false)
		}
	case "copy", "move":
		s.transfer(by, files)
	case "ren", "rename":
		if len(files) == 2 {
			s.rename(by, files[0], files[1])
		}
	case "mklink":
		switch {
		case len(files) != 2:
		case has("h"):
			s.copy(by, files[1], files[0], false, false)
		case has("j"):
			s.link(by, literal(s.path(files[1]).Abs), files[0])
		default:
			s.link(by, files[1], files[0])
		}
	}
	return out
}

// filesOf returns the files that del means by a name: those inside it if it is a folder, and with deep those of
// that name at any depth. Without a disk, a name with neither dot nor wildcard is taken for a folder under deep.
func (s *cmdShell) filesOf(file word, deep bool) word {
	dir, name := psSplitPath(file.text)
	p := s.path(file)
	if !file.glob && (p.Through || oneOf(name, ". ..") || p.Known() && s.env.IsDir(p.Abs) ||
		deep && s.env.Disk == nil && (strings.LastIndexByte(name, '.') <= 0 && !strings.HasPrefix(name, ".env"))) {
		dir, name, file.glob = file.text+`\`, "*", true
	}
	if deep {
		dir, file.glob = dir+`**\`, true
	}
	return file.with(dir + name)
}

func (s *cmdShell) dirListing(files []word, bare, deep bool) stream {
	if !bare {
		return unknownStream(nil)
	}
	if len(files) == 0 {
		files = literals(".")
	}
	for i, file := range files {
		dir, name := psSplitPath(file.text)
		if oneOf(name, ". ..") || name == "" || !file.glob && !deep {
			dir, name = file.text+`\`, "*"
		}
		if deep {
			dir += `**\`
		} else {
			dir = "" // it prints names alone
		}
		files[i] = word{text: dir + name, glob: true}
	}
	return pathStream(files...)
}

// transfer follows copy and move. Copy joins sources that are written as a+b.
func (s *cmdShell) transfer(by string, files []word) {
	dest := literal(".")
	if len(files) > 1 {
		files, dest = files[:len(files)-1], files[len(files)-1]
	}
	for _, file := range files {
		if by == "move" {
			s.move(by, file, dest, file.glob && !dest.glob)
			continue
		}
		for part := range strings.SplitSeq(file.text, "+") {
			if part != "" && s.spend(4) {
				s.copy(by, file.with(part), dest, file.glob && !dest.glob, false)
			}
		}
	}
}

func (s *cmdShell) changeDir(by, tail string) stream {
	if len(tail) >= 2 && strings.EqualFold(tail[:2], "/d") {
		tail = strings.TrimSpace(tail[2:])
	}
	switch last := len(s.dirs) - 1; {
	case by == "popd":
		if last >= 0 {
			s.dir, s.dirs = s.dirs[last], s.dirs[:last]
		}
	case tail == "":
		return stream{text: s.dir + "\n"}
	default:
		if by == "pushd" {
			s.dirs = append(s.dirs, s.dir)
		}
		s.enter(s.file(cmdexe.Unquote(tail)))
	}
	return stream{}
}

func (s *cmdShell) set(tail string, in stream) stream {
	mode := ""
	if len(tail) >= 2 && tail[0] == '/' {
		mode, tail = strings.ToLower(tail[:2]), strings.TrimSpace(tail[2:])
	}
	if inner, quoted := strings.CutPrefix(tail, `"`); quoted {
		if tail = inner; strings.Contains(inner, `"`) {
			tail = inner[:strings.LastIndexByte(inner, '"')]
		}
	}
	name, value, assigns := strings.Cut(tail, "=")
	switch {
	case mode == "/a":
		s.setenv(name, literal(Hole))
	case mode == "/p":
		s.export(name, word{text: Hole, from: in.from})
		return s.text(value).stream()
	case assigns:
		s.export(name, s.text(value))
	case !known(name):
		s.load(s.text(name).from)
	case !winOrdinaryNames(name):
		return s.dumpEnv("set") // it lists the variables whose names begin so
	}
	return stream{}
}

// start follows the command after start's title and switches.
func (s *cmdShell) start(tail string, in stream) stream {
	defer s.subshell()()
	waits, titled := false, false
	for {
		first, rest := cmdexe.CutWord(tail)
		switch option := strings.ToLower(first); {
		case strings.HasPrefix(first, `"`) && !titled:
			titled = true
		case option == "/d":
			first, rest = cmdexe.CutWord(rest)
			s.chdir(s.text(cmdexe.Unquote(first)))
		case strings.HasPrefix(first, "/"):
			waits = waits || option == "/wait" || option == "/w"
		default:
			if !waits {
				s.detach("start")
				s.spawns++
			}
			if oneOf(first, "%0 %~f0") {
				s.system("start", ForkBomb, "starts copies of itself without end")
			}
			return s.code("start", literal("start"), func(string) stream {
				name, tail := cmdexe.SplitName(tail)
				return s.command(name, tail, in)
			})
		}
		tail = rest
	}
}
