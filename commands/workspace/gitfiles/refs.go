package gitfiles

import (
	"io/fs"
	"maps"
	"path/filepath"
	"strings"
)

const branches = "refs/heads/"

// branch returns the name of the branch that is checked out, or "".
func (r *Repo) branch() string {
	if name, ok := strings.CutPrefix(readText(filepath.Join(r.dir, "HEAD")), "ref: "+branches); ok {
		return name
	}
	return ""
}

// HasBranch reports whether there is a branch of that name.
func (r *Repo) HasBranch(name string) bool { return r.refs()[branches+name] != "" }

// Strands reports whether pointing a branch at the revision start may leave commits that no ref has. It does not if
// there is no such branch, if another ref is at its tip, or if the tip is a recent ancestor of another ref that
// is likely to have it: start, HEAD, the branch on origin, or the main branch.
func (r *Repo) Strands(branch, start string) (bool, error) {
	defer r.Close()
	head, err := r.head()
	if err != nil {
		return false, err
	}
	refs := maps.Clone(r.refs())
	tip, current := refs[branches+branch], r.branch() == branch
	if tip == "" || start == branch || current && (start == "HEAD" || start == "@") {
		return false, nil
	}
	delete(refs, branches+branch)
	for _, id := range refs {
		if id == tip {
			return false, nil
		}
	}
	named, _ := r.parseID(start) // most are names
	heirs := []ID{named, refs[start], refs[branches+start], refs["refs/remotes/"+start], refs["refs/tags/"+start],
		refs["refs/remotes/origin/"+branch], refs[branches+"main"], refs[branches+"master"]}
	if !current {
		heirs = append(heirs, head)
	}
	return !r.descends(heirs, tip), nil
}

// descends reports whether a bounded look finds a commit among the ancestors of any of the others, the nearest first.
func (r *Repo) descends(others []ID, from ID) bool {
	const mostCommits = 2000
	seen := map[ID]bool{"": true}
	for ; len(others) > 0 && len(seen) <= mostCommits; others = others[1:] {
		if id := others[0]; id == from {
			return true
		} else if !seen[id] {
			c, _ := r.commit(id) // one that cannot be read has no parent to follow
			seen[id], others = true, append(append(others, c.parent), c.merged...)
		}
	}
	return false
}

// refs returns what the branches, tags and remote branches point at, as far as a bounded look finds them.
func (r *Repo) refs() map[string]ID {
	if r.named != nil {
		return r.named
	}
	refs := map[string]ID{}
	r.named = refs
	for line := range strings.Lines(readText(filepath.Join(r.common, "packed-refs"))) {
		text, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		if id, err := r.parseID(text); err == nil {
			refs[name] = id
		}
	}
	left := 10_000
	for _, kind := range []string{branches, "refs/remotes/", "refs/tags/"} {
		top := filepath.Join(r.common, kind)
		_ = filepath.WalkDir(top, func(path string, _ fs.DirEntry, _ error) error { // a kind may have no folder
			if left--; left < 0 {
				return fs.SkipAll
			}
			if id, err := r.parseID(readText(path)); err == nil && len(path) > len(top) {
				refs[kind+filepath.ToSlash(path[len(top)+1:])] = id
			}
			return nil
		})
	}
	return refs
}
