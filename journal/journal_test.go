package journal

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"wakebook/events"
	"wakebook/journal/disk"
)

func TestRoundTrip(t *testing.T) {
	j := must(Open(filepath.Join(t.TempDir(), "state", "store")))
	first := events.New(events.Origin{Workspace: "/w/\xff 文\n", Host: "h", Session: "s", Subagent: "a", Call: "c"},
		events.CallJudged{Decision: events.Blocked, Findings: []string{"broad-target"}})
	unknown := named("later").CausedBy(first.ID)
	unknown.Type, unknown.Version = "thing.invented", 7
	check(j.Append(first, unknown))

	r := must(Open(j.dir)).Reader()
	for i, want := range []*events.Event{first, unknown} {
		if got := must(r.Get(uint64(i + 1))); !reflect.DeepEqual(got, want) {
			t.Errorf("read %+v, want %+v", got, want)
		}
	}
	if _, err := r.Get(3); !errors.As(err, new(*Damage)) {
		t.Errorf("an event past the end gave %v", err)
	}
	must(j.Seal())
	must(j.Keyed())
	check(filepath.WalkDir(j.dir, func(path string, d fs.DirEntry, _ error) error {
		if mode := must(d.Info()).Mode(); runtime.GOOS != "windows" && mode&0o077 != 0 {
			t.Errorf("%s has mode %v", path, mode)
		}
		return nil
	}))
}

func TestReadingCreatesNothing(t *testing.T) {
	j := must(Open(t.TempDir()))
	if report := wantSound(t, j); report.Events != 0 || j.Exists() || len(must(os.ReadDir(j.dir))) > 0 {
		t.Errorf("an empty store gave %+v and holds %v", report, must(os.ReadDir(j.dir)))
	}
}

func TestOtherFormatsAreRefusedByName(t *testing.T) {
	j := filled(t, 1, 0)
	put(j.Path("format"), []byte("wakebook store format 2\n"))
	if _, err := Open(j.dir); !errors.Is(err, ErrNewerFormat) || !strings.Contains(err.Error(), "format 2") {
		t.Errorf("a newer format gave %v", err)
	}
	put(j.Path("format"), make([]byte, 24))
	if _, err := Open(j.dir); err == nil || !strings.Contains(err.Error(), "should read") {
		t.Errorf("a zeroed format file gave %v", err)
	}
}

