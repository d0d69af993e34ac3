package journal

import (
	"io"
	"os"

	"wakebook/journal/disk"
)

const (
	leastBlock   = 32 << 10  // expanded bytes; less is compressed again, with its neighbours
	leastSegment = 256 << 10 // bytes on disk; a shorter segment is written again, with what follows it
)

// blockList gathers the blocks of a mirror's segment. A large one stays as its machine compressed it.
type blockList struct {
	start  uint64 // the first event
	packed []byte
	index  []byte
	loose  []byte // frames that follow the packed ones
	raw    int64
}

func (l *blockList) first() uint64 { return l.start }

func (l *blockList) memory() int { return len(l.packed) + len(l.loose) }

func firstSeq(frames []byte) uint64 {
	r, _ := readFrame(frames)
	return r.Seq
}

// add appends whole frames. packed is their compressed form, if there is one.
func (l *blockList) add(frames, packed []byte) error {
	if l.raw += int64(len(frames)); l.start == 0 {
		l.start = firstSeq(frames)
	}
	keep := packed != nil && len(frames) >= leastBlock
	if keep || len(l.loose)+len(frames) > blockTarget {
		if err := l.packLoose(); err != nil {
			return err
		}
	}
	if keep {
		l.addBlock(frames, packed)
	} else {
		l.loose = append(l.loose, frames...)
	}
	return nil
}

func (l *blockList) addBlock(frames, packed []byte) {
	l.packed, l.index = append(l.packed, packed...), appendIndexEntry(l.index, firstSeq(frames), len(frames), len(packed))
}

func (l *blockList) packLoose() error {
	packed, err := pack(l.loose)
	if err == nil && packed != nil {
		l.addBlock(l.loose, packed)
		l.loose = l.loose[:0]
	}
	return err
}

// write stores the list as j's newest segment, and empties it.
func (l *blockList) write(j *Journal) error {
	whole := shortTail(j)
	if whole.start == 0 {
		whole = *l
	} else if len(l.packed) > 0 {
		if err := whole.packLoose(); err != nil {
			return err
		}
		whole.packed, whole.index, whole.loose = append(whole.packed, l.packed...), append(whole.index, l.index...), l.loose
	} else if err := whole.add(l.loose, nil); err != nil {
		return err
	}
	if err := whole.packLoose(); err != nil {
		return err
	}
	path := j.segmentPath(whole.start, closedExt)
	err := disk.Replace(path, func(w io.Writer) error {
		if _, err := w.Write(whole.packed); err != nil {
			return err
		}
		return writeIndex(w, whole.index)
	})
	if err == nil {
		*l = blockList{}
	}
	return err
}

// shortTail returns the blocks of the newest segment if it is short and sound, and otherwise none.
func shortTail(j *Journal) (l blockList) {
	segments, _ := j.readSegmentNames()
	if len(segments) == 0 {
		return l
	}
	first := segments[len(segments)-1].first
	f, err := disk.Open(j.segmentPath(first, closedExt), os.O_RDONLY)
	if err != nil {
		return l
	}
	defer f.Close()
	blocks, err := readIndex(f)
	if err != nil || len(blocks) == 0 {
		return l
	}
	if last := blocks[len(blocks)-1]; last.offset+last.size >= leastSegment || last.rawOffset+last.rawSize >= j.segmentLimit/2 {
		return l
	}
	for _, b := range blocks {
		p := b.read(f, first, 0)
		if p.err != nil || p.broken != "" || len(p.bad) > 0 || l.add(p.memory.raw, p.memory.packed) != nil {
			return blockList{}
		}
		spareMemory.Put(p.memory)
	}
	return l
}
