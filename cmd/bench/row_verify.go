package main

import "strings"

func verifyRow(b *bench) []result {
	audit, s := b.audit(), b.history().store
	b.run(s.call("seal"))
	times := b.race(5,
		side{program: wakebook, play: func(t *turn) {
			got := decode[struct {
				OK             bool
				Events, Sealed int
			}](t.time(s.call("verify", "--json")))
			expect(got.OK && got.Events >= len(audit.facts) && got.Sealed == got.Events, "verify of %d rows reported %+v", len(audit.facts), got)
		}},
		side{program: sha256sum, play: func(t *turn) {
			out := t.time(call(sha256sum, audit.path))
			expect(strings.Contains(out, audit.hash), "sha256sum printed %q, want %s", out, audit.hash)
		}})
	return []result{timed("Verify "+audit.count()+" events", atMost(1.5, sha256sum), verbMemory, times)}
}
