package effects

import "strings"

// psFreshName stands for a name that is made up at random, and so belongs to no file yet.
const psFreshName = "XXXXXXXXXX"

// psItemCmdlet is the table of cmdlets that work on files and other items.
func psItemCmdlet(name string) psCmdlet {
	const csv = "delimiter inputobject depth quotefields usequotes header width"
	switch name {
	case "get-childitem":
		return psCmdlet{positions: "path filter", values: "depth attributes", switches: "recurse force file directory name", piped: "path", run: psGetChildItem}
	case "get-item", "resolve-path", "convert-path":
		return psCmdlet{positions: "path", values: "relativebasepath", switches: "relative", piped: "path", run: psGetItem}
	case "get-content":
		return psCmdlet{positions: "path", values: "totalcount tail first head last readcount delimiter", switches: "raw wait", piped: "path", run: psGetContent}
	case "import-csv", "import-clixml", "import-powershelldatafile", "format-hex":
		return psCmdlet{positions: "path delimiter", values: csv + " count offset", run: psImport}
	case "select-xml":
		return psCmdlet{positions: "xpath path", values: "content xml namespace", run: psImport}
	case "get-filehash", "get-authenticodesignature":
		return psCmdlet{positions: "path algorithm", values: "filepath inputstream", piped: "path", run: func(s *psShell, c *psCall) psList {
			return psTested(s.content(c.by(), s.paths(c), true).origin())
		}}
	case "select-string":
		return psCmdlet{positions: "pattern path", values: "context inputobject culture", switches: "simplematch casesensitive quiet list notmatch allmatches raw", run: psSelectString}
	case "get-itemproperty", "get-itempropertyvalue":
		return psCmdlet{positions: "path name", piped: "path", run: psGetProperty}

	case "set-content", "add-content", "set-item":
		return psCmdlet{positions: "path value", switches: "nonewline", piped: "value", run: psSetContent}
	case "out-file", "tee-object":
		return psCmdlet{positions: "filepath encoding", values: "path inputobject width variable", switches: "append noclobber nonewline", piped: "inputobject", run: psSetContent}
	case "export-csv", "export-clixml", "export-alias", "start-transcript":
		return psCmdlet{positions: "path delimiter", values: csv, switches: "append noclobber", piped: "inputobject", run: psSetContent}
	case "clear-content", "clear-item":
		return psCmdlet{positions: "path", piped: "path", run: func(s *psShell, c *psCall) psList {
			s.put(Effect{By: c.by(), Replaces: true, Wipes: true}, s.selected(c), nil)
			return nil
		}}
	case "new-item", "mkdir":
		return psCmdlet{positions: "path", values: "name itemtype type value target", piped: "value", run: psNewItem}
	case "new-temporaryfile":
		return psCmdlet{run: func(s *psShell, c *psCall) psList { return s.temporaryFile(c.by()) }}
	case "remove-item":
		return psCmdlet{positions: "path", switches: "recurse force", piped: "path", run: psRemoveItem}
	case "copy-item", "move-item":
		return psCmdlet{positions: "path destination", values: "tosession fromsession", switches: "recurse force container", piped: "path", run: psTransfer}
	case "rename-item":
		return psCmdlet{positions: "path newname", piped: "path", run: psRenameItem}
	case "set-itemproperty", "new-itemproperty", "remove-itemproperty", "clear-itemproperty", "rename-itemproperty",
		"copy-itemproperty", "move-itemproperty", "unblock-file":
		return psCmdlet{positions: "path name value", values: "type propertytype newname destination", piped: "path", run: psSetProperty}
	case "compress-archive", "expand-archive":
		return psCmdlet{positions: "path destinationpath", values: "compressionlevel", switches: "update", piped: "path", run: psArchive}

	case "set-location", "push-location", "pop-location":
		return psCmdlet{positions: "path", values: "stackname", piped: "path", run: psSetLocation}
	case "get-location":
		return psCmdlet{run: func(s *psShell, _ *psCall) psList { return s.location() }}
	case "new-psdrive":
		return psCmdlet{positions: "name psprovider root", values: "scope description", run: psNewDrive}
	case "join-path":
		return psCmdlet{positions: "path childpath", values: "additionalchildpath", piped: "path", run: psJoinPath}
	case "split-path":
		return psCmdlet{positions: "path", switches: "parent leaf leafbase extension qualifier noqualifier isabsolute resolve", piped: "path", run: psSplitPathCmdlet}
	}
	return psCmdlet{}
}

func psGetChildItem(s *psShell, c *psCall) (out psList) {
	items, levels := s.paths(c), "/"
	if len(items) == 0 && !c.piped {
		items = s.items(psString("."), false)
	}
	if c.has("recurse depth s") {
		levels = "/**/"
	}
	for _, item := range items {
		if item.provider != "" {
			out = s.emit(out, s.entry(c.by(), item, c.has("name")))
			continue
		}
		listed := []psItem{item}
		if !item.leaf && !s.isFile(item) {
			if c.piped && item.glob { // each match is a folder to list
				item.text += "/."
			}
			listed = s.narrowed(c, item, levels)
		}
		for _, item := range listed {
			item.leaf = item.leaf || c.has("file af")
			item.some = item.some || c.has("attributes hidden readonly system") || c.has("directory ad") && s.env.Base(item.text) == "*"
			file := s.file(item)
			if c.has("name") {
				file = psValue{word: file.with(s.env.Base(file.text))}
			}
			out = append(out, file)
		}
	}
	return out
}

