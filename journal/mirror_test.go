package journal

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"wakebook/events"
)

// parcelsAfter returns what a new feed sends after event seq, and its key.
func parcelsAfter(j *Journal, seq uint64) (all []Parcel, key string) {
	f := must(j.Feed())
	must(f.Seek(seq))
	check(f.Send(func(p Parcel) error {
		all = append(all, p)
		return nil
	}))
	return all, f.Key
}

func openQuickMirror(dir, key string) *Mirror {
	m := must(OpenMirror(dir, key))
	m.j.sync = func(*os.File) error { return nil }
	return m
}

// copyTo adds the events after seq to the mirror in dir, and settles it.
func copyTo(dir string, j *Journal, seq uint64) (m *Mirror, all Taken, err error) {
	parcels, key := parcelsAfter(j, seq)
	m = openQuickMirror(dir, key)
	for _, p := range parcels {
		taken, err := m.Add(&p)
		if err != nil {
			return m, all, err
		}
		all.Events, all.Damaged = all.Events+taken.Events, all.Damaged || taken.Damaged
	}
	_, err = m.Settle(func() error { return nil })
	return m, all, err
}

func wantSameRecords(t *testing.T, mirror, j *Journal) {
	t.Helper()
	got, want := read(mirror).records, read(j).records
	if !slices.EqualFunc(got, want, func(a, b Record) bool { return bytes.Equal(a.Bytes, b.Bytes) }) {
		t.Fatalf("the mirror's %d records are not the journal's %d", len(got), len(want))
	}
}

func TestAMirrorEqualsItsJournalWhateverIsRepeatedOrInterrupted(t *testing.T) {
	for seed := range uint64(4) {
		rng, j, dir := rand.New(rand.NewPCG(seed, 8)), openQuick(t.TempDir(), 200<<10), t.TempDir()
		var size uint64
		for round := range 10 {
			var batch []*events.Event
			for i := range []int{1, 7, 900, 2500}[rng.IntN(4)] {
				batch = append(batch, named(fmt.Sprint(round, "-", i)))
			}
			if rng.IntN(4) == 0 {
				batch = append(batch, named(strings.Repeat("large", 100_000)))
			}
			check(j.Append(batch...))
			from := size
			switch rng.IntN(4) {
			case 0:
				from = uint64(rng.IntN(int(size) + 1)) // which straddles what the mirror has
			case 1:
				erase(j, fmt.Sprint(rng.IntN(round+1), "-0"))
				from = 0
			}
			parcels, key := parcelsAfter(j, from)
			m := openQuickMirror(dir, key)
			for _, p := range parcels[:rng.IntN(len(parcels)+1)] {
				must(m.Add(&p))
			}
			if m.seal = nil; rng.IntN(2) == 0 { // it dies before anything is written, or before the seal is
				check(m.Flush())
			}
			m, _, err := copyTo(dir, j, from)
			if err != nil {
				t.Fatalf("seed %d, round %d: %v", seed, round, err)
			}
			size = m.Size()
		}
		mirror, seal := must(Open(dir)), must(j.Seal())
		wantSameRecords(t, mirror, j)
		if r := must(mirror.Verify(VerifyOptions{Against: &seal})); len(r.Problems) > 0 || r.Sealed != seal.Size {
			t.Fatalf("seed %d: verify found %+v", seed, r)
		}
		if err := mirror.Append(named("own")); !errors.Is(err, ErrMirror) {
			t.Fatalf("appending to a mirror gave %v", err)
		}
	}
}

func TestAFeedFindsEveryEarlierSeal(t *testing.T) {
	j := filled(t, 0, 0)
	var seals []Seal
	for i := range 120 { // more than the first window holds
		check(j.Append(named(fmt.Sprint(i)), named("")))
		seals = append(seals, must(j.Seal()))
	}
	f := must(j.Feed())
	for _, i := range rand.New(rand.NewPCG(1, 2)).Perm(len(seals)) {
		if must(f.Seek(seals[i].Size - 1)); must(f.Seek(seals[i].Size)) != seals[i] {
			t.Fatalf("the feed's seal of size %d is not the journal's", seals[i].Size)
		}
	}
}

