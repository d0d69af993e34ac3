package main

import (
	"path/filepath"
	"sync"
)

func restoreRow(b *bench) []result {
	tree, s, repo := b.tree(), b.newStore(), b.newShadow()
	want := fingerprint(tree.root)
	// The copies stay until the row ends, for a file system is slower just after many deletions.
	restorer := func(program string, restore func(to string) command) side {
		return side{program: program, play: func(t *turn) {
			to := folder(b.scratch, "restored")
			t.time(restore(to))
			expectSame("the tree that "+program+" restored", fingerprint(to), want)
		}}
	}
	s.point(b.run, tree)
	gitPoint := sync.OnceValue(func() string { return repo.point(b.run, tree) })
	backup := sync.OnceValue(func() resticRepo {
		r := b.newRestic()
		r.point(b.run, tree)
		return r
	})
	times := b.race(5,
		restorer(wakebook, func(to string) command { return s.call("restore", "latest", "--to", to, "--confirm").in(tree.root) }),
		restorer(git, func(to string) command {
			c := repo.call(to, "read-tree", "--reset", "-u", gitPoint())
			c.env = []string{"GIT_INDEX_FILE=" + filepath.Join(folder(b.scratch, "index"), "index")}
			return c
		}),
		restorer(restic, func(to string) command { return backup().call("restore", "latest", "--target", to) }))
	return []result{timed("Restore the tree to an empty folder", faster(2, git), verbMemory, times)}
}
