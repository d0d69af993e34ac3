package store

import (
	"hash/maphash"

	"wakebook/events"
)

// hashIndex finds a content by its hash. It is an open-addressed table of places
// in the history's contents, counted from 1: a map would hold every hash a second time.
type hashIndex struct {
	seed  maphash.Seed
	slots []int32 // a power of two of them, at most half in use
}

// slot returns the one that has hash, or else the empty one where it belongs.
func (x *hashIndex) slot(contents []content, hash events.Hash) *int32 {
	for at := maphash.Bytes(x.seed, hash[:]); ; at++ {
		if slot := &x.slots[at&uint64(len(x.slots)-1)]; *slot == 0 || contents[*slot-1].hash == hash {
			return slot
		}
	}
}

// intern returns the place of a content, which it adds if it is new.
func (h *history) intern(hash events.Hash) int32 {
	if x := &h.byHash; 2*len(h.contents) >= len(x.slots) {
		*x = hashIndex{seed: maphash.MakeSeed(), slots: make([]int32, max(2*len(x.slots), 16))}
		for i := range h.contents {
			*x.slot(h.contents, h.contents[i].hash) = int32(i + 1)
		}
	}
	slot := h.byHash.slot(h.contents, hash)
	if *slot == 0 {
		h.contents = append(h.contents, content{hash: hash})
		*slot = int32(len(h.contents))
	}
	return *slot - 1
}

// named yields every content that an event names, dropped or not.
func (h *history) named(yield func(events.Hash) bool) {
	for i := range h.contents {
		if !yield(h.contents[i].hash) {
			return
		}
	}
}
