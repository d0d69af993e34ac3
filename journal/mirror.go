package journal

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"slices"

	"wakebook/events"
	"wakebook/journal/disk"
)

// Errors of mirrors.
var (
	ErrMirror = errors.New("this is the mirror of another machine's journal, which only that machine adds to")
	ErrGap    = errors.New("earlier events are missing")
)

// IsMirror reports whether j is the read-only copy of another machine's journal.
func (j *Journal) IsMirror() bool { return j.mirror }

// A Mirror builds the copy of a journal from its parcels. Only one may be at work in a folder.
// Readers see what it has taken once Flush returns. Each of its segments is closed, and is replaced whole.
type Mirror struct {
	Key string // the machine's public key, as it was pinned

	j       *Journal
	tree    tree
	last    Seal  // the newest
	blind   bool  // an event since that seal is missing, so the next cannot be checked
	sealEnd int64 // where the next belongs in seals/log

	// What Flush will write.
	blocks blockList
	seal   *sealRecord
	prints []byte // of the leaves since the last seal that was written
	stubs  []byte // frames
}

// OpenMirror opens the mirror in dir. If there is none, it pins key, and the first Flush makes the folder.
func OpenMirror(dir, key string) (*Mirror, error) {
	j, err := Open(dir)
	if err != nil {
		return nil, err
	}
	if !j.created {
		j.mirror = true
		return &Mirror{Key: key, j: j}, CheckKey(key)
	}
	keys, err := j.PublicKeys()
	if err != nil {
		return nil, err
	}
	if !j.mirror || len(keys) != 1 {
		return nil, &Damage{Problem: dir + " is not a mirror with one pinned key"}
	}
	m := &Mirror{Key: keys[0], j: j}
	last, end, err := j.lastSeal()
	if err != nil {
		return nil, err
	}
	m.tree, m.last, m.sealEnd = last.tree, last.Seal, end
	// Records may follow the seal: the writer was interrupted, or their machine could not seal them.
	err = j.Reader().Range(m.tree.size+1, math.MaxUint64, func(_ *events.Event, r *Record) error {
		if r.Seq > m.tree.size && r.Seq-m.tree.size <= maxParcelSpan {
			m.blind = m.blind || r.Seq > m.tree.size+1
			m.prints = grow(&m.tree, m.prints, []Record{*r}, r.Seq)
		}
		return nil
	})
	return m, err
}

func (j *Journal) createMirror(key string) error {
	for _, name := range []string{"keys", "journal"} {
		if err := disk.MakeDir(j.Path(name)); err != nil {
			return err
		}
	}
	if err := disk.Replace(j.Path("keys", "seal.pub"), disk.Bytes([]byte(key+"\n"))); err != nil {
		return err
	}
	err := disk.Replace(j.Path("format"), disk.Bytes(fmt.Appendf(nil, "%s%d\n", mirrorPrefix, Format)))
	j.created = err == nil
	return err
}

// Journal returns the mirror for reading.
func (m *Mirror) Journal() *Journal { return m.j }

// Size returns the number of the last event taken.
func (m *Mirror) Size() uint64 { return m.tree.size }

// LastSeal returns the newest seal taken.
func (m *Mirror) LastSeal() Seal { return m.last }

// Unwritten returns the bytes that wait for Flush.
func (m *Mirror) Unwritten() int { return m.blocks.memory() + len(m.stubs) + len(m.prints) }

// Taken is what a parcel brought.
type Taken struct {
	Events   int  // new ones
	Stubs    int  // which wait for Settle
	Damaged  bool // the machine has lost some of the events, or cannot show that they fit its seal
	Inferior bool // it holds a record that has since been erased, or lacks one that the mirror has
}

// Add takes a parcel, which may repeat what the mirror has. With ErrBadParcel, ErrGap or ErrDiverged, it takes nothing.
func (m *Mirror) Add(p *Parcel) (t Taken, err error) {
	memory := spareMemory.Get().(*blockMemory)
	defer spareMemory.Put(memory)
	seal, err := p.open(memory, m.Key)
	if err != nil {
		return t, err
	}
	size := m.tree.size
	if p.First > size+1 {
		return t, ErrGap
	}
	held := 0
	for held < len(memory.records) && memory.records[held].Seq <= size {
		held++
	}
	var stubs []*Record
	if p.First <= size {
		if stubs, t.Inferior, err = m.compare(memory.records[:held], p.First, min(p.Last, size)); err != nil {
			return t, err
		}
	}
	fresh := memory.records[held:]
	if p.Last >= size {
		if t.Damaged, err = m.extend(p, fresh, seal); err != nil {
			return t, err
		}
	}
	t.Damaged = t.Damaged || uint64(len(memory.records)) != p.Last-p.First+1
	for i := range fresh {
		if events.RecordLeaf(fresh[i].Bytes) != nil {
			stubs = append(stubs, &fresh[i])
		}
	}
	for _, stub := range stubs {
		m.stubs = appendFrame(m.stubs, stub)
	}
	if t.Events, t.Stubs = len(fresh), len(stubs); t.Events == 0 {
		return t, nil
	}
	packed := p.Block
	if held > 0 {
		packed = nil
	}
	if err := m.blocks.add(memory.raw[fresh[0].Offset:], packed); err != nil || m.blocks.raw < m.j.segmentLimit {
		return t, err
	}
	return t, m.Flush()
}

