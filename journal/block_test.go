package journal

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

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
	if _, ok := new(blockMemory).restore(arranged(append(frames, framed(largest(100))...))); ok {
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
		if _, ok := m.restore(data); !ok {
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
