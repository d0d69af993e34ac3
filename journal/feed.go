package journal

import (
	"bytes"
	"errors"
	"fmt"
	"os"

	"golang.org/x/mod/sumdb/note"

	"wakebook/events"
)

// PageSize is the number of events on a page. A parcel holds records of one
// page, so a page can be sent again without knowing how it was first cut.
const PageSize = 4096

// PageOf returns the page of an event, from 0.
func PageOf(seq uint64) uint64 { return (seq - 1) / PageSize }

// ErrDiverged reports a history that is not the one that was seen before.
var ErrDiverged = errors.New("history was rewritten")

// A Parcel carries the events from First to Last to a mirror. Those that damage has destroyed are left out.
type Parcel struct {
	First, Last uint64
	Block       []byte // their frames
	// Seal is a checkpoint of size Last. It is empty from the loss of a sealed event
	// up to the journal's next seal, which comes with the Edge of its tree.
	Seal string
	Edge []byte
}

// StartsPage reports whether p is the first parcel of its page.
func (p *Parcel) StartsPage() bool { return p.First <= PageOf(p.Last)*PageSize+1 }

// A Feed cuts a journal into parcels. It signs only what agrees with the journal's own seals.
type Feed struct {
	Key  string // the public key that signs
	Size uint64 // the events under the seal that Refresh last made
	Lost uint64 // the events that were left out as damaged

	j      *Journal
	signer note.Signer
	seals  []storedSeal // those that the tree has not passed, without their text
	read   int64        // where they end in seals/log
	tree   tree
	blind  bool // the tree lacks a leaf, and only its size is right

	first  uint64 // of the parcel being filled
	frames []byte
	block  *blockMemory // the one being read, if its segment is closed
}

// Feed seals the journal, and returns a feed of it. Seek comes before Send.
func (j *Journal) Feed() (*Feed, error) {
	f := &Feed{j: j}
	return f, f.Refresh()
}

// Refresh seals the journal, so that the feed reaches its end.
func (f *Feed) Refresh() error {
	seal, err := f.j.Seal()
	if err != nil {
		return err
	}
	if f.signer == nil {
		if f.signer, err = f.j.signer(); err != nil {
			return err
		}
		// The latest seal may be by a key that has since been lost.
		own, err := signTree(&tree{}, f.signer)
		if err == nil {
			f.Key, err = f.j.SignerOf(own)
		}
		if err != nil {
			return err
		}
	}
	if f.Size = seal.Size; f.read == 0 {
		return nil
	}
	found, err := f.j.readSeals(f.read)
	f.addSeals(found.records)
	return err
}

// rewind starts the tree again, with the seals from one at or before seq. It reads only as much of their end as that takes.
func (f *Feed) rewind(seq uint64) error {
	f.tree, f.blind, f.seals, f.read = tree{}, false, nil, 0
	info, err := os.Stat(f.j.Path(sealsFile))
	if err != nil {
		return err
	}
	for window := int64(16 << 10); ; window *= 4 {
		from := max(info.Size()-window, 0)
		found, err := f.j.readSeals(from)
		if err != nil {
			return err
		}
		if from == 0 || len(found.records) > 0 && found.records[0].Seq <= seq {
			f.addSeals(found.records)
			return nil
		}
	}
}

func (f *Feed) addSeals(records []Record) {
	for _, r := range records {
		if s, ok := decodeSeal(r); ok && s.Size > f.tree.size {
			s.Text = ""
			f.seals = append(f.seals, s)
		}
		f.read = r.end()
	}
}

// Sign returns the signature of text by the journal's key. The text must not be able to pass for a checkpoint.
func (f *Feed) Sign(text []byte) ([]byte, error) { return f.signer.Sign(text) }

// KeyID returns the eight hex digits that tell a public key from others.
func KeyID(key string) string {
	v, err := note.NewVerifier(key)
	if err != nil {
		return ""
	}
	return fmt.Sprintf("%08x", v.KeyHash())
}

// Signed reports whether sig is what Feed.Sign gives for text under key.
func Signed(key string, text, sig []byte) bool {
	v, err := note.NewVerifier(key)
	return err == nil && v.Verify(text, sig)
}

// Seek makes the next parcel begin after event seq, which is at most Size. It returns the checkpoint
// of that size, or nothing if damage hides it. It reads only the events since the seal before.
func (f *Feed) Seek(seq uint64) (Seal, error) {
	if seq < f.tree.size || f.read == 0 {
		if err := f.rewind(seq); err != nil {
			return Seal{}, err
		}
	}
	for len(f.seals) > 0 && f.seals[0].Size <= seq {
		f.passSeal()
	}
	if err := f.advance(seq, nil); err != nil || f.blind {
		return Seal{}, err
	}
	return signTree(&f.tree, f.signer)
}

// Send gives each parcel up to Size to emit, which may keep it.
func (f *Feed) Send(emit func(Parcel) error) error { return f.advance(f.Size, emit) }

