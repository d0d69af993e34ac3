package bundle

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/mod/sumdb/tlog"

	"wakebook/events"
	"wakebook/journal"
	"wakebook/replay/export"
)

// walk goes through one journal's records, readable view and proof, side by side.
type walk struct {
	*verifier
	CheckedPart
	records, view, subtrees *bufio.Reader

	tree               journal.Proof
	count              int // of records so far
	event              events.Event
	record, line, read []byte
}

func (w *walk) run() error {
	for err := w.compare(); ; {
		if err == nil {
			err = w.next()
		}
		if errors.Is(err, io.EOF) {
			break
		}
		if err == nil {
			err = w.bridge(w.event.Seq - 1)
		}
		if err == nil {
			w.tree.AddRecord(w.record)
			err = errors.Join(w.inspect(), w.compare())
		}
		if err != nil {
			return err
		}
	}
	if err := w.bridge(w.Seal.Size); err != nil {
		return err
	}
	switch {
	case !ended(w.subtrees):
		return fault(w.file(proofFile), 0, "it goes on past the seal")
	case w.tree.Root() != w.Seal.Root:
		return fault(w.file(recordsFile), 0, "the records and the proof do not lead to the seal's root: an event or the proof was changed")
	case !ended(w.view):
		return fault(w.file(viewFile), 0, "it has more events than the records")
	case w.count != w.Events:
		return fault(w.file(recordsFile), 0, "it has %d events, and the manifest says %d", w.count, w.Events)
	}
	return nil
}

func ended(r *bufio.Reader) bool {
	_, err := r.Peek(1)
	return errors.Is(err, io.EOF)
}

// next reads a record. It returns io.EOF after the last.
func (w *walk) next() error {
	if ended(w.records) {
		return io.EOF
	}
	var header [4]byte
	_, err := io.ReadFull(w.records, header[:])
	size := int(min(binary.LittleEndian.Uint32(header[:]), events.MaxRecord+1))
	if err == nil {
		w.record = slices.Grow(w.record[:0], size)[:size]
		_, err = io.ReadFull(w.records, w.record)
	}
	if err != nil || size > events.MaxRecord || w.event.Decode(w.record) != nil {
		return fault(w.file(recordsFile), w.tree.Size()+1, "a record after event %d is malformed", w.tree.Size())
	}
	if seq := w.event.Seq; seq <= w.tree.Size() || seq > w.Seal.Size {
		return fault(w.file(recordsFile), seq, "event %d is out of order, or beyond the seal", seq)
	}
	return nil
}

// bridge takes subtrees from the proof up to event last.
func (w *walk) bridge(last uint64) error {
	for w.tree.Size() < last {
		var s journal.Subtree
		var hash string
		line, _ := w.subtrees.ReadSlice('\n') // a line that is missing or too long is not what proofLine makes
		_, _ = fmt.Sscan(string(line), &s.First, &s.Count, &hash)
		s.Hash, _ = tlog.ParseHash(hash)
		if seq := w.tree.Size() + 1; proofLine(s) != string(line) || s.Count > last-w.tree.Size() || !w.tree.AddSubtree(s) {
			return fault(w.file(proofFile), seq, "neither a record nor the proof accounts for event %d", seq)
		}
		if err := w.compare(); err != nil {
			return err
		}
	}
	return nil
}

// compare checks the tree against the given seal, if it has just reached that size.
func (w *walk) compare() error {
	kept := w.Against
	if kept == nil || kept.Size != w.tree.Size() || kept.Origin != w.Seal.Origin {
		return nil
	}
	if kept.Root != w.tree.Root() {
		return fault("", 0, "events 1 to %d are not the ones that the given seal covers: history was rewritten", kept.Size)
	}
	w.Compared, w.Witnessed = true, w.count-w.Excerpts.Count-w.Erased.Count
	return nil
}

// inspect checks the present event's line in the view, and notes what it is and names.
func (w *walk) inspect() (err error) {
	e := &w.event
	if w.line, err = export.AppendJSON(w.line[:0], e); err != nil {
		return fault(w.file(recordsFile), e.Seq, "event %d is malformed", e.Seq)
	}
	w.line = append(w.line, '\n')
	w.read = slices.Grow(w.read[:0], len(w.line))[:len(w.line)]
	if _, err := io.ReadFull(w.view, w.read); err != nil || !bytes.Equal(w.read, w.line) {
		return fault(w.file(viewFile), e.Seq, "it does not show event %d as its record has it", e.Seq)
	}
	if w.count++; e.Leaf != nil && export.IsExcerpt(e) {
		w.Excerpts.add(e.Seq)
	} else if e.Leaf != nil {
		w.Erased.add(e.Seq)
	}
	if len(w.unnamed) > 0 {
		for _, change := range export.Changes(e) {
			d, _ := difference(&change)
			delete(w.unnamed, d.From.Hash)
			delete(w.unnamed, d.To.Hash)
		}
	}
	if w.done++; w.Progress != nil && w.done%1024 == 0 {
		w.Progress(int64(e.Seq), int64(w.Seal.Size))
	}
	return nil
}
