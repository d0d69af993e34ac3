package effects

import (
	"slices"
	"strings"
)

// A callSite is one call in inline code.
type callSite struct {
	receiver operand // named for the whole function, as in "os.remove"
	method   string
	args     []operand // without the keyword arguments
	keywords []operand
	imported bool // a bare name that the code takes from a module of file functions
}

func (c callSite) arg(i int) operand {
	if i < len(c.args) {
		return c.args[i]
	}
	return operand{}
}

// of reports whether the function belongs to one of the modules.
func (c callSite) of(modules string) bool {
	module, _, _ := strings.Cut(c.receiver.name, ".")
	return oneOf(module, modules) || c.imported && oneOf("os", modules)
}

// files returns the paths that the call acts on: its receiver, if that is a path object, or else its
// first argument, which may be a list.
func (c callSite) files() []word {
	v := c.arg(0)
	if c.receiver.text != Hole && c.receiver.text != "" {
		v = c.receiver
	}
	if v.items == nil {
		return []word{v.word}
	}
	files := make([]word, len(v.items))
	for i, item := range v.items {
		files[i] = item.word
	}
	return files
}

// call records the effects of a function of a standard library, and returns its value.
func (s *snippet) call(receiver operand, method string, args []operand) operand {
	c := callSite{receiver: receiver, method: strings.TrimSuffix(method, "Sync")}
	c.imported = s.importsFiles && receiver.name == method
	for _, arg := range args {
		if arg.key == "" || oneOf(arg.key, "path file src dst") {
			c.args = append(c.args, arg)
		} else {
			c.keywords = append(c.keywords, arg)
		}
	}
	for _, table := range []func(callSite) (operand, bool){s.pathCall, s.fileCall, s.processCall} {
		if v, ok := table(c); ok {
			return v
		}
	}
	from := receiver.from.and(s.whole(args...))
	if name, _ := strings.CutSuffix(receiver.name, "."+method); isEnvironment(name) && !oneOf(method, "keys setdefault update pop") {
		from = from.and(s.dumpEnv(s.by).from)
	}
	return unknownOperand(from)
}

// joinPath joins names as os.path.join does.
func joinPath(parts []operand) (path word) {
	for i, part := range parts {
		if i == 0 || strings.HasPrefix(part.text, "/") {
			path = part.word
		} else {
			glob := path.glob || part.glob
			path = joinWords([]word{path, part.word}, "/")
			path.glob = glob
		}
	}
	return path
}

// pathCall handles the functions that compute paths and other text.
func (s *snippet) pathCall(c callSite) (operand, bool) {
	first := c.arg(0)
	var w word
	switch c.method {
	case "require", "__import__", "import":
		v := unknownOperand(nil)
		v.name = strings.TrimSuffix(strings.TrimPrefix(first.text, "node:"), "/promises")
		return v, true
	case "Path", "PurePath", "join", "resolve", "joinpath", "abspath", "realpath", "normpath", "str", "String":
		if c.method == "join" && !c.of("os path File join") {
			return operand{}, false
		}
		parts := c.args
		if c.receiver.text != Hole && c.receiver.text != "" {
			parts = append([]operand{c.receiver}, parts...)
		}
		if w = joinPath(parts); len(parts) == 0 {
			w.text = "."
		}
		w.from = s.whole(parts...)
		s.spend(len(w.text) / 16)
	case "expanduser", "expand_path":
		w = s.toolPath(c.files()[0].text)
	case "home", "homedir":
		w.text = s.home()
	case "getcwd", "cwd", "pwd":
		w.text = s.dir
	case "gettempdir", "tmpdir":
		w.text = s.getenv("TMPDIR").text
	case "mkdtemp", "mktemp", "TemporaryDirectory", "mktmpdir":
		w.text = s.tempName()
	case "glob", "rglob", "iglob", "listdir", "iterdir", "readdir":
		switch w = first.word; {
		case !strings.HasSuffix(c.method, "glob"):
			w.text = "*"
			if c.method == "iterdir" {
				w.text = c.receiver.text + "/*"
			}
			w.some = true
		case c.method == "rglob":
			w.text = c.receiver.text + "/**/" + w.text
		case !c.of("glob Dir fs"):
			w.text = c.receiver.text + "/" + w.text
		}
		w.glob = true
	case "getenv", "get", "fetch":
		if c.method != "getenv" && !isEnvironment(strings.TrimSuffix(c.receiver.name, "."+c.method)) {
			return operand{}, false
		}
		w = s.getenv(first.text)
	case "len", "bool", "Boolean", "exists", "isfile", "sha256", "keys":
		c.receiver.from.and(first.from).mark(Examined)
		w.text = Hole
	case "b64decode", "decodebytes", "atob", "fromhex", "unhexlify", "decode_base64", "base64_decode", "decode64", "decompress":
		w = word{text: Hole, from: decoded(first.from)}
	case "from":
		if w = first.word; oneOf(c.arg(1).text, "base64 hex") {
			w = word{text: Hole, from: decoded(first.from)}
		}
	default:
		return operand{}, false
	}
	return operand{word: w}, true
}

