package journal

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sort"

	"wakebook/journal/disk"
)

// A closed segment is a valid zstd file: its blocks, and then its index
// in a skippable frame, which has the entries, their count, and a checksum.
const (
	skippableMagic = 0x184D2A57
	indexEntrySize = 16
)

var errBadIndex = errors.New("the block index is damaged")

type block struct {
	firstSeq          uint64
	rawSize, size     int64
	rawOffset, offset int64 // sums of the sizes before it
}

// CloseSegments seals the journal and compresses every full segment. If
// another process is at it, that one is left to it.
func (j *Journal) CloseSegments() error {
	unlock, err := disk.TryLock(j.LockPath("close"))
	if errors.Is(err, disk.ErrBusy) {
		return nil
	}
	if err != nil {
		return err
	}
	defer unlock()
	segments, err := j.segments()
	if err != nil || len(segments) == 0 {
		return err
	}
	_, sealErr := j.Seal() // which is no reason to let the journal grow uncompressed
	for _, s := range segments[:len(segments)-1] {
		if !s.open {
			continue
		}
		if err := j.closeSegment(s.first); err != nil {
			return fmt.Errorf("close segment %s: %w", segmentName(s.first, openExt), err)
		}
	}
	return sealErr
}

func (j *Journal) closeSegment(first uint64) error {
	if closed, err := j.compress(first); err != nil || !closed {
		return err
	}
	return j.removeOpen(first)
}

// compress writes the closed form of an open segment. A damaged one stays as it was found, and gives false.
func (j *Journal) compress(first uint64) (bool, error) {
	data, err := disk.ReadFile(j.segmentPath(first, openExt))
	if err != nil {
		return false, err
	}
	found := splitFrames(data, first, 0, allDurable)
	if len(found.bad) > 0 || len(found.records) == 0 {
		return false, nil
	}
	closed := j.segmentPath(first, closedExt)
	disk.RemoveTemps(closed)
	return true, disk.Replace(closed, func(w io.Writer) error { return writeClosed(w, data, found.records) })
}

func (j *Journal) removeOpen(first uint64) error {
	unlock, err := disk.Lock(j.LockPath("journal"))
	if err != nil {
		return err
	}
	defer unlock()
	return os.Remove(j.segmentPath(first, openExt))
}

func writeClosed(w io.Writer, data []byte, records []Record) error {
	var index []byte
	back := spareMemory.Get().(*blockMemory)
	defer spareMemory.Put(back)
	for len(records) > 0 {
		head, n := records[0], 1
		for n < len(records) && records[n].Offset-head.Offset < blockTarget {
			n++
		}
		raw := data[head.Offset:records[n-1].end()]
		out, err := pack(raw)
		if err != nil {
			return err
		}
		// This is about to be the only copy.
		if back.unpack(out, 0, 0) != nil || !bytes.Equal(back.raw, raw) {
			return fmt.Errorf("the block from event %d does not expand to what was compressed", head.Seq)
		}
		if _, err := w.Write(out); err != nil {
			return err
		}
		index = appendIndexEntry(index, head.Seq, len(raw), len(out))
		records = records[n:]
	}
	return writeIndex(w, index)
}

func appendIndexEntry(index []byte, first uint64, rawSize, size int) []byte {
	le := binary.LittleEndian
	return le.AppendUint32(le.AppendUint32(le.AppendUint64(index, first), uint32(rawSize)), uint32(size))
}

func writeIndex(w io.Writer, entries []byte) error {
	le := binary.LittleEndian
	out := le.AppendUint32(le.AppendUint32(nil, skippableMagic), uint32(len(entries)+8))
	out = le.AppendUint32(append(out, entries...), uint32(len(entries)/indexEntrySize))
	_, err := w.Write(disk.AppendSum(out, 0))
	return err
}

