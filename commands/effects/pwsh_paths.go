package effects

import "strings"

func psSetLocation(s *psShell, c *psCall) psList {
	from, items := s.dir, s.paths(c)
	switch last := len(s.locations) - 1; {
	case c.name == "pop-location" && last >= 0:
		s.dir, s.locations, s.provider = s.locations[last], s.locations[:last], ""
	case len(items) == 0 && c.name == "set-location":
		s.chdir(literal(s.home()))
	case len(items) == 0:
	case len(items) > 1 || oneOf(items[0].text, "- +"):
		s.dir = Hole
	default:
		if s.provider = items[0].provider; s.provider == "" {
			s.enter(items[0].word)
		}
	}
	if c.name == "push-location" {
		s.locations = append(s.locations, from)
	}
	return nil
}

func psNewDrive(s *psShell, c *psCall) psList {
	root := c.get("root").text()
	if provider := c.get("psprovider").lower(); provider != "filesystem" {
		root = provider + "::" + root
	} else {
		root = s.path(s.fileWord(literal(root))).Abs
	}
	s.drives[c.get("name").lower()] = root
	return psUnknown(nil)
}

func (s *psShell) joinPath(parts []psList) psList {
	for i, part := range parts {
		if len(part) > 1 {
			parts[i] = s.either(part, nil)
		}
	}
	return s.concat(parts, s.env.separator())
}

func psJoinPath(s *psShell, c *psCall) psList {
	parts := []psList{c.get("path")}
	for _, v := range append(c.get("childpath additionalchildpath"), c.rest...) {
		if last := len(parts) - 1; v.either && last > 0 && parts[last][0].either {
			parts[last] = append(parts[last], v)
		} else {
			parts = append(parts, psList{v})
		}
	}
	return s.joinPath(parts)
}

func psSplitPathCmdlet(s *psShell, c *psCall) psList {
	part := "directoryname"
	for _, name := range [...]string{"leaf", "leafbase", "extension", "qualifier", "noqualifier", "isabsolute"} {
		if c.has(name) {
			part = name
		}
	}
	return s.edit(c.get("path literalpath"), func(path string) string { return s.pathPart(path, part) })
}

// pathPart returns the part of a path that a property of a file, a switch of Split-Path or a method of
// System.IO.Path names.
func (s *psShell) pathPart(path, part string) string {
	dir, name := psSplitPath(strings.TrimRight(path, `/\`))
	dot := strings.LastIndexByte(name, '.')
	if dot < 0 {
		dot = len(name)
	}
	switch part {
	case "directoryname", "directory", "parent", "psparentpath":
		if trimmed := strings.TrimRight(dir, `/\`); trimmed != "" && !strings.HasSuffix(trimmed, ":") {
			return trimmed
		}
		return dir
	case "name", "leaf", "filename", "pschildname":
		return name
	case "basename", "leafbase", "filenamewithoutextension":
		return name[:dot]
	case "extension":
		if !strings.HasSuffix(name, "*") && known(name) {
			return name[dot:]
		}
	case "root", "pathroot":
		if root, _ := s.env.Split(path); root != "" {
			return root
		}
	}
	return Hole
}
