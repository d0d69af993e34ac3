package blobs

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"wakebook/events"
	"wakebook/journal/disk"
)

const (
	smallPack  = 8 << 20   // smaller ones are merged
	fullPack   = 64 << 20  // a merged pack is ended at this size
	fullRows   = 64 << 10  // or at this many objects, which bounds the memory that writing it takes
	roundBytes = 256 << 20 // copied before the packs that held it are deleted
	roundPacks = 2048      // deleted while hooks wait
	wasteShare = 8         // a pack is rewritten once one part in so many is waste
)

// Sweep deletes the objects of an inventory that are not to be kept, and merges small packs.
type Sweep struct {
	// Thorough rewrites a pack for the least waste.
	Thorough bool
	// Recheck calls Keep for the content that events have named since the last
	// call. It is called, among other times, when nobody else can name any.
	Recheck func() error

	*Inventory
	moved []bool // the object has been copied to a new pack
	buf   []byte
}

// Run copies what is kept out of the packs that it means to delete, without
// hindering anyone. It deletes a pack only while it is alone with the content and
// all that is kept of the pack has another copy. It can be killed at any moment.
// Afterwards the inventory can tell only of packs.
func (s Sweep) Run(v *Inventory) error {
	s.Inventory, s.moved = v, make([]bool, len(v.objects))
	for {
		if err := s.Recheck(); err != nil {
			return err
		}
		round := s.choose()
		if err := s.copyOut(round); err != nil {
			return fmt.Errorf("merge packs: %w", err)
		}
		if err := Alone(v.store.j, func() error { return s.remove(round) }); err != nil {
			return fmt.Errorf("delete packs: %w", err)
		}
		if len(round) == 0 {
			break
		}
		v.passOn()
	}
	// The next hook need not make the index again. That takes as much memory as the rows, which are done with.
	v.objects, v.chunks = nil, nil
	_, _, err := v.store.candidates(events.Hash{}, false)
	return err
}

// stranded reports whether the object at place i is kept and has not been copied out of its pack.
func (s *Sweep) stranded(i int32) bool { return s.kept[i] && !s.moved[i] }

// choose returns the next packs to delete, those that cost least to empty first.
func (s *Sweep) choose() (round []*packInfo) {
	var small []*packInfo
	keeps := map[*packInfo]int64{}
	for _, p := range s.packs {
		var keep, waste int64
		erases := false
		for _, i := range p.rows {
			if o := &s.objects[i]; s.stranded(i) {
				keep += o.cost()
			} else {
				waste += o.cost()
				erases = erases || p.damaged && s.erased[s.find(o.hash)] && !s.kept[s.find(o.hash)]
			}
		}
		switch keeps[p] = keep; {
		case p.later || p.damaged && !erases:
		case keep == 0 || waste > 0 && (s.Thorough || erases || waste*wasteShare >= p.size):
			round = append(round, p)
		case p.size < smallPack && len(p.rows) < fullRows:
			small = append(small, p)
		}
	}
	if len(small) > 1 || slices.ContainsFunc(round, func(p *packInfo) bool { return keeps[p] > 0 }) {
		round = append(round, small...)
	}
	slices.SortFunc(round, func(a, b *packInfo) int {
		return cmp.Or(cmp.Compare(keeps[a], keeps[b]), cmp.Compare(a.number, b.number))
	})
	// On a full disk the packs that need no copy go by themselves, and make room for the rest.
	free, _, _ := disk.Space(s.store.j.Path("blobs"))
	var total int64
	for n, p := range round {
		if total += keeps[p]; n == roundPacks || n > 0 && total > min(roundBytes, free/2) {
			return round[:n]
		}
	}
	return round
}

// copyOut puts all that is kept of some packs into new ones.
func (s *Sweep) copyOut(round []*packInfo) error {
	var places []int32
	var size int64
	for _, p := range round {
		for _, i := range p.rows {
			if s.stranded(i) {
				places, size = append(places, i), size+s.objects[i].cost()
			}
		}
	}
	if len(places) == 0 {
		return nil
	}
	// Copies that were given up halfway would only fill the disk further.
	if free, _, err := disk.Space(s.store.j.Path("blobs")); err != nil || free < size+size/16 {
		return cmp.Or(err, fmt.Errorf("%w: %d bytes must be copied before their pack can be deleted", ErrNoSpace, size))
	}
	slices.SortFunc(places, func(a, b int32) int {
		return cmp.Or(cmp.Compare(s.objects[a].pack, s.objects[b].pack), cmp.Compare(s.objects[a].offset, s.objects[b].offset))
	})
	for len(places) > 0 {
		n := 0
		for size := int64(0); n < min(len(places), fullRows) && size < fullPack; n++ {
			size += s.objects[places[n]].cost()
		}
		if err := s.writePack(places[:n]); err != nil {
			return err
		}
		places = places[n:]
	}
	return nil
}