// isFile reports whether a path names a file, by the disk or else by its look.
func (s *psShell) isFile(item psItem) bool {
	if item.glob || !known(item.text) {
		return false
	}
	if s.env.Disk != nil {
		if info, err := s.env.Disk.Lstat(s.path(item.word).Abs); err == nil {
			return info.Mode().IsRegular()
		}
	}
	name := strings.ToLower(s.env.Base(item.text))
	return strings.HasPrefix(name, ".env") || oneOf(name[strings.LastIndexByte(name, '.')+1:], "txt log json md xml yml yaml pem key pfx") && strings.Contains(name, ".")
}

// entry returns the object for an item that is not a file.
func (s *psShell) entry(by string, item psItem, nameOnly bool) psList {
	switch {
	case nameOnly:
		return psUnknown(nil)
	case item.provider == psEnv:
		value := s.environment(by, item.text)
		if value[0].kind == psObject {
			return value
		}
		entry := psNew("entry", value[0].with(Hole), "name", "key")
		entry[0].object.fields["value"] = value
		return entry
	case item.provider == psRegistry:
		return psNew("registrykey", literal("Registry::"+item.text))
	}
	return psNew(item.provider, literal(item.provider+":"+Hole))
}

func psGetItem(s *psShell, c *psCall) (out psList) {
	for _, item := range s.selected(c) {
		if item.provider == "" {
			out = append(out, s.file(item))
		} else {
			out = s.emit(out, s.entry(c.by(), item, false))
		}
	}
	return out
}

func psGetProperty(s *psShell, c *psCall) psList {
	for _, item := range s.paths(c) {
		if item.provider == psRegistry {
			return psUnknown(s.registryValue(c.by(), item.text, c.get("name").text()).from)
		}
	}
	return psGetItem(s, c)
}

func psGetContent(s *psShell, c *psCall) psList {
	return s.content(c.by(), s.selected(c), c.has("raw"))
}

func psImport(s *psShell, c *psCall) psList {
	items := s.paths(c)
	if len(c.in) > 0 && c.in[0].kind == psFile {
		items = append(items, s.items(c.in, false)...)
	}
	return psUnknown(c.origin().and(s.content(c.by(), items, true).origin()))
}

func psSelectString(s *psShell, c *psCall) (out psList) {
	patterns := s.words(c.get("pattern"))
	var options arguments
	if c.has("simplematch") {
		options.options = []option{{name: "-F"}}
	}
	search := Effect{By: c.by(), MatchCase: c.params["casesensitive"].isTrue()}
	if !c.has("notmatch") {
		search.Match = searchExpression("rg", options, patterns)
	}
	items, pattern := s.selected(c), joinWords(patterns, "|").text
	ordinary := !c.has("notmatch context") && winOrdinaryNames(pattern)
	for _, v := range append(c.get("inputobject"), c.in...) {
		switch {
		case v.kind == psFile:
			for _, item := range s.items(psList{v}, false) {
				items = append(items, s.narrowed(c, item, "")...)
			}
		case ordinary && v.from.onlyEnvironment():
			out = s.emit(out, psTested(v.from))
		default:
			out = s.emit(out, s.selection(psList{v}))
		}
	}
	namesOnly := oneOf(strings.TrimRight(strings.TrimSuffix(pattern, "(?==)"), "=*+"), `^[^=] ^[A-Z_] ^[A-Z0-9_] ^[A-Za-z_] ^[A-Za-z0-9_] ^\w`)
	for _, item := range items {
		if !s.spend(16) {
			break
		}
		match := psNew("matchinfo", s.readItem(search, item).word().with(Hole), "filename", "linenumber")
		if namesOnly && assignments([]word{item.word}) {
			match[0].object.fields["matches"] = psUnknown(nil)
		}
		item.some = true
		match[0].object.fields["path"] = psList{s.file(item)}
		out = s.emit(out, match)
	}
	if c.has("quiet") {
		return psTested(out.origin())
	}
	return out
}

func psSetContent(s *psShell, c *psCall) psList {
	content := append(c.get("value inputobject"), c.rest...)
	if strings.HasPrefix(c.name, "export") {
		content = psUnknown(content.origin())
	}
	items := s.selected(c)
	if len(items) == 0 && len(c.in) > 0 && c.in[0].kind == psFile {
		items = s.items(c.in, false)
	}
	for i := range items {
		if stream := c.get("stream").text(); stream != "" {
			items[i].text += ":" + stream
		}
	}
	s.put(Effect{By: c.by(), Replaces: c.name != "add-content" && !c.has("append noclobber")}, items, content)
	if c.has("variable") {
		s.set(c.get("variable").text(), content)
	}
	if c.name == "tee-object" || c.has("passthru") {
		return content
	}
	return nil
}

