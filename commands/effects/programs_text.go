package effects

import (
	"slices"
	"strings"
)

// textProgram is the table of programs that make or filter text.
func textProgram(name string) program {
	switch name {
	case "echo", "print", "yes":
		return echo
	case "printf":
		return printf
	case "cat":
		return func(a *analyser, c invocation) stream { return a.input(c, parseArgs(c.args).operands) }
	case "tee", "sponge":
		return tee
	case "tr":
		return translate
	case "cut":
		return cut
	case "sed", "gsed":
		return sed
	case "awk", "gawk", "mawk", "nawk":
		return awk
	case "jq", "yq", "gojq":
		return jq
	case "grep", "egrep", "fgrep", "zgrep", "ggrep", "rg", "ag", "ack":
		return grep
	case "printenv":
		return printenv
	case "ps":
		return ps
	case "envsubst":
		return func(a *analyser, c invocation) stream { return unknownStream(c.in.from) }
	case "pwd":
		return func(a *analyser, _ invocation) stream { return stream{text: a.dir + "\n"} }
	case "dirname", "basename", "realpath", "readlink", "which":
		return pathText
	}
	return nil
}

func echo(_ *analyser, c invocation) stream {
	flags := ""
	for len(c.args) > 0 && oneOf(c.args[0].text, "-n -e -E -ne -en") {
		flags, c.args = flags+c.args[0].text, c.args[1:]
	}
	out := joinWords(c.args, " ").stream()
	if slices.ContainsFunc(c.args, func(w word) bool { return w.glob }) {
		out.text, out.paths = Hole, c.args
		return out
	}
	if strings.Contains(flags, "e") {
		out.text = backslashes(out.text)
	}
	if !strings.Contains(flags, "n") {
		out.text += "\n"
	}
	return out
}

func printf(a *analyser, c invocation) stream {
	if len(c.args) > 0 && c.args[0].text == "--" {
		c.args = c.args[1:]
	}
	if len(c.args) == 0 {
		return stream{}
	}
	format, args := backslashes(c.args[0].text), c.args[1:]
	if slices.ContainsFunc(args, func(w word) bool { return w.glob }) {
		return stream{text: Hole, paths: args, from: originOf(c.args)}
	}
	var out strings.Builder
	for again := true; again && a.spend(1+len(format)/4); {
		again = false
		for rest := format; rest != ""; {
			before, verb, found := strings.Cut(rest, "%")
			out.WriteString(before)
			if verb = strings.TrimLeft(verb, "-+ #.0123456789"); !found || verb == "" {
				break
			}
			if rest = verb[1:]; verb[0] == '%' {
				out.WriteByte('%')
			} else if len(args) > 0 {
				out.WriteString(args[0].text)
				args = args[1:]
				again = len(args) > 0
			}
		}
	}
	return stream{text: out.String(), from: originOf(c.args)}
}

func tee(a *analyser, c invocation) stream {
	p, r := parseArgs(c.args), writes
	if p.has("-a --append") {
		r = edits
	}
	a.apply(c.name, r, p.operands, c.in)
	if c.name == "sponge" && len(p.operands) > 0 {
		return stream{}
	}
	return c.in
}

func translate(_ *analyser, c invocation) stream {
	out := c.in.filtered()
	if p := parseArgs(c.args); len(p.operands) == 2 && strings.Contains(strings.ToLower(p.operand(0)+p.operand(1)), "n-za-m") {
		out.from = decoded(out.from) // ROT13
	}
	return out
}

// keysOnly is the output of a filter that keeps the names of NAME=value lines and drops the values.
func keysOnly(content stream) stream {
	content.from.mark(Examined)
	return unknownStream(nil)
}

func cut(a *analyser, c invocation) stream {
	p := parseArgs(c.args, "-d -f -c -b --delimiter --fields --characters --bytes")
	content := a.input(c, p.operands)
	if p.value("-d --delimiter").text == "=" && p.value("-f --fields").text == "1" && !p.has("--complement") && assignments(p.operands) {
		return keysOnly(content)
	}
	return unknownStream(content.from)
}

