package export

import (
	"context"
	"io"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"

	"wakebook/events"
)

// Format is a way to write events out.
type Format string

// The formats. All but Bundle are streams of lines.
const (
	Bundle Format = "bundle"
	JSONL  Format = "jsonl"
	CSV    Format = "csv"
	OCSF   Format = "ocsf"
	OTLP   Format = "otlp"
)

// Voice is how the program puts things to a person. Its functions must be safe for concurrent use.
type Voice struct {
	Version  string
	Describe func(*events.Event) string      // what an event is about, in one line
	Escape   func(string) string             // recorded text on one line, with nothing hidden in it
	Count    func(n int, noun string) string // a number of things
}

// Line returns an event's type and what it is about.
func (v *Voice) Line(e *events.Event) string {
	return strings.TrimSpace(string(e.Type) + " " + v.Describe(e))
}

// Stream writes events as lines.
type Stream struct {
	Voice
	Format   Format
	NoHeader bool // the lines go after others of the same format
}

// An encoder appends events of one source to the text of one batch.
type encoder interface {
	add(b []byte, e *events.Event) ([]byte, error)
	// end completes the text, and makes the encoder ready for another.
	end(b []byte) []byte
}

func (st *Stream) encoder(s *Source) encoder {
	switch st.Format {
	case CSV:
		return &csvEncoder{voice: &st.Voice, machine: s.Machine}
	case OCSF:
		return newOCSFEncoder(&st.Voice, s)
	case OTLP:
		return newOTLPEncoder(&st.Voice, s)
	}
	return newJSONLEncoder(s.Machine)
}

// Counts say how much was written.
type Counts struct {
	Events   int
	Excerpts int // of those, the points that are shown in part
	Exports  int // and the records of earlier exports
}

// Add counts e.
func (c *Counts) Add(e *events.Event) {
	if c.Events++; IsExcerpt(e) {
		c.Excerpts++
	} else if e.Type == events.TypeExportWritten {
		c.Exports++
	}
}

// Write writes the events of each source in turn. Its memory does not grow with their number.
func (st *Stream) Write(w io.Writer, sources []*Source) (n Counts, err error) {
	if st.Format == CSV && !st.NoHeader {
		_, err = io.WriteString(w, csvHeader)
	}
	for i := 0; i < len(sources) && err == nil; i++ {
		err = st.write(w, sources[i], &n)
	}
	return n, err
}

// A batch is full at so many events, or bytes of payload.
const (
	batchEvents = 1024
	batchBytes  = 256 << 10
)

// batch is a run of events on its way from the reader, through an encoder, to the writer.
type batch struct {
	events    []events.Event
	payloads  []byte
	text      []byte
	malformed []uint64
	ready     chan struct{}
}

func (b *batch) add(e *events.Event) (full bool) {
	start := len(b.payloads)
	b.payloads = append(b.payloads, e.Data...)
	middle := len(b.payloads)
	b.events = append(b.events, *e)
	kept := &b.events[len(b.events)-1]
	if e.Leaf != nil {
		b.payloads = append(b.payloads, e.Leaf...)
		kept.Leaf = b.payloads[middle:]
	}
	kept.Data = b.payloads[start:middle]
	return len(b.events) == batchEvents || len(b.payloads) >= batchBytes
}

func (b *batch) encode(enc encoder) {
	for i := range b.events {
		if text, err := enc.add(b.text, &b.events[i]); err == nil {
			b.text = text
		} else {
			b.malformed = append(b.malformed, b.events[i].Seq)
		}
	}
	b.text = enc.end(b.text)
	b.ready <- struct{}{}
}

// write reads on the caller's goroutine, encodes on all cores, and writes in order on one more.
func (st *Stream) write(w io.Writer, s *Source, n *Counts) error {
	workers := min(runtime.GOMAXPROCS(0), 6)
	depth := 2*workers + 2
	free, todo, inTurn := make(chan *batch, depth), make(chan *batch, depth), make(chan *batch, depth)
	for range depth {
		free <- &batch{ready: make(chan struct{}, 1)}
	}
	group, failed := errgroup.WithContext(context.Background())
	for range workers {
		group.Go(func() error {
			enc := st.encoder(s)
			for b := range todo {
				b.encode(enc)
			}
			return nil
		})
	}
	var malformed []uint64
	group.Go(func() error {
		for b := range inTurn {
			<-b.ready
			if _, err := w.Write(b.text); err != nil {
				return err
			}
			malformed = append(malformed, b.malformed...)
			free <- b
		}
		return nil
	})

	var open *batch
	send := func() {
		inTurn <- open
		todo <- open
		open = nil
	}
	err := s.Each(func(e *events.Event, _ []byte) error {
		if open == nil {
			select {
			case open = <-free:
				*open = batch{open.events[:0], open.payloads[:0], open.text[:0], nil, open.ready}
			case <-failed.Done():
				return context.Cause(failed)
			}
		}
		if n.Add(e); open.add(e) {
			send()
		}
		return nil
	})
	if open != nil {
		send()
	}
	close(todo)
	close(inTurn)
	if writeErr := group.Wait(); writeErr != nil {
		return writeErr
	}
	for _, seq := range malformed {
		n.Events--
		s.damaged(seq)
	}
	return err
}
