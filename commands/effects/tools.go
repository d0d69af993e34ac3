package effects

import "strings"

// tool lowers a call that is not a command line.
func (a *analyser) tool(c Call) {
	by := c.Tool
	if by == "" {
		by = string(c.Kind)
	}
	a.posix = true // hosts on Windows accept Git Bash spellings in their file tools
	file := a.toolPath(c.Path)
	switch c.Kind {
	case Inert, Glob:
	case Read:
		a.read(by, file).from.mark(Shown)
	case Write, Edit:
		if c.Path == "" {
			a.unparsed("it names no file")
		}
		a.writeAs(Effect{By: by, Replaces: true}, file, stream{})
	case Grep:
		if c.Path == "" {
			file = literal(".")
		}
		search := Effect{By: by, Recursive: true, Match: c.Pattern}
		for _, glob := range strings.Fields(c.Include) {
			search.narrow(glob)
		}
		use := Shown
		if c.NamesOnly {
			use = Examined
		}
		a.readAs(search, file).from.mark(use)
	case Patch:
		a.patch(by, c.Command)
	default:
		a.unknown(by)
	}
}

func (a *analyser) toolPath(path string) word {
	if path == "~" || strings.HasPrefix(path, "~/") || a.env.Windows && strings.HasPrefix(path, `~\`) {
		path = a.home() + path[1:]
	}
	return literal(path)
}

// narrow adds a glob in ripgrep's notation to a search: "!" excludes, and braces list alternatives.
func (e *Effect) narrow(glob string) {
	list := &e.Include
	if rest, ok := strings.CutPrefix(glob, "!"); ok {
		list, glob = &e.Exclude, strings.TrimSuffix(rest, "/**")
	}
	before, rest, opened := strings.Cut(glob, "{")
	choices, after, _ := strings.Cut(rest, "}")
	if !opened {
		before, choices = "", glob
	}
	const maxChoices = 64
	for _, choice := range strings.SplitN(choices, ",", maxChoices) {
		name := strings.TrimSuffix(before+choice+after, "/")
		*list = append(*list, name[strings.LastIndexByte(name, '/')+1:])
	}
}

// patchHeader splits a line of an apply_patch patch that names a file.
func patchHeader(line string) (verb, path string, ok bool) {
	rest, ok := strings.CutPrefix(strings.TrimSpace(line), "*** ")
	verb, path, _ = strings.Cut(rest, ":")
	ok = ok && (verb == "Add File" || verb == "Update File" || verb == "Delete File" || verb == "Move to")
	return verb, strings.TrimSpace(path), ok
}

// patch lowers a patch in the format of Codex's apply_patch.
func (a *analyser) patch(by, text string) {
	var last word
	for line := range strings.Lines(text) {
		verb, path, ok := patchHeader(line)
		if !ok {
			continue
		}
		file := literal(path)
		switch verb {
		case "Delete File":
			a.remove(by, file, false)
		case "Move to":
			a.move(by, last, file, false)
		default:
			a.write(by, file, stream{})
		}
		last = file
	}
	if last.text == "" {
		a.unknown(by)
	}
}
