package main

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
)

type exported struct{ Events int }

func exportRow(b *bench) []result {
	audit, h := b.audit(), b.history()
	out := filepath.Join(folder(b.scratch, "export"), "events.jsonl")
	duck := side{program: duckDB, play: func(t *turn) {
		t.time(script(duckDB, "COPY audit TO 'events.jsonl' (FORMAT json);", "-readonly", h.databases[duckDB]).in(filepath.Dir(out)))
		lines := consumeLines(out)
		expect(lines == len(audit.facts), "DuckDB wrote %d lines of %d rows", lines, len(audit.facts))
	}}
	// DuckDB does not sync its file. Nor does a shell's redirection, but --out does.
	ours := func(export command) side {
		return side{program: wakebook, play: func(t *turn) {
			t.time(export)
			lines, last := consumeLines(out), decode[struct{ Seq int }](b.run(h.store.call("log", "--json", "--limit", "1")))
			expect(lines == last.Seq-1 && lines >= len(audit.facts), "wakebook wrote %d lines of the %d events before its own", lines, last.Seq-1)
		}}
	}
	times := b.race(3, ours(h.store.call("export", "--format", "jsonl").into(out)), ours(h.store.call("export", "--format", "jsonl", "--out", out)), duck)
	job := "Export " + audit.count() + " events as JSON Lines"
	return []result{
		timed(job, atMost(1, duckDB), verbMemory, []figure{times[0], times[2]}),
		timed(job+", and sync the file", atMost(1, duckDB), verbMemory, []figure{times[1], times[2]}),
	}
}

// consumeLines counts the lines of a file, each of which must have the look of a JSON object, and removes it.
func consumeLines(path string) (n int) {
	f, err := os.Open(path)
	must(err)
	lines := bufio.NewScanner(f)
	for lines.Buffer(make([]byte, 1<<20), 8<<20); lines.Scan(); n++ {
		line := lines.Bytes()
		expect(len(line) > 2 && line[0] == '{' && line[len(line)-1] == '}', "a line of %s is no object", path)
	}
	must(lines.Err())
	must(f.Close())
	must(os.Remove(path))
	return n
}

func exportSessionRow(b *bench) []result {
	const small, perSession = "wakebook, 1,000 events", 100
	bundles := func(label string, events int) side {
		logs, s := b.newLogSet(0), b.newStore()
		for range max(10, events/perSession) {
			logs.add(perSession - 4) // the rest are its start, two receipts, and the note of its import
		}
		s.importLogs(b.run, logs)
		b.run(s.call("rebuild"))
		out := filepath.Join(folder(b.scratch, "export"), "bundle.zip")
		return side{program: wakebook, label: label, play: func(t *turn) {
			id := logs.sessions[logs.random.IntN(len(logs.sessions))]
			got := decode[exported](t.time(s.call("export", "--session", id, "--out", out, "--json")))
			proved := decode[exported](b.run(s.call("verify", out, "--json")))
			expect(got.Events == perSession && proved == got, "the bundle of %s has %d events, and proves %d", id, got.Events, proved.Events)
			must(os.Remove(out))
		}}
	}
	events := max(b.scaled(1_000_000), 1000)
	times := b.race(51, bundles("", events), bundles(small, 1000))
	return []result{timed(fmt.Sprintf("A session's bundle, with proofs, among %d events", events), atMost(1.5, small), verbMemory, times)}
}
