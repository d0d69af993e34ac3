package effects

import (
	"slices"
	"strings"
)

// An invocation is a native program with its expanded arguments.
type invocation struct {
	name string // lower case, without folder or ".exe"
	args []word
	in   stream
	// byPath says that the program was named by a path, and not looked up on the PATH.
	byPath bool
}

// A program records the effects of an invocation and returns what it prints.
type program func(a *analyser, c invocation) stream

// run records the effects of a native program, and returns what it prints.
func (a *analyser) run(argv []word, in stream) stream {
	const maxWrappers = 4 * maxDepth
	if len(argv) == 0 || !a.spend(len(argv)) {
		return stream{}
	}
	if a.running >= maxWrappers {
		a.giveUp("its commands are nested too deeply")
		return stream{}
	}
	a.running++
	defer func() { a.running-- }()

	path := argv[0]
	c := invocation{name: programName(path.text), args: argv[1:], in: in, byPath: strings.ContainsAny(path.text, `/\`)}
	if !known(c.name) {
		return a.unknownCommand(path, c)
	}
	if c.byPath {
		if content, ok := a.written(a.followed(path).Abs); ok {
			if c.name == "wakebook" { // a copy has the same verbs
				a.ownVerbs(c.args, true)
			}
			return a.runWritten(path, content, c)
		}
		if strings.HasPrefix(path.text, "/etc/init.d/") {
			return systemProgram("service")(a, c)
		}
		if dir := strings.ToLower(path.text); !containsAny(dir, `/bin/ /sbin/ /.bin/ \bin\ \.bin\ \system32\ \cmd\`) {
			a.unknown(c.name) // a project's own script may have the name of a known program
		}
	}
	if p := a.lookup(c.name, path); p != nil {
		return p(a, c)
	}
	return unknownProgram(a, c)
}

func programName(path string) string {
	name := strings.ToLower(path[strings.LastIndexAny(path, `/\`)+1:])
	if dot := strings.LastIndexByte(name, '.'); dot > 0 && oneOf(name[dot:], ".exe .com .cmd .bat") {
		return name[:dot]
	}
	return name
}

// lookup finds a program in the tables. Some names, such as find, mean one thing to Windows and another to POSIX.
func (a *analyser) lookup(name string, path word) program {
	windowsFirst := a.env.Windows && !a.posix
	if windowsFirst {
		if p := windowsProgram(name); p != nil {
			return p
		}
	}
	if path.glob && name != "[" {
		for _, candidate := range []string{"rm", "cat", "bash", "sh", "git", "dd"} { // as in /bin/r?
			if match(name, candidate) {
				return a.lookup(candidate, word{})
			}
		}
	}
	if u, ok := usageOf(name); ok {
		return u.run
	}
	for _, table := range []func(string) program{textProgram, fileProgram, launcher, networkProgram, systemProgram, toolProgram} {
		if p := table(name); p != nil {
			return p
		}
	}
	if windowsFirst {
		return nil
	}
	return windowsProgram(name)
}

// unknownCommand handles a command whose name is not known, such as "$CC" or "$(curl ...)".
func (a *analyser) unknownCommand(path word, c invocation) stream {
	if path.from.foreign() != "" {
		return a.code("shell", path.with(Hole), nil)
	}
	if p := parseArgs(c.args); p.has("-r -R") && p.has("-f") && len(p.options) == 2 {
		return rm(a, invocation{name: "an unknown program", args: c.args})
	}
	path.from.mark(Shown) // the shell prints the name of a command that it cannot find
	return unknownProgram(a, invocation{name: "an unknown program", args: c.args, in: c.in})
}

// runWritten handles running a file that the call has written, by its extension or its "#!" line.
func (a *analyser) runWritten(path word, content stream, c invocation) stream {
	first, _, _ := strings.Cut(content.text, "\n")
	if interpreter, ok := strings.CutPrefix(first, "#!"); ok && !strings.Contains(first, c.name) {
		return a.run(slices.Concat(literals(strings.Fields(interpreter)...), []word{path}, c.args), c.in)
	}
	lang := Shell
	switch name := strings.ToLower(path.text); {
	case strings.HasSuffix(name, ".ps1"):
		lang = PowerShell
	case strings.HasSuffix(name, ".bat"), strings.HasSuffix(name, ".cmd"):
		lang = Cmd
	case content.text == Hole:
		lang = ""
	}
	return a.runFile(c.name, lang, path, c.in)
}

// unknownProgram assumes only what nearly all programs agree on: the options that name an output,
// and those that name a settings file.
func unknownProgram(a *analyser, c invocation) stream {
	const outputs = "-o --output --out --outfile --out-file --output-file --outdir --outDir --out-dir --output-dir " +
		"--output-path --dest --destination --target-dir --log-file"
	a.unknown(c.name)
	p := parseArgs(c.args, outputs, "--env-file")
	for _, file := range p.values(outputs) {
		if strings.HasPrefix(file.text, "/") || strings.HasPrefix(file.text, "..") || hasDrive(file.text) {
			a.modify(c.name, file, stream{})
		}
	}
	for _, file := range p.values("--env-file") {
		a.load(a.read(c.name, file).from)
	}
	if p.has("--password-stdin --with-token --token-stdin") {
		c.in.from.mark(Loaded)
		return unknownStream(nil)
	}
	// An origin of its own tells a program's output from a variable that is merely unknown.
	return unknownStream(c.in.from.and(&origin{}))
}

// input returns the content of the files, or of standard input if there are none.
func (a *analyser) input(c invocation, files []word) (content stream) {
	if len(files) == 0 {
		return c.in
	}
	for _, file := range files {
		if file.text == "-" || file.text == "/dev/stdin" {
			content = content.then(c.in)
		} else {
			content = content.then(a.read(c.name, file))
		}
	}
	return content
}

// A role is what a program does with a file that its arguments name.
type role uint8

const (
	ignores  role = iota
	prints        // its content, or something made from it, is the output
	measures      // only a count, hash or comparison is
	writes        // it is replaced by the output
	edits         // it is changed in place or created
	wipes         // its content is discarded
	deletes
	deletesTree
	makes     // it is a new folder
	fillsTree // files are put beneath it
)

// A usage is a row of the table of programs whose arguments have fixed roles.
type usage struct {
	operands role
	skip     int  // operands at the start that are not files
	last     role // the role of the last of several operands, if it differs

	values string // options whose value is not a file
	reads  string // options that name a file to read
	writes string // options that name a file to write

	inPlace string // options with which the operands are edited instead
	decodes string // options with which the output is decoded input; "*" for always
	selects bool   // the output is some of the input's lines
	opaque  bool   // the program may do more than this
}

func (u usage) run(a *analyser, c invocation) stream {
	p := parseArgs(c.args, u.values, u.reads, u.writes)
	files, outputs := p.after(u.skip), p.values(u.writes)
	if u.opaque {
		a.unknown(c.name)
	}
	if p.has(u.inPlace) {
		u.operands = edits
	}
	var last []word
	if u.last != ignores && len(p.operands) > 1 && len(files) > 0 {
		files, last = files[:len(files)-1], files[len(files)-1:]
	}
	var content stream
	for _, file := range p.values(u.reads) {
		content = content.then(a.read(c.name, file))
	}
	switch u.operands {
	case prints:
		if len(files) > 0 || content.empty() {
			content = content.then(a.input(c, files))
		}
	case measures:
		content.then(a.input(c, files)).from.mark(Examined)
		content = stream{}
	default:
		a.apply(c.name, u.operands, files, stream{})
	}
	out := unknownStream(content.from)
	if u.selects {
		out = content.filtered()
	}
	if u.decodes == "*" || p.has(u.decodes) {
		out.from = decoded(out.from)
	}
	a.apply(c.name, u.last, last, out)
	a.apply(c.name, writes, outputs, out)
	if len(outputs) > 0 || u.last == writes && len(last) > 0 {
		return unknownStream(nil)
	}
	return out
}

// apply records a change to each of the files.
func (a *analyser) apply(by string, r role, files []word, content stream) {
	for _, file := range files {
		switch {
		case file.text == "-":
			content.from.mark(Shown)
		case r == writes, r == wipes:
			a.writeAs(Effect{By: by, Replaces: true, Wipes: r == wipes}, file, content)
		case r == edits, r == fillsTree:
			a.writeAs(Effect{By: by, Recursive: r == fillsTree}, file, content)
		case r == makes:
			a.create(by, file)
		case r == deletes, r == deletesTree:
			a.remove(by, file, r == deletesTree)
		}
	}
}