// fileCall handles the functions that read and change files. A target that is wholly unknown is left to the
// restore point, except that of a recursive deletion.
func (s *snippet) fileCall(c callSite) (operand, bool) {
	const modules = "os shutil fs fse File FileUtils Dir Deno Bun IO"
	files := slices.DeleteFunc(c.files(), func(w word) bool { return w.text == Hole || w.text == "" })
	data := unknownStream(s.whole(c.args...))
	switch c.method {
	case "rmtree", "remove_tree", "rm_rf", "rm_r", "remove_dir", "emptyDir":
		s.apply(s.by, deletesTree, c.files(), stream{})
	case "rm", "rmdir", "remove", "unlink", "delete", "rm_f", "removedirs":
		if oneOf(c.method, "remove delete") && !c.of(modules) {
			return operand{}, false
		}
		switch {
		case slices.ContainsFunc(c.arg(1).items, func(v operand) bool { return v.key == "recursive" }):
			s.apply(s.by, deletesTree, c.files(), stream{})
		case strings.Contains(c.method, "dir"):
			s.apply(s.by, edits, files, stream{})
		default:
			s.apply(s.by, deletes, files, stream{})
		}
	case "open", "fopen":
		return s.open(c, files), true
	case "read_text", "read_bytes", "readFile", "readTextFile", "createReadStream", "file_get_contents", "readfile", "read", "readlines":
		if oneOf(c.method, "read readlines") && !c.of(modules) {
			return operand{}, false
		}
		return unknownOperand(s.input(invocation{name: s.by}, files).from), true
	case "write_text", "write_bytes", "writeFile", "writeTextFile", "createWriteStream", "file_put_contents", "truncate", "write":
		if oneOf(c.method, "write truncate") && !c.of(modules) {
			data.from.mark(Shown)
			return operand{}, false
		}
		s.apply(s.by, writes, files, data)
	case "appendFile", "mkdir", "makedirs", "mkdir_p", "touch", "chmod", "chown":
		s.apply(s.by, edits, files, data)
	case "copy", "copy2", "copyfile", "copyFile", "copytree", "cp", "cp_r", "move", "mv", "rename", "replace", "symlink":
		switch source, dest := c.arg(0).word, c.arg(1).word; {
		case !c.of(modules) || !known(source.text) && !known(dest.text) || dest.text == "":
			return operand{}, false
		case c.method == "symlink":
			s.link(s.by, source, dest)
		case strings.HasPrefix(c.method, "c"):
			s.copy(s.by, source, dest, false, containsAny(c.method, "tree cp"))
		default:
			s.move(s.by, source, dest, false)
		}
	case "chdir":
		s.chdir(c.arg(0).word)
	case "load_dotenv", "dotenv_values", "config":
		if c.method == "config" && !c.of("dotenv") {
			return operand{}, false
		}
		if len(files) == 0 {
			files = literals(".env")
		}
		from := s.input(invocation{name: s.by}, files).from
		if s.load(from); c.method != "load_dotenv" {
			return unknownOperand(from), true
		}
	default:
		return operand{}, false
	}
	return unknownOperand(nil), true
}

