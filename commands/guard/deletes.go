package guard

import (
	"slices"
	"strings"

	"wakebook/commands/effects"
)

// destroy judges what a change in a permitted place would lose.
func (j *judge) destroy(e *effects.Effect, p effects.Path) {
	deletes := e.Op == effects.OpDelete
	if deletes && e.Recursive {
		j.destroyMoved(e, p)
	}
	z, root := j.zoneOf(p)
	lost := j.would(e, p.Abs)
	names := j.namesFrom(root, p.Abs)
	switch {
	case z == free:
		if deletes && e.Recursive && root != "" && len(names) == 1 && p.Wild(names[0]) && matchesAll(strings.ReplaceAll(names[0], effects.Hole, "*")) && !p.Some {
			j.find(recursiveDelete, "%s, which may be the temporary files of every program; no restore point holds them", lost)
		} else if deletes && p.Glob && !isCompiled(j.env.Base(p.Abs)) && slices.ContainsFunc(j.places().roots, func(top string) bool { return j.relate(p, top) != 0 }) {
			j.find(recursiveDelete, "%s, which reaches into the workspace; a restore point covers that part", lost)
		}
	case z == rootless:
		if removes(e) || e.Op == effects.OpWrite && !e.Makes && (j.env.Disk == nil || p.Glob || j.stat(p.Abs) != nil) {
			j.raise(concern{Finding: Finding{missingRoot, lost + ", which is in no project"}, weigh: func(s *scale) weight { return s.tree(p, true) }})
		}
	case !deletes && !e.Wipes:
		if z == rooted && e.Replaces && !p.Wild(p.Abs) && j.stat(p.Abs) != nil {
			j.raise(concern{Finding: Finding{unheldDelete, lost}, quiet: true, weigh: func(s *scale) weight { return s.overwritten(p.Abs) }})
		}
	case z == unknown:
		if name := j.env.Base(p.Abs); !isCache(name) && (e.Recursive || !isDisposable(name)) {
			j.find(dynamicTarget, "%s, a path that is not known until the call runs; a restore point covers it only inside the workspace", lost)
		}
	default:
		j.destroyRooted(e, p, root)
	}
}

// destroyMoved judges the deletion of what the call has earlier moved to p, or to a place in it.
func (j *judge) destroyMoved(e *effects.Effect, p effects.Path) {
	const maxMoves = 64
	moves := j.moves
	if len(moves) > maxMoves {
		j.find(recursiveDelete, "%s, after more moves than can be followed", j.would(e, p.Abs))
		return
	}
	defer func() { j.moves = moves }()
	for i, move := range moves {
		if j.budget--; j.budget < -diskBudget {
			j.find(recursiveDelete, "%s, after more moves than can be followed", j.would(e, p.Abs))
			return
		}
		if j.relate(p, move.Dest.Abs) != 0 {
			j.moves = moves[:i]
			j.destroy(e, j.resolved(move.Path, false))
		}
	}
}

func (j *judge) destroyRooted(e *effects.Effect, p effects.Path, root string) {
	lost, names, name := j.would(e, p.Abs), j.namesFrom(root, p.Abs), j.env.Base(p.Abs)
	tree := func(s *scale) weight { return s.tree(p, e.Recursive) }
	folder := e.Recursive && !j.isFile(p)
	switch inGit := slices.IndexFunc(names, func(name string) bool { return j.env.Same(name, ".git") }); {
	case inGit >= 0 && strings.HasSuffix(name, ".lock"):
	case inGit == 0:
		if folder || len(names) < 2 || names[1] == "hooks" && !strings.HasSuffix(name, ".sample") {
			j.find(unheldDelete, "%s; no restore point holds what is in .git", lost)
		}
	case j.regenerable(p, root) && (inGit < 0 || slices.ContainsFunc(names, isCache)):
	case inGit > 0:
		j.raise(concern{Finding: Finding{nestedRepository, lost + ", part of another repository"}, weigh: tree})
	case !p.Known() && (folder || j.isDeep(p)):
		j.find(dynamicTarget, "%s, a path that is not wholly known until the call runs; a restore point covers it only inside the workspace", lost)
	case !p.Known():
	case folder && j.env.Disk == nil && j.made[p.Abs]:
	case folder:
		j.raise(concern{Finding: Finding{recursiveDelete, lost + " and all in it"}, weigh: tree})
	case p.Glob && j.isWholesale(p):
		j.raise(concern{Finding: Finding{recursiveDelete, lost + ", every file that matches"}, weigh: tree})
	case !isCompiled(name):
		j.raise(concern{Finding: Finding{unheldDelete, lost}, quiet: true, weigh: func(s *scale) weight { return s.held(p) }})
	}
}

// isFile reports whether p names no folder, by the disk or else by its look.
func (j *judge) isFile(p effects.Path) bool {
	if info := j.stat(p.Abs); info != nil && !p.Wild(p.Abs) {
		return !info.IsDir()
	}
	name := strings.ToLower(j.env.Base(p.Abs))
	return !p.Through && (isDisposable(name) || isAuthored(name) || oneOf(extension(name), "lock lockb sum zip tar gz tgz whl jar exe bin png jpg svg"))
}

// isWholesale reports whether a wildcard takes files by their kind or place, and not a chosen few by name.
func (j *judge) isWholesale(p effects.Path) bool {
	name := strings.ToLower(j.env.Base(p.Abs))
	switch {
	case isDisposable(name) || !p.Wild(name):
		return false
	case j.isDeep(p) || matchesAll(name):
		return true
	}
	return strings.HasPrefix(name, "*.") && isAuthored(name)
}

func extension(name string) string {
	if dot := strings.LastIndexByte(name, '.'); dot >= 0 {
		return strings.ToLower(name[dot+1:])
	}
	return ""
}

// isAuthored reports whether a file's name is of a kind that people write or gather.
func isAuthored(name string) bool {
	return oneOf(extension(name), "go py pyi rb rs c h cc cpp hpp cs fs java kt scala swift m php js mjs cjs jsx ts tsx vue svelte css scss html "+
		"sh ps1 psm1 bat lua r ex exs erl hs ml dart zig proto sql tf md rst txt tex json yaml yml toml ini cfg conf xml csproj sln "+
		"ipynb csv tsv parquet db sqlite sqlite3 pdf docx xlsx pptx psd")
}
