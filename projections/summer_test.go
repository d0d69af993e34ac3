package projections

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"
	_ "time/tzdata"

	"wakebook/events"
)

// scattered adds verdicts in no order, with more sources than a run holds and more rules than have slots.
func (h *sample) scattered(rng *rand.Rand, n int) (added []*events.Event) {
	for range n {
		origin := events.Origin{Workspace: fmt.Sprint("/w", rng.IntN(300)), Host: "dsh", Session: fmt.Sprint(rng.IntN(1000))}
		e := events.New(origin, events.CallJudged{
			Decision: pick(rng, events.Decisions[:]...), Row: "r", Untimed: rng.IntN(50) == 0,
			Findings: []string{fmt.Sprint("rule-", rng.IntN(2*ruleSlots))}[:rng.IntN(2)],
		})
		// Days that are 8192 apart share a place in the calendar.
		e.Time = pick[events.Time](rng, -100, 14000, 14000+8192)*dayLength + events.Time(rng.Int64N(int64(400*dayLength)))
		added = append(added, e)
	}
	h.events = append(h.events, added...)
	return added
}

func TestScatteredVerdicts(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	h := newSample(t, 1)
	s := Open(h.j)
	// Each query saves an open chunk, which the next takes up: in the first run, at its end, and in the second.
	for _, n := range []int{chunkRows + 9, runSources - 9, 1, chunkRows + 500, 500} {
		check(h.j.Append(h.scattered(rng, n)...))
		must(s.Summary(AuditQuery{}))
	}
	for _, q := range []AuditQuery{
		{By: "session"},
		{By: "workspace", Filter: Filter{Since: new(14100 * dayLength)}},
		{By: "rule", Filter: Filter{Workspace: "/w7", Until: new(14100 * dayLength)}},
		{By: "day", Zone: must(time.LoadLocation("America/St_Johns"))}, // whose clocks went back just after midnight
		{By: "day", Zone: must(time.LoadLocation("Africa/Monrovia")), Decisions: []string{events.Allowed, events.Blocked}},
	} {
		if q.Zone == nil {
			q.Zone = time.UTC
		}
		want := h.summary(q)
		if !sameSummary(must(s.Summary(q)), want) {
			t.Errorf("the store is wrong for %+v", q)
		}
		parts := []*Summer{NewSummer(q), NewSummer(q)}
		var v events.Verdict
		for _, e := range h.events {
			var findings []string
			if v.Read(e); len(v.Findings) > 0 {
				findings = []string{string(v.Findings[0])}
			}
			pick(rng, parts...).Add(e.Time, v.Untimed, &e.Origin, string(v.Decision), findings)
		}
		if parts[0].Merge(parts[1]); !sameSummary(parts[0].Summary(), want) {
			t.Errorf("merged summers are wrong for %+v", q)
		}
	}
}
