package blobs

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"

	"wakebook/events"
	"wakebook/journal/disk"
)

// maxUnindexed is how many new packs a lookup reads before they get an index.
const maxUnindexed = 4

// index says which packs hold a hash. It is a chain of runs, each over a range
// of packs and at least twice the size of the next, and then the newest packs
// themselves, so the cost of a lookup hardly grows with the store.
type index struct {
	runs   []run
	recent []run // one pack each
	last   uint32
}

type run struct {
	first, last uint32
	*table
}

func (x *index) close() {
	if x != nil {
		for _, r := range slices.Concat(x.runs, x.recent) {
			r.close()
		}
	}
}

func (x *index) packsWith(h events.Hash) (packs []uint32, err error) {
	var buf [2]object
	for _, r := range slices.Backward(x.recent) {
		found, err := r.lookup(h, buf[:0])
		if err != nil && !lost(err) {
			return nil, err
		}
		if len(found) > 0 {
			packs = append(packs, r.first)
		}
	}
	for _, r := range slices.Backward(x.runs) {
		found, err := r.lookup(h, buf[:0])
		if err != nil {
			return nil, err
		}
		for _, o := range found {
			packs = append(packs, o.pack)
		}
	}
	return packs, nil
}

func (s *Store) runPath(first, last uint32) string {
	return s.j.Path("cache", "blobs", fmt.Sprintf("%d-%d", first, last))
}

// loadIndex opens the cached runs, or with afresh ignores them, and brings the
// index up to the newest pack.
func (s *Store) loadIndex(afresh bool) (*index, error) {
	x := new(index)
	if !afresh {
		s.openRuns(x)
	}
	newer, err := s.packsAfter(x.last)
	if err != nil {
		x.close()
		return nil, err
	}
	if len(newer) > maxUnindexed || afresh && len(newer) > 0 {
		if err := s.addRun(x, newer, afresh); err != nil {
			x.close()
			if lost(err) && !afresh {
				return s.loadIndex(true)
			}
			return nil, err
		}
		return x, nil
	}
	for _, n := range newer {
		t, err := openTable(s.packPath(n))
		if err == nil {
			x.recent = append(x.recent, run{n, n, t})
		} else if !lost(err) {
			x.close()
			return nil, err
		}
		x.last = n
	}
	return x, nil
}

func (s *Store) openRuns(x *index) {
	entries, _ := os.ReadDir(s.j.Path("cache", "blobs"))
	longest := map[uint32]uint32{}
	for _, entry := range entries {
		if first, last := runRange(entry.Name()); first > 0 && last >= first {
			longest[first] = max(longest[first], last)
		}
	}
	for longest[x.last+1] != 0 {
		r := run{first: x.last + 1, last: longest[x.last+1]}
		var err error
		if r.table, err = openTable(s.runPath(r.first, r.last)); err != nil {
			return
		}
		x.runs, x.last = append(x.runs, r), r.last
	}
}

func runRange(name string) (first, last uint32) {
	a, b, _ := strings.Cut(name, "-")
	return packNumber(a), packNumber(b)
}

// packNumber gives 0 for text that is not one.
func packNumber(text string) uint32 {
	n, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return 0
	}
	return uint32(n)
}

// packNamed returns the number of the pack with that file name, or 0.
func packNamed(name string) uint32 {
	if n := packNumber(strings.TrimSuffix(name, ".pack")); name == packName(n) {
		return n
	}
	return 0
}

// appendRows appends what can be read of the table of pack n, and reports the first fault.
func (s *Store) appendRows(objects []object, n uint32) ([]object, error) {
	t, err := openTable(s.packPath(n))
	if err != nil {
		return objects, err
	}
	defer t.close()
	from := len(objects)
	objects, err = t.appendAll(objects)
	for i := from; i < len(objects); i++ {
		objects[i].pack = n
	}
	return objects, err
}

// packsAfter returns the numbers of the packs after last, in order. They are
// consecutive, for a sweep removes every index before it leaves a gap. So the
// folder is listed only when there is nothing to go by.
func (s *Store) packsAfter(last uint32) (packs []uint32, err error) {
	if last > 0 {
		for n := last + 1; ; n++ {
			if _, err := os.Stat(s.packPath(n)); errors.Is(err, fs.ErrNotExist) {
				return packs, nil
			} else if err != nil {
				return nil, err
			}
			packs = append(packs, n)
		}
	}
	entries, err := os.ReadDir(s.j.Path("blobs"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if n := packNamed(entry.Name()); n > 0 {
			packs = append(packs, n)
		}
	}
	return packs, err
}

// addRun indexes packs, merging in the runs that are not much larger.
func (s *Store) addRun(x *index, packs []uint32, afresh bool) error {
	r := run{first: x.last + 1, last: packs[len(packs)-1]}
	var objects []object
	for _, n := range packs {
		var err error
		if objects, err = s.appendRows(objects, n); err != nil && !lost(err) {
			return err
		}
	}
	for n := len(x.runs); n > 0 && x.runs[n-1].rows < 2*len(objects); n-- {
		old := x.runs[n-1]
		var err error
		if objects, err = old.appendAll(objects); err != nil {
			return err
		}
		old.close()
		r.first, x.runs = old.first, x.runs[:n-1]
	}
	sortObjects(objects)
	r.table = memoryTable(objects)
	x.runs, x.last = append(x.runs, r), r.last

	// Saving is only a favour to the next process.
	if disk.ReplaceCache(s.runPath(r.first, r.last), func(w io.Writer) error { return writeTable(w, objects) }) == nil {
		entries, _ := os.ReadDir(s.j.Path("cache", "blobs"))
		for _, entry := range entries {
			// Runs that this one does not cover may be another process's newer work.
			name, _, _ := strings.Cut(entry.Name(), ".")
			path := s.j.Path("cache", "blobs", entry.Name())
			if first, last := runRange(name); (afresh || first >= r.first && last <= r.last) && path != s.runPath(r.first, r.last) {
				_ = os.Remove(path)
			}
		}
	}
	return nil
}
