package effects

import (
	"maps"
	"strings"
)

// Budgets that every front end shares. Past one of them the rest of the call is an OpUnparsed effect.
const (
	maxDepth   = 24        // scripts within scripts
	maxWork    = 2_000_000 // steps: about one for each word, and for each 16 bytes copied or parsed
	maxEffects = 10_000
)

// An analyser gathers the effects of one call. Front ends keep their own variables and syntax, and come here
// for all that the languages share.
type analyser struct {
	env Env
	res *Result

	dir     string          // the current folder; may hold holes
	environ map[string]word // environment variables that the call has set, by envKey
	posix   bool            // paths are spelt for a POSIX shell, even on Windows
	remote  bool            // the commands run on another machine or in a container
	mounts  []mount         // the folders of this machine that the container sees
	server  string          // the other machine, if it is not a container

	files  map[string]stream // what the call has written so far, by pathKey
	links  map[string]string // the links that it has made, by pathKey
	pipes  map[string]stream // process substitutions, by the name that stands for each
	loaded *origin           // the files that it has loaded into the environment

	unpacked map[string]Act // the folders that it has unpacked foreign archives into, by pathKey

	depth, running, work int
	exhausted            bool
}

// Analyze returns what a call may do. It never fails: what cannot be parsed is an unknown effect.
func Analyze(c Call, env Env) *Result {
	for _, dir := range []*string{&env.Dir, &env.Home, &env.Temp} {
		if *dir != "" {
			*dir = env.Abs("", *dir)
		}
	}
	a := &analyser{env: env, res: &Result{call: c, env: env}, dir: env.Dir}
	switch c.Kind {
	case Shell, PowerShell, Cmd:
		if len(c.Command) > MaxCommand {
			a.giveUp("the command is longer than 1 MiB")
			break
		}
		if len(c.Earlier) > 0 {
			a.resume(c).from.mark(Shown)
			break
		}
		a.script(c.Kind, literal(c.Command), stream{}).from.mark(Shown)
	case JavaScript:
		if len(c.Command) > MaxCommand {
			a.giveUp("the code is longer than 1 MiB")
			break
		}
		a.inline("node", literal(c.Command), stream{}).from.mark(Shown)
	case Argv:
		a.run(literals(c.Args...), stream{}).from.mark(Shown)
	default:
		a.tool(c)
	}
	return a.res
}

// spend charges steps to the budget, and reports whether the analysis may go on.
func (a *analyser) spend(steps int) bool {
	if a.work += steps; a.work > maxWork {
		a.giveUp("it expands to more than can be checked")
	}
	return !a.exhausted
}

func (a *analyser) giveUp(why string) {
	if !a.exhausted {
		a.exhausted = true
		a.res.Effects = append(a.res.Effects, &Effect{Op: OpUnparsed, Act: Oversized, Dir: a.dir, Detail: why})
	}
}

// add records an effect. Effects on another machine's files are not ours to list.
func (a *analyser) add(e Effect) *Effect {
	if len(a.res.Effects) >= maxEffects {
		a.giveUp("it does more things than can be checked")
	}
	if !a.exhausted && (!a.remote || a.reachesHere(&e)) {
		a.res.Effects = append(a.res.Effects, &e)
	}
	return &e
}

// unparsed records that part of the call could not be read.
func (a *analyser) unparsed(why string) { a.add(Effect{Op: OpUnparsed, Dir: a.dir, Detail: why}) }

// rejected records a parser's error. Our parsers' limits on nesting and growth are not the language's, which would run the text.
func (a *analyser) rejected(language string, err error) {
	if text := err.Error(); strings.Contains(text, "nested too deeply") || strings.Contains(text, "nesting is deeper") {
		a.giveUp("it is nested too deeply")
	} else if strings.Contains(text, "expand to too much") {
		a.giveUp("it expands to more than can be checked")
	} else {
		a.unparsed("it is not valid " + language + ": " + text)
	}
}

// unknown records that a program with unknown effects runs in the current folder.
func (a *analyser) unknown(by string) {
	if n := len(a.res.Effects); n > 0 {
		if last := a.res.Effects[n-1]; last.Op == OpRun && last.Dir == a.dir {
			return
		}
	}
	a.add(Effect{Op: OpRun, By: by, Dir: a.dir})
}

// system records a change to the machine.
func (a *analyser) system(by string, act Act, detail string) {
	a.add(Effect{Op: OpSystem, By: by, Act: act, Detail: detail})
}

// indirect records the use of a form that strict settings refuse.
func (a *analyser) indirect(by string, act Act) { a.add(Effect{Op: OpIndirect, By: by, Act: act}) }

// prompt records that a program takes its commands from whoever types, unless it is fed some.
func (a *analyser) prompt(c invocation) {
	if a.res.call.Typed && c.in.empty() {
		a.add(Effect{Op: OpEval, By: c.name, Act: Typed, Dir: a.dir})
	}
}

