package store

import (
	"encoding/binary"
	"slices"
	"sort"
	"sync"
)

// A rowSet counts row keys in about ten bytes each, and is safe for concurrent use.
//
// It tells keys apart by 80 bits, so that the chance of confusing any two of ten
// million is under one in ten billion. Sixteen choose a shard, which keeps the
// rest in order. Shards grow one at a time, so memory never doubles at a stroke.
type rowSet [1 << 16]rowShard

type rowShard struct {
	sync.Mutex
	keys []uint64
}

// find locks the key's shard, and returns the place just after any equal keys.
func (s *rowSet) find(key rowKey) (shard *rowShard, rest uint64, after int, found bool) {
	shard, rest = &s[binary.LittleEndian.Uint16(key[:])], binary.LittleEndian.Uint64(key[2:])
	shard.Lock()
	// Keys are hashes, so a key's value all but gives its place, and few cache lines are read.
	keys := shard.keys
	guess := int(rest >> 32 * uint64(len(keys)) >> 32)
	from, to := guess, guess
	for step := 2; from > 0 && keys[from-1] > rest; step *= 2 {
		from, to = max(from-step, 0), from
	}
	for step := 2; to < len(keys) && keys[to] <= rest; step *= 2 {
		from, to = to, min(to+step, len(keys))
	}
	after = from + sort.Search(to-from, func(i int) bool { return keys[from+i] > rest })
	return shard, rest, after, after > 0 && keys[after-1] == rest
}

func (s *rowSet) has(key rowKey) bool {
	shard, _, _, found := s.find(key)
	shard.Unlock()
	return found
}

// add counts key once more.
func (s *rowSet) add(key rowKey) {
	shard, rest, after, _ := s.find(key)
	defer shard.Unlock()
	if n := len(shard.keys); n == cap(shard.keys) {
		shard.keys = append(make([]uint64, 0, n+n/8+8), shard.keys...) // append alone would double it
	}
	shard.keys = slices.Insert(shard.keys, after, rest)
}

// take counts key once less, and reports whether it was there.
func (s *rowSet) take(key rowKey) bool {
	shard, _, after, found := s.find(key)
	defer shard.Unlock()
	if found {
		shard.keys = slices.Delete(shard.keys, after-1, after)
	}
	return found
}