// writePack copies objects byte for byte into one new pack, and reads them back from it.
func (s *Sweep) writePack(places []int32) error {
	pack := s.store.NewPack("sweep", 0)
	defer pack.Abort()
	if err := pack.create(); err != nil {
		return err
	}
	w := &Writer{pack: pack}
	pack.writers = append(pack.writers, w)
	var from packFile
	defer from.close()
	sums := make(map[events.Hash]uint32, len(places))
	for _, i := range places {
		o := s.objects[i]
		data, err := s.raw(&from, o)
		if errors.Is(err, errNotHere) {
			continue // its row leads nowhere, so no reader has it either
		} else if err != nil {
			return err
		}
		sums[o.hash] = disk.Sum(data)
		o.offset, o.pack = int64(len(w.out)), 0
		if w.out, w.objects = append(w.out, data...), append(w.objects, o); len(w.out) >= flushSize {
			if err := w.flush(); err != nil {
				return err
			}
		}
	}
	if err := pack.Commit(); err != nil {
		return err
	}
	if len(sums) > 0 {
		if err := s.check(pack.number, sums); err != nil {
			return err
		}
	}
	for _, i := range places {
		s.moved[i] = true
	}
	return nil
}

// check notes a pack that was just written, and fails unless its objects have the given checksums.
func (s *Sweep) check(n uint32, sums map[events.Hash]uint32) error {
	rows, err := s.readPack(n, nil)
	if err != nil {
		return err
	}
	s.packs[n].later = true
	var f packFile
	defer f.close()
	matching := 0
	for _, o := range rows {
		data, err := s.raw(&f, o)
		if err != nil && !errors.Is(err, errNotHere) {
			return err
		}
		if sum, ok := sums[o.hash]; ok && err == nil && sum == disk.Sum(data) {
			matching++
		}
	}
	if matching != len(sums) {
		return fmt.Errorf("%s does not read back as it was written", s.store.packPath(n))
	}
	return nil
}

// packFile is the pack that was last read from.
type packFile struct {
	number uint32
	file   *os.File
}

func (f *packFile) close() {
	if f.file != nil {
		f.file.Close()
	}
}

// raw returns o as it is stored. The bytes are good until the next call.
func (s *Sweep) raw(f *packFile, o object) (_ []byte, err error) {
	if f.number != o.pack {
		f.close()
		if f.file, err = disk.Open(s.store.packPath(o.pack), os.O_RDONLY); err != nil {
			return nil, err
		}
		f.number = o.pack
	}
	if o.length > maxObject || o.offset < 0 {
		return nil, errNotHere
	}
	s.buf = slices.Grow(s.buf[:0], int(o.length))[:o.length]
	if _, err = f.file.ReadAt(s.buf, o.offset); errors.Is(err, io.EOF) {
		err = errNotHere
	}
	return s.buf, err
}

// remove deletes the packs of a round that are not needed after all. Nobody else is using the content.
func (s *Sweep) remove(round []*packInfo) error {
	dir := s.store.j.Path("blobs")
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err = errors.Join(err, s.Recheck()); err != nil {
		return err
	}
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), disk.TempSuffix) { // its writer is dead
			err = os.Remove(filepath.Join(dir, entry.Name()))
		} else if n := packNamed(entry.Name()); n > 0 && s.packs[n] == nil {
			err = s.admit(n)
		}
		if err != nil {
			return err
		}
	}
	// A pack with something newly named in it waits for the next round.
	round = slices.DeleteFunc(slices.Clone(round), func(p *packInfo) bool { return slices.ContainsFunc(p.rows, s.stranded) })
	if len(round) > 0 {
		// An index looks for new packs only up to the first gap in their numbers. And the
		// copy that is left of an object may be in a pack whose writer died before its last sync.
		s.store.Close()
		if err := errors.Join(disk.RemoveAll(s.store.j.Path("cache", "blobs")), disk.SyncDir(dir)); err != nil {
			return err
		}
	}
	for _, p := range round {
		if err := os.Remove(s.store.packPath(p.number)); err != nil {
			return err
		}
		delete(s.packs, p.number)
	}
	return disk.SyncDir(dir)
}

// admit notes a pack that came after the inventory. It stays, and so do the older chunks that its lists name.
func (s *Sweep) admit(n uint32) error {
	rows, err := s.readPack(n, nil)
	if err != nil {
		return err
	}
	s.packs[n].later = true
	for _, o := range rows {
		if o.encoding != chunkList {
			continue
		}
		places, _, err := s.chunksOf(o)
		if err != nil {
			return err
		}
		for _, i := range places {
			s.mark(s.kept, i)
		}
	}
	return nil
}
