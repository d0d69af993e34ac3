package projections

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"wakebook/events"
	"wakebook/journal"
	"wakebook/projections/live"
)

func TestIncrementalEqualsRebuiltAndAModel(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			h := newSample(t, seed)
			s := Open(h.j)
			defer s.Close()
			for step := range 12 {
				// Long runs from one source fill whole chunks, which are answered from their totals.
				h.bulk = step == 0 && seed%2 == 0
				if h.bulk {
					h.grow(2*chunkRows + 5)
				}
				h.grow(pick(h.Rand, 1, 3, 40, 700, 3000))
				for range 3 {
					h.checkQueries(t, s)
				}
			}
			incremental := answers(s)
			if n := must(s.Rebuild(live.New(h.j))); n != uint64(len(h.events)) {
				t.Fatalf("rebuilt from %d events of %d", n, len(h.events))
			}
			wantSame(t, "rebuilt", answers(s), incremental)
		})
	}
}

func TestADamagedFileChangesNoAnswer(t *testing.T) {
	h := newSample(t, 9)
	h.grow(1500)
	s := Open(h.j)
	defer s.Close()
	want := answers(s)
	path := h.j.Path("projections", "main.db")
	good := must(os.ReadFile(path))
	try := func(name string, data []byte) {
		check(os.Remove(path))
		check(os.WriteFile(path, data, 0o600))
		wantSame(t, name, answers(s), want)
		if s.scratch != "" {
			t.Fatalf("%s, the file in the store was not replaced", name)
		}
	}
	try("zeroed", make([]byte, len(good)))
	try("of another kind", []byte("not a database"))
	const page = 4096
	used := len(strings.TrimRight(string(good), "\x00"))
	for _, size := range []int{0, 100, page, 2 * page, 5 * page, used / 2, used - page} {
		try(fmt.Sprint("cut to ", size), good[:size])
	}
	for at := 0; at < used; at += page * (1 + h.IntN(4)) {
		spoilt := slices.Clone(good)
		clear(spoilt[at:min(at+page, len(good))])
		try(fmt.Sprint("with a hole at ", at), spoilt)
	}
	try("with an edited value", []byte(strings.ReplaceAll(string(good), "fork-bomb", "fork-lamb")))
}

func TestAReplacedJournalIsNoticed(t *testing.T) {
	old, other := newSample(t, 1), newSample(t, 2)
	old.grow(900)
	other.grow(1000)
	answers(Open(old.j))
	want := answers(Open(other.j))
	check(os.Rename(old.j.Path("projections", "main.db"), other.j.Path("projections", "main.db")))
	wantSame(t, "with another journal's file", answers(Open(other.j)), want)
}

func TestAStoreThatCannotBeWrittenAnswers(t *testing.T) {
	h := newSample(t, 3)
	h.grow(300)
	check(os.WriteFile(h.j.Path("projections"), nil, 0o600))
	s := Open(h.j)
	h.checkQueries(t, s)
	scratch := s.scratch
	if s.Close(); scratch == "" {
		t.Fatal("no temporary folder was used")
	}
	if _, err := os.Stat(scratch); err == nil {
		t.Errorf("%s was left behind", scratch)
	}
}

func TestQueriesCreateNoStore(t *testing.T) {
	j := must(journal.Open(t.TempDir() + "/absent"))
	s := Open(j)
	defer s.Close()
	if sum := must(s.Summary(AuditQuery{})); sum.Matched.Records != 0 {
		t.Errorf("an empty store has %+v", sum)
	}
	if _, err := os.Stat(j.Path()); err == nil {
		t.Error("a query made the store")
	}
}

func TestNamesMayBePrefixes(t *testing.T) {
	h := newSample(t, 5)
	h.grow(2500)
	s := Open(h.j)
	wantUnknown := func(err error, ambiguous bool) {
		t.Helper()
		if unknown, ok := errors.AsType[*UnknownError](err); !ok || (len(unknown.Matches) > 1) != ambiguous {
			t.Errorf("got %v, want ambiguous = %v", err, ambiguous)
		}
	}
	for prefix, want := range map[string]string{"s1": "s1", "s10": "s10", "t": "t2"} {
		if got := must(s.Session(prefix)).ID; got != want {
			t.Errorf("session %q is %q, want %q", prefix, got, want)
		}
	}
	_, err := s.Session("s")
	wantUnknown(err, true)
	_, err = s.Session("u")
	wantUnknown(err, false)

	points := must(s.Points(Filter{Workspace: workspaces[0]}, 0))
	for i, p := range points {
		if got := must(s.Point("/elsewhere", strings.ToLower(p.ID.String()))); got.Seq != p.Seq {
			t.Fatalf("point %s is event %d, want %d", p.ID, got.Seq, p.Seq)
		}
		var want uint64
		if next := slices.IndexFunc(points[i:], func(q Point) bool { return q.Complete() }); next >= 0 {
			want = points[i+next].Seq
		}
		if got := must(s.Settled(&p)); got != want {
			t.Fatalf("point %d is settled by %d, want %d", p.Seq, got, want)
		}
	}
	_, err = s.Point(workspaces[0], "01")
	wantUnknown(err, true)

	last := h.events[2000]
	if got := must(s.Event("event", last.ID.String(), &LogQuery{})); got.Seq != last.Seq || !slices.Equal(got.Data, last.Data) {
		t.Errorf("found %+v, want %+v", got, last)
	}
	_, err = s.Event("event", "01", &LogQuery{})
	wantUnknown(err, true)
	_, err = s.Event("event", "not an ID", &LogQuery{})
	wantUnknown(err, false)
}

func TestPathsMatchByWholeNames(t *testing.T) {
	call := func(path string) *events.Event {
		return events.New(events.Origin{}, events.CallJudged{Paths: []string{path}})
	}
	point := func(path string, op events.Op) *events.Event {
		return events.New(events.Origin{}, events.PointTaken{List: []events.Entry{{Path: path, Op: op}}})
	}
	q := LogQuery{Path: func(string) string { return "src/app" }}
	for e, want := range map[*events.Event]bool{
		call("src/app"): true, call("src/app/main.go"): true, call("src"): true, call("src/apple"): false, call("."): false,
		point("src/app/x", events.Deleted): true, point("src/app", ""): false, point("src/apple", events.Created): false,
	} {
		if got := q.Takes(e); got != want {
			t.Errorf("%s: got %v", must(e.AppendJSON(nil)), got)
		}
	}
}
