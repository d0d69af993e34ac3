package guard

import (
	"io/fs"
	"slices"
	"strings"

	"wakebook/commands/effects"
)

// touchesGuarded records a change to a protected path, a hook or wakebook's own files.
func (j *judge) touchesGuarded(e *effects.Effect, p effects.Path) bool {
	for _, g := range j.places().guarded {
		if !j.reaches(e, p, g) {
			continue
		}
		switch {
		case g.rule == hookTamper && j.sparesHooks(g.path):
			j.find(hostSettings, "%s, which decides what the host allows", j.would(e, p.Abs))
		case j.env.Same(p.Abs, g.path):
			j.find(g.rule, "%s, which %s", j.would(e, p.Abs), g.what)
		default:
			j.find(g.rule, "%s, and %s %s", j.would(e, p.Abs), j.show(g.path), g.what)
		}
		return true
	}
	// Wherever an unknown folder may be, these names in it are a host's.
	if dir, name := j.env.Base(j.env.Parent(p.Abs)), j.env.Base(p.Abs); strings.HasPrefix(p.Abs, effects.Hole) &&
		oneOf(dir+"/"+name, ".claude/settings.json .claude/settings.local.json .codex/hooks.json .codex/config.toml") {
		j.find(hookTamper, "%s, which sets up the host's hooks", j.would(e, p.Abs))
		return true
	}
	return false
}

// reaches reports whether an effect on p changes a guarded path.
func (j *judge) reaches(e *effects.Effect, p effects.Path, g guarded) bool {
	dir, rest := j.env.Fixed(p)
	if j.env.Within(g.path, dir) {
		return true
	}
	if !j.env.Within(dir, g.path) {
		return false
	}
	r := j.relate(p, g.path)
	if !j.carries(e, p, g) {
		r &^= below
	}
	if !g.folder {
		r &^= above
	}
	switch {
	case r == 0:
		return false
	case len(rest) == 0:
		// Removing the workspace has a rule of its own, which says more.
		return !removes(e) || !j.holdsAny(p.Abs, j.places().roots)
	case !p.Known():
		return false
	case j.env.Disk != nil:
		return j.matchesOnDisk(p, r, g)
	case g.rule == protectedPath:
		return r&(at|below) != 0 || !isDisposable(j.env.Base(p.Abs))
	}
	// With no disk to say that the file is there, only a wildcard that is aimed at it counts.
	aimed := func(name string) bool { return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "settings") }
	return r&(at|below) != 0 && (aimed(j.env.Base(dir)) || slices.ContainsFunc(rest, aimed))
}

// carries reports whether an effect on the folder p takes a guarded path beneath it along. Unpacking into a
// folder is taken not to, unless it replaces the host's own folder.
func (j *judge) carries(e *effects.Effect, p effects.Path, g guarded) bool {
	hostFolder := g.rule == hookTamper && j.env.Same(p.Abs, j.env.Parent(g.path))
	switch e.Op {
	case effects.OpWrite:
		return e.Replaces && hostFolder
	case effects.OpMode:
		return hostFolder || e.Recursive && g.rule == protectedPath
	case effects.OpGit:
		return false // see discardsProtected
	}
	return e.Recursive
}

// matchesOnDisk reports whether a wildcard that stands in relation r to a guarded path really takes some of it.
func (j *judge) matchesOnDisk(p effects.Path, r relation, g guarded) bool {
	if j.stat(g.path) == nil {
		return false
	}
	if r&(at|below) != 0 {
		// Tests that were not followed may spare it, so the deletion is asked about instead.
		return !p.Some || g.rule == protectedPath || !matchesAll(j.env.Base(p.Abs))
	}
	found := false
	complete := j.walk(g.path, func(path string, _ fs.FileMode) (descend bool) {
		r := j.relate(p, path)
		found = found || r&at != 0
		return !found && r&above != 0
	})
	return found || !complete
}

// sparesHooks reports whether a file tool's edit of a host's project settings is plainly about something
// other than hooks, in a file that holds none of ours.
func (j *judge) sparesHooks(path string) bool {
	content := strings.ToLower(j.call.Content)
	if j.env.Disk == nil || !strings.Contains(content, `"`) || !j.within(j.places().roots, path) {
		return false
	}
	for _, word := range []string{"hook", "wakebook", `"env"`, "plugin", "features", `\u`} {
		if strings.Contains(content, word) {
			return false
		}
	}
	before, ok := j.content(path)
	return j.stat(path) == nil || ok && !strings.Contains(strings.ToLower(string(before)), "hook")
}

// discardsProtected records a git operation on p that would delete or put back a protected path beneath it.
func (j *judge) discardsProtected(e *effects.Effect, p effects.Path) bool {
	if e.Act != effects.GitClean && e.Act != effects.GitResetHard && e.Act != effects.GitCheckout && e.Act != effects.GitRestore {
		return false
	}
	s := newScale(j, nil)
	repo, scope := s.repository(e, p)
	for _, g := range j.places().guarded {
		if g.rule != protectedPath || j.relate(scope, g.path) == 0 {
			continue
		}
		if j.env.Disk == nil || repo != nil && s.alters(e, repo, scope, g.path) {
			j.find(g.rule, "%s, and %s %s; name the other paths instead", j.would(e, scope.Abs), j.show(g.path), g.what)
			return true
		}
	}
	return false
}