// assignments reports whether the files can be expected to hold NAME=value lines, unlike a key file.
func assignments(files []word) bool {
	return !slices.ContainsFunc(files, func(w word) bool { return !strings.Contains(w.text, "env") })
}

func sed(a *analyser, c invocation) stream {
	args := slices.Clone(c.args)
	for i, arg := range args {
		if strings.HasPrefix(arg.text, "-i") {
			args[i].text = "-i" // the rest is a suffix for backups
		}
	}
	p := parseArgs(args, "-e -f -l --expression --file")
	p.operands = slices.DeleteFunc(p.operands, func(w word) bool { return w.text == "" }) // as in BSD's -i ''
	scripts, files := p.values("-e --expression"), p.operands
	if p.has("-f --file") {
		a.unknown(c.name)
	} else if len(scripts) == 0 && len(files) > 0 {
		scripts, files = files[:1], files[1:]
	}
	script := joinWords(scripts, "\n")
	content := a.sedScript(script.text).then(unknownStream(script.from))
	if p.has("-i -I") || p.hasLong("--in-place") {
		a.apply(c.name, edits, files, content)
		return stream{}
	}
	content = content.then(a.input(c, files))
	if len(script.text) > 1 && strings.HasPrefix(script.text, "s") && strings.HasPrefix(script.text[2:], "=.*") &&
		!strings.ContainsAny(script.text, `&\;`) && assignments(files) {
		return keysOnly(content)
	}
	return unknownStream(content.from)
}

// sedScript records the files that a sed script names and the commands that it runs, and returns what it reads.
func (a *analyser) sedScript(script string) (content stream) {
	// skip passes over text up to and including an unescaped delimiter.
	skip := func(delimiter byte) {
		for script != "" && script[0] != delimiter {
			if script[0] == '\\' && len(script) > 1 {
				script = script[1:]
			}
			script = script[1:]
		}
		script = script[min(1, len(script)):]
	}
	for script != "" {
		command := script[0]
		switch script = script[1:]; command {
		case '/':
			skip('/')
		case 'a', 'i', 'c', '#':
			skip('\n')
		case 's', 'y', '\\':
			if script == "" {
				break
			}
			delimiter := script[0]
			script = script[1:]
			if skip(delimiter); command != '\\' {
				skip(delimiter)
				script = strings.TrimLeft(script, "gpiImM0123456789")
			}
		case ':', 'b', 't', 'T':
			script = script[strings.IndexAny(script+";", ";\n"):]
		case 'w', 'W', 'r', 'R', 'e':
			var operand string
			operand, script, _ = strings.Cut(script, "\n")
			switch w := literal(strings.TrimSpace(operand)); command {
			case 'e':
				a.unknown("sed")
				content = content.then(a.script(Shell, w, stream{}))
			case 'r', 'R':
				content = content.then(a.read("sed", w))
			default:
				a.write("sed", w, stream{})
			}
		}
	}
	return content
}

