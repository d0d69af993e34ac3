package main

func nextPointRow(b *bench) []result {
	tree, s, repo := b.tree(), b.newStore(), b.newShadow()
	times := b.race(31,
		side{program: wakebook, play: func(t *turn) {
			s.point(b.run, tree) // takes in the other side's edit
			tree.edit(tree.source(t.round))
			changed := s.point(t.time, tree)
			expect(changed == 1, "the point has %d changes, want 1", changed)
		}},
		side{program: git, play: func(t *turn) {
			file, before := tree.source(t.round), repo.point(b.run, tree)
			tree.edit(file)
			repo.expectChange(b, before, repo.point(t.time, tree), file)
		}})
	return []result{timed("Next point, one file changed", faster(1.4, git), verbMemory, times)}
}