func TestAMirrorRefusesAnotherHistory(t *testing.T) {
	j, dir := filled(t, 5, 0), t.TempDir()
	must(j.Seal())
	restore := snapshot(j)
	check(j.Append(named("6"), named("7")))
	if _, _, err := copyTo(dir, j, 0); err != nil {
		t.Fatal(err)
	}
	restore()
	check(j.Append(named("other"), named("7"), named("8"), named("9")))
	for from, want := range map[uint64]error{0: ErrDiverged, 6: ErrDiverged, 7: ErrDiverged, 8: ErrGap} {
		m, _, err := copyTo(dir, j, from)
		if check(m.Flush()); !errors.Is(err, want) {
			t.Errorf("after event %d: got %v, want %v", from, err, want)
		}
		wantCalls(t, read(m.Journal()).calls, numbers(1, 7))
	}
	if _, _, err := copyTo(dir, filled(t, 9, 0), 7); !errors.Is(err, ErrBadParcel) {
		t.Errorf("another key's parcel gave %v", err)
	}
}

func TestAStubThatNoForgetNamesReplacesNothing(t *testing.T) {
	j, dir := filled(t, 5, 0), t.TempDir()
	if _, _, err := copyTo(dir, j, 0); err != nil {
		t.Fatal(err)
	}
	rewrite(j, read(j).records, 3, func(records [][]byte, at int) [][]byte {
		leaf, stub := leafOf(records[at]), named("")
		stub.Seq, stub.Leaf = 3, leaf[:]
		records[at] = stub.AppendRecord(nil)
		return records
	})
	m, _, err := copyTo(dir, j, 0)
	if !errors.Is(err, ErrDiverged) {
		t.Errorf("got %v", err)
	}
	wantCalls(t, read(m.Journal()).calls, numbers(1, 5))
}

func TestAStubMayOnlyTakeAway(t *testing.T) {
	origin := events.Origin{Workspace: "/w", Session: "s", Call: "c"}
	verdict := events.CallJudged{Decision: "blocked", Within: "run"}
	for name, c := range map[string]struct {
		seq   uint64
		stub  *events.Event
		sound bool
	}{
		"erased":           {1, events.New(events.Origin{}, events.EventErased{}), true},
		"scrubbed":         {1, events.New(origin, events.CallJudged{Decision: "blocked"}), true},
		"another verdict":  {1, events.New(origin, events.CallJudged{Decision: "allowed"}), false},
		"another session":  {1, events.New(events.Origin{Session: "other"}, verdict), false},
		"another type":     {1, events.New(origin, events.TurnEnded{}), false},
		"a forget, erased": {2, events.New(events.Origin{}, events.EventErased{}), false},
		"a forget, edited": {2, events.New(events.Origin{}, events.ForgetStarted{Event: 8}), false},
	} {
		j, dir := filled(t, 0, 0), t.TempDir()
		check(j.Append(events.New(origin, verdict), events.New(events.Origin{}, events.ForgetStarted{Event: 7})))
		old, _ := parcelsAfter(j, 0)
		_, _, err := copyTo(dir, j, 0)
		check(err)
		check((&Eraser{Stub: func(e *events.Event) *events.Event {
			if e.Seq != c.seq || e.Leaf != nil {
				return nil
			}
			return c.stub
		}}).Run(j))
		m, _, err := copyTo(dir, j, 0)
		if erased := must(m.Journal().Reader().Get(c.seq)).Leaf != nil; erased != c.sound || errors.Is(err, ErrDiverged) == c.sound {
			t.Errorf("%s: erased %t, %v", name, erased, err)
		}
		if name == "scrubbed" { // and then erased, after which both older forms are merely old
			scrubbed, _ := parcelsAfter(j, 0)
			erase(j, "c")
			m, _, err = copyTo(dir, j, 0)
			if check(err); !must(m.Add(&old[0])).Inferior || !must(m.Add(&scrubbed[0])).Inferior {
				t.Error("an older form was not seen to be old")
			}
		}
	}
}

func TestDamageDoesNotExcuseARewriteOfWhatAMirrorHasWhole(t *testing.T) {
	j, dir := filled(t, 2, 0), t.TempDir()
	must(j.Seal())
	restore := snapshot(j)
	check(j.Append(named("3"), named("4")))
	_, _, err := copyTo(dir, j, 0)
	check(err)
	restore()
	check(j.Append(named("other"), named("4"), named("5")))
	must(j.Seal())
	rewrite(j, read(j).records, 3, func(records [][]byte, at int) [][]byte { return slices.Delete(records, at, at+1) })
	if m, taken, err := copyTo(dir, j, 4); !errors.Is(err, ErrDiverged) || m.Size() != 4 {
		t.Errorf("got %+v, %v", taken, err)
	}
}

