package main

import "path/filepath"

func sizeRow(b *bench) []result {
	h := b.history()
	b.expectSummary(h.store)
	sizes := []figure{{Name: wakebook, Value: sizeOf(filepath.Join(string(h.store), "journal"))}}
	for _, db := range databases() {
		size := figure{Name: db.program}
		if file := h.databases[db.program]; file != "" {
			expectSame(db.program+"'s summary", db.summary(b.run, file, query{}), b.audit().answer(query{}))
			size.Value = sizeOf(file)
		}
		sizes = append(sizes, size)
	}
	journal := sized("Journal size for "+b.audit().count()+" rows", atMost(1, duckDB), sizes...)
	sizes[0].Value = sizeOf(string(h.store))
	return []result{journal, sized("Whole store, with projections", atMost(0, duckDB), sizes...)}
}
