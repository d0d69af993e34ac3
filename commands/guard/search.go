package guard

import (
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"wakebook/commands/effects"
)

// search judges reading many files, none of which is named as a credential: a folder, or a wildcard.
func (j *judge) search(e *effects.Effect) {
	p := j.resolved(e.Path, true)
	dir, rest := j.env.Fixed(p)
	if e.Use&exposes == 0 {
		return
	}
	for _, glob := range e.Include {
		if aimed := (effects.Path{Abs: j.env.Join(dir, glob), Glob: true, Hidden: true}); j.aimsAtCredentials(aimed) {
			j.expose(e, aimed.Abs)
			return
		}
	}
	if j.settings.Strict && j.call.Kind == effects.Grep && len(e.Include) == 0 && !j.isFile(p) {
		j.find(openSearch, "%s searches every file in %s, which the strict setting stops; name the kind of file, such as *.js", quote(e.By), j.show(dir))
		return
	}
	// A copy keeps the names that mark credentials, so copying a project about is not a leak, unless the
	// settings mark some by their place.
	marked := slices.ContainsFunc(j.sensitive, func(path string) bool { return j.env.Within(dir, path) })
	if e.Use&(effects.Shown|effects.Sent) == 0 && !marked && j.isProjects(dir) {
		return
	}
	if j.env.Disk == nil {
		if store := j.usualStore(e, dir); store != "" && (len(rest) == 0 || j.sweeps(p) && p.Hidden) {
			j.leak(e, store)
		}
		return
	}
	s := searcher{judge: j, effect: e, path: p, codeOnly: !marked && onlyCode(e.Include) && j.isProjects(dir)}
	complete := j.walk(dir, s.visit)
	if !complete && s.found == "" {
		s.glance(dir)
	}
	if s.found != "" {
		j.leak(e, s.found)
	} else if store := j.usualStore(e, dir); !complete && store != "" && j.stat(store) != nil {
		j.leak(e, store)
	} else if !complete {
		j.find(inspectionFailed, "%s reads more files in %s than can be checked for credentials, which the strict setting stops", quote(e.By), j.show(dir))
	}
}

// onlyCode reports whether a search is narrowed to kinds of file that hold source code or documentation.
func onlyCode(globs []string) bool {
	return len(globs) > 0 && !slices.ContainsFunc(globs, func(glob string) bool {
		return !oneOf(extension(glob), "go py rb rs c h cc cpp cs java kt swift php js mjs cjs jsx ts mts tsx md rst html")
	})
}

// usualStore returns a place in dir where credentials are nearly always kept, if reading dir would take it in.
func (j *judge) usualStore(e *effects.Effect, dir string) string {
	if len(e.Include) > 0 {
		return ""
	}
	for _, store := range slices.Concat(j.sensitive, j.beneath(j.env.Home, ".ssh", ".config/gh")) {
		hidden := slices.ContainsFunc(j.namesFrom(dir, store), func(name string) bool { return strings.HasPrefix(name, ".") })
		if j.env.Within(dir, store) && (!hidden || !e.SkipsHidden) && !j.matchesAny(e.Exclude, j.env.Base(store)) {
			return store
		}
	}
	return ""
}

// leak records that reading many files would take in the credentials at path.
func (j *judge) leak(e *effects.Effect, path string) {
	if e.Use&effects.Sent != 0 || e.Use&effects.Shown == 0 || !e.Recursive && e.Match == "" {
		j.expose(e, path)
		return
	}
	name, narrower := quote(j.env.Base(path)), "search a narrower folder or kind of file"
	switch {
	case j.call.Kind == effects.Grep:
		narrower = "give a glob such as `*.js` or `!" + name + "`, or list only the files that match"
	case strings.HasSuffix(e.By, "grep"):
		narrower = "add `--exclude=" + name + "`, or an `--include` for the files that matter"
	case e.By == "rg":
		narrower = "add `-g '!" + name + "'`"
	}
	j.find(openSearch, "%s would print from %s, which holds credentials; %s", quote(e.By), j.show(path), narrower)
}

func (j *judge) matchesAny(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool { return j.env.Match(glob, name) })
}