// advance brings the tree to the given size. With emit, it cuts what it passes into parcels.
func (f *Feed) advance(size uint64, emit func(Parcel) error) error {
	if f.first, f.frames = f.tree.size+1, f.frames[:0]; f.tree.size >= size {
		return nil
	}
	r := f.j.Reader()
	segments, err := r.segmentsFrom(f.first)
	if err != nil {
		return err
	}
	pieces := r.pieces(segments, place{seq: f.first})
	if size-f.tree.size > PageSize {
		pieces = readAhead(pieces)
	}
	for p := range pieces {
		if err = f.piece(p, size, emit); err != nil || f.tree.size == size {
			break
		}
	}
	if err == nil && f.tree.size < size {
		err = f.lose(size, emit)
	}
	if err == nil && len(f.frames) > 0 {
		err = f.cut(nil, emit)
	}
	return err
}

// piece takes the sound records up to size. Where it can, it makes a parcel of a whole block, which need not be compressed again.
func (f *Feed) piece(p piece, size uint64, emit func(Parcel) error) error {
	if p.err != nil {
		return fmt.Errorf("read the journal: %w", p.err)
	}
	f.block = p.memory
	defer func() { f.block = nil }()
	var e events.Event
	for i := range p.records {
		if r := &p.records[i]; r.Seq > f.tree.size && r.Seq <= size && e.Decode(r.Bytes) == nil {
			if err := f.record(r, emit); err != nil {
				return err
			}
		}
	}
	if p.memory == nil {
		return nil
	}
	defer spareMemory.Put(p.memory)
	if len(f.frames) == 0 || len(p.memory.raw) < leastBlock {
		return nil
	}
	return f.cut(nil, emit)
}

func (f *Feed) record(r *Record, emit func(Parcel) error) error {
	if r.Seq > f.tree.size+1 {
		if err := f.lose(r.Seq-1, emit); err != nil {
			return err
		}
	}
	leaf := leafOf(r.Bytes)
	if !f.sealedAs(leaf[:]) {
		return f.lose(r.Seq, emit)
	}
	if len(f.frames) > 0 && (r.Seq%PageSize == 1 || len(f.frames) >= blockTarget || len(r.Bytes) > blockTarget) {
		if err := f.cut(nil, emit); err != nil {
			return err
		}
	}
	if emit != nil {
		f.frames = appendFrame(f.frames, r)
	}
	f.tree.add(leaf)
	return f.checkSeal(emit)
}

// lose passes the events up to last, which are not as they were written.
func (f *Feed) lose(last uint64, emit func(Parcel) error) error {
	if len(f.frames) > 0 {
		if err := f.cut(nil, emit); err != nil {
			return err
		}
	}
	for empty := leafOf(nil); f.tree.size < last; {
		f.blind = f.blind || !f.sealedAs(empty[:])
		if f.tree.add(empty); emit != nil {
			f.Lost++
		}
		atSeal := len(f.seals) > 0 && f.seals[0].Size == f.tree.size
		if err := f.checkSeal(emit); err != nil {
			return err
		}
		if atSeal && f.first <= f.tree.size {
			if err := f.cut(nil, emit); err != nil {
				return err
			}
		}
	}
	return nil
}

// sealedAs reports whether the next event was sealed with this leaf, as far as the seal's prints tell.
func (f *Feed) sealedAs(leaf []byte) bool {
	if len(f.seals) == 0 {
		return true
	}
	s := &f.seals[0]
	back := (s.Size - f.tree.size) * printSize
	return back > uint64(len(s.prints)) || bytes.HasPrefix(s.prints[uint64(len(s.prints))-back:], leaf[:printSize])
}

// checkSeal compares the tree with a seal of its size, if there is one.
func (f *Feed) checkSeal(emit func(Parcel) error) error {
	for len(f.seals) > 0 && f.seals[0].Size == f.tree.size {
		agrees := f.seals[0].Root == f.tree.root()
		if f.passSeal(); !agrees {
			if err := f.cut(f.tree.encodeEdge(), emit); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *Feed) passSeal() { f.tree, f.blind, f.seals = f.seals[0].tree, false, f.seals[1:] }

func (f *Feed) cut(edge []byte, emit func(Parcel) error) error {
	if emit == nil || f.first > f.tree.size {
		return nil
	}
	p := Parcel{First: f.first, Last: f.tree.size, Edge: edge}
	if !f.blind {
		seal, err := signTree(&f.tree, f.signer)
		if err != nil {
			return err
		}
		p.Seal = seal.Text
	}
	var err error
	if f.block != nil && bytes.Equal(f.frames, f.block.raw) {
		p.Block = bytes.Clone(f.block.packed)
	} else if p.Block, err = pack(f.frames); err != nil {
		return err
	}
	f.first, f.frames = f.tree.size+1, f.frames[:0]
	return emit(p)
}
