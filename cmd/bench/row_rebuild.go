package main

import (
	"os"
	"path/filepath"
)

func rebuildRow(b *bench) []result {
	audit, s := b.audit(), b.history().store
	times := b.race(3, b.withLoaders(side{program: wakebook, play: func(t *turn) {
		must(os.RemoveAll(filepath.Join(string(s), "projections")))
		got := decode[struct{ Events int }](t.time(s.call("rebuild", "--json")))
		expect(got.Events >= len(audit.facts), "rebuilt from %d events, fewer than the %d rows", got.Events, len(audit.facts))
		// A query would make missing projections itself, and so hide a rebuild that did nothing.
		expect(sizeOf(filepath.Join(string(s), "projections")) > 0, "rebuild wrote no projections")
		b.expectSummary(s)
	}})...)
	return []result{timed("Rebuild projections from "+audit.count()+" events", faster(1.5, duckDB), verbMemory, times)}
}