// extend grows the tree by a parcel's new records, if they lead to its seal.
func (m *Mirror) extend(p *Parcel, fresh []Record, seal Seal) (damaged bool, err error) {
	t := tree{size: m.tree.size, edge: slices.Clone(m.tree.edge)}
	blind := m.blind || uint64(len(fresh)) < p.Last-t.size
	prints := grow(&t, m.prints, fresh, p.Last)
	if p.Seal != "" && t.root() != seal.Root {
		given, ok := decodeTree(p.Last, p.Edge)
		if !blind || !ok || given.root() != seal.Root || m.last.Size == p.Last {
			return false, fmt.Errorf("%w: the seal over %d events does not extend the one over %d", ErrDiverged, seal.Size, m.last.Size)
		}
		t, damaged = given, true
	}
	m.blind = blind && p.Seal == ""
	if m.tree, m.prints = t, prints[max(len(prints)-sealSpan*printSize, 0):]; seal.Size > m.last.Size {
		m.last, m.seal = seal, &sealRecord{Size: t.size, Text: seal.Text, Edge: t.encodeEdge(), Prints: m.prints}
	}
	return damaged, nil
}

// grow adds records to t, with an empty one for each number up to size that they lack, and appends the leaves' prints.
func grow(t *tree, prints []byte, records []Record, size uint64) []byte {
	for t.size < size {
		var record []byte
		if len(records) > 0 && records[0].Seq == t.size+1 {
			record, records = records[0].Bytes, records[1:]
		}
		leaf := leafOf(record)
		t.add(leaf)
		prints = append(prints, leaf[:printSize]...)
	}
	return prints
}

// compare checks records against the mirror's own from first to last, and returns the stubs among them that it lacks.
func (m *Mirror) compare(records []Record, first, last uint64) (stubs []*Record, inferior bool, err error) {
	if unwritten := m.blocks.first(); unwritten != 0 && unwritten <= last {
		if err := m.Flush(); err != nil {
			return nil, false, err
		}
	}
	err = m.j.Reader().Range(first, last, func(was *events.Event, held *Record) error {
		for len(records) > 0 && records[0].Seq < held.Seq {
			records = records[1:]
		}
		var now events.Event
		switch {
		case len(records) == 0 || records[0].Seq != held.Seq:
			inferior = true
		case bytes.Equal(records[0].Bytes, held.Bytes):
		case leafOf(records[0].Bytes) != leafOf(held.Bytes):
			return fmt.Errorf("%w: event %d is not the one that was sent before", ErrDiverged, held.Seq)
		case now.Decode(records[0].Bytes) != nil || now.Leaf == nil:
			inferior = true
		case erases(&now, was):
			stubs = append(stubs, &records[0])
		case was.Leaf != nil && erases(was, &now):
			inferior = true
		default:
			return fmt.Errorf("%w: the stub of event %d does not erase it, but changes it", ErrDiverged, held.Seq)
		}
		return nil
	})
	return stubs, inferior, err
}

// Flush makes durable what Add has taken.
func (m *Mirror) Flush() error {
	if !m.j.created {
		if err := m.j.createMirror(m.Key); err != nil {
			return err
		}
	}
	if len(m.stubs) > 0 {
		if err := m.stash(); err != nil {
			return err
		}
	}
	if m.blocks.first() == 0 && m.seal == nil {
		return nil
	}
	if m.blocks.first() != 0 {
		if err := m.blocks.write(m.j); err != nil {
			return err
		}
	}
	m.j.writeMark(logSlot, mark{seq: m.tree.size})
	if m.seal == nil {
		return nil
	}
	end, err := m.j.writeSeal(m.sealEnd, *m.seal)
	if err == nil {
		unsealed := min(int(m.tree.size-m.seal.Size)*printSize, len(m.prints))
		m.sealEnd, m.seal, m.prints = end, nil, slices.Clone(m.prints[len(m.prints)-unsealed:])
	}
	return err
}

func (m *Mirror) stashPath() string { return m.j.Path("journal", "stubs") }

// stash keeps stubs until the events that name them have come. A torn end is passed over when they are read.
func (m *Mirror) stash() error {
	f, err := disk.Open(m.stashPath(), os.O_WRONLY|os.O_CREATE)
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err == nil {
		_, err = f.WriteAt(m.stubs, info.Size())
	}
	if err == nil {
		err = errors.Join(f.Sync(), disk.SyncDir(m.j.Path("journal")))
	}
	if err == nil {
		m.stubs = nil
	}
	return err
}

func (m *Mirror) stashed() ([]Record, error) {
	data, err := disk.ReadFile(m.stashPath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return splitFrames(data, 0, 0, noMark).records, err
}

// Unsettled reports whether any stubs wait for Settle.
func (m *Mirror) Unsettled() bool {
	_, err := os.Stat(m.stashPath())
	return err == nil || len(m.stubs) > 0
}
