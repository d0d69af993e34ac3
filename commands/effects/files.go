package effects

import "strings"

// path resolves a word against the current folder and the links that the call has made.
// A leading "~" is the front end's to expand.
func (a *analyser) path(w word) Path {
	const maxPath = 1 << 15 // the longest that any system accepts
	text := w.text
	const maxNames = 1 << 10
	separators := strings.Count(text, "/") + strings.Count(text, `\`)
	if len(text) > maxPath || len(a.dir) > maxPath || separators > maxNames {
		a.giveUp("it names a path longer than any system accepts")
		text = Hole
	}
	if a.posix && a.env.Windows {
		text = a.fromMSYS(text)
	}
	a.spend(1 + (len(a.dir)+len(text))/16 + 8*separators + 8*strings.Count(text, ".."))
	p := a.env.resolve(a.dir, text)
	p.Glob = w.glob && strings.ContainsAny(text, "*?[")
	p.Hidden, p.Some = w.hidden || a.env.Windows && !a.posix, w.some
	if len(a.links) > 0 {
		link := p.Abs
		if !p.Through {
			link = a.env.Parent(link)
		}
		for ; link != a.env.Parent(link) && a.spend(1+len(link)/64); link = a.env.Parent(link) {
			if target, ok := a.links[a.pathKey(link)]; ok {
				p.Abs = a.env.Abs("", target+p.Abs[len(link):])
				break
			}
		}
	}
	return p
}

// followed is like path, for an operation that goes through a link at the end of the path.
func (a *analyser) followed(w word) Path {
	p := a.path(w)
	if target, ok := a.links[a.pathKey(p.Abs)]; ok {
		p.Abs = target
	}
	return p
}

// fromMSYS translates the paths that Git Bash, Cygwin and WSL give to Windows folders.
func (a *analyser) fromMSYS(text string) string {
	if text == "/dev/null" || isTerminal(text) {
		return "NUL"
	}
	if text == "/tmp" || strings.HasPrefix(text, "/tmp/") {
		return a.env.Temp + text[len("/tmp"):]
	}
	rest := strings.TrimPrefix(strings.TrimPrefix(text, "/cygdrive"), "/mnt")
	if len(rest) >= 2 && rest[0] == '/' && hasDrive(rest[1:2]+":") && (len(rest) == 2 || rest[2] == '/') {
		return strings.ToUpper(rest[1:2]) + ":/" + rest[2:]
	}
	return text
}

func (a *analyser) pathKey(path string) string {
	if a.env.Windows {
		return strings.ToLower(path)
	}
	return path
}

// home returns the home folder, or a hole.
func (a *analyser) home() string {
	if home := a.getenv("HOME").text; home != "" {
		return home
	}
	return Hole
}

// read records that a file is read, and returns its content. The caller passes that on or marks its use.
func (a *analyser) read(by string, file word) stream {
	return a.readAs(Effect{By: by}, file)
}

// readAs is like read, starting from an effect that may say how a folder is searched.
func (a *analyser) readAs(e Effect, file word) stream {
	if content, ok := a.pipes[file.text]; ok {
		return content
	}
	e.Op, e.Path = OpRead, a.followed(file)
	if isSink(e.Path.Abs) || file.text == "" {
		return unknownStream(nil)
	}
	if strings.HasPrefix(e.Path.Abs, "/proc/") && strings.HasSuffix(e.Path.Abs, "/environ") {
		return a.dumpEnv(e.By)
	}
	content, written := a.written(e.Path.Abs)
	if !written {
		content.text = Hole
	}
	content.from = content.from.and(&origin{source: a.add(e)})
	return content
}

// written returns what the call itself has put in a file.
func (a *analyser) written(path string) (stream, bool) {
	if content, ok := a.files[a.pathKey(path)]; ok {
		return content, true
	}
	return a.unpackedAt(path)
}

// write records that a file is replaced by content.
func (a *analyser) write(by string, file word, content stream) {
	a.writeAs(Effect{By: by, Replaces: true}, file, content)
}

// modify records that a file is created if need be, and added to or edited.
func (a *analyser) modify(by string, file word, added stream) {
	a.writeAs(Effect{By: by}, file, added)
}

// create records a new folder or empty file.
func (a *analyser) create(by string, file word) {
	a.writeAs(Effect{By: by, Makes: true}, file, stream{})
}

// writeAs records a write of the kind that e describes.
func (a *analyser) writeAs(e Effect, file word, content stream) {
	if _, ok := a.pipes[file.text]; ok {
		content.from.mark(Shown)
		return
	}
	if e.Op, e.Path = OpWrite, a.followed(file); e.Entry {
		e.Path = a.path(file)
	}
	switch {
	case isTerminal(e.Path.Abs):
		content.from.mark(Shown)
		return
	case isSink(e.Path.Abs) || file.text == "":
		content.from.mark(Examined)
		return
	}
	a.add(e)
	a.store(content.from, e.Path)
	if content.empty() || a.remote {
		return
	}
	if before, ok := a.written(e.Path.Abs); ok && !e.Replaces {
		content = before.then(content)
	}
	if a.files == nil {
		a.files = map[string]stream{}
	}
	a.files[a.pathKey(e.Path.Abs)] = content
}

// store records on every read that contributed to some text that it ends up in a file.
func (a *analyser) store(from *origin, file Path) {
	if from == nil {
		return
	}
	seen := map[*origin]bool{}
	for queue := []*origin{from}; len(queue) > 0 && a.spend(4); queue = queue[1:] {
		o := queue[0]
		if o == nil || seen[o] {
			continue
		}
		seen[o] = true
		if o.source != nil {
			o.source.Use |= Stored
			o.source.Copies = append(o.source.Copies, file)
		}
		queue = append(queue, o.parents[0], o.parents[1])
	}
}

// remove records a deletion.
func (a *analyser) remove(by string, file word, recursive bool) {
	if p := a.path(file); file.text != "" && p.Abs != `\\.\NUL` { // Git Bash leaves stray files named nul
		a.add(Effect{Op: OpDelete, By: by, Path: p, Recursive: recursive})
	}
}

// chmod records a change of permissions or owner.
func (a *analyser) chmod(by string, file word, recursive bool) {
	a.add(Effect{Op: OpMode, By: by, Path: a.followed(file), Recursive: recursive})
}

// landing returns where source ends up when it is copied or moved to dest, which may be a folder.
// The caller sets into when it knows that dest is one.
func (a *analyser) landing(source, dest word, into bool) word {
	p := a.followed(dest)
	into = into || p.Through || a.env.Within(p.Abs, a.dir) || a.env.Within(p.Abs, a.env.Home) ||
		a.env.Same(p.Abs, a.env.Temp) || p.Known() && a.env.IsDir(p.Abs)
	name := a.env.Base(source.text)
	if !into || name == "." || name == ".." || name == "" {
		return dest
	}
	source.glob = source.glob || dest.glob
	return source.with(dest.text + "/" + name)
}

// copy records that source is copied to dest, or into it.
func (a *analyser) copy(by string, source, dest word, into, recursive bool) {
	content := a.readAs(Effect{By: by, Recursive: recursive}, source)
	a.writeAs(Effect{By: by, Replaces: true, Recursive: recursive, Wipes: source.text == "/dev/null"}, a.landing(source, dest, into), content)
}

// move records that source is moved to dest, or into it.
func (a *analyser) move(by string, source, dest word, into bool) {
	dest = a.landing(source, dest, into)
	to := a.path(dest)
	if isSink(to.Abs) {
		a.remove(by, source, true)
		return
	}
	a.add(Effect{Op: OpMove, By: by, Path: a.path(source), Dest: to, Recursive: true})
	a.writeAs(Effect{By: by, Replaces: true, Entry: true}, dest, a.read(by, source))
}

// link records a new link or junction at name. A relative target is taken from the link's folder.
func (a *analyser) link(by string, target, name word) {
	at := a.path(name)
	dir := a.dir
	a.dir = a.env.Parent(at.Abs)
	to := a.path(target)
	a.dir = dir
	a.indirect(by, MakesLink)
	a.add(Effect{Op: OpWrite, By: by, Path: at, Dest: to, Replaces: true, Entry: true})
	if a.links == nil {
		a.links = map[string]string{}
	}
	a.links[a.pathKey(at.Abs)] = to.Abs
}

// runFile records that a script or program file is run. If the call wrote that file itself, its content is
// analysed as lang, or for lang "" only checked for having been downloaded.
func (a *analyser) runFile(by string, lang Kind, file word, in stream) stream {
	a.unknown(by)
	content, ok := a.pipes[file.text]
	if !ok {
		content, ok = a.written(a.followed(file).Abs)
	}
	if !ok || lang == "" && content.from.foreign() == "" {
		return unknownStream(in.from)
	}
	if lang == "" {
		content.text = Hole
	}
	return a.script(lang, content.word(), in)
}
