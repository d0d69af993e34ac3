package main

import "fmt"

func receiptsRow(b *bench) []result {
	const small, perSession = "wakebook, 1,000 events", 100
	lookups := func(label string, events int) (bySession, byFile side) {
		logs, s := b.newLogSet(0), b.newStore()
		for range max(10, events/perSession) {
			logs.add(perSession - 4) // the rest are its start, two receipts, and the note of its import
		}
		s.importLogs(b.run, logs)
		b.run(s.call("rebuild"))
		// One more session has a file that no other loaded.
		lone := b.newSession(s)
		const file = "/projects/lone/CLAUDE.md"
		expectPass(b.run(lone.hook(lone.payload("InstructionsLoaded", object{"file_path": file, "load_reason": "session_start"}))))
		type receipt struct{ Session, Path string }
		return side{program: wakebook, label: label, play: func(t *turn) {
				id := logs.sessions[logs.random.IntN(len(logs.sessions))]
				got := decodeLines[receipt](t.time(s.call("receipts", "--json", "--session", id)))
				expect(len(got) == 2 && got[0].Session == id && got[1].Session == id, "the receipts of %s are %v", id, got)
			}}, side{program: wakebook, label: label, play: func(t *turn) {
				got := decodeLines[receipt](t.time(s.call("receipts", "--json", "--file", file)))
				expect(len(got) == 1 && got[0].Path == file, "the receipts of %s are %v", file, got)
			}}
	}
	events := max(b.scaled(1_000_000), 1000)
	sessionLarge, fileLarge := lookups("", events)
	sessionSmall, fileSmall := lookups(small, 1000)
	return []result{
		timed(fmt.Sprintf("A session's receipts among %d events", events), atMost(2, small), verbMemory, b.race(51, sessionLarge, sessionSmall)),
		timed(fmt.Sprintf("A file's receipts among %d events", events), atMost(2, small), verbMemory, b.race(51, fileLarge, fileSmall)),
	}
}
