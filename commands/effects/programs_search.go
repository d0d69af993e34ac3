package effects

import (
	"regexp"
	"slices"
	"strings"
)

// grep handles grep and the recursive searchers that imitate it.
func grep(a *analyser, c invocation) stream {
	classic := strings.HasSuffix(c.name, "grep")
	valued := "-e -f -m -A -B -C --regexp --file --max-count --context --include --exclude --exclude-dir"
	if classic {
		valued += " -d -D"
	} else {
		valued += " -g -t -T -r -j -M -E -G --glob --iglob --type --type-not --replace --max-depth --sort --color --pre --ignore"
	}
	p := parseArgs(c.args, valued)
	patterns, files := p.values("-e --regexp"), p.operands
	if !p.has("-e --regexp -f --file --files") && len(files) > 0 {
		patterns, files = files[:1], files[1:]
	}
	if p.has("--pre") {
		a.unknown(c.name)
	}
	search := Effect{By: c.name, Recursive: !classic || p.has("-r -R --recursive --dereference-recursive") || p.value("-d").text == "recurse"}
	search.Match = searchExpression(c.name, p, patterns)
	search.MatchCase = oneOf(c.name, "grep egrep fgrep rg") && !p.has("-i -y -S --ignore-case --smart-case")
	search.filter(p, classic)
	if len(files) == 0 && search.Recursive && (classic || c.in.empty()) {
		files = literals(".")
	}
	content := c.in
	if len(files) > 0 {
		content = stream{}
	}
	for _, file := range files {
		content = content.then(a.readAs(search, file))
	}
	switch pattern := joinWords(patterns, "|").text; {
	case p.has("-l --files-with-matches --files-without-match --files") || classic && p.has("-L"):
		content.from.mark(Examined)
		return search.listing(files)
	case p.has("-q -c --quiet --silent --count"),
		p.has("-o --only-matching") && assignments(files) && oneOf(strings.TrimRight(pattern, "=*+\\"), "^[^=] ^[A-Z_] ^[A-Z0-9_] ^[A-Za-z_] ^[A-Za-z0-9_] ^\\w"):
		return keysOnly(content)
	case content.from.onlyEnvironment() && search.Match != "" && !p.has("-A -B -C") && ordinaryTopic(pattern):
		return keysOnly(content)
	}
	if len(files) == 0 && !p.has("-A -B -C") {
		return content.selected(search.Match)
	}
	return content.filtered()
}

// filter narrows a search by the options that choose its files.
func (e *Effect) filter(p arguments, classic bool) {
	for _, glob := range p.values("--include -g --glob --iglob") {
		e.narrow(glob.text)
	}
	for _, glob := range p.values("--exclude --exclude-dir --ignore") {
		e.narrow("!" + glob.text)
	}
	if classic {
		return
	}
	// In ripgrep a glob that is given outranks the rules on hidden and ignored files.
	unrestricted, globbed := len(p.values("-u --unrestricted")), len(e.Include) > 0
	e.SkipsHidden = !globbed && unrestricted < 2 && !p.has("--hidden -.")
	e.SkipsIgnored = !globbed && unrestricted < 1 && !p.has("--no-ignore --no-ignore-vcs")
	for _, kind := range p.values("-t --type") {
		e.narrow("*." + kind.text)
	}
}

// listing returns the names that a search of the files may print.
func (e *Effect) listing(files []word) stream {
	names := e.Include
	if len(names) == 0 {
		names = []string{"*"}
	}
	var paths []word
	for _, file := range files {
		if file.some = true; !e.Recursive {
			paths = append(paths, file)
			continue
		}
		for _, name := range names[:min(len(names), 16)] {
			paths = append(paths, word{text: file.text + "/**/" + name, glob: true, hidden: !e.SkipsHidden, some: true})
		}
	}
	return pathStream(paths...)
}

// searchExpression returns a search's patterns in Go's syntax, or "" if any line may be printed.
func searchExpression(name string, p arguments, patterns []word) string {
	if p.has("-v --invert-match -f --file -z --passthru") {
		return ""
	}
	var choices []string
	for _, pattern := range patterns {
		switch text := pattern.text; {
		case text == "" || !known(text) || strings.Contains(text, "\n"):
			return ""
		case name == "fgrep" || p.has("-F --fixed-strings"):
			choices = append(choices, regexp.QuoteMeta(text))
		case strings.HasSuffix(name, "grep") && name != "egrep" && !p.has("-E -P --extended-regexp --perl-regexp"):
			choices = append(choices, fromBasic(text))
		default:
			choices = append(choices, text)
		}
	}
	return strings.Join(choices, "|")
}

