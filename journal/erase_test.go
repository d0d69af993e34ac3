package journal

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"testing"

	"wakebook/events"
)

// erase replaces the events with the given names, and finishes the forget.
func erase(j *Journal, calls ...string) *Eraser {
	x := &Eraser{Stub: func(e *events.Event) *events.Event {
		if !slices.Contains(calls, e.Call) {
			return nil
		}
		stub := events.New(events.Origin{}, events.EventErased{})
		if len(e.Call) > 1 && e.Call[0] != '-' { // it can be erased once more
			stub.Call = "-" + e.Call
		}
		return stub
	}}
	check(x.Run(j))
	check(j.Append(events.New(events.Origin{}, events.ForgetFinished{Left: len(x.Damaged)})))
	return x
}

func TestAnyEventCanBeErasedUnderItsSeals(t *testing.T) {
	for _, limit := range []int64{0, 200} {
		for seq := 1; seq <= 9; seq++ {
			j := filled(t, 8, limit)
			seal := must(j.Seal())
			check(j.Append(named("9"))) // which is erased before it is sealed
			if x := erase(j, fmt.Sprint(seq)); x.Erased != 1 {
				t.Fatalf("erased %+v", x)
			}
			check(j.Append(named("last")))
			must(j.Seal())
			want := slices.Delete(numbers(1, 9), seq-1, seq)
			wantCalls(t, slices.DeleteFunc(read(j).calls, func(call string) bool { return call == "" }), append(want, "last"))
			if report := must(j.Verify(VerifyOptions{Against: &seal})); len(report.Problems) > 0 || report.Erased != 1 || report.Sealed != report.Events {
				t.Fatalf("after erasing event %d, verify found %+v", seq, report)
			}
		}
	}
}

func TestForgedStubsFailVerify(t *testing.T) {
	j := filled(t, 12, 300)
	must(j.Seal())
	originals := read(j).records
	erase(j, "10")
	firstStub := read(j).records[9].Bytes
	erase(j, "-10")
	if report := wantSound(t, j); report.Erased != 1 {
		t.Fatalf("verify found %+v", report)
	}
	all, restore := read(j).records, snapshot(j)
	forge := func(record []byte, edit func(*events.Event)) []byte {
		var e events.Event
		check(e.Decode(slices.Clone(record)))
		edit(&e)
		return e.AppendRecord(nil)
	}
	leaf := leafOf(all[2].Bytes)
	for _, c := range []struct {
		seq    uint64
		record []byte
		want   string
	}{
		{3, forge(all[2].Bytes, func(e *events.Event) { e.Leaf, e.Call = leaf[:], "forged" }), "event 3 was replaced with a stub that no forget names"},
		{10, forge(all[9].Bytes, func(e *events.Event) { e.Call = "forged" }), "not the one that forget named"},
		{10, forge(all[9].Bytes, func(e *events.Event) { e.Leaf[0]++ }), "event 10 was changed after it was sealed"},
		{10, firstStub, "not the one that forget named"},
		{10, originals[9].Bytes, "event 10 was erased, but its stub is not in its place"},
	} {
		rewrite(j, all, c.seq, func(records [][]byte, at int) [][]byte { records[at] = c.record; return records })
		wantProblem(t, j, VerifyOptions{}, c.want)
		restore()
	}
}

func TestErasingLeavesADamagedSegmentAsItIs(t *testing.T) {
	j := filled(t, 3, 0)
	path := j.segmentPath(1, openExt)
	damaged := flipped(must(os.ReadFile(path)), 8*20)
	put(path, damaged)
	if x := erase(j, "2"); x.Erased != 0 || len(x.Damaged) != 1 || !bytes.HasPrefix(must(os.ReadFile(path)), damaged) {
		t.Errorf("erased %+v", x)
	}
}

func TestWritersGoOnWhileEventsAreErased(t *testing.T) {
	j := filled(t, 9, 2000)
	done := make(chan struct{})
	go func() {
		defer close(done)
		other := openQuick(j.dir, 2000)
		for i := range 300 {
			check(other.Append(named(fmt.Sprint("w", i))))
		}
	}()
	for i := range 9 {
		check(j.Append(named("x")))
		erase(j, "x", fmt.Sprint(i+1))
	}
	<-done
	must(j.Seal())
	if calls := slices.DeleteFunc(read(j).calls, func(call string) bool { return call == "" }); len(calls) != 300 || wantSound(t, j).Erased != 18 {
		t.Errorf("read %v", calls)
	}
}
