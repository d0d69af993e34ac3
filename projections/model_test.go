package projections

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"wakebook/events"
	"wakebook/journal"
)

func must[T any](v T, err error) T {
	check(err)
	return v
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

var (
	workspaces = []string{"/w/a", "/w/b", "/w/年\xff"}
	sessions   = []string{"", "s1", "s10", "t2"}
	rules      = []string{"git-reset-hard", "outside-workspace", "recursive-delete", "fork-bomb"}
	epoch      = events.TimeOf(time.Date(2026, 3, 28, 0, 0, 0, 0, time.UTC))
)

const hour = events.Time(time.Hour / time.Microsecond)

// sample is a journal of random events, and a plain copy of them to answer from.
type sample struct {
	*rand.Rand
	j      *journal.Journal
	events []*events.Event
	clock  events.Time
	bulk   bool // only imported verdicts of one folder, in order
}

func newSample(t *testing.T, seed uint64) *sample {
	return &sample{Rand: rand.New(rand.NewPCG(seed, 0)), j: must(journal.Open(t.TempDir())), clock: epoch}
}

func (h *sample) event() *events.Event {
	origin := events.Origin{Workspace: pick(h.Rand, workspaces...), Host: pick(h.Rand, "claude-code", "run"), Session: pick(h.Rand, sessions...)}
	verdict := events.CallJudged{Decision: pick(h.Rand, append(events.Decisions[:], "unheard-of")...), Paths: []string{pick(h.Rand, "a", "a/b", "ab")}}
	for range h.IntN(4) {
		verdict.Findings = append(verdict.Findings, pick(h.Rand, rules...))
	}
	h.clock += events.Time(h.IntN(4e6))
	at, kind := h.clock, h.IntN(10)
	var payload events.Payload = verdict
	switch {
	case h.bulk:
		verdict.Row, origin = "row", events.Origin{Workspace: workspaces[0], Host: "dsh"}
		payload = verdict
	case kind == 0:
		verdict.Row, verdict.Untimed, origin.Session = "row", h.IntN(3) == 0, ""
		payload, at = verdict, epoch+events.Time(h.IntN(100)-50)*hour
	case kind == 1:
		payload = events.CallFinished{Outcome: events.Succeeded, Answer: pick(h.Rand, "", events.ApprovedDispatch, events.ApprovalRejected)}
	case kind == 2:
		entry := events.Entry{Path: pick(h.Rand, "a", "a/b", "ab"), Op: events.Modified, Attribution: events.Outside, State: events.State{Kind: events.File}}
		payload = events.PointTaken{PointInfo: events.PointInfo{Reason: events.Snapshot, Whole: h.IntN(2) == 0, Changed: 1, Entries: 1}, List: []events.Entry{entry}}
	case kind == 3:
		payload = pick[events.Payload](h.Rand, events.SessionStarted{}, events.SessionEnded{}, events.TurnStarted{}, events.PointFailed{Error: "full"})
	}
	e := events.New(origin, payload)
	if e.Time = at; !h.bulk && kind == 4 {
		e.Type = "future.happened"
	}
	return e
}

func (h *sample) grow(n int) {
	from := len(h.events)
	for range n {
		h.events = append(h.events, h.event())
	}
	check(h.j.Append(h.events[from:]...))
}

func (h *sample) filter() Filter {
	f := Filter{Workspace: pick(h.Rand, "", "", workspaces[0], workspaces[2]), Host: pick(h.Rand, "", "", "", "dsh"), Session: pick(h.Rand, "", "", "", "s1")}
	// The bounds are times that occur, to show that both ends count.
	if h.IntN(2) == 0 {
		f.Since = &pick(h.Rand, h.events...).Time
	}
	if h.IntN(2) == 0 {
		f.Until = &pick(h.Rand, h.events...).Time
	}
	return f
}

// summary is the obvious way to answer q.
func (h *sample) summary(q AuditQuery) Summary {
	type tally struct{ decisions, findings map[string]int }
	var sum Summary
	tallies := map[string]tally{}
	count := func(key, decision string, findings ...string) {
		if tallies[key].decisions == nil {
			tallies[key] = tally{map[string]int{}, map[string]int{}}
		}
		tallies[key].decisions[decision]++
		for _, rule := range findings {
			tallies[key].findings[rule]++
		}
	}
	const all = "\x00"
	for _, e := range h.events {
		call, ok := events.As[events.CallJudged](e)
		if done, _ := events.As[events.CallFinished](e); done.Answer != "" {
			call, ok = events.CallJudged{Decision: done.Answer}, true
		}
		if !slices.Contains(events.Decisions[:], call.Decision) {
			call.Decision = events.OtherDecision
		}
		findings := slices.Compact(slices.Sorted(slices.Values(call.Findings)))
		switch {
		case !ok:
		case !q.takes(e.Workspace, e.Host, e.Session) || len(q.Decisions) > 0 && !slices.Contains(q.Decisions, call.Decision):
			sum.Excluded++
		case q.Timed() && call.Untimed:
			sum.Untimed++
		case q.Since != nil && e.Time < *q.Since || q.Until != nil && e.Time > *q.Until:
			sum.Excluded++
		default:
			count(all, call.Decision, findings...)
			keys := map[string]string{"day": e.Time.UTC().In(q.Zone).Format(time.DateOnly), "session": e.Session, "host": e.Host, "workspace": e.Workspace}
			if call.Untimed {
				keys["day"] = ""
			}
			if key, grouped := keys[q.By]; grouped {
				count(key, call.Decision, findings...)
			}
			for _, rule := range findings {
				if q.By == "rule" {
					count(rule, call.Decision, rule)
				}
			}
		}
	}
	for key, t := range tallies {
		out := Tally{Key: key}
		for name, n := range t.decisions {
			out.Records, out.Decisions = out.Records+n, ranked(append(out.Decisions, Count{name, n}))
		}
		for name, n := range t.findings {
			out.Findings = ranked(append(out.Findings, Count{name, n}))
		}
		if key == all {
			out.Key = ""
			sum.Matched = out
		} else {
			sum.Groups = append(sum.Groups, out)
		}
	}
	return sum
}

func sameSummary(a, b Summary) bool {
	text := func(s Summary) string {
		var groups []string
		for _, g := range s.Groups {
			groups = append(groups, fmt.Sprint(g))
		}
		slices.Sort(groups)
		return fmt.Sprint(s.Matched, s.Excluded, s.Untimed, groups)
	}
	return text(a) == text(b)
}

func seqs(s *Store, q *LogQuery, limit int) (found []uint64) {
	must(s.Log(q, limit, func(e *events.Event, _ *journal.Record) error {
		found = append(found, e.Seq)
		return nil
	}))
	return found
}

func (h *sample) checkQueries(t *testing.T, s *Store) {
	t.Helper()
	q := AuditQuery{Filter: h.filter(), By: pick(h.Rand, append(Groupings[:], "", "")...), Zone: time.FixedZone("", pick(h.Rand, 0, -8*3600, 20700))}
	q.Decisions = pick(h.Rand, nil, nil, []string{events.Blocked, events.OtherDecision})
	if got, want := must(s.Summary(q)), h.summary(q); !sameSummary(got, want) {
		t.Fatalf("after %d events, %+v gives\n%v, want\n%v", len(h.events), q, got, want)
	}

	log := LogQuery{Filter: h.filter(), Types: pick(h.Rand, nil, []string{"point"}, []string{"session.ended", "future.happened"})}
	var want []uint64
	for _, e := range h.events {
		if log.Takes(e) {
			want = append(want, e.Seq)
		}
	}
	limit := pick(h.Rand, 0, 1, 7, 2000)
	if limit > 0 {
		want = want[max(len(want)-limit, 0):]
	}
	if got := seqs(s, &log, limit); !slices.Equal(got, want) {
		t.Fatalf("after %d events, the latest %d of %+v are %d events, want %d", len(h.events), limit, log, len(got), len(want))
	}
}

// answers is what every other query says.
func answers(s *Store) (all []any) {
	for _, root := range workspaces {
		all = append(all, must(s.Status(root)), must(s.Points(Filter{Workspace: root}, 0)))
	}
	for _, id := range sessions[1:] {
		session, err := s.Session(id)
		all = append(all, session, fmt.Sprint(err))
	}
	return append(all, must(s.Workspaces()), must(s.Summary(AuditQuery{By: "session"})), seqs(s, &LogQuery{Types: []string{"turn"}}, 0))
}

func wantSame(t *testing.T, when string, got, want []any) {
	t.Helper()
	for i := range want {
		if !reflect.DeepEqual(got[i], want[i]) {
			t.Fatalf("%s, answer %d is\n%.600s, want\n%.600s", when, i, fmt.Sprintf("%+v", got[i]), fmt.Sprintf("%+v", want[i]))
		}
	}
}
