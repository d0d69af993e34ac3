package journal

import (
	"bytes"
	"encoding/binary"
	"os"
	"slices"
	"testing"

	"wakebook/events"
)

// whole returns how many of the records end within size bytes.
func whole(records []Record, size int) (n int) {
	for n < len(records) && records[n].end() <= int64(size) {
		n++
	}
	return n
}

func TestTornAtEveryByte(t *testing.T) {
	j := filled(t, 1, 0)
	earlyHead := must(os.ReadFile(j.headPath()))
	check(j.Append(named("2"), named("3")))
	path, records, restore := j.segmentPath(1, openExt), read(j).records, snapshot(j)
	data := must(os.ReadFile(path))
	for size := int(records[0].end()); size <= len(data); size++ {
		restore()
		put(j.headPath(), earlyHead)
		put(path, data[:size])
		kept := whole(records, size)
		torn := data[records[kept-1].end():size]
		if report := wantSound(t, j); report.Events != uint64(kept) || report.TornBytes != int64(len(torn)) {
			t.Fatalf("cut to %d: %+v", size, report)
		}

		check(j.Append(named("next")))
		got := read(j)
		wantCalls(t, got.calls, append(numbers(1, kept), "next"))
		if wantSound(t, j).TornBytes != 0 || len(got.repairs) != min(len(torn), 1) {
			t.Fatalf("cut to %d: repairs %+v", size, got.repairs)
		}
		for _, r := range got.repairs {
			if r.Offset != records[kept-1].end() || r.Bytes != len(torn) || !bytes.Equal(must(os.ReadFile(j.Path(r.SavedAs))), torn) {
				t.Fatalf("cut to %d: the evidence is wrong: %+v", size, r)
			}
		}
	}
}

func TestAcknowledgedCutAtEveryByte(t *testing.T) {
	j := filled(t, 3, 0)
	path, records, restore := j.segmentPath(1, openExt), read(j).records, snapshot(j)
	data := must(os.ReadFile(path))
	for size := range data {
		restore()
		put(path, data[:size])
		kept := whole(records, size)
		if d := wantProblem(t, j, VerifyOptions{}, "missing"); d.Seq != uint64(kept+1) {
			t.Fatalf("cut to %d: %+v", size, d)
		}
		next := named("next")
		var b Batch
		check(b.Add(next))
		if done := must(j.AppendBatch(&b)); done.First != 4 || !bytes.Equal(must(os.ReadFile(path)), data[:size]) {
			t.Fatalf("cut to %d: went on at %d, or changed the evidence", size, done.First)
		}
		wantCalls(t, read(j).calls, append(numbers(1, kept), "next"))
		wantProblem(t, j, VerifyOptions{}, "missing")
	}
}

func TestEveryBitOfAnOpenSegment(t *testing.T) {
	j := filled(t, 3, 0)
	path, records := j.segmentPath(1, openExt), read(j).records
	data, head := must(os.ReadFile(path)), must(os.ReadFile(j.headPath()))
	for bit := range 8 * len(data) {
		put(j.headPath(), head)
		put(path, flipped(data, bit))
		hit := whole(records, bit/8)
		check(j.Append(named("next")))
		got := read(j)
		wantCalls(t, got.calls, append(slices.Delete(numbers(1, 3), hit, hit+1), "next"))
		want := Damage{File: records[hit].File, Offset: records[hit].Offset, Seq: records[hit].Seq}
		if len(got.damage) > 0 {
			want.Problem = got.damage[0].Problem
		}
		if !slices.Contains(got.damage, want) {
			t.Fatalf("bit %d: reported %+v, want %+v", bit, got.damage, want)
		}
	}
}

