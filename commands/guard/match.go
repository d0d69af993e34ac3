package guard

import (
	"slices"
	"strings"

	"wakebook/commands/effects"
)

// A relation is the ways in which a path can stand to the files that a pattern names.
type relation uint8

const (
	at    relation = 1 << iota // it is one of them
	below                      // it lies beneath one
	above                      // one may lie beneath it
)

// relate compares a plain path with p, which may have wildcards and holes.
func (j *judge) relate(p effects.Path, path string) (r relation) {
	if !p.Wild(p.Abs) {
		switch {
		case j.env.Same(p.Abs, path):
			return at
		case j.env.Within(p.Abs, path):
			return below
		case j.env.Within(path, p.Abs):
			return above
		}
		return 0
	}
	root, pattern := j.env.Split(p.Abs)
	pathRoot, names := j.env.Split(path)
	if !j.env.Same(root, pathRoot) {
		return 0
	}
	deep := func(i int) bool { return p.Glob && i < len(pattern)-1 && pattern[i] == "**" }
	// The positions in the pattern that the names so far can have led to, in rising order.
	reach := func(positions []int, i int) []int {
		for ; len(positions) == 0 || positions[len(positions)-1] < i; i++ {
			if positions = append(positions, i); !deep(i) {
				break
			}
		}
		return positions
	}
	positions := reach(nil, 0)
	var next []int
	for _, name := range names {
		for _, i := range positions {
			switch {
			case i == len(pattern):
				r |= below
			case !j.env.MatchName(p, pattern[i], name):
			case deep(i):
				next = reach(next, i)
			default:
				next = reach(next, i+1)
			}
		}
		if positions, next = next, positions[:0]; len(positions) == 0 {
			return r
		}
	}
	if positions[len(positions)-1] == len(pattern) {
		r |= at
	}
	if positions[0] < len(pattern) {
		r |= above
	}
	return r
}

// isDeep reports whether p has a wildcard that spans folders.
func (j *judge) isDeep(p effects.Path) bool {
	if !p.Glob {
		return false
	}
	_, rest := j.env.Fixed(p)
	return slices.Contains(rest, "**")
}

// matchesAll reports whether a wildcard stands for every name.
func matchesAll(name string) bool { return strings.Trim(name, "*") == "" || name == "*.*" }

// sweeps reports whether p stands for all that is in its fixed folder.
func (j *judge) sweeps(p effects.Path) bool {
	_, rest := j.env.Fixed(p)
	return p.Glob && len(rest) > 0 && (len(rest) == 1 || rest[0] == "**") && !slices.ContainsFunc(rest, func(name string) bool { return !matchesAll(name) })
}

// expand returns the existing files that a wildcard stands for, and whether those are all of them.
func (j *judge) expand(p effects.Path) ([]string, bool) { return j.env.Expand(p, &j.budget) }

// literal returns a path like p that names just one of its matches.
func literal(p effects.Path, match string) effects.Path {
	p.Abs, p.Glob = match, false
	return p
}

// slashed returns a path with forward slashes.
func (j *judge) slashed(path string) string {
	if j.env.Windows {
		return strings.ReplaceAll(path, `\`, "/")
	}
	return path
}

// namesFrom returns the names that lead from dir to path, which lies within it.
func (j *judge) namesFrom(dir, path string) []string {
	_, outer := j.env.Split(dir)
	_, names := j.env.Split(path)
	return names[min(len(outer), len(names)):]
}
