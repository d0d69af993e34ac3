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

func (j *Journal) readMark(slot int64) (mark, bool) {
	f, err := os.Open(j.headPath())
	if err != nil {
		return mark{}, false
	}
	defer f.Close()
	var buf [markSize]byte
	if _, err := f.ReadAt(buf[:], slot); err != nil {
		return mark{}, false
	}
	b, ok := disk.Checked(buf[:])
	if !ok {
		return mark{}, false
	}
	le := binary.LittleEndian
	m := mark{segment: le.Uint64(b), offset: int64(le.Uint64(b[8:])), seq: le.Uint64(b[16:])}
	return m, m.offset >= 0
}

// writeMark ignores failure: an older mark is still true.
func (j *Journal) writeMark(slot int64, m mark) {
	f, err := os.OpenFile(j.headPath(), os.O_WRONLY|os.O_CREATE, disk.FileMode)
	if err != nil {
		return
	}
	defer f.Close()
	_, _ = f.WriteAt(m.encode(), slot)
}

// durableIn returns how much of the newest segment the mark vouches for.
func (m mark) durableIn(segment uint64, known bool) int64 {
	switch {
	case !known:
		return noMark
	case m.segment == segment:
		return m.offset
	}
	return 0
}

// isNewest reports whether the mark's segment is certainly the newest, without
// listing the folder: writers move on only from one that is full or cut short.
func (j *Journal) isNewest(m mark) bool {
	info, err := os.Stat(j.segmentPath(m.segment, openExt))
	return err == nil && m.offset <= info.Size() && info.Size() < j.segmentLimit
}
