package effects

import "strings"

// The providers other than the file system.
const (
	psEnv          = "env"
	psRegistry     = "registry"
	psCertificates = "cert"
	psSettings     = "wsman"
	psAlias        = "alias"
	psFunction     = "function"
	psVariable     = "variable"
)

// A psItem is what a PowerShell path names: a file, or something on another provider's drive.
type psItem struct {
	word            // the path; on another provider's drive, without that drive
	provider string // "" for the file system
	leaf     bool
	exclude  []string
}

// items resolves paths. Wildcards in strings are live if wild is set.
func (s *psShell) items(paths psList, wild bool) (items []psItem) {
	for _, v := range s.flat(paths) {
		if v.kind == psObject && len(v.object.fields["path"]) == 1 {
			v = v.object.fields["path"][0]
		}
		if !s.spend(psValueCost + len(v.text)/16) {
			break
		}
		item := psItem{word: v.word, leaf: v.leaf}
		if v.kind == psFile {
			if v.object != nil {
				item.exclude = v.object.exclude
			}
		} else if item.provider, item.text = s.splitDrive(v.text); item.provider == "" {
			item.word = s.fileWord(item.word)
			item.glob = item.glob || wild && strings.ContainsAny(strings.TrimPrefix(item.text, `\\?\`), "*?[")
		}
		if item.text != "" || item.provider != "" {
			items = append(items, item)
		}
	}
	return items
}

// splitDrive returns the provider of a path, and the path in that provider's terms.
func (s *psShell) splitDrive(path string) (provider, rest string) {
	drive, rest, found := strings.Cut(path, ":")
	drive = strings.ToLower(drive)
	if root, ok := s.drives[drive]; ok && found {
		path = root + "/" + rest
		drive, rest, found = strings.Cut(path, ":")
		drive = strings.ToLower(drive)
	}
	if !found {
		if strings.HasPrefix(path, "~") || strings.HasPrefix(path, `\\`) {
			return "", path
		}
		return s.provider, path
	}
	if qualified, ok := strings.CutPrefix(rest, ":"); ok {
		drive, rest = drive[strings.LastIndexByte(drive, '\\')+1:], qualified
	}
	switch drive {
	case "filesystem":
		return "", rest
	case "temp":
		return "", s.env.Temp + "/" + rest
	case "hklm", "hkcu", "hkcr", "hku", "hkcc":
		return psRegistry, rest
	case "environment":
		drive = psEnv
	case "certificate":
		drive = psCertificates
	case psEnv, psRegistry, psCertificates, psSettings, psAlias, psFunction, psVariable:
	default:
		return "", path
	}
	return drive, strings.TrimLeft(rest, `\/`)
}

// fileWord spells a path as the file system does. Cmdlets take either slash on every system.
func (s *psShell) fileWord(w word) word {
	if w = s.tilde(w); !s.env.Windows {
		w.text = strings.ReplaceAll(w.text, `\`, "/")
	} else if name := s.env.Base(w.text); name == "*.*" {
		w.text = strings.TrimSuffix(w.text, ".*") // on Windows it matches names without a dot too
	}
	return w
}

// paths returns the items of -Path and -LiteralPath.
func (s *psShell) paths(c *psCall) []psItem {
	return append(s.items(c.get("path filepath"), true), s.items(c.get("literalpath"), false)...)
}

// file returns the object for a file. It keeps its place when the location changes.
func (s *psShell) file(item psItem) psValue {
	v := psValue{word: item.with(s.path(item.word).Abs), kind: psFile, leaf: item.leaf}
	if item.exclude != nil {
		v.object = &psDetail{exclude: item.exclude}
	}
	return v
}

// narrowed applies -Filter, -Include and -Exclude to files. With levels, such as "/**/", it lists what is
// beneath each; without, it narrows a final wildcard.
func (s *psShell) narrowed(c *psCall, item psItem, levels string) (items []psItem) {
	if s.exhausted {
		return nil
	}
	names := s.words(c.get("include"))
	if filter := c.get("filter"); len(filter) > 0 && (len(names) == 0 || filter.text() != "*") {
		item.some = item.some || len(names) > 0
		names = s.words(filter)
	}
	for _, name := range s.words(c.get("exclude")) {
		item.exclude, item.some = append(item.exclude[:len(item.exclude):len(item.exclude)], name.text), true
		s.spend(len(item.exclude))
	}
	dir, last := psSplitPath(item.text)
	if wild := item.glob && strings.ContainsAny(last, "*?["); levels == "" && !wild {
		return []psItem{item}
	} else if !wild {
		dir, last = item.text, "*"
	} else if dir == "" {
		dir = "."
	}
	if levels == "" {
		levels = "/"
	}
	if last != "*" || len(names) == 0 {
		item.some = item.some || len(names) > 0
		names = literals(last)
	}
	for _, name := range names {
		if name.text == "*.*" && s.env.Windows {
			name.text = "*"
		}
		if item.text, item.glob = strings.TrimRight(dir, `/\`)+levels+name.text, true; s.spend(psValueCost + len(item.text)/16) {
			item.hidden = item.hidden || c.has("force")
			items = append(items, item)
		}
	}
	return items
}

// psSplitPath splits a path after its last separator.
func psSplitPath(path string) (dir, name string) {
	i := strings.LastIndexAny(path, `/\`) + 1
	return path[:i], path[i:]
}

// selected returns the items of a cmdlet that takes -Path, -Include and perhaps -Recurse.
func (s *psShell) selected(c *psCall) (items []psItem) {
	for _, item := range s.paths(c) {
		switch {
		case item.provider != "":
			items = append(items, item)
		case c.has("recurse") && c.has("include filter") && !item.leaf:
			items = append(items, s.narrowed(c, item, "/**/")...)
		default:
			items = append(items, s.narrowed(c, item, "")...)
		}
	}
	return items
}

// readItem records a read, as a search of a folder where the item came from a recursive listing.
func (s *psShell) readItem(e Effect, item psItem) stream {
	e.Exclude = item.exclude
	if dir, name, deep := strings.Cut(strings.ReplaceAll(item.text, `\`, "/"), "/**/"); deep && item.glob && !strings.Contains(name, "/") {
		if e.Recursive, item.text = true, dir+"/"; name != "*" {
			e.narrow(name)
		}
		e.SkipsHidden, item.some = !s.env.Windows && !item.hidden && !strings.HasPrefix(name, "."), false
	}
	return s.readAs(e, item.word)
}

// content returns what items hold: as one string each if raw, and otherwise as lines.
func (s *psShell) content(by string, items []psItem, raw bool) (out psList) {
	for _, item := range items {
		switch item.provider {
		case "":
			if content := s.readItem(Effect{By: by}, item); raw {
				out = s.emit(out, psWord(content.word()))
			} else {
				out = s.emit(out, s.objects(content))
			}
		case psEnv:
			out = s.emit(out, s.environment(by, item.text))
		case psVariable:
			out = s.emit(out, s.variable(strings.ReplaceAll(item.text, ":", "")))
		case psFunction:
			if body := s.funcs[strings.ToLower(item.text)]; body != nil {
				out = s.emit(out, s.expression(body))
				break
			}
			fallthrough
		default:
			out = s.emit(out, psUnknown(nil))
		}
	}
	return out
}

// environment returns the value of a variable, or the entries that a wildcard matches.
func (s *psShell) environment(by, name string) psList {
	switch {
	case name != "" && name != "." && !strings.ContainsAny(name, "*?["+Hole):
		return psWord(s.getenv(name))
	case !known(name):
		return psUnknown(s.loaded)
	case winOrdinaryNames(name):
		return psUnknown(nil)
	}
	return psNew(psEnv, s.dumpEnv(by).word(), "name", "key", "keys")
}

// put records that items are given content. The effect says how, if they are files.
func (s *psShell) put(e Effect, items []psItem, content psList) {
	for _, item := range items {
		if !s.spend(1 + len(content)) {
			return
		}
		switch item.provider {
		case "":
			// Giving many files one text of the call's own is a way to be rid of what they held.
			e, text := e, s.stream(content)
			e.Wipes = e.Wipes || e.Replaces && item.glob && text.from == nil && known(text.text)
			s.writeAs(e, item.word, text)
		case psEnv:
			for _, value := range s.strings(content) {
				s.export(item.text, value)
			}
		case psVariable:
			s.set(strings.ReplaceAll(item.text, ":", ""), content)
		case psAlias:
			s.alias(item.text, content.text())
		case psFunction:
			if len(content) == 1 && content[0].kind == psBlock && content[0].object.block != nil {
				s.define(item.text, content[0].object.block)
			} else {
				s.evalText(e.By, s.join(s.words(content), "\n"), nil)
			}
		default:
			s.changeItem(e.By, item)
		}
	}
}

func (s *psShell) alias(name, target string) {
	s.aliases[s.shadow(name)] = target
}

// changeItem records a change to an item that is not a file, and reports whether it was such an item.
func (s *psShell) changeItem(by string, item psItem) bool {
	switch item.provider {
	case psRegistry:
		s.system(by, RegistryChange, "changes the registry")
	case psCertificates:
		s.system(by, SystemChange, "changes a certificate store")
	case psSettings:
		s.system(by, SystemChange, "changes the settings of remote management")
	}
	return item.provider != ""
}

// enter changes the current folder. After a change to one that is missing, the script goes on where it was.
func (a *analyser) enter(dir word) {
	from := a.dir
	a.chdir(dir)
	a.spend(len(a.dir)/4 + len(a.res.Effects)/16)
	if a.env.Disk != nil && !a.remote && known(a.dir) && a.res.ReadOnly() && !a.env.IsDir(a.dir) {
		a.dir = from
	}
}
