package journal

import (
	"bytes"
	"fmt"

	"wakebook/events"
)

// maxProblems bounds a report; one flipped byte can spoil many checks.
const maxProblems = 100

// VerifyOptions names what, from outside the store, it must agree with.
type VerifyOptions struct {
	Against *Seal   // a seal kept elsewhere, which the journal must extend
	Key     string  // the public key that must have signed; else the store's own
	Visit   Visitor // is shown every event
}

// Report is what Verify found.
type Report struct {
	Events    uint64
	Sealed    uint64 // events under the latest seal
	Seals     int
	Erased    int // events that forget has replaced with stubs
	TornBytes int64
	Problems  []Damage
	More      int // problems beyond those listed
}

// Add records a problem.
func (r *Report) Add(d Damage) {
	if len(r.Problems) == maxProblems {
		r.More++
		return
	}
	r.Problems = append(r.Problems, d)
}

// Verify reads the whole journal and checks its checksums, its numbering, the
// root of every seal, and the signature of the latest, which covers all the
// events of the others, and that forget named each stub. No Eraser may run
// meanwhile. An error means that it could not look.
func (j *Journal) Verify(opts VerifyOptions) (*Report, error) {
	v := verifier{Report: new(Report), against: opts.Against}
	// The head, the seals, the keys and the events are read in that order. Each is
	// written after the ones that follow it, so a writer at work causes no mismatch.
	m := j.readHead().seal
	seals, err := j.readSeals(0)
	keys := []string{opts.Key}
	if err == nil && opts.Key == "" {
		keys, err = j.PublicKeys()
	}
	if err != nil {
		return nil, fmt.Errorf("read the seals: %w", err)
	}
	v.loadSeals(seals, m, keys, opts.Key != "")
	if v.against != nil && !v.against.SignedBy(keys) {
		v.Add(Damage{Problem: "the given seal was not signed by this store's key: the seal was altered, it is another store's, or this store was signed again"})
	}

	r := j.Reader()
	r.OnDamage = v.Add
	v.compare(nil)
	var stubs stubAudit
	err = r.After(Cursor{}, func(e *events.Event, rec *Record) error {
		v.Events++
		v.record(rec)
		stubs.visit(e, rec, v.Report)
		if opts.Visit != nil {
			return opts.Visit(e, rec)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	v.TornBytes = r.TornBytes
	stubs.finish(v.Report)
	v.reportChanged()
	if v.Sealed > max(v.last, r.Acknowledged()) { // else the scan has said so
		v.Add(Damage{Seq: v.last + 1, Problem: fmt.Sprintf("the latest seal covers %d events, but %s", v.Sealed, missing(v.last+1, v.Sealed))})
	}
	if v.against != nil {
		v.Add(Damage{Problem: fmt.Sprintf("the given seal covers %d events, and this journal does not hold them all", v.against.Size)})
	}
	return v.Report, nil
}

type verifier struct {
	*Report
	against *Seal    // until it has been compared
	stored  []Record // seals not reached yet
	next    storedSeal
	hasNext bool

	last    uint64 // the highest event number seen
	tree    tree
	from    uint64   // first event since the last seal
	changed []Damage // events since then whose hash is not the one noted
}

func (v *verifier) loadSeals(found frames, m mark, keys []string, pinned bool) {
	for _, bad := range found.bad {
		v.Add(Damage{File: sealsFile, Offset: bad.from, Problem: "a seal is missing or fails its checksum"})
	}
	v.stored, v.Seals, v.from = found.records, len(found.records), 1
	if v.Seals > 0 {
		rec := v.stored[v.Seals-1]
		if s, ok := decodeSeal(rec); ok && s.SignedBy(keys) {
			v.Sealed = s.Size
		} else if ok {
			whose := "this store's key"
			if pinned {
				whose = "the given key"
			}
			v.Add(Damage{File: sealsFile, Offset: rec.Offset, Problem: "the latest seal was not signed by " + whose})
		}
	} else if pinned {
		v.Add(Damage{File: sealsFile, Problem: "there is no seal for the given key to vouch for"})
	}
	if m.seq > 0 && (v.Seals == 0 || v.stored[v.Seals-1].Seq < m.seq) {
		v.Add(Damage{File: sealsFile, Offset: m.offset, Problem: fmt.Sprintf("the seal over %d events is missing or damaged", m.seq)})
	}
	v.advance()
}

// advance makes the next stored seal the one to check against.
func (v *verifier) advance() {
	for v.hasNext = false; !v.hasNext && len(v.stored) > 0; v.stored = v.stored[1:] {
		s, ok := decodeSeal(v.stored[0])
		if v.hasNext = ok && s.Size >= v.next.Size; v.hasNext {
			v.next = s
		} else {
			v.Add(Damage{File: sealsFile, Offset: v.stored[0].Offset, Problem: "a seal is malformed or out of order"})
		}
	}
}

func (v *verifier) record(rec *Record) {
	v.last = max(v.last, rec.Seq)
	// After a gap, which the scan has reported, there is no root to compare until
	// the next seal. The prints still tell which events were changed.
	for v.hasNext && v.next.Size < rec.Seq {
		v.reportChanged()
		v.pass()
	}
	leaf := leafOf(rec.Bytes)
	if v.hasNext && len(v.changed) < maxProblems {
		prints := v.next.prints
		if back := v.next.Size - rec.Seq; back < uint64(len(prints)/printSize) &&
			!bytes.HasPrefix(prints[uint64(len(prints))-(back+1)*printSize:], leaf[:printSize]) {
			v.changed = append(v.changed, placed(rec, fmt.Sprintf("event %d was changed after it was sealed", rec.Seq)))
		}
	}
	if rec.Seq == v.tree.size+1 {
		v.tree.add(leaf)
		v.compare(rec)
	}
}

func (v *verifier) reportChanged() {
	for _, d := range v.changed {
		v.Add(d)
	}
}

// compare checks the tree against any seal of its size. rec is its last record.
func (v *verifier) compare(rec *Record) {
	if v.against != nil && v.against.Size == v.tree.size {
		if v.against.Root != v.tree.root() {
			v.Add(Damage{Problem: fmt.Sprintf("events 1 to %d are not the ones that the given seal covers: history was rewritten", v.tree.size)})
		}
		v.against = nil
	}
	for v.hasNext && v.next.Size == v.tree.size {
		if v.next.Root != v.tree.root() {
			v.reportChanged()
			if len(v.changed) == 0 && rec != nil {
				d := placed(rec, fmt.Sprintf("events %d to %d do not match their seal", v.from, v.tree.size))
				d.Seq = v.from
				v.Add(d)
			}
		}
		v.pass()
	}
}

// pass goes on from the next seal's own tree, so that one change is reported once.
func (v *verifier) pass() {
	v.tree, v.from, v.changed = v.next.tree, v.next.Size+1, nil
	v.advance()
}

func placed(rec *Record, problem string) Damage {
	return Damage{File: rec.File, Offset: rec.Offset, Seq: rec.Seq, Problem: problem}
}
