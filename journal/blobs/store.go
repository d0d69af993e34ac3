// Package blobs is the content store: file contents, compressed and addressed
// by hash, in numbered packs that never change once they have their name.
//
// A pack is its objects back to back, then a table of them sorted by hash. A
// file over 1 MiB is cut into chunks where its content says so, and its own
// object is the list of their hashes. Tables under cache/ say which pack to
// look in; they are only ever a hint.
package blobs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"

	"wakebook/events"
	"wakebook/journal"
)

// keepOpen bounds the packs held open; the rest are opened for each use.
const keepOpen = 128

// Store finds content by its hash. It is safe for concurrent use.
type Store struct {
	j *journal.Journal

	mu      sync.RWMutex
	index   *index // nil until the first lookup
	rebuilt bool   // the index was made from the packs by this process

	packsMu sync.Mutex
	packs   map[uint32]*table
}

// Open returns the content store beside a journal. It reads nothing yet.
// What it learns of the packs is true only while its caller holds Share.
func Open(j *journal.Journal) *Store { return &Store{j: j, packs: map[uint32]*table{}} }

// Close releases the store's files.
func (s *Store) Close() {
	s.dropIndex()
	for _, t := range s.packs {
		t.close()
	}
	clear(s.packs)
}

func packName(n uint32) string { return fmt.Sprintf("%010d.pack", n) }

func (s *Store) packPath(n uint32) string { return s.j.Path("blobs", packName(n)) }

// refresh drops the index if another process has added a pack since it was loaded.
func (s *Store) refresh() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.index == nil {
		return
	}
	if _, err := os.Stat(s.packPath(s.index.last + 1)); err == nil {
		s.dropIndex()
	}
}

// dropIndex is called with mu held.
func (s *Store) dropIndex() {
	s.index.close()
	s.index, s.rebuilt = nil, false
}

// withPack calls use with the table of pack n.
func (s *Store) withPack(n uint32, use func(*table) error) error {
	s.packsMu.Lock()
	t, kept := s.packs[n]
	if !kept {
		var err error
		if t, err = openTable(s.packPath(n)); err != nil {
			s.packsMu.Unlock()
			return err
		}
		if kept = len(s.packs) < keepOpen; kept {
			s.packs[n] = t
		}
	}
	s.packsMu.Unlock()
	if !kept {
		defer t.close()
	}
	return use(t)
}

// errNotHere makes find go on to the next copy.
var errNotHere = errors.New("no usable copy in this pack")

// find offers each stored copy of an object to use, until it accepts one. If
// thorough, a miss is believed only of an index made afresh from the packs.
func (s *Store) find(h events.Hash, thorough bool, use func(*os.File, object) error) (bool, error) {
	const asLoaded, refreshed, distrusted = 0, 1, 2
	for attempt := asLoaded; ; attempt++ {
		if attempt == refreshed {
			s.refresh()
		}
		packs, fresh, err := s.candidates(h, attempt == distrusted)
		if err != nil {
			return false, err
		}
		for _, n := range packs {
			err := s.withPack(n, func(t *table) error {
				found, err := t.lookup(h, nil)
				if err != nil {
					return err
				}
				if len(found) == 0 {
					return errNotHere
				}
				return use(t.file, found[0])
			})
			if err == nil {
				return true, nil
			}
			if !errors.Is(err, errNotHere) && !lost(err) {
				return false, err
			}
		}
		if !thorough || fresh && attempt != asLoaded {
			return false, nil
		}
	}
}

// lost reports whether err means that a file is gone or spoiled, rather than unreadable for now.
func lost(err error) bool { return errors.Is(err, errBadTable) || errors.Is(err, fs.ErrNotExist) }

// candidates returns the packs that may hold h, and whether that is certain.
func (s *Store) candidates(h events.Hash, distrust bool) (packs []uint32, fresh bool, err error) {
	s.mu.RLock()
	usable := s.index != nil && (s.rebuilt || !distrust)
	if usable {
		packs, err = s.index.packsWith(h)
	}
	fresh = s.rebuilt
	s.mu.RUnlock()
	if usable && err == nil {
		return packs, fresh, nil
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.index == nil && !distrust {
		if s.index, err = s.loadIndex(false); err != nil {
			return nil, false, err
		}
	}
	if s.index != nil && (s.rebuilt || !distrust) {
		if packs, err = s.index.packsWith(h); err == nil || s.rebuilt {
			return packs, s.rebuilt, err
		}
	}
	s.index.close()
	if s.index, err = s.loadIndex(true); err != nil {
		return nil, false, err
	}
	s.rebuilt = true
	packs, err = s.index.packsWith(h)
	return packs, true, err
}