func TestAnOldParcelDoesNotUndoAnErasure(t *testing.T) {
	j, dir := filled(t, 12, 0), t.TempDir()
	var old []Parcel
	for _, call := range []string{"10", "-10"} {
		parcels, _ := parcelsAfter(j, 0)
		old = append(old, parcels...)
		erase(j, call)
	}
	m, _, err := copyTo(dir, j, 0)
	check(err)
	if !must(m.Add(&old[0])).Inferior || must(m.Add(&old[1])).Stubs != 1 || must(m.Settle(func() error { return nil })) != 0 {
		t.Error("an old parcel was not seen to be old")
	}
	wantSameRecords(t, m.Journal(), j)
}

func TestAFeedGoesOnPastDamage(t *testing.T) {
	for _, sealed := range []bool{false, true} {
		for lost := 1; lost <= 6; lost++ {
			j, dir := filled(t, 6, 0), t.TempDir()
			if sealed {
				must(j.Seal())
			}
			check(j.Append(named("7")))
			r := read(j).records[lost-1]
			put(j.Path(r.File), flipped(must(os.ReadFile(j.Path(r.File))), int(r.Offset+30)*8))
			m, taken, err := copyTo(dir, j, 0)
			if err != nil || !taken.Damaged {
				t.Fatalf("without event %d: %+v, %v", lost, taken, err)
			}
			check(j.Append(named("8")))
			if m, taken, err = copyTo(dir, j, m.Size()); err != nil || taken.Damaged || m.LastSeal().Root != must(j.Seal()).Root {
				t.Fatalf("after the loss of event %d: %+v, %v", lost, taken, err)
			}
			wantCalls(t, read(m.Journal()).calls, slices.Delete(numbers(1, 8), lost-1, lost))
		}
	}
}

func TestAParcelThatLacksAMirroredRecordIsInferior(t *testing.T) {
	j := filled(t, 5, 0)
	m, _, err := copyTo(t.TempDir(), j, 0)
	check(err)
	rewrite(j, read(j).records, 3, func(records [][]byte, at int) [][]byte { return slices.Delete(records, at, at+1) })
	parcels, _ := parcelsAfter(j, 0)
	if !slices.ContainsFunc(parcels, func(p Parcel) bool { return must(m.Add(&p)).Inferior }) {
		t.Error("none was")
	}
	wantCalls(t, read(m.Journal()).calls, numbers(1, 5))
}

func TestAFeedSignsNoRecordThatWasChangedUnderItsSeal(t *testing.T) {
	j := filled(t, 5, 0)
	must(j.Seal())
	rewrite(j, read(j).records, 3, func(records [][]byte, at int) [][]byte {
		records[at] = bytes.Replace(records[at], []byte("\xa13"), []byte("\xa1x"), 1)
		return records
	})
	m, taken, err := copyTo(t.TempDir(), j, 0)
	if err != nil || !taken.Damaged {
		t.Fatalf("got %+v, %v", taken, err)
	}
	wantCalls(t, read(m.Journal()).calls, []string{"1", "2", "4", "5"})
}

func FuzzParcel(f *testing.F) {
	parcels, key := parcelsAfter(filled(f, 3, 0), 0)
	var sent blockMemory
	if err := sent.unpack(parcels[0].Block, 0, 0); err != nil {
		f.Fatal(err)
	}
	f.Add(bytes.Clone(sent.arranged), uint64(1), uint64(3), true)
	f.Add(bytes.Clone(sent.arranged), uint64(1), uint64(3), false)
	f.Fuzz(func(t *testing.T, data []byte, first, last uint64, sealed bool) {
		p := Parcel{First: first, Last: last, Block: must(blockEncoder()).EncodeAll(data, nil)}
		var got blockMemory
		_ = got.unpack(p.Block, 0, 0) // if it fails, so must Add
		if sealed {
			p.Seal = parcels[0].Seal
		}
		m := &Mirror{Key: key, j: &Journal{segmentLimit: 1 << 40}}
		if _, err := m.Add(&p); err == nil && (m.Size() != last || sealed && !bytes.Equal(got.raw, sent.raw)) {
			t.Fatalf("took events %d to %d from %x", first, last, data)
		}
	})
}
