package journal

import (
	"encoding/binary"
	"errors"
	"fmt"

	"wakebook/events"
)

// maxParcelSpan bounds the numbers in one parcel: a page, and the events that were lost since a seal.
const maxParcelSpan = PageSize + sealSpan

// ErrBadParcel reports a parcel that no Feed would make.
var ErrBadParcel = errors.New("malformed parcel")

func appendFrame(frames []byte, r *Record) []byte {
	le := binary.LittleEndian
	return append(le.AppendUint32(le.AppendUint32(frames, uint32(len(r.Bytes))), r.Sum), r.Bytes...)
}

// open expands p into m, and checks its form. It returns its seal, which is zero if it has none.
func (p *Parcel) open(m *blockMemory, key string) (seal Seal, err error) {
	bad := func(why string) (Seal, error) { return Seal{}, fmt.Errorf("%w: %s", ErrBadParcel, why) }
	if p.First == 0 || p.Last < p.First || p.Last-p.First >= maxParcelSpan {
		return bad("its range is impossible")
	}
	if p.Seal != "" {
		if seal, err = ParseSeal(p.Seal); err != nil || seal.Size != p.Last || !seal.SignedBy([]string{key}) {
			return bad("its seal is not the machine's seal of its last event")
		}
	}
	if len(p.Block) > maxPacked || m.unpack(p.Block, 0, 0) != nil {
		return bad("its block cannot be expanded")
	}
	if len(m.bad) > 0 {
		return bad("a frame holds no record")
	}
	var e events.Event
	last := p.First - 1
	for i := range m.records {
		r := &m.records[i]
		if r.Seq <= last || r.Seq > p.Last || e.Decode(r.Bytes) != nil {
			return bad("a record is malformed or out of order")
		}
		last = r.Seq
	}
	if last != p.Last && p.Seal == "" {
		return bad("it ends with neither a record nor a seal")
	}
	return seal, nil
}