func psNewItem(s *psShell, c *psCall) (out psList) {
	paths, value, kind := append(c.get("path"), c.rest...), c.get("value target"), c.get("itemtype type").lower()
	if len(paths) == 0 {
		paths = psString(".")
	}
	if c.has("name") {
		paths = s.concat([]psList{s.either(paths, nil), c.get("name")}, "/")
	}
	is := func(name string) bool { return kind != "" && strings.HasPrefix(name, kind) }
	for _, item := range s.items(paths, false) {
		switch targets := s.items(value, false); {
		case item.provider != "":
			s.put(Effect{By: c.by()}, []psItem{item}, value)
			continue
		case c.name == "mkdir" || is("directory"):
			s.create(c.by(), item.word)
		case len(targets) > 0 && is("symboliclink"):
			s.link(c.by(), targets[0].word, item.word)
		case len(targets) > 0 && is("junction"):
			s.link(c.by(), s.file(targets[0]).word, item.word)
		case len(targets) > 0 && is("hardlink"):
			s.copy(c.by(), targets[0].word, item.word, false, false)
		default:
			s.put(Effect{By: c.by(), Replaces: c.has("force")}, []psItem{item}, value)
		}
		out = append(out, s.file(item))
	}
	return out
}

func (s *psShell) temporaryFile(by string) psList {
	item := psItem{word: literal(s.tempName()), leaf: true}
	s.create(by, item.word)
	return psList{s.file(item)}
}

func psRemoveItem(s *psShell, c *psCall) psList {
	c.params["path"] = append(c.get("path"), c.rest...)
	for _, item := range s.selected(c) {
		switch {
		case item.provider == psAlias:
			delete(s.aliases, strings.ToLower(item.text))
		case item.provider == psFunction:
			delete(s.funcs, strings.ToLower(item.text))
		case item.provider == psEnv:
			s.setenv(item.text, word{})
		case s.changeItem(c.by(), item):
		case c.has("stream"):
			s.modify(c.by(), item.word, stream{})
		default:
			s.remove(c.by(), item.word, c.has("recurse") && !item.leaf)
		}
	}
	return nil
}

func psTransfer(s *psShell, c *psCall) (out psList) {
	sources, dests := s.selected(c), s.items(c.get("destination"), false)
	if len(dests) == 0 {
		dests = s.items(psString("."), false)
	}
	for _, dest := range dests {
		for _, source := range sources {
			into := len(sources) > 1 || source.glob && !dest.glob
			search := Effect{By: c.by(), Recursive: c.has("recurse") && !source.leaf, Exclude: source.exclude}
			switch {
			case !s.spend(16):
				return nil
			case source.provider != "" || dest.provider != "":
				s.put(Effect{By: c.by()}, []psItem{dest}, s.content(c.by(), []psItem{source}, true))
			case c.has("tosession"):
				s.network(c.by(), "", s.readAs(search, source.word).from)
			case c.has("fromsession"):
				s.write(c.by(), s.landing(source.word, dest.word, into), s.network(c.by(), "", nil))
			case c.name == "move-item":
				s.move(c.by(), source.word, dest.word, into)
			default:
				s.writeAs(Effect{By: c.by(), Replaces: true, Recursive: search.Recursive}, s.landing(source.word, dest.word, into), s.readAs(search, source.word))
			}
		}
		if c.has("passthru") {
			out = append(out, s.file(dest))
		}
	}
	return out
}

func psRenameItem(s *psShell, c *psCall) psList {
	for _, item := range s.paths(c) {
		if s.changeItem(c.by(), item) {
			continue
		}
		for _, name := range s.words(c.get("newname")) {
			s.rename(c.by(), item.word, name)
		}
	}
	return nil
}

// rename records that a file gets a new name in its own folder.
func (a *analyser) rename(by string, file, name word) {
	dir, _ := psSplitPath(strings.TrimRight(file.text, `/\`))
	if _, name.text = psSplitPath(name.text); strings.HasPrefix(name.text, Hole) && dir == "" {
		dir = "./"
	}
	name.glob = name.glob || file.glob
	a.move(by, file, name.with(dir+name.text), false)
}

func psSetProperty(s *psShell, c *psCall) psList {
	for _, item := range s.selected(c) {
		if !s.changeItem(c.by(), item) {
			s.chmod(c.by(), item.word, false)
		}
	}
	return nil
}

func psArchive(s *psShell, c *psCall) psList {
	var content stream
	for _, item := range s.paths(c) {
		content = content.then(s.readItem(Effect{By: c.by(), Recursive: c.name == "compress-archive"}, item))
	}
	dests := s.items(c.get("destinationpath"), false)
	if c.name == "compress-archive" {
		s.put(Effect{By: c.by(), Replaces: !c.has("update")}, dests, psUnknown(content.from))
		return nil
	}
	if len(dests) == 0 {
		s.unpack(c.by(), word{}, content)
	}
	for _, dest := range dests {
		s.unpack(c.by(), dest.word, content)
	}
	return nil
}