func readIndex(f *os.File) ([]block, error) {
	le := binary.LittleEndian
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	var count [4]byte
	if info.Size() < 16 {
		return nil, errBadIndex
	}
	if _, err := f.ReadAt(count[:], info.Size()-8); err != nil {
		return nil, err
	}
	start := info.Size() - 16 - int64(le.Uint32(count[:]))*indexEntrySize
	if start < 0 {
		return nil, errBadIndex
	}
	data, _, err := disk.ReadFrom(f, start)
	if err != nil {
		return nil, err
	}
	data, ok := disk.Checked(data)
	if !ok || int64(len(data)+disk.SumSize) != info.Size()-start {
		return nil, errBadIndex
	}
	var blocks []block
	var next block
	for data = data[8 : len(data)-4]; len(data) > 0; data = data[indexEntrySize:] {
		next.firstSeq, next.rawSize, next.size = le.Uint64(data), int64(le.Uint32(data[8:])), int64(le.Uint32(data[12:]))
		if next.rawSize > maxBlock || next.size > maxPacked {
			return nil, errBadIndex
		}
		blocks = append(blocks, next)
		next.rawOffset += next.rawSize
		next.offset += next.size
	}
	if next.offset != start {
		return nil, errBadIndex
	}
	return blocks, nil
}

// read expands b and returns its frames from offset skipTo of the segment.
func (b block) read(f *os.File, segment uint64, skipTo int64) piece {
	m := spareMemory.Get().(*blockMemory)
	m.packed = slices.Grow(m.packed[:0], int(b.size))[:b.size]
	if _, err := f.ReadAt(m.packed, b.offset); err != nil {
		return piece{err: err}
	}
	// Spare room lets the decoder take its fast path.
	m.arranged, m.raw = slices.Grow(m.arranged[:0], int(b.rawSize)+64), slices.Grow(m.raw[:0], int(b.rawSize))
	if m.unpack(m.packed, segment, b.rawOffset) != nil || int64(len(m.raw)) != b.rawSize {
		return piece{broken: fmt.Sprintf("the compressed block at byte %d is damaged", b.offset)}
	}
	skip := sort.Search(len(m.records), func(i int) bool { return m.records[i].Offset >= skipTo })
	p := piece{frames: frames{records: m.records[skip:]}, memory: m}
	p.bad = slices.DeleteFunc(m.bad, func(s span) bool { return s.from < skipTo })
	if len(m.records) > 0 && m.records[0].Seq != b.firstSeq {
		p.broken = errBadIndex.Error()
	}
	return p
}

// blocksOf lists the blocks of a closed segment. With errBadIndex, they are the ones that come before any damage.
func blocksOf(f *os.File) ([]block, error) {
	blocks, err := readIndex(f)
	if !errors.Is(err, errBadIndex) {
		return blocks, err
	}
	data, _, err := disk.ReadFrom(f, 0)
	if err != nil {
		return nil, err
	}
	m := spareMemory.Get().(*blockMemory)
	defer spareMemory.Put(m)
	for next := (block{}); ; {
		rest := data[next.offset:]
		size := zstdFrameSize(rest)
		if m.unpack(rest[:size], 0, 0) != nil { // it may be the first of two frames
			size += zstdFrameSize(rest[size:])
			if m.unpack(rest[:size], 0, 0) != nil {
				return blocks, errBadIndex
			}
		}
		if len(m.records) == 0 {
			return blocks, errBadIndex
		}
		next.firstSeq, next.rawSize, next.size = m.records[0].Seq, int64(len(m.raw)), int64(size)
		blocks = append(blocks, next)
		next.rawOffset += next.rawSize
		next.offset += next.size
	}
}

// expand writes the first length bytes of the open form of a closed segment.
func expand(w io.Writer, f *os.File, length int64) error {
	blocks, err := blocksOf(f)
	if err != nil && !errors.Is(err, errBadIndex) {
		return err
	}
	for _, b := range blocks {
		p := b.read(f, 0, 0)
		if p.memory == nil {
			return cmp.Or(p.err, errBadBlock)
		}
		_, err := w.Write(p.memory.raw[:min(b.rawSize, length-b.rawOffset)])
		if spareMemory.Put(p.memory); err != nil || b.rawOffset+b.rawSize >= length {
			return err
		}
	}
	return errBadBlock
}
