package effects

import (
	"slices"
	"strings"
)

// builtin follows a command that changes the shell itself, and hands any other to the program table.
func (s *shell) builtin(argv []word, in stream) stream {
	for len(argv) > 1 && oneOf(argv[0].text, "builtin command noglob") && !strings.HasPrefix(argv[1].text, "-") {
		argv = argv[1:]
	}
	name, args := argv[0].text, argv[1:]
	switch name {
	case "cd", "pushd", "popd":
		s.changeDir(name, parseArgs(args).operands)
	case "eval":
		s.indirect(name, NestedShell)
		text := joinWords(args, " ")
		if strings.Trim(text.text, Hole+" ") == "" && text.from.foreign() == "" && text.from != nil {
			s.load(text.from) // the output of a tool that sets up the environment, or a settings file
			s.unknown(name)
			break
		}
		return s.eval(name, text, in)
	case "source", ".":
		if len(args) > 0 {
			return s.sourceFile(args[0], in)
		}
	case "read", "mapfile", "readarray":
		s.readInto(name, args, in)
	case "set":
		if len(args) == 0 {
			return s.dumpEnv(name)
		}
		s.traces = (s.traces || parseLeading(args).has("-x -v") || mentions(args, "xtrace")) && !mentions(args, "+x +v +o")
		if p := parseLeading(args, "-o"); p.dashes >= 0 {
			s.args = slices.Concat(s.lookup("0"), p.operands)
		}
	case "shift":
		if len(s.args) > 1 {
			s.args = slices.Concat(s.args[:1], s.args[2:])
			s.spend(len(s.args))
		}
	case "unset":
		for _, w := range parseArgs(args).operands {
			s.set(w.text, literal(""))
			delete(s.funcs, w.text)
		}
	case "alias":
		s.alias(args)
	case "trap":
		if p := parseLeading(args); len(p.operands) > 1 {
			defer s.fork()()
			return s.eval(name, p.operands[0], stream{})
		}
	case "shopt", "setopt":
		s.dotglob = s.dotglob || slices.ContainsFunc(args, func(w word) bool { return oneOf(w.text, "dotglob globdots") })
	case "exit", "return":
		s.exited = true
	case "disown":
		s.detach(name)
	case "printf":
		if len(args) > 2 && args[0].text == "-v" {
			s.set(args[1].text, printf(s.analyser, invocation{args: args[2:]}).word())
			break
		}
		fallthrough
	default:
		return s.run(argv, in)
	}
	return stream{}
}

func (s *shell) changeDir(by string, operands []word) {
	from, to := s.dir, s.variable("HOME")
	switch {
	case by == "popd" && len(s.dirs) > 0:
		to, s.dirs = literal(s.dirs[len(s.dirs)-1]), s.dirs[:len(s.dirs)-1]
	case by != "cd" && len(operands) == 0:
		to = literal(Hole)
	case len(operands) == 0:
	case operands[0].text == "-":
		to = s.variable("OLDPWD")
	default:
		to = operands[0]
	}
	if by == "pushd" {
		s.dirs = append(slices.Clip(s.dirs), from)
		s.spend(len(s.dirs))
	}
	s.chdir(to)
	s.set("OLDPWD", literal(from))
}

// load records that variables are set from text that is not known.
func (a *analyser) load(from *origin) {
	from.mark(Loaded)
	a.loaded = a.loaded.and(from)
}

func (s *shell) sourceFile(file word, in stream) stream {
	s.indirect("source", DotSource)
	s.unknown("source")
	content := in
	if file.text != "/dev/stdin" {
		content = s.read("source", file)
	}
	if s.load(content.from); s.traces {
		content.from.mark(Shown)
	}
	if content.text == Hole && content.from.foreign() == "" {
		return stream{}
	}
	return s.eval("source", content.word(), stream{})
}

// readInto follows read and mapfile, which set variables from the input.
func (s *shell) readInto(by string, args []word, in stream) {
	valued := "-d -n -N -p -t -u -i"
	if by != "read" {
		valued = "-d -n -O -s -u -C -c"
	}
	names := parseArgs(args, valued).operands
	if len(names) == 0 {
		names = literals("REPLY")
	}
	s.spend(len(in.text) / 4)
	values := in.items(lines)
	if len(values) == 0 || len(names) > 1 {
		values = []word{{text: Hole, from: in.from}}
	}
	for _, name := range names {
		s.set(name.text, values...)
	}
}

func (s *shell) alias(args []word) {
	for _, w := range args {
		if name, text, ok := strings.Cut(w.text, "="); ok {
			s.indirect("alias", Shadowing)
			if s.aliases == nil {
				s.aliases = map[string]string{}
			}
			s.aliases[name] = text
		}
	}
}
