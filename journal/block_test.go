package journal

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"wakebook/events"
)

func framed(records ...[]byte) (frames []byte) {
	for _, record := range records {
		start := len(frames)
		frames = append(append(frames, make([]byte, frameHeader)...), record...)
		finishFrame(frames[start:])
	}
	return frames
}

func expectRoundTrip(t *testing.T, frames []byte) {
	t.Helper()
	var m blockMemory
	if err := m.unpack(must(pack(frames)), 7, 100); err != nil || !bytes.Equal(m.raw, frames) {
		t.Fatalf("%x came back as %x, with the error %v", frames[:min(len(frames), 300)], m.raw[:min(len(m.raw), 300)], err)
	}
	for i, want := range splitFrames(frames, 7, 100, allDurable).records {
		if got := m.records[i]; got.Cursor != want.Cursor || !bytes.Equal(got.Bytes, want.Bytes) {
			t.Fatalf("record %d is at %+v, want %+v", i, got.Cursor, want.Cursor)
		}
	}
}

// oddEvents has all that a block treats specially, and all that only looks so.
func oddEvents(seed uint64, n int) (records [][]byte) {
	r := rand.New(rand.NewPCG(seed, 0))
	const uuid = "6f1d3c52-8a47-4be0-9c15-27e4d0b9a8c1"
	texts := []string{"", uuid, strings.ToUpper(uuid), uuid[:35], strings.ReplaceAll(uuid, "-", "0"), "\xd9\x24" + uuid[:r.IntN(36)], "\xc1", "\xc1\x00\xc1\xc1\x03"}
	text := func() string { return texts[r.IntN(len(texts))] }
	ids := []events.ID{{}}
	for range n {
		e := events.New(events.Origin{Session: text(), Call: text()}, events.RecordingFailed{Error: text()}).CausedBy(ids[r.IntN(len(ids))])
		e.Seq = uint64(len(ids))
		switch r.IntN(12) {
		case 0:
			e.Seq = uint64(r.IntN(len(ids)))
		case 1:
			e.Time = events.Time(r.Uint64()) >> r.IntN(64)
		case 2:
			e.Leaf = bytes.Repeat([]byte{escape}, 32)
		case 3:
			binary.BigEndian.PutUint64(e.ID[8:], r.Uint64())
		}
		records, ids = append(records, e.AppendRecord(nil)), append(ids, e.ID)
	}
	return records
}

func TestBlocksGiveBackTheirFrames(t *testing.T) {
	for seed := range uint64(60) {
		expectRoundTrip(t, framed(oddEvents(seed, int(1+seed*seed/4))...))
	}
	// The largest block, of the byte that grows most.
	largest := func(size int) []byte {
		return append(oddEvents(0, 1)[0][:10], bytes.Repeat([]byte{escape}, size-10)...)
	}
	frames := framed(largest(blockTarget-frameHeader-1), largest(events.MaxRecord))
	expectRoundTrip(t, frames)
	if new(blockMemory).restore(arranged(append(frames, framed(largest(100))...))) {
		t.Error("a block over the limit was expanded")
	}
}

func TestWhatDiffersInEachRecordCostsLittle(t *testing.T) {
	var records [][]byte
	var cause events.ID
	r := rand.New(rand.NewPCG(1, 1))
	for i := range 1000 {
		e := events.New(events.Origin{Call: fmt.Sprintf("%08x-0000-4000-8000-%012x", r.Uint32(), r.Uint64()>>16)}, events.TurnEnded{}).CausedBy(cause)
		e.Seq, e.Time, e.ID = uint64(i+1), events.Time(1<<50+i), events.ID{15: byte(i), 14: byte(i >> 8), 0: 1}
		records, cause = append(records, e.AppendRecord(nil)), e.ID
	}
	if size := len(must(pack(framed(records...)))); size > 17*len(records) {
		t.Errorf("%d records with 10 random bytes each take %d bytes", len(records), size)
	}
}

func arranged(frames []byte) []byte {
	var m blockMemory
	numbers := m.arrange(frames)
	return append(numbers, m.arranged...)
}

// Whatever is accepted comes back from a block of its own.
func FuzzBlock(f *testing.F) {
	for seed := range uint64(4) {
		f.Add(arranged(framed(oddEvents(seed, 5)...)))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var m blockMemory
		if !m.restore(data) {
			return
		}
		var again blockMemory
		if err := again.unpack(must(pack(m.raw)), 0, 0); err != nil || !bytes.Equal(again.raw, m.raw) || len(m.raw) > maxBlock {
			t.Fatalf("%x expands to %x, and that comes back as %x", data, m.raw, again.raw)
		}
	})
}

