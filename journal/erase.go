package journal

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/sumdb/tlog"

	"wakebook/events"
	"wakebook/journal/disk"
)

// stubsPerEvent keeps a forget.listed event well under the limit of a record.
const stubsPerEvent = 8192

// leafOf returns what a record adds to the tree. A stub adds what the record that it replaced did.
func leafOf(record []byte) tlog.Hash {
	if leaf := events.RecordLeaf(record); leaf != nil {
		return tlog.Hash(leaf)
	}
	return tlog.RecordHash(record)
}

// Eraser replaces records with stubs.
type Eraser struct {
	// Stub returns what is to be left of an event, or nil to leave it as it is. Only
	// the type, origin and payload of the result count. It must return nil for its own stubs.
	Stub  func(*events.Event) *events.Event
	Cause events.ID // of the events that name the stubs
	// First and Last bound the events looked at; a Last of 0 is the end. Run moves First past those that it has seen.
	First, Last uint64

	Erased  int
	Damaged []string // segments that were left as they are, relative to the store
}

// Run rewrites each segment that holds an event to erase, in one atomic step that
// follows the forget.listed events for it. If it is interrupted, running it again does the rest.
func (x *Eraser) Run(j *Journal) error {
	if err := x.run(j); err != nil {
		return fmt.Errorf("erase events: %w", err)
	}
	return nil
}

func (x *Eraser) run(j *Journal) error {
	unlock, err := disk.Lock(j.LockPath("close"))
	if err != nil {
		return err
	}
	defer unlock()
	r := j.Reader()
	segments, err := r.segmentsFrom(x.First)
	if err != nil {
		return err
	}
	first := x.First
	for i, s := range segments {
		if x.Last != 0 && s.first > x.Last {
			break
		}
		durable := int64(allDurable)
		if i == len(segments)-1 {
			durable = r.head.durableIn(s.first)
		}
		holds := false
		sound, err := x.each(j, s, durable, func(rec *Record, e *events.Event) error {
			if holds = e != nil && rec.Seq >= first && x.Stub(e) != nil; holds {
				return Stop
			}
			return nil
		})
		if err == nil && sound && holds {
			err = x.rewrite(j, s)
		}
		if err != nil {
			return err
		}
	}
	return j.removeLeftovers()
}

// each visits the records of s, with their events where they can be decoded, and notes s if it meets damage.
func (x *Eraser) each(j *Journal, s segment, durable int64, visit func(*Record, *events.Event) error) (sound bool, err error) {
	var event events.Event
	for p := range j.pieces(s, durable, place{}) {
		if p.err != nil {
			return false, p.err
		}
		if p.broken != "" || len(p.bad) > 0 {
			x.leave(p.file)
			return false, nil
		}
		for i := range p.records {
			rec, e := &p.records[i], &event
			if x.First = max(x.First, rec.Seq+1); e.Decode(rec.Bytes) != nil {
				e = nil
			}
			if err := visit(rec, e); errors.Is(err, Stop) {
				return true, nil
			} else if err != nil {
				return false, err
			}
		}
		if p.memory != nil {
			spareMemory.Put(p.memory)
		}
	}
	return true, nil
}

func (x *Eraser) leave(file string) {
	if !slices.Contains(x.Damaged, file) {
		x.Damaged = append(x.Damaged, file)
	}
}

func (x *Eraser) rewrite(j *Journal, s segment) error {
	if retired, err := j.retire(s.first); err != nil {
		return err
	} else if !retired {
		x.leave("journal/" + segmentName(s.first, openExt))
		return nil
	}
	var data []byte
	var listed events.ForgetListed
	sound, err := x.each(j, s, allDurable, func(rec *Record, e *events.Event) error {
		start := len(data)
		data = append(data, make([]byte, frameHeader)...)
		var stub *events.Event
		if e != nil {
			stub = x.Stub(e)
		}
		if stub == nil {
			data = append(data, rec.Bytes...)
		} else {
			leaf := leafOf(rec.Bytes)
			stub.Seq, stub.ID, stub.Time, stub.Cause, stub.Leaf = e.Seq, e.ID, e.Time, e.Cause, leaf[:]
			data = stub.AppendRecord(data)
			listed.Seqs, listed.Stubs = append(listed.Seqs, e.Seq), append(listed.Stubs, sha256.Sum256(data[start+frameHeader:]))
		}
		finishFrame(data[start:])
		return nil
	})
	if err != nil || !sound {
		return err
	}
	found := splitFrames(data, s.first, 0, allDurable)
	if len(found.bad) > 0 {
		return fmt.Errorf("a stub in the segment from event %d is over the limit of a record", s.first)
	}
	var lists []*events.Event
	for from := 0; from < len(listed.Seqs); from += stubsPerEvent {
		to := min(from+stubsPerEvent, len(listed.Seqs))
		part := events.ForgetListed{Seqs: listed.Seqs[from:to], Stubs: listed.Stubs[from:to]}
		lists = append(lists, events.New(events.Origin{}, part).CausedBy(x.Cause))
	}
	if err := j.Append(lists...); err != nil {
		return err
	}
	if err := disk.Replace(j.segmentPath(s.first, closedExt), func(w io.Writer) error { return writeClosed(w, data, found.records) }); err != nil {
		return err
	}
	if err := j.removeOpen(s.first); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	x.Erased += len(listed.Seqs)
	return nil
}