// Some bits of a zstd header do not affect the content, and those may pass.
func TestEveryBitAndCutOfAClosedSegment(t *testing.T) {
	j := filled(t, 3, 100)
	path, want := j.segmentPath(1, closedExt), read(j).records
	data := must(os.ReadFile(path))
	try := func(spoiled []byte) (noticed bool) {
		put(path, spoiled)
		got := read(j)
		for _, r := range got.records {
			if !bytes.Equal(r.Bytes, want[r.Seq-1].Bytes) {
				t.Fatalf("event %d came back changed", r.Seq)
			}
		}
		noticed = len(got.damage) > 0 && got.damage[0].File == want[0].File
		if !slices.Contains(got.calls, "3") || len(got.records) < 3 && !noticed {
			t.Fatalf("read %v, with damage %+v", got.calls, got.damage)
		}
		return noticed
	}
	passed := 0
	for bit := range 8 * len(data) {
		if !try(flipped(data, bit)) {
			passed++
		}
	}
	if passed > 16 {
		t.Errorf("%d flipped bits went unreported", passed)
	}
	for size := range data {
		if !try(data[:size]) {
			t.Fatalf("a cut to %d bytes went unreported", size)
		}
	}
}

func TestDamagedBlockCostsOnlyItsEvents(t *testing.T) {
	j := blocky(t, 14)
	path := j.segmentPath(1, closedExt)
	data, f := must(os.ReadFile(path)), must(os.Open(path))
	blocks := must(readIndex(f))
	f.Close()
	put(path, flipped(data, 8*int(blocks[1].offset+blocks[1].size/2)))
	wantCalls(t, read(j).calls, append(numbers(1, 4), numbers(9, 14)...))
	if d := wantProblem(t, j, VerifyOptions{}, "block"); d.Seq != 5 || d.Offset != blocks[1].rawOffset {
		t.Errorf("reported %+v", d)
	}
	put(path, data[:len(data)-1])
	wantCalls(t, read(j).calls, numbers(1, 14))
	wantProblem(t, j, VerifyOptions{}, "index")
}

func TestSpoiledHeadLosesNothing(t *testing.T) {
	j := filled(t, 8, 300)
	must(j.Seal())
	head, restore := must(os.ReadFile(j.headPath())), snapshot(j)
	heads := [][]byte{nil, head[:10], make([]byte, len(head))}
	for i := range head {
		heads = append(heads, flipped(head, 8*i))
	}
	for _, spoiled := range heads {
		restore()
		put(j.headPath(), spoiled)
		wantSound(t, j)
		check(j.Append(named("9")))
		must(j.Seal())
		wantSound(t, j)
		wantCalls(t, read(j).calls, numbers(1, 9))
	}
}

func TestLostFilesNeverStopAppendsOrReuseNumbers(t *testing.T) {
	const n = 14
	newest := func(j *Journal) string { return j.Path(read(j).records[n-1].File) }
	for name, lose := range map[string]func(*Journal){
		"first segment":  func(j *Journal) { check(os.Remove(j.segmentPath(1, closedExt))) },
		"newest segment": func(j *Journal) { check(os.Remove(newest(j))) },
		"the folder":     func(j *Journal) { check(os.RemoveAll(j.Path("journal"))) },
		"the head and the last byte": func(j *Journal) {
			path := newest(j)
			check(os.Truncate(path, must(os.Stat(path)).Size()-1))
			check(os.Remove(j.headPath()))
		},
	} {
		t.Run(name, func(t *testing.T) {
			j := filled(t, n, 300)
			must(j.Seal())
			lose(j)
			wantProblem(t, j, VerifyOptions{}, "missing")
			for seq := uint64(n + 1); seq < n+12; seq++ {
				e := named("next")
				if check(j.Append(e)); e.Seq != seq || must(j.Reader().Get(seq)).ID != e.ID {
					t.Fatalf("appended as %d, want %d", e.Seq, seq)
				}
			}
			must(j.Seal())
			wantProblem(t, j, VerifyOptions{}, "missing")
		})
	}
}

func TestSearchForTheNextFrameIsBounded(t *testing.T) {
	decoy := binary.LittleEndian.AppendUint64(nil, events.MaxRecord)
	decoy = append(decoy, named("").AppendRecord(nil)[:10]...)
	data := bytes.Repeat(decoy, 4<<20/len(decoy)) // 170 GB to checksum, without a bound
	if f := splitFrames(data, 1, 0, allDurable); len(f.records) > 0 || !slices.Equal(f.bad, []span{{0, int64(len(data))}}) {
		t.Errorf("found %d records and damage at %v", len(f.records), f.bad)
	}
}
