package journal

import (
	"encoding/binary"

	"wakebook/events"
	"wakebook/journal/disk"
)

const frameHeader = 8

// Cursor identifies a record and its place, so that a reader can go on from
// there and can tell if the record has since been replaced. The zero Cursor
// stands before the first record.
type Cursor struct {
	Seq     uint64
	Segment uint64
	Offset  int64 // of the frame, in the segment's uncompressed bytes
	Sum     uint32
}

// Append appends c in the form that ReadCursor reads.
func (c Cursor) Append(b []byte) []byte {
	for _, v := range [...]uint64{c.Seq, c.Segment, uint64(c.Offset), uint64(c.Sum)} {
		b = binary.AppendUvarint(b, v)
	}
	return b
}

// ReadCursor reads a saved Cursor.
func ReadCursor(f *disk.Fields) Cursor {
	return Cursor{Seq: f.Uint(), Segment: f.Uint(), Offset: int64(f.Uint()), Sum: uint32(f.Uint())}
}

// Record is the stored form of one event.
type Record struct {
	Cursor
	Bytes []byte
	File  string // relative to the store; set for visitors
}

func (r *Record) end() int64 { return r.Offset + frameHeader + int64(len(r.Bytes)) }

// finishFrame fills in the header of a frame whose record is in place.
func finishFrame(frame []byte) {
	record := frame[frameHeader:]
	binary.LittleEndian.PutUint32(frame, uint32(len(record)))
	binary.LittleEndian.PutUint32(frame[4:], disk.Sum(record))
}

// readFrame returns the record that data starts with, if it is whole.
func readFrame(data []byte) (Record, bool) {
	if len(data) < frameHeader {
		return Record{}, false
	}
	n := int64(binary.LittleEndian.Uint32(data))
	if n > events.MaxRecord || n > int64(len(data)-frameHeader) {
		return Record{}, false
	}
	r := Record{Bytes: data[frameHeader : frameHeader+n]}
	r.Sum = binary.LittleEndian.Uint32(data[4:])
	var ok bool
	r.Seq, ok = events.RecordSeq(r.Bytes)
	return r, ok && disk.Sum(r.Bytes) == r.Sum
}

// span is a range of bytes in a segment.
type span struct{ from, to int64 }

// frames is a stretch of a segment, cut up.
type frames struct {
	records []Record
	bad     []span // damage
	torn    span   // an unfinished write at the end, or empty
}

// noMark stands for a durable offset that is not known.
const noMark = -1

// searchBudget bounds the bytes checksummed in vain while looking for the next
// frame. Only bytes made to look like many overlapping frames can use it up.
const searchBudget = 64 << 20

// splitFrames cuts data, which starts at offset base of a segment, into
// records. The first bad byte at or past durable starts a torn tail: whatever
// follows it was never acknowledged, even if it looks whole. Bad bytes before
// durable are damage, and reading resumes at the next whole frame. With noMark,
// only bad bytes that reach the end count as torn.
func splitFrames(data []byte, segment uint64, base, durable int64) frames {
	f := frames{records: make([]Record, 0, len(data)/256)}
	f.split(data, segment, base, durable)
	return f
}

func (f *frames) split(data []byte, segment uint64, base, durable int64) {
	end := base + int64(len(data))
	budget := searchBudget
	for at := base; at < end; {
		if r, ok := readFrame(data[at-base:]); ok {
			r.Segment, r.Offset = segment, at
			f.records = append(f.records, r)
			at = r.end()
			continue
		}
		if durable != noMark && at >= durable {
			f.torn = span{at, end}
			break
		}
		next := at + 1
		for ; next < end && next != durable; next++ {
			r, ok := readFrame(data[next-base:])
			if ok {
				break
			}
			if _, summed := events.RecordSeq(r.Bytes); summed {
				budget -= len(r.Bytes)
			}
			if budget < 0 {
				next = end - 1
				if durable > at {
					next = min(end, durable) - 1
				}
			}
		}
		if next == end && durable == noMark {
			f.torn = span{at, end}
			break
		}
		f.bad = append(f.bad, span{at, next})
		at = next
	}
}
