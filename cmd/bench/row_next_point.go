package main

func nextPointRow(b *bench) []result {
	times := b.race(31, b.newStore().nextPoint(b, b.tree()), b.newShadow().nextPoint(b, b.tree()))
	return []result{timed("Next point, one file changed", faster(1.4, git), verbMemory, times)}
}

// nextPoint is the side that times a point after one file has changed.
func (s store) nextPoint(b *bench, tree *tree) side {
	return side{program: wakebook, play: func(t *turn) {
		s.point(b.run, tree) // takes in the other side's edit
		tree.edit(tree.source(t.round))
		changed := s.point(t.time, tree)
		expect(changed == 1, "the point has %d changes, want 1", changed)
	}}
}

func (s shadow) nextPoint(b *bench, tree *tree) side {
	return side{program: git, play: func(t *turn) {
		file, before := tree.source(t.round), s.point(b.run, tree)
		tree.edit(file)
		s.expectChange(b, before, s.point(t.time, tree), file)
	}}
}