// detach records that a job outlives the call.
func (a *analyser) detach(by string) { a.indirect(by, Detached) }

// network records a connection to the host of a URL or address, to which the text of sent goes.
// It returns the answer.
func (a *analyser) network(by, address string, sent *origin) stream {
	host := hostOf(address)
	a.add(Effect{Op: OpNetwork, By: by, Name: host})
	if isLoopback(host) {
		sent.mark(Loaded)
	} else {
		sent.mark(Sent)
	}
	return unknownStream(downloaded())
}

func hostOf(address string) string {
	if _, rest, ok := strings.Cut(address, "://"); ok {
		address = rest
	}
	if end := strings.IndexAny(address, "/?#"); end >= 0 {
		address = address[:end]
	}
	address = address[strings.LastIndexByte(address, '@')+1:]
	if port := strings.LastIndexByte(address, ':'); port > strings.LastIndexByte(address, ']') {
		if address = address[:port]; address == "" {
			return "localhost"
		}
	}
	return address
}

// script analyses a script as a child process would run it: changes of folder and environment end with it.
// It returns what the script prints.
func (a *analyser) script(lang Kind, text word, in stream) stream {
	defer a.subshell()()
	a.posix = lang == Shell
	return a.code(string(lang), text, func(text string) stream {
		switch lang {
		case PowerShell:
			return a.powerShell(text, in)
		case Cmd:
			return a.cmd(text, in)
		default:
			return a.shell(text, nil, in)
		}
	})
}

// code accounts for running text as a program, and has analyse read it if anything of it is known.
// It applies the budgets, so every eval and every nested script goes through it.
func (a *analyser) code(by string, text word, analyse func(text string) stream) stream {
	blank := strings.Trim(text.text, Hole+" \t\r\n") == ""
	if text.from != nil && text.from.socket {
		a.system(by, NetworkShell, "runs commands that arrive on a network connection")
	} else if act := text.from.foreign(); act != "" {
		a.add(Effect{Op: OpEval, By: by, Act: act, Dir: a.dir})
	} else if blank && !known(text.text) {
		a.add(Effect{Op: OpEval, By: by, Act: Opaque, Dir: a.dir})
	} else if text == (word{}) {
		a.prompt(invocation{name: by})
	}
	if blank || !a.spend(1+len(text.text)/3) {
		return stream{}
	}
	if a.depth >= maxDepth {
		a.giveUp("its scripts are nested too deeply")
		return stream{}
	}
	a.depth++
	defer func() { a.depth-- }()
	return analyse(text.text)
}

// subshell returns a function that puts back the current folder and environment.
func (a *analyser) subshell() (restore func()) {
	dir, environ, posix, remote, mounts, server := a.dir, a.environ, a.posix, a.remote, a.mounts, a.server
	a.spend(len(environ))
	a.environ = maps.Clone(environ)
	return func() {
		a.dir, a.environ, a.posix, a.remote, a.mounts, a.server = dir, environ, posix, remote, mounts, server
	}
}

// chdir changes the current folder.
func (a *analyser) chdir(to word) {
	p := a.path(to)
	if a.dir = p.Abs; p.Glob {
		a.dir = strings.NewReplacer("*", Hole, "?", Hole).Replace(p.Abs)
	}
}

func (a *analyser) envKey(name string) string {
	if a.env.Windows {
		return strings.ToUpper(name)
	}
	return name
}

// setenv sets an environment variable for the rest of the script and the programs that it starts.
func (a *analyser) setenv(name string, value word) {
	if a.environ == nil {
		a.environ = map[string]word{}
	}
	a.environ[a.envKey(name)] = value
}

// getenv returns the value of an environment variable, or a hole, and records the read.
func (a *analyser) getenv(name string) word {
	key := a.envKey(name)
	if value, ok := a.environ[key]; ok {
		return value
	}
	if value := a.usualVariable(key); value != "" {
		return literal(value)
	}
	if SecretName(name) {
		// The value stays out of the analysis, and so out of every reason that quotes a path.
		return word{text: Hole, from: a.loaded.and(&origin{source: a.add(Effect{Op: OpEnv, Name: name})})}
	}
	if a.loaded != nil && !ordinaryVariable(key) {
		return word{text: Hole, from: a.loaded}
	}
	if a.env.Getenv != nil && !a.remote {
		if value := a.env.Getenv(name); value != "" {
			return literal(value)
		}
	}
	if value := a.defaultVariable(key); value != "" {
		return literal(value)
	}
	return literal(Hole)
}

// dumpEnv records a read of the whole environment, and returns the listing.
func (a *analyser) dumpEnv(by string) stream {
	return unknownStream(a.loaded.and(&origin{source: a.add(Effect{Op: OpEnv, By: by, Name: "*"})}))
}
