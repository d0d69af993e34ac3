package main

import "time"

func summaryRow(b *bench) []result {
	// The ends fall inside days, so that no count kept by day answers alone.
	filtered := query{since: auditDay(40).Add(570 * time.Minute), until: auditDay(100).Add(1027 * time.Minute), decisions: []string{"blocked", "blocked-hard"}}
	return []result{
		summaryRace(b, "Audit summary over "+b.audit().count()+" rows", query{}),
		summaryRace(b, "Summary of 60 days and two decisions", filtered),
		summaryRace(b, "Summary by day", query{byDay: true}),
	}
}

func summaryRace(b *bench, job string, q query) result {
	h, want := b.history(), b.audit().answer(q)
	sides := []side{{program: wakebook, play: func(t *turn) { expectSame("wakebook's summary", h.store.summary(t.time, q), want) }}}
	for _, db := range databases() {
		sides = append(sides, side{program: db.program, play: func(t *turn) {
			expectSame(db.program+"'s summary", db.summary(t.time, h.databases[db.program], q), want)
		}})
	}
	return timed(job, faster(3, duckDB), verbMemory, b.race(21, sides...))
}