func awk(a *analyser, c invocation) stream {
	p := parseArgs(c.args, "-F -v -f -i -e --file --include --assign --field-separator")
	code, files := p.value("-e"), p.operands
	if !p.has("-f --file -e") && len(files) > 0 {
		code, files = files[0], files[1:]
	}
	files = slices.DeleteFunc(slices.Clone(files), func(w word) bool { return strings.Contains(w.text, "=") })
	if p.value("-i --include").text == "inplace" {
		a.apply(c.name, edits, files, stream{})
		return stream{}
	}
	content := a.input(c, files)
	from := content.from.and(code.from).and(originOf(p.values("-v --assign")))
	_, printed, _ := strings.Cut(code.text, "print")
	if p.has("-f --file -i") || !known(code.text) || containsAny(code.text, "system getline") || strings.ContainsAny(printed, ">|") {
		from = from.and(a.inline(c.name, code, stream{}).from)
	}
	if _, target, ok := strings.Cut(strings.ReplaceAll(printed, `> "`, `>"`), `>"`); ok {
		file, rest, _ := strings.Cut(target, `"`)
		if rest = strings.TrimSpace(rest); rest != "" && !strings.ContainsAny(rest[:1], ";}") {
			file += Hole // more is joined on
		}
		if quotes := strings.Count(printed[:strings.IndexByte(printed, '>')], `"`); quotes%2 == 0 {
			a.modify(c.name, literal(file), unknownStream(from))
		}
	}
	if strings.Contains(code.text, "in ENVIRON") {
		from = from.and(a.dumpEnv(c.name).from)
	}
	if p.value("-F").text == "=" && strings.Trim(printed, " };") == "$1" && assignments(files) {
		return keysOnly(content)
	}
	return unknownStream(from)
}

func jq(a *analyser, c invocation) stream {
	var args []word
	var from *origin
	for i := 0; i < len(c.args); i++ {
		switch name := c.args[i].text; {
		case oneOf(name, "--arg --argjson") && i+2 < len(c.args):
			i += 2
			from = from.and(c.args[i].from)
		case oneOf(name, "--rawfile --slurpfile") && i+2 < len(c.args):
			i += 2
			from = from.and(a.read(c.name, c.args[i]).from)
		case c.name != "yq" || !oneOf(name, "e eval"):
			args = append(args, c.args[i])
		}
	}
	p := parseArgs(args, "--indent -o -p")
	if p.has("-i --inplace --in-place") {
		a.apply(c.name, edits, p.after(1), stream{})
		return stream{}
	}
	files := p.after(1)
	if filter := p.operand(0); oneOf(filter, "env $ENV") {
		from = from.and(a.dumpEnv(c.name).from)
	} else if name, ok := strings.CutPrefix(strings.Replace(filter, "$ENV", "env", 1), "env."); ok {
		from = from.and(a.getenv(name).from)
	} else if c.name == "yq" && len(p.operands) == 1 && strings.Contains(filter, "/") {
		files = p.operands
	}
	return unknownStream(from.and(a.input(c, files).from))
}

func printenv(a *analyser, c invocation) (out stream) {
	names := parseArgs(c.args).operands
	if len(names) == 0 {
		return a.dumpEnv(c.name)
	}
	for _, name := range names {
		out = out.then(a.getenv(name.text).stream())
	}
	return out
}

// ps prints the environment of processes when given the BSD option "e", which has no dash.
func ps(a *analyser, c invocation) stream {
	if letters := parseArgs(c.args, "-o -p -u -U -C -O --sort").operand(0); strings.Contains(letters, "e") && strings.Trim(letters, "aefuwx") == "" {
		return a.dumpEnv(c.name)
	}
	return unknownStream(nil)
}

// pathText handles the programs that compute one path from another.
func pathText(a *analyser, c invocation) stream {
	p := parseArgs(c.args, "-s --relative-to")
	if len(p.operands) == 0 || p.has("--relative-to -s") || c.name == "readlink" && !p.has("-f -e -m") {
		return unknownStream(nil)
	}
	w := p.operands[0]
	switch c.name {
	case "which":
		w.text = "/usr/bin/" + w.text
	case "basename":
		w.text = strings.TrimSuffix(a.env.Base(w.text), p.operand(1))
	case "dirname":
		text := strings.TrimRight(w.text, "/")
		if slash := strings.LastIndexByte(text, '/'); slash >= 0 && known(text[slash:]) {
			w.text = text[:max(1, slash)]
		} else if w.text = "."; !known(text) {
			w.text = Hole
		}
	default:
		if w.text = a.followed(w).Abs; known(w.text) {
			w.text = a.env.Real(w.text)
		}
	}
	if w.glob {
		return pathStream(w)
	}
	return w.stream()
}