// fromBasic rewrites a POSIX basic regular expression, in which a backslash turns these operators on.
func fromBasic(pattern string) string {
	const operators = "|(){}+?"
	var out strings.Builder
	for i := 0; i < len(pattern); i++ {
		escaped := pattern[i] == '\\' && i+1 < len(pattern)
		if escaped {
			i++
		}
		if escaped != strings.Contains(operators, pattern[i:i+1]) {
			out.WriteByte('\\')
		}
		out.WriteByte(pattern[i])
	}
	return out.String()
}

// onlyEnvironment reports whether text is a listing of the environment and nothing else.
func (o *origin) onlyEnvironment() bool {
	for o != nil && o.source == nil && o.parents[1] != nil && *o.parents[1] == (origin{}) {
		o = o.parents[0]
	}
	return o != nil && o.source != nil && o.source.Op == OpEnv
}

// ordinaryTopic reports whether a pattern picks out only variables that configure tools, as "^PYTHON|PATH" does.
func ordinaryTopic(pattern string) bool {
	topics := strings.FieldsFunc(strings.ToUpper(pattern), func(r rune) bool { return strings.ContainsRune(`|\()^=`, r) })
	return len(topics) > 0 && !slices.ContainsFunc(topics, func(topic string) bool {
		topic = strings.Trim(topic, "_")
		return !ordinaryVariable(topic) && !oneOf(topic, "PROXY HTTP_PROXY HTTPS_PROXY NO_PROXY PYTHON NODE GO GOROOT GOFLAGS CGO JAVA RUST "+
			"LC LOCALE CONDA VIRTUAL VENV CUDA DISPLAY WAYLAND XDG HOME TZ LD LD_LIBRARY_PATH CFLAGS PWD TMP TEMP NVM DJANGO_SETTINGS_MODULE")
	})
}

// ls lists files, which matters when its output is fed to a program that acts on them.
func ls(a *analyser, c invocation) stream {
	p := parseArgs(c.args, "-I --ignore")
	if p.has("-l -R") {
		return unknownStream(nil)
	}
	paths := slices.Clone(p.operandsOr("."))
	for i, path := range paths {
		if !path.glob && !p.has("-d") {
			paths[i] = word{text: "*", glob: true, hidden: p.has("-a -A"), some: len(p.operands) > 0}
		}
	}
	return pathStream(paths...)
}

// A findClause is a run of find's tests that are joined by "and".
type findClause struct {
	names  []string // the patterns of -name; any of them may match
	within string   // a folder name that -path requires
	some   bool
	empty  bool // only empty files and folders match
}

