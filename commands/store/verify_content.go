package store

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"maps"
	"slices"

	"wakebook/events"
	"wakebook/journal"
	"wakebook/journal/blobs"
)

// A contentSet holds hashes in a fraction of their size. Its keys are seeded afresh, so that nobody can make two share one.
type contentSet struct {
	keys  *rowSet
	seeds [2]maphash.Seed
	size  int
}

func newContentSet() contentSet {
	return contentSet{keys: new(rowSet), seeds: [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}}
}

func (s *contentSet) key(hash events.Hash) (key rowKey) {
	for i, seed := range s.seeds {
		binary.LittleEndian.PutUint64(key[8*i:], maphash.Bytes(seed, hash[:]))
	}
	return key
}

func (s *contentSet) has(hash events.Hash) bool { return s.keys.has(s.key(hash)) }

// add reports whether the hash is new.
func (s *contentSet) add(hash events.Hash) bool {
	if s.has(hash) {
		return false
	}
	s.keys.add(s.key(hash))
	s.size++
	return true
}

func (s *contentSet) remove(hash events.Hash) {
	if s.keys.take(s.key(hash)) {
		s.size--
	}
}

// contentCheck looks for the content that points name.
type contentCheck struct {
	reader  *blobs.Reader
	read    bool
	seen    contentSet
	missing contentSet // in an old store that is most of it, until a later event says that it was dropped
	dropped int
	last    uint64 // the last event visited
}

func newContentCheck(reader *blobs.Reader, read bool) *contentCheck {
	return &contentCheck{reader: reader, read: read, seen: newContentSet(), missing: newContentSet()}
}

// eachContent visits the contents that e drops, and the entries in it that hold one.
func eachContent(e *events.Event, drop func(events.Hash), hold func(*events.Entry) error) error {
	dropped, _ := events.As[events.ContentDropped](e)
	for _, hash := range dropped.Hashes {
		drop(hash)
	}
	entries, _ := events.EntriesOf(e)
	for i := range entries {
		if entry := &entries[i]; entry.Kind == events.File && entry.Held() {
			if err := hold(entry); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *contentCheck) visit(e *events.Event) error {
	c.last = e.Seq
	return eachContent(e, c.drop, c.look)
}

func (c *contentCheck) drop(hash events.Hash) {
	c.seen.remove(hash)
	c.missing.remove(hash)
	c.dropped++
}

func (c *contentCheck) look(entry *events.Entry) error {
	if !c.seen.add(entry.Hash) {
		return nil
	}
	err := c.reader.Present(entry.Hash)
	if err == nil && c.read {
		err = c.reader.Copy(io.Discard, blobs.Of(&entry.State))
	}
	if errors.Is(err, blobs.ErrLost) {
		c.missing.add(entry.Hash)
		return nil
	}
	return err
}

// report adds a problem for each content that is still missing. It reads the journal again for their paths.
func (c *contentCheck) report(j *journal.Journal, to *journal.Report) error {
	if c.missing.size == 0 {
		return nil
	}
	type mention struct {
		seq        uint64
		root, path string
	}
	first := map[events.Hash]mention{} // since it was last dropped
	err := j.Reader().After(journal.Cursor{}, func(e *events.Event, _ *journal.Record) error {
		if e.Seq > c.last {
			return journal.Stop
		}
		return eachContent(e, func(hash events.Hash) { delete(first, hash) }, func(entry *events.Entry) error {
			if _, known := first[entry.Hash]; !known && c.missing.has(entry.Hash) {
				first[entry.Hash] = mention{e.Seq, e.Workspace, entry.Path}
			}
			return nil
		})
	})
	inOrder := func(a, b mention) int { return cmp.Or(cmp.Compare(a.seq, b.seq), cmp.Compare(a.path, b.path)) }
	for _, m := range slices.SortedFunc(maps.Values(first), inOrder) {
		to.Add(journal.Damage{Seq: m.seq, Problem: fmt.Sprintf("%q in %s, as of event %d: %v", m.path, m.root, m.seq, blobs.ErrLost)})
	}
	if unnamed := c.missing.size - len(first); unnamed > 0 { // the journal did not read the same twice
		to.Add(journal.Damage{Problem: fmt.Sprintf("%d more file versions: %v", unnamed, blobs.ErrLost)})
	}
	return err
}
