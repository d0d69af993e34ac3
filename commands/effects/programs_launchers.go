package effects

import (
	"slices"
	"strings"
)

// A wrapper is a row of the table of programs that run the rest of their command line.
type wrapper struct {
	verbs    string // if set, the subcommands that do so
	values   string // options that take a value
	chdir    string // options that name the folder to run in
	script   string // options whose value is a shell script
	skip     int    // operands before the command
	joined   bool   // the command is joined up and given to a shell
	detaches bool
	opaque   bool // the wrapper may write files itself
}

// launcher is the table of programs that run other programs.
func launcher(name string) program {
	switch name {
	case "sh", "bash", "zsh", "dash", "ksh", "ash", "mksh", "fish", "csh", "tcsh":
		return posixShell
	case "env":
		return env
	case "xargs", "parallel":
		return xargs
	case "command":
		return command
	case "builtin", "busybox", "toybox", "unbuffer", "chronic", "winpty", "shx", "cross-env", "proxychains", "torsocks":
		return wrapper{}.run
	case "exec":
		return wrapper{values: "-a"}.run
	case "sudo", "doas", "pkexec", "run0", "gsudo":
		return wrapper{values: "-u -g -p -h -C -R -T -U --user --group", chdir: "-D --chdir"}.run
	case "su", "runuser":
		return su
	case "nice", "ionice", "stdbuf", "caffeinate":
		return wrapper{values: "-n -c -i -o -e --adjustment"}.run
	case "time", "strace", "ltrace", "valgrind", "xvfb-run", "unshare", "nsenter", "fakeroot", "firejail", "sshpass":
		return wrapper{values: "-o -f -e -p -s -t --format --output", opaque: true}.run
	case "timeout", "gtimeout":
		return wrapper{values: "-s -k --signal --kill-after", skip: 1}.run
	case "taskset", "chrt", "chroot", "setarch", "gosu", "faketime":
		return wrapper{skip: 1}.run
	case "flock":
		return wrapper{values: "-w -E --timeout", script: "-c --command", skip: 1, opaque: true}.run
	case "nohup", "setsid", "daemonize":
		return wrapper{detaches: true, opaque: true}.run
	case "systemd-run":
		return func(a *analyser, c invocation) stream {
			if slices.ContainsFunc(parseLeading(c.args).options, func(o option) bool { return strings.HasPrefix(o.name, "--on-") }) {
				a.system(c.name, TaskChange, "changes the scheduled tasks")
			}
			return wrapper{values: "-p -u --property --unit", detaches: true, opaque: true}.run(a, c)
		}
	case "screen":
		return wrapper{values: "-S -t", detaches: true, opaque: true}.run
	case "tmux":
		return wrapper{verbs: "new new-session new-window split-window send-keys", values: "-s -t -n -L", chdir: "-c", joined: true, detaches: true, opaque: true}.run
	case "watch":
		return wrapper{values: "-n --interval", joined: true}.run
	case "script":
		return wrapper{script: "-c --command", skip: 1, opaque: true}.run
	case "nix-shell":
		return wrapper{script: "--run --command", skip: 99, opaque: true}.run
	case "npx", "bunx", "pnpx", "uvx":
		return wrapper{values: "-p --package --from --with", script: "-c --call", opaque: true}.run
	case "npm", "pnpm", "yarn":
		return nodePackages
	case "uv":
		return uv
	case "poetry", "pipenv", "pdm", "hatch", "rye", "pipx", "pixi", "conda", "mamba", "micromamba":
		return pythonRunner
	case "bundle", "mise", "asdf", "rbenv", "pyenv", "doppler", "infisical":
		return wrapper{verbs: "exec run", opaque: true}.run
	case "direnv":
		return wrapper{verbs: "exec", skip: 1, opaque: true}.run
	case "dotenv", "dotenvx", "env-cmd":
		return dotenv
	}
	return interpreter(name)
}