// retire makes sure that nothing more is appended to a segment. The newest is
// closed there and then, and a writer that finds it so starts the next. It
// reports false if damage prevents that.
func (j *Journal) retire(first uint64) (bool, error) {
	unlock, err := disk.Lock(j.LockPath("journal"))
	if err != nil {
		return false, err
	}
	defer unlock()
	t, err := j.findTail(false)
	if err != nil {
		return false, err
	}
	if err := errors.Join(j.sync(t.file), t.file.Close()); err != nil || t.segment != first {
		return true, err
	}
	if closed, err := j.compress(first); err != nil || !closed {
		return false, err
	}
	return true, os.Remove(j.segmentPath(first, openExt))
}

// TornCopies returns the unfinished writes that were set aside, relative to the store.
func (j *Journal) TornCopies() (files []string) {
	entries, _ := os.ReadDir(j.Path("journal", "torn"))
	for _, entry := range entries {
		files = append(files, "journal/torn/"+entry.Name())
	}
	return files
}

// removeLeftovers durably removes the copies of records that lie outside the
// segments. Nothing tells what a torn write was meant to say, so they all go.
func (j *Journal) removeLeftovers() error {
	unlock, err := disk.Lock(j.LockPath("journal"))
	if err != nil {
		return err
	}
	defer unlock()
	dir := j.Path("journal")
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.Name() == "torn" || strings.HasSuffix(entry.Name(), disk.TempSuffix) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, entry.Name())))
		}
	}
	return errors.Join(err, disk.SyncDir(dir))
}

// stubAudit matches the stubs in a journal with the events that name them.
type stubAudit struct {
	stubs   []seenStub
	planned []uint64 // named by a forget that has not finished, and not erased yet
}

type seenStub struct {
	seq           uint64
	sum           events.Hash
	named, agrees bool
	stale         bool // a forget that has not finished names another stub for it
}

func (a *stubAudit) find(seq uint64) *seenStub {
	if i, ok := slices.BinarySearchFunc(a.stubs, seq, func(s seenStub, seq uint64) int { return cmp.Compare(s.seq, seq) }); ok {
		return &a.stubs[i]
	}
	return nil
}

func (a *stubAudit) visit(e *events.Event, rec *Record, report *Report) {
	switch {
	case e.Leaf != nil:
		a.stubs = append(a.stubs, seenStub{seq: e.Seq, sum: sha256.Sum256(rec.Bytes)})
	case e.Type == events.TypeForgetListed:
		listed, _ := events.As[events.ForgetListed](e)
		for i, seq := range listed.Seqs[:min(len(listed.Seqs), len(listed.Stubs))] {
			s := a.find(seq)
			if s != nil {
				s.named, s.stale = true, s.sum != listed.Stubs[i]
				s.agrees = s.agrees || !s.stale
			}
			if s == nil || s.stale {
				a.planned = append(a.planned, seq)
			}
		}
	case e.Type == events.TypeForgetFinished:
		done, _ := events.As[events.ForgetFinished](e)
		slices.Sort(a.planned)
		for _, seq := range slices.Compact(a.planned) {
			if s := a.find(seq); s == nil && done.Left == 0 {
				report.Add(Damage{Seq: seq, Problem: fmt.Sprintf("event %d was erased, but its stub is not in its place", seq)})
			} else if s != nil && s.stale {
				s.agrees = false // unless a later forget names it
			}
		}
		a.planned = nil
	}
}

func (a *stubAudit) finish(report *Report) {
	for _, s := range a.stubs {
		switch {
		case !s.named:
			report.Add(Damage{Seq: s.seq, Problem: fmt.Sprintf("event %d was replaced with a stub that no forget names", s.seq)})
		case !s.agrees:
			report.Add(Damage{Seq: s.seq, Problem: fmt.Sprintf("the stub of event %d is not the one that forget named", s.seq)})
		default:
			report.Erased++
		}
	}
}
