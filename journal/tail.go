package journal

import (
	"fmt"
	"os"
	"path"

	"wakebook/events"
	"wakebook/journal/disk"
)

// tail is the end of the journal, open for writing under the journal's lock.
type tail struct {
	mark
	file    *os.File
	rotated bool
	synced  bool // the head already vouches for all of it
}

func (t *tail) write(b *Batch) error {
	if b.Len() == 0 {
		return nil
	}
	t.synced = false
	b.number(t.seq + 1)
	if _, err := t.file.WriteAt(b.frames, t.offset); err != nil {
		_ = t.file.Truncate(t.offset) // or else the next writer sets the piece aside
		return err
	}
	t.offset += int64(b.Size())
	t.seq += uint64(b.Len())
	return nil
}

// findTail opens the segment that the next record belongs in, or if there is
// none to write, the last one. In the usual case it reads only the frames
// written since the mark.
func (j *Journal) findTail(writing bool) (*tail, error) {
	h := j.readHead()
	least := h.acknowledged()
	newest := segment{first: h.segment, open: true}
	if !j.isNewest(h) {
		segments, err := j.readSegmentNames()
		if err != nil {
			return nil, err
		}
		if !h.known {
			least = max(least, j.lastSealedSeq())
		}
		if len(segments) == 0 {
			if err := disk.MakeDir(j.Path("journal")); err != nil {
				return nil, err
			}
			return j.startSegment(least)
		}
		newest = segments[len(segments)-1]
		if !newest.open || newest.first < h.segment { // the newest segment is lost, or forget has closed it
			return j.startSegment(max(least, j.lastSeqIn(newest)))
		}
		// Whoever made the segment may have died before its name was durable.
		if err := disk.SyncDir(j.Path("journal")); err != nil {
			return nil, err
		}
	}

	f, err := disk.Open(j.segmentPath(newest.first, openExt), os.O_RDWR)
	if err != nil {
		return nil, err
	}
	t := &tail{file: f, mark: mark{segment: newest.first, seq: newest.first - 1}}
	if h.segment == newest.first {
		t.mark = h.mark
	}
	usable, err := j.settle(t, h.durableIn(newest.first), least)
	if err == nil && usable && (t.offset < j.segmentLimit || !writing) {
		t.synced = t.mark == h.mark
		return t, nil
	}
	defer f.Close()
	if err == nil && t.mark != h.mark {
		// Only the newest segment may have a torn end.
		err = j.sync(f)
	}
	if err != nil {
		return nil, err
	}
	return j.startSegment(max(t.seq, least, newest.first))
}

// settle moves t past the frames that follow it, and repairs a torn end. It
// reports false if the segment has lost records up to least, which were
// acknowledged: their numbers are never reused and the file is left as evidence.
func (j *Journal) settle(t *tail, durable int64, least uint64) (usable bool, err error) {
	base := t.offset
	data, size, err := disk.ReadFrom(t.file, base)
	if err != nil || size < base {
		return false, err
	}
	found := splitFrames(data, t.segment, base, durable)
	for _, r := range found.records {
		t.seq, t.offset = max(t.seq, r.Seq), r.end()
	}
	if t.seq < least {
		return false, nil
	}
	if t.offset == size {
		return true, nil
	}
	return true, j.setAside(t, data[t.offset-base:])
}

// setAside saves a torn tail, cuts it off and records that it did.
func (j *Journal) setAside(t *tail, torn []byte) error {
	repair := events.JournalRepaired{Segment: segmentName(t.segment, openExt), Offset: t.offset, Bytes: len(torn)}
	repair.SavedAs = path.Join("journal", "torn", fmt.Sprintf("%s-%d-%08x", repair.Segment, t.offset, disk.Sum(torn)))
	if err := disk.MakeDir(j.Path("journal", "torn")); err != nil {
		return err
	}
	if err := disk.Replace(j.Path(repair.SavedAs), disk.Bytes(torn)); err != nil {
		return fmt.Errorf("save a torn tail: %w", err)
	}
	if err := t.file.Truncate(t.offset); err != nil {
		return err
	}
	// A second failure must not bring the old bytes back behind new frames.
	if err := j.sync(t.file); err != nil {
		return err
	}
	var b Batch
	if err := b.Add(events.New(events.Origin{}, repair)); err != nil {
		return err
	}
	return t.write(&b)
}

// startSegment begins the segment that follows record last.
func (j *Journal) startSegment(last uint64) (*tail, error) {
	f, err := disk.Open(j.segmentPath(last+1, openExt), os.O_RDWR|os.O_CREATE|os.O_EXCL)
	if err != nil {
		return nil, err
	}
	if err := disk.SyncDir(j.Path("journal")); err != nil {
		f.Close()
		return nil, err
	}
	return &tail{file: f, mark: mark{segment: last + 1, seq: last}, rotated: last > 0}, nil
}

// lastSeqIn returns the highest number that s is known to have used.
func (j *Journal) lastSeqIn(s segment) uint64 {
	last := s.first
	for p := range j.pieces(s, noMark, place{}) {
		for _, r := range p.records {
			last = max(last, r.Seq)
		}
	}
	return last
}
