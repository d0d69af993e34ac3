package guard

import (
	"slices"
	"strings"

	"wakebook/commands/effects"
)

// removes reports whether an effect takes its path away.
func removes(e *effects.Effect) bool { return e.Op == effects.OpDelete || e.Op == effects.OpMove }

// would begins a reason: who would do what to a path.
func (j *judge) would(e *effects.Effect, path string) string {
	verb := "write to"
	switch {
	case e.Op == effects.OpDelete:
		verb = "delete"
	case e.Op == effects.OpMove:
		verb = "move"
	case e.Op == effects.OpMode:
		verb = "change the permissions of"
	case e.Op == effects.OpGit:
		verb = "discard work in"
	case e.Wipes:
		verb = "wipe"
	}
	return quote(e.By) + " would " + verb + " " + j.show(path)
}

// change judges a write, deletion, move or change of mode.
func (j *judge) change(e *effects.Effect) {
	if j.settings.Strict {
		j.strictTarget(e)
	}
	if p, ok := j.admit(e, e.Path); ok {
		j.destroy(e, p)
	}
	if j.call.Kind == effects.Edit && j.settings.GuardSensitiveData && j.isCredential(e.Path.Abs) {
		j.find(secretRead, "%s would show lines of %s, which holds credentials; add to it from the shell, or ask the person", quote(e.By), j.show(e.Path.Abs))
	}
	switch j.changed = true; {
	case e.Op == effects.OpMove:
		j.moves, j.unsettled = append(j.moves, e), true
	case j.env.Base(e.Path.Abs) == ".gitignore":
		j.unsettled = true
	case e.Makes:
		if j.made == nil {
			j.made = map[string]bool{}
		}
		j.made[e.Path.Abs] = true
	}
}

func (j *judge) strictTarget(e *effects.Effect) {
	const stops = ", which the strict setting stops"
	switch p := e.Path; {
	case !p.Known():
		j.find(dynamicTarget, "%s, a path that is not spelt out"+stops, j.would(e, p.Abs))
	case p.Glob:
		j.find(wildcardTarget, "%s, named by a wildcard"+stops, j.would(e, p.Abs))
	case p.Relative && removes(e):
		j.find(relativeTarget, "%s, named by a relative path"+stops, j.would(e, p.Abs))
	}
}

// admit applies the rules on where a change may be made. If none blocks it, it returns the path as the
// restore points know it.
func (j *judge) admit(e *effects.Effect, named effects.Path) (effects.Path, bool) {
	if named.Abs == `\\.\NUL` {
		return named, false // deleting the stray file that "> nul" leaves in Git Bash
	}
	if effects.IsDevice(named.Abs) {
		j.find(devicePath, "%s, which is a device", j.would(e, named.Abs))
		return named, false
	}
	if stream, _, _ := strings.Cut(strings.ToLower(named.Stream), ":"); e.Op == effects.OpWrite && stream != "" && stream != "zone.identifier" {
		j.find(dataStream, "%s in a hidden stream, which no restore point holds", j.would(e, named.Abs))
		return named, false
	}
	follows := named.Through || !removes(e) && !e.Entry
	p := j.resolved(named, follows)
	if j.touchesGuarded(e, named) || p.Abs != named.Abs && j.touchesGuarded(e, p) || removes(e) && j.takesRoot(e, p) {
		return p, false
	}
	z, root := j.zoneOf(p)
	if z == outside {
		switch spelt, _ := j.zoneOf(named); {
		case spelt == outside:
			j.leaves(outsideWorkspace, j.would(e, named.Abs)+", outside the workspace", p)
		case j.settings.GuardExistingLinks:
			j.leaves(existingLink, j.would(e, named.Abs)+", which a link leads to "+quote(p.Abs)+", outside the workspace", p)
		default:
			return named, true
		}
		return p, false
	}
	if z == rooted && j.touchesGit(e, p, root) {
		return p, false
	}
	// A wildcard may pass through links that its fixed part does not.
	if _, rest := j.env.Fixed(p); p.Glob && !j.isDeep(p) && (follows || len(rest) > 1) {
		matches, _ := j.expand(p)
		for _, match := range matches {
			if one := literal(p, match); j.resolved(one, follows).Abs != match {
				if _, ok := j.admit(e, one); !ok {
					return p, false
				}
			}
		}
	}
	return p, true
}

