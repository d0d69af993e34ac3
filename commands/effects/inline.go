package effects

import "strings"

// interpreter is the table of interpreters whose code is searched for literal file operations.
func interpreter(name string) program {
	switch strings.TrimRight(name, "0123456789.") {
	case "python", "pypy", "py", "ipython":
		return language{code: "-c", values: "-W -X -m"}.run
	case "node", "nodejs", "bun", "tsx", "ts-node", "deno":
		return language{code: "-e -p --eval --print -pe", values: "-r --require --import --loader --env-file --input-type"}.run
	case "perl", "ruby":
		return language{code: "-e -E", values: "-I -M -r -F", filters: true}.run
	case "php":
		return language{code: "-r", values: "-d -c -S -t"}.run
	case "lua", "rscript", "osascript", "julia":
		return language{code: "-e"}.run
	}
	return nil
}

// A language is how an interpreter takes its program.
type language struct {
	code    string // options whose value is code
	values  string
	filters bool // it can print or edit files as sed does
}

func (l language) run(a *analyser, c invocation) stream {
	a.unknown(c.name)
	for i, arg := range c.args {
		if l.code == "-c" && arg.text == "-m" && i+1 < len(c.args) {
			return pythonModule(a, invocation{name: c.args[i+1].text, args: c.args[i+2:], in: c.in})
		}
		if !strings.HasPrefix(arg.text, "-") {
			break
		}
	}
	args := c.args
	if l.filters {
		args = withoutBackupSuffix(args)
	}
	p := parseLeading(args, l.code, l.values)
	if oneOf(c.name, "deno bun") && oneOf(p.operand(0), "run eval") {
		verb := p.operand(0)
		if p = parseLeading(p.after(1)); verb == "eval" && len(p.operands) > 0 {
			p.options = []option{{"-e", p.operands[0]}}
		}
	}
	for _, file := range p.values("--env-file") {
		a.load(a.read(c.name, file).from)
	}
	if !l.filters && p.has("-i --interactive") {
		a.prompt(c)
	}
	code := joinWords(p.values(l.code), "\n")
	switch {
	case p.has(l.code):
		a.indirect(c.name, NativeEscape)
		if l.filters && p.has("-i") {
			a.apply(c.name, edits, p.operands, stream{})
		} else if l.filters && p.has("-n -p") {
			c.in = a.input(c, p.operands)
		}
	case p.has("-V -v --version -h --help -S -l --check --test"):
		return unknownStream(nil)
	case len(p.operands) == 0 || p.operand(0) == "-":
		code, c.in = c.in.word(), stream{}
	case strings.HasPrefix(p.operand(0), "http://") || strings.HasPrefix(p.operand(0), "https://"):
		code = a.network(c.name, p.operand(0), nil).word()
	default:
		if a.env.Base(p.operand(0)) == "manage.py" || a.env.Base(p.operand(0)) == "artisan" {
			resetsDatabase(a, invocation{name: a.env.Base(p.operand(0)), args: p.after(1)})
		}
		content := a.read(c.name, p.operands[0])
		content.from.mark(Loaded)
		code = content.word()
	}
	if code.text == Hole && code.from.foreign() == "" {
		return unknownStream(c.in.from.and(&origin{}))
	}
	out := a.inline(c.name, code, c.in)
	if !l.filters && !p.has("-p --print -pe") {
		return unknownStream(c.in.from.and(code.from).and(&origin{}))
	}
	return unknownStream(c.in.from.and(code.from).and(out.from))
}

// withoutBackupSuffix drops the suffix from an option such as -pi.bak.
func withoutBackupSuffix(args []word) []word {
	cleaned := make([]word, len(args))
	for i, arg := range args {
		if before, _, ok := strings.Cut(arg.text, "i."); ok && strings.HasPrefix(before, "-") && len(before) < 6 {
			arg.text = before + "i"
		}
		cleaned[i] = arg
	}
	return cleaned
}

func pythonModule(a *analyser, c invocation) stream {
	switch c.name {
	case "json.tool", "base64":
		return usage{operands: prints, last: writes, values: "--indent", decodes: "-d"}.run(a, c)
	case "pdb", "code", "asyncio", "IPython":
		a.prompt(c)
	case "zipfile", "tarfile":
		return pythonArchive(a, c)
	case "venv":
		return usage{operands: makes, values: "--prompt"}.run(a, c)
	case "pip", "black", "isort", "virtualenv":
		return a.run(append(literals(c.name), c.args...), c.in)
	}
	return unknownProgram(a, c)
}
