package journal

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"

	"wakebook/events"
	"wakebook/journal/disk"
)

// A closed segment is a valid zstd file that expands to the open one. Its index
// is a skippable frame at the end: the entries, their count, and a checksum.
const (
	blockTarget    = 256 << 10
	maxBlock       = blockTarget + frameHeader + events.MaxRecord
	skippableMagic = 0x184D2A57
	indexEntrySize = 16
	maxSalvage     = 256 << 20
)

var errBadIndex = errors.New("the block index is damaged")

type block struct {
	firstSeq          uint64
	rawSize, size     int64
	rawOffset, offset int64 // sums of the sizes before it
}

var blockDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderMaxMemory(8<<20))
})

var blockEncoder = sync.OnceValues(func() (*zstd.Encoder, error) {
	return zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
		zstd.WithWindowSize(1<<20), zstd.WithLowerEncoderMem(true))
})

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
	data, err := os.ReadFile(j.segmentPath(first, openExt))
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
	enc, err := blockEncoder()
	if err != nil {
		return err
	}
	dec, err := blockDecoder()
	if err != nil {
		return err
	}
	var out, index []byte
	back := make([]byte, 0, blockTarget+blockTarget/8)
	for len(records) > 0 {
		head, n := records[0], 1
		for n < len(records) && records[n].Offset-head.Offset < blockTarget {
			n++
		}
		raw := data[head.Offset:records[n-1].end()]
		out = enc.EncodeAll(raw, out[:0])
		// This is about to be the only copy.
		if back, err = dec.DecodeAll(out, back[:0]); err != nil || !bytes.Equal(back, raw) {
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
		if next.rawSize > maxBlock || next.size > 2*maxBlock {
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

// blockMemory is what a block is expanded into. A scan hands it on from block to
// block; the garbage would otherwise keep the collector running throughout.
type blockMemory struct {
	packed, raw []byte
	records     []Record
}

var spareMemory = sync.Pool{New: func() any { return new(blockMemory) }}

// read expands b and returns its frames from offset skipTo of the segment.
func (b block) read(f *os.File, segment uint64, skipTo int64) piece {
	dec, err := blockDecoder()
	if err != nil {
		return piece{err: err}
	}
	m := spareMemory.Get().(*blockMemory)
	m.packed = slices.Grow(m.packed[:0], int(b.size))[:b.size]
	if _, err := f.ReadAt(m.packed, b.offset); err != nil {
		return piece{err: err}
	}
	// Spare room lets the decoder take its fast path.
	m.raw, err = dec.DecodeAll(m.packed, slices.Grow(m.raw[:0], int(b.rawSize)+64))
	if err != nil || int64(len(m.raw)) != b.rawSize {
		return piece{broken: fmt.Sprintf("the compressed block at byte %d is damaged", b.offset)}
	}
	skip := min(max(skipTo-b.rawOffset, 0), b.rawSize)
	p := piece{frames: frames{records: m.records[:0]}, memory: m}
	p.split(m.raw[skip:], segment, b.rawOffset+skip, allDurable)
	m.records = p.records
	if skip == 0 && len(p.records) > 0 && p.records[0].Seq != b.firstSeq {
		p.broken = errBadIndex.Error()
	}
	return p
}

// salvage reads as much as it can of a closed segment that has lost its index.
func salvage(f *os.File, segment uint64, skipTo int64) piece {
	dec, err := zstd.NewReader(bufio.NewReader(io.NewSectionReader(f, 0, math.MaxInt64)), zstd.WithDecoderMaxMemory(8<<20))
	if err != nil {
		return piece{err: err}
	}
	defer dec.Close()
	raw, _ := io.ReadAll(io.LimitReader(dec, maxSalvage))
	skip := min(skipTo, int64(len(raw)))
	return piece{frames: splitFrames(raw[skip:], segment, skip, allDurable), broken: errBadIndex.Error()}
}
