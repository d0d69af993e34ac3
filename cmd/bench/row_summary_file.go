package main

import "path/filepath"

func fileSummaryRow(b *bench) []result {
	audit, s := b.audit(), b.newStore()
	want := audit.answer(query{})
	times := b.race(5,
		side{program: wakebook, play: func(t *turn) {
			expectSame("wakebook's summary", s.summary(t.time, query{}, "--file", audit.path), want)
		}},
		side{program: duckDB, play: func(t *turn) {
			out := t.time(script(duckDB, duckScan+duckQuery(query{})).in(filepath.Dir(audit.path)))
			expectSame("duckdb's summary", parseTally(out), want)
		}})
	return []result{timed("Summary straight from the file", beside(duckDB), verbMemory, times)}
}
