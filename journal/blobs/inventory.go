package blobs

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"iter"
	"os"
	"slices"
	"sort"

	"wakebook/events"
	"wakebook/journal"
	"wakebook/journal/disk"
)

// Inventory is every object in the packs at one moment, and which of them are
// to be kept. Its user holds a lock that keeps others from deleting packs.
type Inventory struct {
	store   *Store
	reader  *Reader
	objects []object          // sorted; of several copies, the one to keep comes first
	chunks  map[int32][]int32 // of each list, as places in objects
	packs   map[uint32]*packInfo
	kept    []bool
	erased  []bool
}

type packInfo struct {
	number  uint32
	size    int64
	rows    []int32 // places in objects; none for a pack that came later
	later   bool    // it came after the inventory
	damaged bool    // not all of its table can be read
}

// Survey reads the tables of all packs. The caller closes the result.
func Survey(j *journal.Journal) (*Inventory, error) {
	s := Open(j)
	v := &Inventory{store: s, reader: s.Reader(), chunks: map[int32][]int32{}, packs: map[uint32]*packInfo{}}
	if err := v.survey(); err != nil {
		v.Close()
		return nil, fmt.Errorf("read the content store: %w", err)
	}
	return v, nil
}

// Close releases the packs.
func (v *Inventory) Close() { v.store.Close() }

func (v *Inventory) survey() error {
	numbers, err := v.store.packsAfter(0)
	if err != nil {
		return err
	}
	for _, n := range numbers {
		if v.objects, err = v.readPack(n, v.objects); err != nil {
			return err
		}
	}
	sortObjects(v.objects)
	v.kept, v.erased = make([]bool, len(v.objects)), make([]bool, len(v.objects))
	// A list is judged by its chunks, so those are settled first.
	for _, lists := range []bool{false, true} {
		for i := 1; i < len(v.objects); i++ {
			if o := v.objects[i]; o.hash == v.objects[i-1].hash && (o.encoding == chunkList) == lists {
				if err := v.preferSound(int(v.find(o.hash)), i); err != nil {
					return err
				}
			}
		}
	}
	v.shareOut()
	for i, o := range v.objects {
		if o.encoding == chunkList {
			if v.chunks[int32(i)], _, err = v.chunksOf(o); err != nil {
				return err
			}
		}
	}
	return nil
}

// shareOut tells each pack its places in objects.
func (v *Inventory) shareOut() {
	for _, p := range v.packs {
		p.rows = p.rows[:0]
	}
	for i, o := range v.objects {
		if p := v.packs[o.pack]; v.has(o.pack) {
			p.rows = append(p.rows, int32(i))
		}
	}
}

// passOn gives the first place to a copy that is left, for each object that has
// been deleted unkept. A writer may yet find that copy and name it.
func (v *Inventory) passOn() {
	first := 0
	for i, o := range v.objects {
		if o.hash != v.objects[first].hash {
			first = i
		} else if !v.kept[first] && !v.has(v.objects[first].pack) && v.has(o.pack) {
			v.objects[first], v.objects[i] = o, v.objects[first]
			if o.encoding == chunkList {
				v.chunks[int32(first)] = v.chunks[int32(i)]
			}
		}
	}
	v.shareOut()
}

// has reports whether a pack that was surveyed is still there. A later one may have the number of one that is not.
func (v *Inventory) has(n uint32) bool { return v.packs[n] != nil && !v.packs[n].later }

// readPack notes pack n, and appends the rows of it that can be read.
func (v *Inventory) readPack(n uint32, objects []object) ([]object, error) {
	info, err := os.Stat(v.store.packPath(n))
	if err != nil {
		return nil, err
	}
	if objects, err = v.store.appendRows(objects, n); err != nil && !errors.Is(err, errBadTable) {
		return nil, err
	}
	v.packs[n] = &packInfo{number: n, size: info.Size(), damaged: err != nil}
	return objects, nil
}

// find returns the place of the copy of h to keep, or -1.
func (v *Inventory) find(h events.Hash) int32 {
	i := sort.Search(len(v.objects), func(i int) bool { return bytes.Compare(v.objects[i].hash[:], h[:]) >= 0 })
	if i == len(v.objects) || v.objects[i].hash != h {
		return -1
	}
	return int32(i)
}

