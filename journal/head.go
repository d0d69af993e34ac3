package journal

import (
	"encoding/binary"
	"os"

	"wakebook/journal/disk"
)

// mark is a lower bound on what has reached the disk. It is written after the
// sync that makes it true and is not synced itself, so it may lag but never leads.
type mark struct {
	segment uint64
	offset  int64  // where the durable frames end; for seals, where the last one starts
	seq     uint64 // of the last durable record; for seals, the last one's size
}

// The head file holds two marks.
const (
	markSize  = 3*8 + disk.SumSize
	logSlot   = 0
	sealsSlot = markSize
)

func (m mark) encode() []byte {
	b := make([]byte, 0, markSize)
	for _, v := range []uint64{m.segment, uint64(m.offset), m.seq} {
		b = binary.LittleEndian.AppendUint64(b, v)
	}
	return disk.AppendSum(b, 0)
}

func (j *Journal) headPath() string { return j.Path("journal", "head") }

func decodeMark(b []byte) (mark, bool) {
	b, ok := disk.Checked(b)
	le := binary.LittleEndian
	if !ok || int64(le.Uint64(b[8:])) < 0 {
		return mark{}, false
	}
	return mark{segment: le.Uint64(b), offset: int64(le.Uint64(b[8:])), seq: le.Uint64(b[16:])}, true
}

// head is the content of the head file. A mark that cannot be read is zero.
type head struct {
	mark
	known bool // whether the log's mark could be read
	seal  mark
}

func (j *Journal) readHead() (h head) {
	f, err := disk.Open(j.headPath(), os.O_RDONLY)
	if err != nil {
		return h
	}
	defer f.Close()
	var buf [2 * markSize]byte
	_, _ = f.ReadAt(buf[:], 0) // what is not read fails its checksum
	h.mark, h.known = decodeMark(buf[logSlot:sealsSlot])
	h.seal, _ = decodeMark(buf[sealsSlot:])
	return h
}

// writeMark ignores failure: an older mark is still true. It leaves alone a
// later mark of the log, which a writer that overtook this one has written.
func (j *Journal) writeMark(slot int64, m mark) {
	f, err := disk.Open(j.headPath(), os.O_RDWR|os.O_CREATE)
	if err != nil {
		return
	}
	defer f.Close()
	var buf [markSize]byte
	_, _ = f.ReadAt(buf[:], slot)
	if old, ok := decodeMark(buf[:]); ok && slot == logSlot && old.seq > m.seq {
		return
	}
	_, _ = f.WriteAt(m.encode(), slot)
}

// acknowledged returns a lower bound on the number of events.
func (h head) acknowledged() uint64 { return max(h.seq, h.seal.seq) }

// durableIn returns how much of the newest segment the mark vouches for.
func (h head) durableIn(segment uint64) int64 {
	switch {
	case !h.known:
		return noMark
	case h.segment == segment:
		return h.offset
	}
	return 0
}

// isNewest reports whether the mark's segment is certainly the newest, without
// listing the folder: writers move on only from one that is full or cut short.
func (j *Journal) isNewest(h head) bool {
	if !h.known || h.seal.seq > h.seq {
		return false
	}
	info, err := os.Stat(j.segmentPath(h.segment, openExt))
	return err == nil && h.offset <= info.Size() && info.Size() < j.segmentLimit
}
