package main

import "strings"

func firstPointRow(b *bench) []result {
	tree := b.tree()
	sizes := []figure{{Name: wakebook}, {Name: git}, {Name: restic}}
	times := b.race(5,
		side{program: wakebook, play: func(t *turn) {
			s := b.newStore()
			s.point(t.time, tree)
			sizes[0].Value = sizeOf(string(s))
			b.run(s.call("verify", "--content"))
		}},
		side{program: git, play: func(t *turn) {
			repo := b.newShadow()
			id := repo.point(t.time, tree)
			sizes[1].Value = sizeOf(string(repo))
			files := strings.Count(b.run(repo.call("", "ls-tree", "-r", "-z", id)), "\x00")
			expect(files == tree.files, "git saved %d files of %d", files, tree.files)
		}},
		side{program: restic, play: func(t *turn) {
			repo := b.newRestic()
			repo.point(t.time, tree)
			sizes[2].Value = sizeOf(string(repo))
		}})
	return []result{
		timed("First restore point of the tree", faster(3, git, restic), verbMemory, times),
		sized("Size of the first point", atMost(1.1, restic), sizes...),
	}
}
