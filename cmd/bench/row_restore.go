package main

import (
	"path/filepath"
	"sync"
)

func restoreRow(b *bench) []result {
	tree, s, repo := b.tree(), b.newStore(), b.newShadow()
	want := fingerprint(tree.root)
	s.point(b.run, tree)
	gitPoint := sync.OnceValue(func() string { return repo.point(b.run, tree) })
	backup := sync.OnceValue(func() resticRepo {
		r := b.newRestic()
		r.point(b.run, tree)
		return r
	})
	times := b.race(5,
		b.restorer(wakebook, want, func(to string) command { return s.restore(tree, to) }),
		b.restorer(git, want, func(to string) command { return repo.restore(b, gitPoint(), to) }),
		b.restorer(restic, want, func(to string) command { return backup().call("restore", "latest", "--target", to) }))
	return []result{timed("Restore the tree to an empty folder", faster(2, git), verbMemory, times)}
}

// restorer is the side that restores into a new folder. The copies stay until
// the row ends, for a file system is slower just after many deletions.
func (b *bench) restorer(program string, want map[string]string, restore func(to string) command) side {
	return side{program: program, play: func(t *turn) {
		to := folder(b.scratch, "restored")
		t.time(restore(to))
		expectSame("the tree that "+program+" restored", fingerprint(to), want)
	}}
}

func (s store) restore(t *tree, to string) command {
	return s.call("restore", "latest", "--to", to, "--confirm").in(t.root)
}

func (s shadow) restore(b *bench, point, to string) command {
	c := s.call(to, "read-tree", "--reset", "-u", point)
	c.env = []string{"GIT_INDEX_FILE=" + filepath.Join(folder(b.scratch, "index"), "index")}
	return c
}
