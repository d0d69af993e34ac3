package journal

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

// Subtree stands in a proof for the Count events from number First on. Count is
// a power of two, and divides the number of events before First.
type Subtree struct {
	First, Count uint64
	Hash         tlog.Hash
}

// LeafOf returns the hash that a record adds to the tree.
func LeafOf(record []byte) tlog.Hash { return leafOf(record) }

// Proof rebuilds a seal's tree from left to right, out of records and the subtrees
// between them. If it ends with the seal's root, the seal covers those records.
type Proof struct{ t tree }

// Size returns the number of events that have been accounted for.
func (p *Proof) Size() uint64 { return p.t.size }

// Root returns what a seal over those events must say.
func (p *Proof) Root() tlog.Hash { return p.t.root() }

// AddRecord accounts for the next event.
func (p *Proof) AddRecord(record []byte) { p.t.add(leafOf(record)) }

// AddSubtree accounts for the next events, and reports whether s can stand there.
func (p *Proof) AddSubtree(s Subtree) bool {
	if s.First != p.t.size+1 || bits.OnesCount64(s.Count) != 1 || p.t.size%s.Count != 0 || p.t.size+s.Count < p.t.size {
		return false
	}
	p.t.graft(s.Hash, bits.TrailingZeros64(s.Count), nil)
	return true
}

// ErrUnsealed reports a journal that has no seal under a key of its own.
var ErrUnsealed = errors.New("the journal has no seal")

// LatestSeal returns the newest stored seal that one of the journal's public keys signed. It writes nothing.
func (j *Journal) LatestSeal() (Seal, error) {
	keys, err := j.PublicKeys()
	if err != nil {
		return Seal{}, err
	}
	for _, from := range slices.Compact([]int64{j.readHead().seal.offset, 0}) {
		found, err := j.readSeals(from)
		if err != nil {
			return Seal{}, err
		}
		if last := newestSeal(found.records, keys); last.Text != "" {
			return last.Seal, nil
		}
	}
	return Seal{}, ErrUnsealed
}

// SignerOf returns the public key, among the journal's, that signed s, or "".
func (j *Journal) SignerOf(s Seal) (string, error) {
	keys, err := j.PublicKeys()
	for _, key := range keys {
		if s.SignedBy([]string{key}) {
			return key, nil
		}
	}
	return "", err
}

// Sign returns text, which ends with a newline, as a signed note, and the public
// key that checks it. A text that began with the store's origin could pass for a seal.
func (j *Journal) Sign(text string) (signed, key string, err error) {
	signer, err := j.signer()
	if err != nil {
		return "", "", err
	}
	raw, err := note.Sign(&note.Note{Text: text}, signer)
	if err == nil {
		key, err = j.SignerOf(Seal{Origin: signer.Name(), Text: string(raw)})
	}
	return string(raw), key, err
}

// Prove returns the subtrees that, with the records that each shows to its
// argument in rising order, make up the tree of seal. None of them spans one of
// the sizes in stops, so the proof also shows that seal extends seals of those
// sizes. The work grows with the records shown, and with the logarithm of the
// rest. each is called a second time if the cached nodes turn out to be wrong.
func (j *Journal) Prove(seal Seal, stops []uint64, each func(show func(seq uint64, record []byte) error) error) ([]Subtree, error) {
	for _, trust := range []bool{true, false} {
		p := prover{reader: j.Reader(), cache: nodeCache{j: j}, trust: trust, stops: slices.Sorted(slices.Values(stops))}
		if from, ok := j.landmark(seal.Size); ok && trust {
			p.tail = j.readOpen(from.Segment, allDurable, from.Offset).records
		}
		err := each(func(seq uint64, record []byte) error {
			if seq <= p.Size() || seq > seal.Size {
				return &Damage{Seq: seq, Problem: fmt.Sprintf("event %d is out of order", seq)}
			}
			err := p.bridge(seq - 1)
			p.AddRecord(record)
			return err
		})
		if err == nil {
			err = p.bridge(seal.Size)
		}
		if p.cache.close(); err != nil || p.Root() == seal.Root {
			return p.subtrees, err
		}
	}
	return nil, &Damage{Problem: "the journal's events are not the ones that its latest seal covers, so none can be proved"}
}

type prover struct {
	Proof
	reader   *Reader
	tail     []Record // the last events, if they could be read by themselves
	cache    nodeCache
	trust    bool     // in the cache
	stops    []uint64 // not passed yet
	subtrees []Subtree
}

// bridge accounts for the events up to last with the fewest subtrees.
func (p *prover) bridge(last uint64) error {
	for done := p.Size(); done < last; done = p.Size() {
		for len(p.stops) > 0 && p.stops[0] <= done {
			p.stops = p.stops[1:]
		}
		end := last
		if len(p.stops) > 0 {
			end = min(end, p.stops[0])
		}
		level := min(bits.TrailingZeros64(done), bits.Len64(end-done)-1)
		hash, err := p.node(level, done>>level)
		if err != nil {
			return err
		}
		p.subtrees = append(p.subtrees, Subtree{First: done + 1, Count: 1 << level, Hash: hash})
		p.t.graft(hash, level, nil)
	}
	return nil
}

// node returns the hash of node n of a level. A missing event was sealed as an empty record.
func (p *prover) node(level int, n uint64) (tlog.Hash, error) {
	if level == 0 {
		if len(p.tail) > 0 {
			if i := n + 1 - p.tail[0].Seq; i < uint64(len(p.tail)) && p.tail[i].Seq == n+1 {
				return leafOf(p.tail[i].Bytes), nil
			}
		}
		record, err := p.reader.record(n + 1)
		return leafOf(record), err
	}
	if level >= cachedLevel && p.trust {
		if hash, ok := p.cache.get(level, n); ok {
			return hash, nil
		}
	}
	left, err := p.node(level-1, 2*n)
	if err != nil {
		return left, err
	}
	right, err := p.node(level-1, 2*n+1)
	if err != nil {
		return right, err
	}
	hash := tlog.NodeHash(left, right)
	p.cache.put(level, n, hash)
	return hash, nil
}