// find turns its expression into wildcards beneath the starting points, and follows its actions.
func find(a *analyser, c invocation) (out stream) {
	args := c.args
	for len(args) > 0 && oneOf(args[0].text, "-H -L -P -E -x") {
		args = args[1:]
	}
	n := slices.IndexFunc(args, func(w word) bool { return strings.HasPrefix(w.text, "-") || oneOf(w.text, "( !") })
	if n < 0 {
		n = len(args)
	}
	starts, args := arguments{operands: args[:n]}.operandsOr("."), args[n:]
	var (
		clause         findClause
		levels         = "/**/"
		negated, acted bool
		groups         int
	)
	next := func() (w word) {
		if len(args) > 0 {
			w, args = args[0], args[1:]
		}
		return w
	}
	for len(args) > 0 && a.spend(len(starts)) {
		test, wasNegated := next().text, negated
		switch negated = false; test {
		case "!", "-not":
			negated, clause.some = true, true
		case "(":
			groups++
		case ")":
			groups--
		case "-o", "-or":
			if groups == 0 && acted || len(clause.names) == 0 && groups == 0 {
				clause = findClause{}
			}
		case "-prune":
			if len(args) > 0 && oneOf(args[0].text, "-o -or") {
				clause = findClause{some: true}
			}
		case "-name", "-iname":
			if name := next().text; !wasNegated {
				clause.names = append(clause.names, name)
			}
		case "-path", "-ipath", "-wholename":
			if path := next().text; !wasNegated {
				clause.narrowToPath(path)
			}
		case "-regex", "-iregex":
			expression := next().text
			if clause.some = true; strings.Contains(expression, `\(`) || strings.Contains(expression, `\|`) {
				expression = fromBasic(expression)
			}
			if !wasNegated {
				clause.names = append(clause.names, namesMatching(expression, true)...)
			}
		case "-maxdepth":
			switch next().text {
			case "0":
				levels = ""
			case "1":
				levels = "/"
			}
		case "-mindepth", "-type":
			next()
		case "-empty":
			clause.empty = !wasNegated
		case "-depth", "-xdev", "-a", "-and":
		case "-print", "-print0":
			acted, out = true, out.then(pathStream(clause.matches(a, starts, levels)...))
		case "-fprint", "-fprint0", "-fprintf", "-fls":
			a.write(c.name, next(), stream{})
		case "-delete":
			acted = true
			if clause.empty {
				a.apply(c.name, edits, starts, stream{})
			} else {
				a.apply(c.name, deletes, clause.matches(a, starts, levels), stream{})
			}
		case "-exec", "-execdir", "-ok", "-okdir":
			end := slices.IndexFunc(args, func(w word) bool { return oneOf(w.text, "; +") })
			if end < 0 {
				end = len(args)
			}
			for _, match := range clause.matches(a, starts, levels) {
				out = out.then(a.run(a.substituted(args[:end], "{}", match), stream{}))
			}
			acted, args = true, args[min(end+1, len(args)):]
		default:
			clause.some = true
		}
	}
	if !acted {
		return pathStream(clause.matches(a, starts, levels)...)
	}
	return out
}

func (f *findClause) narrowToPath(pattern string) {
	f.some = true
	dir, name := "", pattern
	if slash := strings.LastIndexByte(pattern, '/'); slash >= 0 {
		dir, name = pattern[:slash], pattern[slash+1:]
	}
	if name != "*" {
		f.names = append(f.names, name)
	}
	if dir = dir[strings.LastIndexByte(dir, '/')+1:]; !oneOf(dir, ". *") {
		f.within = dir
	}
}

func (f *findClause) matches(a *analyser, starts []word, levels string) (matches []word) {
	if levels == "" {
		return starts
	}
	names := f.names
	if len(names) == 0 {
		names = []string{"*"}
	}
	if f.within != "" {
		levels += f.within + "/**/"
	}
	for _, start := range starts {
		for _, name := range names {
			if a.spend(4 + (len(start.text)+len(levels)+len(name))/16) {
				matches = append(matches, word{text: start.text + levels + name, glob: true, hidden: true, some: f.some || f.empty})
			}
		}
	}
	return matches
}

// substituted returns a command with each placeholder replaced by an item.
func (a *analyser) substituted(command []word, placeholder string, item word) []word {
	command = slices.Clone(command)
	for i, w := range command {
		if n := strings.Count(w.text, placeholder); a.spend(1+(len(w.text)+n*len(item.text))/16) && n > 0 {
			command[i] = item.with(strings.ReplaceAll(w.text, placeholder, item.text))
			command[i].from = w.from.and(item.from)
		}
	}
	return command
}

// fd is find with other words for the same things.
func fd(a *analyser, c invocation) stream {
	var command []word
	if i := slices.IndexFunc(c.args, func(w word) bool { return oneOf(w.text, "-x -X --exec --exec-batch") }); i >= 0 {
		c.args, command = c.args[:i], c.args[i+1:]
	}
	p := parseArgs(c.args, "-e -t -d -E -S --extension --type --max-depth --exclude --changed-within --changed-before")
	name := strings.NewReplacer(`\`, "", "^", "", "$", "", ".*", "*").Replace(p.operand(0))
	if name == "." {
		name = ""
	}
	if !p.has("-g --glob") && !strings.HasPrefix(p.operand(0), "^") {
		name = "*" + name
	}
	if extension := p.value("-e --extension").text; extension != "" {
		name = "*." + extension
	}
	clause := findClause{names: []string{name}, some: true}
	found := pathStream(clause.matches(a, arguments{operands: p.after(1)}.operandsOr("."), "/**/")...)
	for i := range found.paths {
		found.paths[i].hidden = p.has("-H -u --hidden")
	}
	if command == nil {
		return found
	}
	return xargs(a, invocation{name: "parallel", args: command, in: found})
}
