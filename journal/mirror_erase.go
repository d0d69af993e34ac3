package journal

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"wakebook/events"
	"wakebook/journal/disk"
)

// erases reports whether a forget could have made stub of e. A stub only states its
// leaf hash, so without this a machine could put any event in the place of another.
func erases(stub, e *events.Event) bool {
	if stub.ID != e.ID || stub.Time != e.Time || stub.Cause != e.Cause {
		return false
	}
	if stub.Type == events.TypeEventErased {
		return !strings.HasPrefix(string(e.Type), "forget.")
	}
	if stub.Type != e.Type || stub.Origin != e.Origin && stub.Origin != (events.Origin{Workspace: e.Workspace}) {
		return false
	}
	switch e.Type {
	case events.TypePointTaken, events.TypePointListed, events.TypeRestoreStarted, events.TypeRestoreListed:
		return true // sessions are taken out of these all over
	case events.TypeCallJudged:
		if judged, ok := events.As[events.CallJudged](e); ok && judged.Within != "" {
			left, _ := events.As[events.CallJudged](stub)
			judged.Within = ""
			return bytes.Equal(events.Marshal(left), events.Marshal(judged))
		}
	}
	return stub.Version == e.Version && bytes.Equal(stub.Data, e.Data)
}

// Settle puts the stubs that parcels have brought in the place of their records, and returns how many it
// replaced. The mirror must by now have the forget.listed events: a stub that none names replaces
// nothing, and gives ErrDiverged. purge removes what was derived from the records. If it is interrupted, it can be run again.
func (m *Mirror) Settle(purge func() error) (erased int, err error) {
	if err := m.Flush(); err != nil {
		return 0, err
	}
	stashed, err := m.stashed()
	if err != nil || len(stashed) == 0 {
		return 0, err
	}
	stubs, unnamed, err := m.vouched(stashed)
	if err != nil {
		return 0, err
	}
	segments, err := m.j.segments()
	if err != nil {
		return 0, err
	}
	seqs := slices.Sorted(maps.Keys(stubs))
	for _, s := range slices.Backward(segments) {
		at, _ := slices.BinarySearch(seqs, s.first)
		if at == len(seqs) {
			continue
		}
		n, err := m.replace(s, stubs)
		if err != nil {
			return erased, err
		}
		erased, seqs = erased+n, seqs[:at]
	}
	if err := cmp.Or(m.j.removeLeftovers(), purge()); err != nil {
		return erased, err
	}
	if err := disk.RemoveAll(m.stashPath()); err != nil || unnamed == 0 {
		return erased, err
	}
	return erased, fmt.Errorf("%w: event %d was replaced with a stub that no forget names", ErrDiverged, unnamed)
}

// vouched returns the stubs that a forget named last for their event, and an event whose stub was never named, or 0.
func (m *Mirror) vouched(stashed []Record) (stubs map[uint64]*Record, unnamed uint64, err error) {
	waiting, named, from := map[events.Hash]*Record{}, map[*Record]bool{}, uint64(math.MaxUint64)
	for i := range stashed {
		waiting[sha256.Sum256(stashed[i].Bytes)], from = &stashed[i], min(from, stashed[i].Seq)
	}
	stubs = map[uint64]*Record{}
	err = m.j.Reader().Range(from, math.MaxUint64, func(e *events.Event, _ *Record) error {
		if e.Type != events.TypeForgetListed {
			return nil
		}
		listed, _ := events.As[events.ForgetListed](e)
		for i, seq := range listed.Seqs[:min(len(listed.Seqs), len(listed.Stubs))] {
			if stub := waiting[listed.Stubs[i]]; stub != nil && stub.Seq == seq {
				stubs[seq], named[stub] = stub, true
			} else {
				delete(stubs, seq)
			}
		}
		return nil
	})
	for _, stub := range waiting {
		if !named[stub] {
			unnamed = max(unnamed, stub.Seq)
		}
	}
	return stubs, unnamed, err
}

// replace writes a segment again with the stubs in it, unless it has them all.
func (m *Mirror) replace(s segment, stubs map[uint64]*Record) (replaced int, err error) {
	var data []byte
	for p := range m.j.pieces(s, allDurable, place{}) {
		if p.err != nil {
			return 0, p.err
		}
		if p.broken != "" || len(p.bad) > 0 {
			return 0, &Damage{File: m.j.Path(p.file), Problem: "the mirror is damaged, so an erasure cannot be applied to it"}
		}
		for i := range p.records {
			r := &p.records[i]
			if stub := stubs[r.Seq]; stub != nil && !bytes.Equal(stub.Bytes, r.Bytes) {
				r = stub
				replaced++
			}
			data = appendFrame(data, r)
		}
	}
	if replaced == 0 {
		return 0, nil
	}
	records := splitFrames(data, s.first, 0, allDurable).records
	return replaced, disk.Replace(m.j.segmentPath(s.first, closedExt), func(w io.Writer) error { return writeClosed(w, data, records) })
}