// read returns the expanded bytes of o, or nil if they are damaged. They are good until the next call.
func (v *Inventory) read(o object) ([]byte, error) {
	f, err := disk.Open(v.store.packPath(o.pack), os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := v.reader.expand(f, o)
	if errors.Is(err, errNotHere) {
		return nil, nil
	}
	return data, err
}

// chunksOf returns the places of a list's chunks, and whether that is all of them.
func (v *Inventory) chunksOf(list object) (places []int32, whole bool, err error) {
	data, err := v.read(list)
	hashes := chunkHashes(data)
	for _, h := range hashes {
		if i := v.find(h); i >= 0 {
			places = append(places, i)
		}
	}
	return places, len(places) == len(hashes) && len(places) > 0, err
}

// sound reports whether o gives back the content that it is named for.
func (v *Inventory) sound(o object) (bool, error) {
	pieces, sum := []object{o}, sha256.New()
	if o.encoding == chunkList {
		places, whole, err := v.chunksOf(o)
		if err != nil || !whole {
			return false, err
		}
		pieces = nil
		for _, i := range places {
			pieces = append(pieces, v.objects[i])
		}
	}
	for _, piece := range pieces {
		data, err := v.read(piece)
		if err != nil {
			return false, err
		}
		sum.Write(data)
	}
	if plain := events.Hash(sum.Sum(nil)); plain != o.hash {
		return v.reader.matches(Content{Hash: o.hash, Secret: true}, plain)
	}
	return true, nil
}

// preferSound puts the other copy of an object first, unless the first is the better one.
func (v *Inventory) preferSound(first, other int) error {
	ok, err := v.sound(v.objects[first])
	if err != nil || ok {
		return err
	}
	a, b := v.objects[first], v.objects[other]
	if ok, err = v.sound(b); err == nil && !ok && a.encoding == chunkList {
		// With a damaged chunk no list is sound, but one that names them all can still be mended.
		_, ok, err = v.chunksOf(b)
	}
	if ok {
		v.objects[first], v.objects[other] = b, a
	}
	return err
}

// mark sets the object at place i and its chunks in marks, and returns the bytes that this adds.
func (v *Inventory) mark(marks []bool, i int32) (added int64) {
	if i < 0 || marks[i] {
		return 0
	}
	marks[i], added = true, v.objects[i].cost()
	if v.objects[i].encoding == chunkList {
		for _, chunk := range v.chunks[i] {
			added += v.mark(marks, chunk)
		}
	}
	return added
}

// cost returns the room that o takes in a pack, with its share of the table.
func (o *object) cost() int64 { return int64(o.length) + rowSize }

// Keep has the sweep spare content, with its chunks.
func (v *Inventory) Keep(h events.Hash) { v.mark(v.kept, v.find(h)) }

// Erase has the sweep rewrite even a pack with a damaged table, to be rid of content that is not kept.
func (v *Inventory) Erase(h events.Hash) { v.mark(v.erased, v.find(h)) }

// KeepAllBut has the sweep spare everything other than the given contents and their chunks.
func (v *Inventory) KeepAllBut(contents iter.Seq[events.Hash]) {
	named := make([]bool, len(v.objects))
	for h := range contents {
		v.mark(named, v.find(h))
	}
	for i, o := range v.objects {
		if first := v.find(o.hash); !named[first] && int(first) == i {
			v.mark(v.kept, first)
		}
	}
}

// Measure returns the room that the contents would take if they were all there is.
func (v *Inventory) Measure(contents iter.Seq[events.Hash]) (size int64) {
	marks := make([]bool, len(v.objects))
	for h := range contents {
		size += v.mark(marks, v.find(h))
	}
	return size
}

// Bytes returns the size of the packs.
func (v *Inventory) Bytes() (size int64) {
	for _, p := range v.packs {
		size += p.size
	}
	return size
}

// Packs returns how many there are.
func (v *Inventory) Packs() int { return len(v.packs) }

// Damaged returns the packs whose tables are damaged, relative to the store. Nothing says what else they hold.
func (v *Inventory) Damaged() (files []string) {
	for _, p := range v.packs {
		if p.damaged {
			files = append(files, "blobs/"+packName(p.number))
		}
	}
	slices.Sort(files)
	return files
}