func TestUnreadableEventsAreRefused(t *testing.T) {
	j := filled(t, 1, 0)
	for want, e := range map[string]*events.Event{
		"over the limit": events.New(events.Origin{}, events.CallJudged{Command: strings.Repeat("x", events.MaxRecord)}),
		"65536 items":    events.New(events.Origin{}, events.CallJudged{Paths: make([]string, 70_000)}),
		"one map":        {Type: "no.payload"},
	} {
		if err := j.Append(named("beside"), e); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	wantCalls(t, read(j).calls, []string{"1"})
}

func TestRotationClosesAndSeals(t *testing.T) {
	j := filled(t, 40, 300)
	segments := must(j.segments())
	for i, s := range segments {
		if s.open != (i == len(segments)-1) {
			t.Errorf("segment %d of %d: open is %v", i, len(segments), s.open)
		}
	}
	report := wantSound(t, j)
	if len(segments) < 5 || report.Events != 40 || report.Sealed < segments[len(segments)-1].first {
		t.Errorf("%d segments, and %+v", len(segments), report)
	}
	wantCalls(t, read(j).calls, numbers(1, 40))
}

// blocky returns a journal whose closed segments have several blocks.
func blocky(t testing.TB, n int) *Journal {
	j := openQuick(t.TempDir(), 3*blockTarget)
	for _, call := range numbers(1, n) {
		check(j.Append(events.New(events.Origin{Call: call}, events.CallJudged{Preview: strings.Repeat(call, 70_000/len(call))})))
	}
	return j
}

func TestEveryWayOfReadingAgrees(t *testing.T) {
	const n = 40
	for _, j := range []*Journal{filled(t, n, 300), filled(t, n, 0), blocky(t, n)} {
		var got []string
		collect := func(e *events.Event, _ *Record) error { got = append(got, e.Call); return nil }
		shared := j.Reader()
		shared.OnDamage = func(d Damage) { t.Errorf("damage: %v", &d) }
		for i, rec := range read(j).records {
			got = nil
			check(shared.After(ReadCursor(&disk.Fields{Rest: rec.Append(nil)}), collect))
			wantCalls(t, got, numbers(i+2, n))
			got = nil
			check(shared.Range(rec.Seq, rec.Seq+5, collect))
			wantCalls(t, got, numbers(i+1, min(i+6, n)))
			back := n - i
			wantCalls(t, []string{must(shared.Get(uint64(back))).Call}, numbers(back, back))
		}
	}
}

func TestCursorOutlivesClosingButNotReplacement(t *testing.T) {
	j := filled(t, 2, 300)
	cursor := read(j).records[1].Cursor
	for range 20 {
		check(j.Append(named("more")))
	}
	seen := 0
	count := func(*events.Event, *Record) error { seen++; return nil }
	if err := j.Reader().After(cursor, count); err != nil || seen != 20 {
		t.Errorf("saw %d events, then %v", seen, err)
	}
	negative := cursor
	negative.Offset = -1 << 60
	for _, other := range []*Journal{filled(t, 0, 0), filled(t, 1, 0), filled(t, 3, 0), filled(t, 20, 300)} {
		for _, c := range []Cursor{cursor, negative} {
			if err := other.Reader().After(c, count); !errors.Is(err, ErrCursorLost) {
				t.Errorf("another journal's cursor gave %v", err)
			}
		}
	}
}

func TestVisitorEndsAScan(t *testing.T) {
	j := filled(t, 40, 300)
	for give, want := range map[error]error{Stop: nil, fs.ErrClosed: fs.ErrClosed} {
		seen := 0
		if err := j.Reader().After(Cursor{}, func(*events.Event, *Record) error { seen++; return give }); !errors.Is(err, want) || seen != 1 {
			t.Errorf("%v: saw %d events, then %v", give, seen, err)
		}
	}
}

func TestInterruptedCloseIsFinished(t *testing.T) {
	j := openQuick(t.TempDir(), 1)
	for _, call := range numbers(1, 3) {
		var b Batch
		check(b.Add(named(call)))
		must(j.AppendBatch(&b))
	}
	put(j.segmentPath(1, closedExt), []byte("the open form still counts"))
	put(j.segmentPath(2, closedExt)+".123"+disk.TempSuffix, nil)
	wantCalls(t, read(j).calls, numbers(1, 3))
	check(j.CloseSegments())
	wantSound(t, j)
	if left := must(filepath.Glob(j.Path("journal", "0*"))); len(left) != 3 {
		t.Errorf("left %v", left)
	}
}

func TestOvertakenWriterLeavesTheMark(t *testing.T) {
	j := filled(t, 1, 0)
	slow := openQuick(j.dir, 0)
	slow.sync = func(*os.File) error { return j.Append(named("3")) }
	check(slow.Append(named("2")))
	if got := j.Reader().Acknowledged(); got != 3 {
		t.Errorf("the head vouches for %d events, want 3", got)
	}
}

func TestSyncsPerOperation(t *testing.T) {
	j := filled(t, 1, 0)
	var synced []string
	j.sync = func(f *os.File) error { synced = append(synced, filepath.Base(f.Name())); return nil }
	check(j.Append(named("2"), named("3")))
	must(j.Seal())
	must(j.Seal())
	wantCalls(t, synced, []string{segmentName(1, openExt), "log"})
}

func TestKeyedHashesBelongToOneStore(t *testing.T) {
	j, plain := filled(t, 0, 0), events.Hash{1}
	sum := must(j.Keyed()).Sum(plain)
	if sum == plain || sum != must(openQuick(j.dir, 0).Keyed()).Sum(plain) || sum == must(filled(t, 0, 0).Keyed()).Sum(plain) {
		t.Error("a keyed hash must be the same within a store, and nowhere else")
	}
	put(j.Path("keys", "hash.key"), nil)
	if _, err := openQuick(j.dir, 0).Keyed(); !strings.Contains(fmt.Sprint(err), "hash.key is damaged") {
		t.Errorf("an empty key gave %v", err)
	}
}