func (w wrapper) run(a *analyser, c invocation) stream {
	p := parseLeading(c.args, w.values, w.chdir, w.script)
	if w.verbs != "" {
		if !oneOf(p.operand(0), w.verbs) {
			return unknownProgram(a, c)
		}
		p = parseLeading(p.after(1), w.values, w.chdir, w.script)
	}
	if w.opaque {
		a.unknown(c.name)
	}
	if w.detaches {
		a.detach(c.name)
	}
	defer a.subshell()()
	if dir := p.value(w.chdir); dir.text != "" {
		a.chdir(dir)
	}
	for _, file := range p.values("--env-file") {
		a.load(a.read(c.name, file).from)
	}
	script, argv := p.value(w.script), p.after(w.skip)
	if len(argv) > 1 && oneOf(argv[0].text, w.script) {
		script = argv[1]
	}
	if w.joined {
		script = joinWords(argv, " ")
	}
	if script.text != "" {
		return a.script(Shell, script, c.in)
	}
	if argv = a.exportAll(argv); len(argv) == 0 && c.name == "sudo" && p.has("-s -i") {
		argv = literals("sh")
	}
	return a.run(argv, c.in)
}

// exportAll applies the NAME=value words at the start of a command, and returns the rest.
func (a *analyser) exportAll(argv []word) []word {
	for ; len(argv) > 0; argv = argv[1:] {
		name, value, assigns := strings.Cut(argv[0].text, "=")
		if !assigns && (argv[0].text != Hole || argv[0].from == nil || argv[0].from.foreign() != "" || len(argv) == 1) {
			break
		}
		a.export(name, argv[0].with(value))
	}
	return argv
}

func env(a *analyser, c invocation) stream {
	p := parseLeading(c.args, "-u -C -S --unset --chdir --split-string")
	defer a.subshell()()
	if dir := p.value("-C --chdir"); dir.text != "" {
		a.chdir(dir)
	}
	if p.operand(0) == "-" {
		p.operands = p.after(1)
	}
	if split := p.value("-S --split-string"); split.text != "" {
		return a.script(Shell, joinWords(append([]word{split}, p.operands...), " "), c.in)
	}
	argv := a.exportAll(p.operands)
	if len(argv) == 0 && !p.has("-i --ignore-environment --help --version") {
		return a.dumpEnv(c.name)
	}
	return a.run(argv, c.in)
}

func command(a *analyser, c invocation) stream {
	p := parseLeading(c.args)
	if p.has("-v -V") {
		return pathText(a, invocation{name: "which", args: p.operands})
	}
	return a.run(p.operands, c.in)
}

func su(a *analyser, c invocation) stream {
	p := parseArgs(c.args, "-c -s -u -g --command --shell")
	switch {
	case p.has("-c --command"):
		return a.script(Shell, p.value("-c --command"), c.in)
	case p.has("-u"):
		return a.run(p.operands, c.in)
	}
	return posixShell(a, invocation{name: c.name, in: c.in})
}

// dotenv runs a command with a settings file loaded, or prints that file.
func dotenv(a *analyser, c invocation) stream {
	const valued = "-e -f -c -v --file"
	p := parseLeading(c.args, valued)
	file := p.value("-e -f --file")
	if file.text == "" {
		file.text = ".env"
	}
	content := a.read(c.name, file)
	if a.unknown(c.name); oneOf(p.operand(0), "list get") || p.has("-p") {
		return content
	}
	if a.load(content.from); p.operand(0) == "run" {
		p = parseLeading(p.after(1), valued)
	}
	return a.run(p.operands, c.in)
}

func pythonRunner(a *analyser, c invocation) stream {
	return wrapper{verbs: "run", values: "-n -p --name --prefix --with --python --env-file --extra --group", chdir: "--cwd --directory", opaque: true}.run(a, c)
}

func uv(a *analyser, c invocation) stream {
	if p := parseArgs(c.args, "-p --python --prompt"); p.operand(0) == "venv" {
		a.apply(c.name, makes, p.after(1), stream{})
	}
	return pythonRunner(a, c)
}

func nodePackages(a *analyser, c invocation) stream {
	p := parseLeading(c.args, "--prefix -C --dir --cwd --filter -w")
	switch verb := p.operand(0); {
	case oneOf(verb, "install i ci add uninstall remove rm update upgrade") || c.name == "yarn" && len(c.args) == 0:
		a.installPackages(c)
	case verb == "unpublish" && !mentions(c.args, "--dry-run"):
		a.system(c.name, DataLoss, "removes a published package")
	case oneOf(verb, "rimraf prisma"):
		return a.run(p.operands, c.in)
	case verb == "config" && oneOf(p.operand(1), "set delete") && !mentions(c.args, "--location=project project") && c.name != "yarn":
		a.modify(c.name, literal(a.home()+"/.npmrc"), stream{})
	case verb == "config" && mentions(p.after(1), "get") && containsAny(strings.ToLower(joinWords(p.operands, " ").text), "_auth token"):
		a.system(c.name, SecretStore, "prints the registry token")
	}
	return wrapper{verbs: "exec dlx x", values: "--prefix --filter --package", chdir: "-C --dir --cwd", script: "-c --call", opaque: true}.run(a, c)
}

