package projections

import (
	"encoding/binary"
	"slices"
	"unsafe"

	"wakebook/events"
	"wakebook/journal/disk"
)

// zoneSize is the number of events that one row of the log's index describes.
const zoneSize = 1024

// zone says what a run of events may hold, so that a search can pass over most runs.
type zone struct {
	first, last         events.Time // of the events
	firstMade, lastMade uint64      // of their IDs, in milliseconds; an imported event is older than its ID
	words               [256]byte   // a Bloom filter of types, workspaces, hosts and sessions
}

// bits returns a word's places in the filter. Each zone that passes in vain costs a millisecond.
func bits(word string) [3]uint32 {
	sum := disk.Sum(unsafe.Slice(unsafe.StringData(word), len(word))) // a conversion would allocate
	const size = uint32(len(zone{}.words) * 8)
	return [...]uint32{sum % size, sum / size % size, sum / (size * size / 2)}
}

func (z *zone) add(word string) {
	for _, bit := range bits(word) {
		z.words[bit/8] |= 1 << (bit % 8)
	}
}

func (z *zone) mayHave(word string) bool {
	for _, bit := range bits(word) {
		if z.words[bit/8]&(1<<(bit%8)) == 0 {
			return word == ""
		}
	}
	return true
}

func (z *zone) mayMatch(q *LogQuery) bool {
	return q.overlaps(z.first, z.last) && (z.mayHave(q.Workspace) || slices.ContainsFunc(q.Former, z.mayHave)) && z.mayHave(q.Host) && z.mayHave(q.Session) &&
		(len(q.Types) == 0 || slices.ContainsFunc(q.Types, z.mayHave))
}

func (z *zone) encode() []byte {
	b := binary.AppendVarint(binary.AppendVarint(nil, int64(z.first)), int64(z.last))
	return disk.AppendText(binary.AppendUvarint(binary.AppendUvarint(b, z.firstMade), z.lastMade), z.words[:])
}

func decodeZone(row []byte) zone {
	f := disk.Fields{Rest: row}
	z := zone{first: events.Time(f.Int()), last: events.Time(f.Int()), firstMade: f.Uint(), lastMade: f.Uint()}
	copy(z.words[:], f.Text())
	return z
}

// zones is the index of the log.
type zones struct {
	bucket
	open   *zone
	number uint64
	recent [4]string // words that the open zone is known to have
}

func (zs *zones) fold(e *events.Event) {
	made := e.ID.Time()
	if n := e.Seq / zoneSize; zs.open == nil || n != zs.number {
		zs.flush()
		zs.open, zs.number, zs.recent = &zone{first: e.Time, last: e.Time, firstMade: made, lastMade: made}, n, [4]string{}
		if row := zs.get([]byte(number(n))); row != nil {
			*zs.open = decodeZone(row)
		}
	}
	z := zs.open
	z.first, z.last, z.firstMade, z.lastMade = min(z.first, e.Time), max(z.last, e.Time), min(z.firstMade, made), max(z.lastMade, made)
	if string(e.Type) != zs.recent[0] {
		z.add(family(string(e.Type)))
	}
	for i, word := range [...]string{string(e.Type), e.Workspace, e.Host, e.Session} {
		if word != "" && word != zs.recent[i] {
			z.add(word)
			zs.recent[i] = word
		}
	}
}

func (zs *zones) flush() {
	if zs.open != nil {
		zs.put([]byte(number(zs.number)), zs.open.encode())
		zs.open = nil
	}
}

// span is a run of sequence numbers, both ends included.
type span = events.SeqRange

// spans returns, in order, the zones that keep accepts.
func (v *view) spans(keep func(*zone) bool) (found []span) {
	for key, row := range v.zones.forward("", "") {
		if z := decodeZone(row); keep(&z) && lastNumber(key)*zoneSize <= v.cursor.Seq {
			first := lastNumber(key) * zoneSize
			found = append(found, span{First: max(first, 1), Last: min(first+zoneSize-1, v.cursor.Seq)})
		}
	}
	return found
}