func TestAHugeAppendClosesItsOwnSegment(t *testing.T) {
	j := must(Open(t.TempDir()))
	var huge []*events.Event
	for range hugeAppend/1_000_000 + 1 {
		huge = append(huge, events.New(events.Origin{}, events.RecordingFailed{Error: strings.Repeat("x", 1_000_000)}))
	}
	check(j.Append(huge...))
	if segments := must(j.segments()); len(segments) != 2 || segments[0].open {
		t.Fatalf("the segments are %+v", segments)
	}
	for more := range 2 {
		if report := must(j.Verify(VerifyOptions{})); len(report.Problems) > 0 || report.Events != uint64(len(huge)+more) {
			t.Fatalf("verify found %+v", report)
		}
		check(j.Append(events.New(events.Origin{}, events.TurnEnded{})))
	}
}

// swelling returns a zstd frame of a few hundred bytes, which expands to 7 MiB and does not say so.
func swelling() []byte {
	var frame bytes.Buffer
	w := must(zstd.NewWriter(&frame, zstd.WithWindowSize(1<<20)))
	must(w.Write(make([]byte, 7<<20)))
	check(w.Close())
	return frame.Bytes()
}

func TestBlocksThatSwellAreRefusedInLittleMemory(t *testing.T) {
	j := filled(t, 30, 1000)
	packed := bytes.Repeat(swelling(), 60)
	var indexed bytes.Buffer
	indexed.Write(packed)
	check(writeIndex(&indexed, appendIndexEntry(nil, 1, 100, len(packed))))
	for name, refuse := range map[string]func(){
		"a parcel": func() {
			if _, err := (&Parcel{First: 1, Last: 1, Block: packed}).open(new(blockMemory), ""); err == nil {
				t.Error("the parcel was opened")
			}
		},
		"a segment": func() {
			put(j.segmentPath(1, closedExt), indexed.Bytes())
			wantProblem(t, j, VerifyOptions{}, "block at byte 0 is damaged")
		},
		"a segment with no index": func() {
			put(j.segmentPath(1, closedExt), packed)
			wantProblem(t, j, VerifyOptions{}, "index")
		},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		refuse()
		if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 200<<20 {
			t.Errorf("%s of %d bytes had %d MB allocated", name, len(packed), (after.TotalAlloc-before.TotalAlloc)>>20)
		}
	}
}

// A mirror keeps a block as it was sent, and nothing else would show that it had decayed.
func TestABlockNeedsItsChecksums(t *testing.T) {
	text := arranged(framed(oddEvents(1, 5)...))
	for _, summed := range []bool{true, false} {
		packed := must(zstd.NewWriter(nil, zstd.WithEncoderCRC(summed))).EncodeAll(text, nil)
		if err := new(blockMemory).unpack(packed, 0, 0); (err == nil) != summed {
			t.Errorf("with checksums %v, the error is %v", summed, err)
		}
	}
}

// Frames get new checksums as they are expanded, so none may come from a block that has not passed its own.
func TestWithoutAnIndexOnlySoundBlocksAreRead(t *testing.T) {
	j := openQuick(t.TempDir(), 3*blockTarget)
	var all []*events.Event
	for i := range 3 * blockTarget / 1000 {
		all = append(all, events.New(events.Origin{Call: fmt.Sprint(i + 1)}, events.RecordingFailed{Error: strings.Repeat(fmt.Sprintf("%05d", i), 200)}))
	}
	check(j.Append(all...))
	check(j.Append(named("next")))
	path, want := j.segmentPath(1, closedExt), read(j).records
	f := must(os.Open(path))
	defer f.Close()
	blocks, data := must(readIndex(f)), must(os.ReadFile(path))
	data = data[:len(data)-1]
	put(path, data)
	if got := read(j); len(got.records) != len(want) || len(got.damage) != 1 {
		t.Fatalf("read %d of %d events, with the damage %+v", len(got.records), len(want), got.damage)
	}
	if e := must(j.Reader().Get(blocks[2].firstSeq + 1)); e.Call != fmt.Sprint(e.Seq) {
		t.Errorf("event %d is %+v", blocks[2].firstSeq+1, e)
	}
	second := blocks[1]
	for at := second.offset; at < second.offset+second.size; at += second.size / 40 {
		put(path, flipped(data, int(at)*8))
		got := read(j)
		for _, r := range got.records {
			if !bytes.Equal(r.Bytes, want[r.Seq-1].Bytes) {
				t.Fatalf("with byte %d changed, event %d was read wrong", at, r.Seq)
			}
		}
		if len(got.records) < int(second.firstSeq) || len(got.damage) == 0 {
			t.Fatalf("with byte %d changed, read %d events, with the damage %+v", at, len(got.records), got.damage)
		}
	}
}