// A searcher looks on the disk for a credential file that a read would take in.
type searcher struct {
	*judge
	effect  *effects.Effect
	path    effects.Path
	pattern *regexp.Regexp
	found   string

	codeOnly bool // it reads only source code, which is a credential only in a folder of them
}

// glance looks where credentials are most often kept, once the budget is spent: at all that is in dir, and for
// the usual names in its folders. It has an allowance of its own, so that earlier searches cannot hide a later one.
func (s *searcher) glance(dir string) {
	const maxFolders, maxLooks = 128, 50_000
	if s.looks > maxLooks {
		s.oversized("it searches more folders than can be checked")
		return
	}
	entries, _ := s.env.Disk.ReadDir(dir)
	s.looks += 4 + len(entries)/16
	folders := 0
	for _, entry := range entries {
		path := s.env.Join(dir, entry.Name())
		if !s.visit(path, entry.Type()) || folders == maxFolders {
			continue
		}
		folders++
		for name := range strings.SplitSeq(".env .env.local .env.production", " ") {
			s.looks++
			if info := s.stat(s.env.Join(path, name)); info != nil {
				s.visit(s.env.Join(path, name), info.Mode()&^fs.ModeDir)
			}
		}
	}
}

func (s *searcher) visit(path string, kind fs.FileMode) (descend bool) {
	e, name, folder := s.effect, s.env.Base(path), kind.IsDir()
	// The folders on the way are real, so only a link can be a credential under another name.
	if s.found != "" || !folder && !s.isCredential(path) && (!s.path.Glob || !mayLink(kind)) {
		return false
	}
	r := s.relate(s.path, path)
	if !e.Recursive {
		r &^= below
	}
	if r == 0 || r == below && e.SkipsHidden && strings.HasPrefix(name, ".") || s.matchesAny(e.Exclude, name) {
		return false
	}
	if folder {
		if s.codeOnly && !s.isCredential(path) {
			return false
		}
		// Keys in dependencies are test fixtures, and such folders would use up the budget.
		return name != ".git" && name != "site-packages" && !isCache(name) && (r != at || e.Recursive) && !s.skipped(path, true)
	}
	if r&(at|below) == 0 || len(e.Include) > 0 && !s.matchesAny(e.Include, name) {
		return false
	}
	secret := s.isCredential(path) || r&at != 0 && !s.isDeep(s.path) && s.settings.GuardExistingLinks && s.isCredential(s.real(path))
	if secret && (r&at != 0 || !s.skipped(path, false)) && s.prints(path) {
		s.found = path
	}
	return false
}

// skipped reports whether the search passes over a path because git ignores it.
func (s *searcher) skipped(path string, folder bool) bool {
	if !s.effect.SkipsIgnored || folder && !isOutput(s.env.Base(path)) {
		return false // the files in other folders are asked about one by one, if any is a credential
	}
	repo := s.repo(s.env.Parent(path))
	return repo != nil && repo.Ignored(path, folder)
}

// prints reports whether the read would give out anything of a file. When in doubt it would.
func (s *searcher) prints(path string) bool {
	const maxPattern = 4096
	data, ok := s.content(path)
	if !ok || s.effect.Match == "" || len(s.effect.Match) > maxPattern {
		return !ok || len(data) > 0
	}
	if s.pattern == nil {
		flags := "(?im)"
		if s.effect.MatchCase {
			flags = "(?m)"
		}
		var err error
		if s.pattern, err = regexp.Compile(flags + strings.NewReplacer(`\<`, `\b`, `\>`, `\b`).Replace(s.effect.Match)); err != nil {
			// The pattern is in a dialect that Go lacks, so go by its words.
			words := strings.FieldsFunc(s.effect.Match, func(r rune) bool { return strings.ContainsRune(`\()[]{}?*+|^$.<>=! `, r) })
			words = slices.DeleteFunc(words, func(word string) bool { return len(word) < 3 })
			if s.pattern, err = regexp.Compile(flags + strings.Join(words, "|")); err != nil {
				return true
			}
		}
	}
	return s.pattern.Match(data)
}
