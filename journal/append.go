package journal

import (
	"fmt"
	"slices"

	"wakebook/events"
	"wakebook/journal/disk"
)

// Batch is a run of encoded events that will be appended together, in order.
type Batch struct {
	frames []byte
	ends   []int
}

// Add encodes e at the end of the batch. It refuses an event that could not be read back.
func (b *Batch) Add(e *events.Event) error {
	start := len(b.frames)
	b.frames = e.AppendRecord(append(b.frames, make([]byte, frameHeader)...))
	if size := len(b.frames) - start - frameHeader; size > events.MaxRecord {
		b.frames = b.frames[:start]
		return fmt.Errorf("a %s event of %d bytes is over the limit of 1 MiB", e.Type, size)
	}
	if err := e.CheckData(); err != nil {
		b.frames = b.frames[:start]
		return err
	}
	b.ends = append(b.ends, len(b.frames))
	return nil
}

// Len returns the number of events in the batch.
func (b *Batch) Len() int { return len(b.ends) }

// Size returns the bytes that the batch will take.
func (b *Batch) Size() int { return len(b.frames) }

// Reset empties the batch and keeps its memory.
func (b *Batch) Reset() { b.frames, b.ends = b.frames[:0], b.ends[:0] }

func (b *Batch) number(first uint64) {
	start := 0
	for i, end := range b.ends {
		events.SetRecordSeq(b.frames[start+frameHeader:end], first+uint64(i))
		finishFrame(b.frames[start:end])
		start = end
	}
}

// Append adds the events next to each other and sets their sequence numbers.
// It returns once they are on stable storage. After an error, some of the
// first ones may be there all the same.
func (j *Journal) Append(evs ...*events.Event) error {
	if len(evs) == 0 {
		return nil
	}
	size := 0
	for _, e := range evs {
		size += len(e.Data) + 256
	}
	b := Batch{frames: slices.Grow([]byte(nil), size)}
	for _, e := range evs {
		if err := b.Add(e); err != nil {
			return err
		}
	}
	done, err := j.AppendBatch(&b)
	if err != nil {
		return err
	}
	for i, e := range evs {
		e.Seq = done.First + uint64(i)
	}
	if done.Rotated || b.Size() > hugeAppend && j.rotate() == nil {
		// The events are safe. A segment left open is closed at the next
		// rotation, and a seal that fails is reported at the end of the turn.
		_ = j.CloseSegments()
	}
	return nil
}

// An append of more than this ends its segment at once. Until then every reader would
// load all of it, and the next writer, which may be a hook, would have to compress it.
const hugeAppend = 4 << 20

// rotate starts a new segment if the newest is full.
func (j *Journal) rotate() error {
	unlock, err := disk.Lock(j.LockPath("journal"))
	if err != nil {
		return err
	}
	defer unlock()
	t, err := j.findTail(true)
	if err != nil {
		return err
	}
	return t.file.Close()
}

// Appended is the result of AppendBatch.
type Appended struct {
	First   uint64 // sequence number of the batch's first event
	Rotated bool   // a segment filled up, and CloseSegments is due
}

// AppendBatch is Append for bulk writers, which call CloseSegments themselves.
// With an empty batch it makes everything written so far durable.
func (j *Journal) AppendBatch(b *Batch) (Appended, error) {
	if err := j.Create(); err != nil {
		return Appended{}, err
	}
	t, err := j.write(b)
	if err == nil {
		defer t.file.Close()
		// Syncing outside the lock lets the syncs of many writers overlap.
		if !t.synced {
			err = j.sync(t.file)
		}
	}
	if err != nil {
		return Appended{}, fmt.Errorf("append to the journal: %w", err)
	}
	if !t.synced {
		j.writeMark(logSlot, t.mark)
	}
	return Appended{First: t.seq + 1 - uint64(b.Len()), Rotated: t.rotated}, nil
}

func (j *Journal) write(b *Batch) (*tail, error) {
	unlock, err := disk.Lock(j.LockPath("journal"))
	if err != nil {
		return nil, err
	}
	defer unlock()
	t, err := j.findTail(b.Len() > 0)
	if err != nil {
		return nil, err
	}
	if err := t.write(b); err != nil {
		t.file.Close()
		return nil, err
	}
	return t, nil
}
