package hygiene

import (
	"hash/maphash"

	"wakebook/commands/workspace"
	"wakebook/commands/workspace/gitfiles"
)

// index is the set of paths that one repository tracks. It holds their hashes: a collision only protects one file more.
type index struct {
	unknown bool   // it could not be read
	strip   int    // the length of the repository's own path in a path from the workspace
	above   string // the workspace's path in a repository that encloses it
	seed    maphash.Seed
	paths   map[uint64]struct{}
}

// readIndex reads the index of the repository at top, and asks git for one that only git understands.
func readIndex(root, top string) *index {
	x := &index{seed: maphash.MakeSeed()}
	if rel, inside := workspace.Rel(root, top); !inside {
		rel, _ = workspace.Rel(top, root)
		x.above = rel + "/"
	} else if rel != "." {
		x.strip = len(rel) + 1
	}
	entries, err := gitfiles.Open(top).Index()
	x.paths = make(map[uint64]struct{}, len(entries))
	for i := range entries {
		x.paths[x.hash(entries[i].Path)] = struct{}{}
	}
	repo := workspace.FindRepo(top)
	if err != nil && repo != nil && repo.Top == top {
		var paths []string
		paths, err = repo.Tracked()
		for _, path := range paths {
			x.paths[x.hash(path)] = struct{}{}
		}
	}
	if x.unknown = err != nil; len(x.paths) == 0 {
		// Only a repository that has a branch and no commit on it is known to track nothing.
		commit, branch := repo.Head()
		x.unknown = x.unknown || commit != "" || branch == "" || repo.Top != top
	}
	return x
}

func (x *index) hash(path string) uint64 { return maphash.String(x.seed, fold(path)) }

// has reports whether the index has a path that is given from the workspace.
func (x *index) has(rel string) bool {
	if x.unknown {
		return false
	}
	_, tracked := x.paths[x.hash(x.above+rel[x.strip:])]
	return tracked
}

// tracking returns the protection that version control gives to a path in d, or nil.
func (d *folder) tracking(rel string) (why *signal) {
	for _, x := range d.repos {
		if x.has(rel) {
			return byTracked
		} else if x.unknown {
			why = byUnknown
		}
	}
	return why
}
