package main

import "fmt"

func importSessionsRow(b *bench) []result {
	logs := b.newLogSet(16 << 10)
	for logs.bytes < int64(b.scaled(1e9)) {
		logs.add(50 + logs.random.IntN(min(b.scaled(40_000), 900)))
	}
	size := amount(float64(logs.bytes), inBytes)
	b.report.Inputs = append(b.report.Inputs, fmt.Sprintf("Session logs: %d files, %d calls, %s", len(logs.files), logs.calls, size))
	times := b.race(3,
		side{program: wakebook, play: func(t *turn) { b.newStore().importLogs(t.time, logs) }},
		side{program: jq, play: func(t *turn) {
			got := decode[int](t.time(call(jq, append([]string{"-n", "reduce inputs as $line (0; . + 1)"}, logs.files...)...)))
			expect(got == logs.lines, "jq read %d lines of %d", got, logs.lines)
		}})
	return []result{timed("Import "+size+" of session logs", faster(2, jq), verbMemory, times)}
}
