package journal

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"wakebook/events"
	"wakebook/journal/disk"
)

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// openQuick opens a journal that skips the syncs of its log.
func openQuick(dir string, segmentLimit int64) *Journal {
	j := must(Open(dir))
	j.sync = func(*os.File) error { return nil }
	if segmentLimit > 0 {
		j.segmentLimit = segmentLimit
	}
	return j
}

// named returns a small event that goes by its call.
func named(call string) *events.Event {
	return events.New(events.Origin{Call: call}, events.TurnEnded{})
}

// filled returns a journal of n events, named "1" and so on.
func filled(t testing.TB, n int, segmentLimit int64) *Journal {
	j := openQuick(t.TempDir(), segmentLimit)
	for i := range n {
		check(j.Append(named(fmt.Sprint(i + 1))))
	}
	return j
}

// contents is what a reader sees.
type contents struct {
	calls   []string
	records []Record
	repairs []events.JournalRepaired
	damage  []Damage
}

func read(j *Journal) (c contents) {
	r := j.Reader()
	r.OnDamage = func(d Damage) { c.damage = append(c.damage, d) }
	check(r.After(Cursor{}, func(e *events.Event, rec *Record) error {
		c.records = append(c.records, Record{Cursor: rec.Cursor, Bytes: slices.Clone(rec.Bytes), File: rec.File})
		if repair, ok := events.As[events.JournalRepaired](e); ok {
			c.repairs = append(c.repairs, repair)
		} else {
			c.calls = append(c.calls, e.Call)
		}
		return nil
	}))
	return c
}

func numbers(first, last int) (calls []string) {
	for i := first; i <= last; i++ {
		calls = append(calls, fmt.Sprint(i))
	}
	return calls
}

func wantCalls(t testing.TB, got, want []string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("read %v, want %v", got, want)
	}
}

func wantSound(t testing.TB, j *Journal) *Report {
	t.Helper()
	report := must(j.Verify(VerifyOptions{}))
	if len(report.Problems) > 0 {
		t.Fatalf("verify found %+v", report.Problems)
	}
	return report
}

func wantProblem(t testing.TB, j *Journal, opts VerifyOptions, text string) Damage {
	t.Helper()
	problems := must(j.Verify(opts)).Problems
	i := slices.IndexFunc(problems, func(d Damage) bool { return strings.Contains(d.Error(), text) })
	if i < 0 {
		t.Fatalf("verify found %+v, want %q", problems, text)
	}
	return problems[i]
}

// put overwrites a file in place, which unlike truncating it does not make ext4 flush.
func put(path string, data []byte) {
	f := must(disk.Open(path, os.O_WRONLY|os.O_CREATE))
	defer f.Close()
	must(f.Write(data))
	check(f.Truncate(int64(len(data))))
}

// snapshot returns a function that puts the log and the seals back as they are now.
func snapshot(j *Journal) (restore func()) {
	list := func() []string {
		return append(must(filepath.Glob(j.Path("journal", "[0h]*"))), must(filepath.Glob(j.Path(sealsFile)))...)
	}
	saved := map[string][]byte{}
	for _, path := range list() {
		saved[path] = must(os.ReadFile(path))
	}
	return func() {
		for _, path := range list() {
			if _, ok := saved[path]; !ok {
				check(os.Remove(path))
			}
		}
		for path, data := range saved {
			put(path, data)
		}
	}
}

func flipped(data []byte, bit int) []byte {
	data = slices.Clone(data)
	data[bit/8] ^= 1 << (bit % 8)
	return data
}

// rewrite replaces the segment that holds event seq with what edit makes of
// its records, as a forger would: with good checksums and a good index.
func rewrite(j *Journal, all []Record, seq uint64, edit func(records [][]byte, at int) [][]byte) {
	target := all[seq-1]
	var records [][]byte
	for _, r := range all {
		if r.File == target.File {
			records = append(records, slices.Clone(r.Bytes))
		}
	}
	var data []byte
	var placed []Record
	for _, record := range edit(records, int(seq-target.Segment)) {
		r := Record{Bytes: record, Cursor: Cursor{Offset: int64(len(data))}}
		r.Seq, _ = events.RecordSeq(record)
		placed = append(placed, r)
		data = append(append(data, make([]byte, frameHeader)...), record...)
		finishFrame(data[r.Offset:])
	}
	if strings.HasSuffix(target.File, closedExt) {
		var closed strings.Builder
		check(writeClosed(&closed, data, placed))
		data = []byte(closed.String())
	}
	put(j.Path(target.File), data)
}
