package journal

import (
	"errors"
	"fmt"
	"iter"
	"sort"

	"wakebook/events"
)

// ErrCursorLost reports a cursor whose record is no longer in the journal.
// Whatever was built up to it must be built again.
var ErrCursorLost = errors.New("the journal does not match the saved position")

// Stop ends a scan early when a visitor returns it. The scan then succeeds.
var Stop = errors.New("stop") //nolint:staticcheck // a signal, like fs.SkipAll

// Damage is a place where the store is not as it was written.
type Damage struct {
	File    string `json:"file,omitempty"`   // relative to the store
	Offset  int64  `json:"offset,omitempty"` // in the file's uncompressed bytes
	Seq     uint64 `json:"seq,omitempty"`    // the first event affected
	Problem string `json:"problem"`
}

func (d *Damage) Error() string {
	switch {
	case d.File == "":
		return d.Problem
	case d.Offset == 0:
		return d.File + ": " + d.Problem
	}
	return fmt.Sprintf("%s, byte %d: %s", d.File, d.Offset, d.Problem)
}

// Visitor receives each event with its stored form. Both are reused: what must
// outlive the call is copied, except for strings.
type Visitor func(e *events.Event, r *Record) error

// Reader reads the journal, passing over damage. It takes no lock that delays
// writers, and is not safe for concurrent use.
type Reader struct {
	// OnDamage, if set, is told of each damaged place that a scan passes.
	OnDamage func(Damage)
	// TornBytes is the length of an unfinished write at which a scan ended.
	TornBytes int64

	j      *Journal
	head   head
	listed []segment
	kept   []Record // the piece that Get last read
}

// Reader returns a reader of at least everything acknowledged so far.
func (j *Journal) Reader() *Reader { return &Reader{j: j, head: j.readHead()} }

// Acknowledged returns a lower bound on the number of events.
func (r *Reader) Acknowledged() uint64 { return r.head.acknowledged() }

// segmentsFrom returns the segment that would hold seq, and those after it.
func (r *Reader) segmentsFrom(seq uint64) ([]segment, error) {
	if r.listed == nil {
		if seq >= r.head.segment && r.j.isNewest(r.head) {
			return []segment{{first: r.head.segment, open: true}}, nil
		}
		var err error
		if r.listed, err = r.j.segments(); err != nil {
			return nil, fmt.Errorf("read the journal: %w", err)
		}
	}
	i := sort.Search(len(r.listed), func(i int) bool { return r.listed[i].first > seq })
	return r.listed[max(i-1, 0):], nil
}

func (r *Reader) pieces(segments []segment, from place) iter.Seq[piece] {
	return func(yield func(piece) bool) {
		for i, s := range segments {
			durable := int64(allDurable)
			if i == len(segments)-1 {
				durable = r.head.durableIn(s.first)
			}
			for p := range r.j.pieces(s, durable, from) {
				if !yield(p) {
					return
				}
			}
			from = place{}
		}
	}
}

// readAhead expands the next pieces on another core while the caller works.
func readAhead(pieces iter.Seq[piece]) iter.Seq[piece] {
	return func(yield func(piece) bool) {
		ready, quit := make(chan piece, 4), make(chan struct{})
		go func() {
			defer close(ready)
			for p := range pieces {
				select {
				case ready <- p:
				case <-quit:
					return
				}
			}
		}()
		defer func() {
			close(quit)
			for range ready {
			}
		}()
		for p := range ready {
			if !yield(p) {
				return
			}
		}
	}
}

// After visits every event that follows c.
func (r *Reader) After(c Cursor, visit Visitor) error {
	segments, err := r.segmentsFrom(c.Segment)
	if err != nil {
		return err
	}
	if c.Offset < 0 || c.Seq != 0 && (len(segments) == 0 || segments[0].first != c.Segment) {
		return ErrCursorLost
	}
	s := scan{r: r, visit: visit, last: c.Seq, resume: c}
	return s.run(segments, place{offset: c.Offset}, len(segments) > 2)
}

// Range visits the events numbered first to last.
func (r *Reader) Range(first, last uint64, visit Visitor) error {
	segments, err := r.segmentsFrom(first)
	if err != nil || first > last {
		return err
	}
	s := scan{r: r, last: max(first, 1) - 1, skipping: first > 1}
	s.visit = func(e *events.Event, rec *Record) error {
		if e.Seq > last {
			return Stop
		}
		if err := visit(e, rec); err != nil || e.Seq < last {
			return err
		}
		return Stop
	}
	return s.run(segments, place{seq: first}, len(segments) > 2 && segments[2].first < last)
}

// Get returns the event with the given number. Reading neighbours is cheap.
func (r *Reader) Get(seq uint64) (*events.Event, error) {
	record, err := r.record(seq)
	if err != nil {
		return nil, err
	}
	e := new(events.Event)
	if e.Decode(record) != nil {
		return nil, &Damage{Seq: seq, Problem: fmt.Sprintf("event %d is missing or damaged", seq)}
	}
	return e, nil
}

// record returns the stored form of an event, or nil if it is missing.
func (r *Reader) record(seq uint64) ([]byte, error) {
	find := func() []byte {
		if i := sort.Search(len(r.kept), func(i int) bool { return r.kept[i].Seq >= seq }); i < len(r.kept) && r.kept[i].Seq == seq {
			return r.kept[i].Bytes
		}
		return nil
	}
	if record := find(); record != nil {
		return record, nil
	}
	segments, err := r.segmentsFrom(seq)
	if err != nil {
		return nil, err
	}
	for p := range r.pieces(segments, place{seq: seq}) {
		if p.err != nil {
			return nil, fmt.Errorf("read the journal: %w", p.err)
		}
		r.kept = p.records
		break
	}
	return find(), nil
}
