package main

func hookRow(b *bench) []result {
	s := b.newSession(b.newStore())
	times := b.race(130, s.reader(""), s.safetyNetReader())
	s.expectRecorded()
	return []result{timed("Judge and record a read-only call", faster(10, safetyNet), hookMemory, times)}
}
