package main

// importRow includes the first summary, which brings the projections up to date, for a loaded database is ready for queries.
func importRow(b *bench) []result {
	audit := b.audit()
	want := audit.answer(query{})
	times := b.race(3, b.withLoaders(side{program: wakebook, play: func(t *turn) {
		s := b.newStore()
		s.importAudit(t.time, audit)
		expectSame("wakebook's summary", s.summary(t.time, query{}), want)
	}})...)
	return []result{timed("Import "+audit.count()+" rows, ready for queries", faster(1, sqlite), verbMemory, times)}
}
