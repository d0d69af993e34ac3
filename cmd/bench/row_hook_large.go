package main

func largeHookRow(b *bench) []result {
	audit, full := b.audit(), b.newStore()
	full.importAudit(b.run, audit)
	large, small := b.newSession(full), b.newSession(b.newStore())
	times := b.race(130, large.reader(""), large.safetyNetReader(), small.reader("wakebook, new store"))
	large.expectRecorded()
	small.expectRecorded()
	return []result{timed("Read-only call after "+audit.count()+" events", faster(10, safetyNet), hookMemory, times)}
}