// leaves records an escape from the roots, with the way for a person to allow it.
func (j *judge) leaves(rule, reason string, p effects.Path) {
	reason += ", where no restore point reaches"
	const maxAdvised = 16 // advice costs disk reads, and only the first findings are shown
	if dir, _ := j.env.Fixed(p); len(j.concerns) < maxAdvised {
		if dir = quote(j.grantable(dir)); dir != "" {
			if strings.ContainsAny(dir, " $&;()*?\"`") {
				dir = "'" + strings.ReplaceAll(dir, "'", `'\''`) + "'"
			}
			reason += "; a person can allow that folder with `wakebook guard grant " + dir + "`"
		}
	}
	j.find(rule, "%s", reason)
}

// takesRoot records the removal of a root, of all that is in one, or of a home or temp folder.
func (j *judge) takesRoot(e *effects.Effect, p effects.Path) bool {
	if !p.Known() || e.By == "git rm" || !e.Recursive && !j.isDeep(p) {
		return false
	}
	l := j.places()
	dir, _ := j.env.Fixed(p)
	for _, top := range slices.Concat(l.roots, l.workspace, l.homes, l.temps) {
		whole := j.env.Within(dir, top) && j.relate(p, top)&(at|below) != 0 && (!p.Glob || e.Recursive && !p.Some)
		emptied := j.env.Same(dir, top) && j.sweeps(p) && !p.Some && e.Op == effects.OpDelete && !slices.Contains(l.temps, top)
		if (whole || emptied) && !j.isSideWorktree(top) {
			j.find(broadTarget, "%s, which is all of %s; name the files or folders to remove", j.would(e, p.Abs), quote(top))
			return true
		}
	}
	return false
}

// isSideWorktree reports whether a root is a linked worktree other than the workspace. Its history is kept
// elsewhere, so it may be deleted as any folder may.
func (j *judge) isSideWorktree(top string) bool {
	info := j.stat(j.env.Join(top, ".git"))
	return (slices.Contains(j.worktrees, top) || info != nil && info.Mode().IsRegular()) && !j.holdsAny(top, j.places().workspace) && !j.holdsAny(top, j.places().homes)
}

// touchesGit records the removal of a root's .git, or a change to what git keeps there.
func (j *judge) touchesGit(e *effects.Effect, p effects.Path, root string) bool {
	names := j.namesFrom(root, p.Abs)
	if len(names) > 1 && names[0] == "**" && p.Glob && !matchesAll(names[1]) {
		names = names[1:]
	}
	if len(names) == 0 || strings.Contains(names[0], effects.Hole) || !j.env.MatchName(p, names[0], ".git") ||
		matchesAll(names[0]) && (p.Some || len(names) > 1 || !e.Recursive || e.Op != effects.OpDelete) {
		return false
	}
	if len(names) == 1 {
		if !removes(e) && !e.Replaces || p.Wild(names[0]) && !e.Recursive {
			return false
		}
	} else if last := names[len(names)-1]; strings.HasSuffix(last, ".lock") || e.Op == effects.OpMode && !e.Recursive ||
		!isGitCore(p, names[1]) && (names[1] != "config" || !removes(e) && !e.Wipes) {
		return false
	}
	j.find(gitDirectory, "%s, and with it the repository's history, which no restore point holds", j.would(e, p.Abs))
	return true
}

// isGitCore reports whether a name in .git may stand for history or the ways to it.
func isGitCore(p effects.Path, name string) bool {
	return p.Wild(name) || oneOf(strings.ToLower(name), "objects refs logs head packed-refs index reftable modules worktrees lfs")
}