// installPackages records the folder that a package manager fills, unless that is within the one where the call began,
// or above it: the top of a monorepo is filled by an install in any of its packages too.
func (a *analyser) installPackages(c invocation) {
	const folders = "-C --dir --cwd"
	p := parseArgs(c.args, "--prefix", folders)
	if p.has("--dry-run -h --help") {
		return
	}
	defer a.subshell()()
	for _, dir := range p.values(folders) {
		a.chdir(dir)
	}
	if p.has("--prefix") {
		a.apply(c.name, fillsTree, p.values("--prefix"), stream{})
	} else if !p.has("-g --global --location") && known(a.dir) && !a.env.Within(a.env.Dir, a.dir) && !a.env.Within(a.dir, a.env.Dir) {
		a.apply(c.name, fillsTree, literals("node_modules"), stream{})
	}
}

// posixShell handles a shell that is started as a program.
func posixShell(a *analyser, c invocation) stream {
	p := parseLeading(c.args, "-o -O --rcfile --init-file")
	if p.operand(0) == "-" {
		p.operands = p.after(1)
		p.options = append(p.options, option{name: "-s"})
	}
	run := func(text word, args []word, in stream) stream {
		a.indirect(c.name, NestedShell)
		defer a.subshell()()
		a.posix = true
		return a.code(c.name, text, func(text string) stream { return a.shell(text, args, in) })
	}
	switch {
	case p.has("-n --version --help"):
		return stream{}
	case p.has("-c") && len(p.operands) > 0:
		return run(p.operands[0], p.after(1), c.in)
	case len(p.operands) > 0 && !p.has("-s") && p.operand(0) != "/dev/stdin":
		a.unknown(c.name)
		if content := a.read(c.name, p.operands[0]); content.text != Hole || content.from.foreign() != "" {
			content.from.mark(Loaded)
			return run(content.word(), p.operands, c.in)
		} else if p.has("-x -v") {
			return content
		} else {
			content.from.mark(Loaded)
		}
		return unknownStream(c.in.from)
	}
	a.unknown(c.name)
	if c.in.text == Hole && c.in.from != nil && c.in.from.source != nil && c.in.from.foreign() == "" {
		// A script on disk is no more hidden for being piped in than for being named.
		return unknownStream(c.in.from.and(&origin{shell: true}))
	}
	out := run(c.in.word(), append(literals(c.name), p.operands...), stream{})
	if c.in.text == Hole || c.in.text == "" {
		out = unknownStream(out.from.and(&origin{shell: true}))
	}
	return out
}

// xargs runs a command on the items of its input. GNU parallel does the same through a shell.
func xargs(a *analyser, c invocation) (out stream) {
	p := parseLeading(c.args, "-I -J -n -L -P -s -d -E -a -j --max-args --max-procs --delimiter --arg-file --jobs")
	argv, in := p.operands, c.in
	if file := p.value("-a --arg-file"); file.text != "" {
		in = a.read(c.name, file)
	}
	placeholder, split := p.value("-I -J --replace").text, strings.Fields
	if placeholder == "" && (p.has("-i --replace") || c.name == "parallel") {
		placeholder = "{}"
	}
	if placeholder != "" || p.has("-0 -d --null --delimiter") {
		split = lines
	}
	if !a.spend(len(in.text) / 4) {
		return stream{}
	}
	items := in.items(split)
	if i := slices.IndexFunc(argv, func(w word) bool { return w.text == ":::" }); i >= 0 {
		argv, items = argv[:i], argv[i+1:]
	}
	if len(argv) == 0 {
		return in
	}
	if len(items) == 0 {
		items = literals(Hole)
	}
	if c.name == "parallel" {
		if len(argv) == 1 {
			argv = literals(strings.Fields(argv[0].text)...)
		}
		if !strings.Contains(joinWords(argv, " ").text, placeholder) {
			placeholder = ""
		}
	}
	if placeholder == "" {
		return a.run(slices.Concat(argv, items), stream{})
	}
	for _, item := range items {
		if !a.exhausted {
			out = out.then(a.run(a.substituted(argv, placeholder, item), stream{}))
		}
	}
	return out
}