func (s *snippet) open(c callSite, files []word) operand {
	mode := c.arg(1).text
	if c.receiver.text != Hole && c.receiver.text != "" {
		mode = c.arg(0).text
	}
	for _, keyword := range c.keywords {
		if keyword.key == "mode" {
			mode = keyword.text
		}
	}
	if strings.HasPrefix(mode, ">") || mode == "<" { // Perl's open(HANDLE, MODE, PATH)
		files = []word{c.arg(2).word}
	}
	switch {
	case strings.Contains(mode, "w") || mode == ">":
		s.apply(s.by, writes, files, stream{})
	case strings.ContainsAny(mode, "ax+>"):
		s.apply(s.by, edits, files, stream{})
	default:
		return unknownOperand(s.input(invocation{name: s.by}, files).from)
	}
	return unknownOperand(nil)
}

// processCall handles the functions that print, run programs or code, and use the network.
func (s *snippet) processCall(c callSite) (operand, bool) {
	first := c.arg(0)
	switch c.method {
	case "print", "pprint", "log", "error", "info", "dir", "table", "puts", "print_r", "var_dump", "printf":
		s.whole(c.args...).mark(Shown)
	case "urlopen", "urlretrieve", "fetch", "Request", "get", "post", "put", "patch", "request":
		if !oneOf(c.method, "urlopen urlretrieve fetch Request") && !c.of("requests httpx axios http https") {
			return operand{}, false
		}
		rest := slices.Concat(c.args[min(1, len(c.args)):], c.keywords)
		answer := s.request(s.by, []word{first.word}, s.whole(rest...))
		if c.method == "urlretrieve" {
			s.write(s.by, c.arg(1).word, answer)
		}
		return unknownOperand(answer.from), true
	case "eval", "exec", "system", "popen", "run", "call", "check_call", "check_output", "Popen", "getoutput", "spawn", "execFile", "shell_exec", "passthru":
		python := strings.Contains(s.by, "py")
		if first.from.foreign() != "" && oneOf(c.method, "eval exec system") {
			s.code(s.by, first.with(Hole), nil)
			break
		}
		if oneOf(c.method, "run call") && !c.of("subprocess "+c.method) || c.method == "exec" && !c.of("child_process exec execSync") ||
			first.text == Hole && first.items == nil {
			return operand{}, false
		}
		if c.method == "eval" || c.method == "exec" && python {
			if first.text == Hole {
				return operand{}, false // no more hidden than the rest of the program's own code
			}
			return unknownOperand(s.inline(s.by, first.word, stream{}).from), true
		}
		return unknownOperand(s.spawn(c).from), true
	default:
		return operand{}, false
	}
	return unknownOperand(nil), true
}

// spawn follows a command that is given as a list or as one line.
func (s *snippet) spawn(c callSite) (out stream) {
	defer s.subshell()()
	for _, option := range slices.Concat(c.keywords, c.arg(1).items, c.arg(2).items) {
		if option.key == "cwd" {
			s.chdir(option.word)
		}
	}
	var argv []word
	for _, arg := range c.args {
		if arg.items == nil {
			argv = append(argv, arg.word)
		}
		for _, item := range arg.items {
			if item.key == "" {
				argv = append(argv, item.word)
			}
		}
	}
	switch {
	case len(argv) != 1:
		out = s.run(argv, stream{})
	case s.env.Windows:
		out = s.script(Cmd, argv[0], stream{})
	default:
		out = s.script(Shell, argv[0], stream{})
	}
	out.from.mark(Shown)
	return out
}
