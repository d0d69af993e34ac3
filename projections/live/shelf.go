package live

import (
	"cmp"
	"encoding/binary"
	"maps"
	"slices"

	"wakebook/events"
	"wakebook/journal/disk"
)

// shelf is a map whose values stay encoded until they are asked for.
type shelf[T any] struct{ items map[string]item[T] }

type item[T any] struct {
	touched uint64 // the last event that changed it
	encoded []byte // nil once it has been changed
	value   *T
}

func (s *shelf[T]) peek(key string) *T {
	it, ok := s.items[key]
	if it.value == nil {
		it.value = new(T)
		if ok {
			_ = events.Unmarshal(it.encoded, it.value) // the file's checksum has vouched for it
			s.items[key] = it
		}
	}
	return it.value
}

// edit returns the value to be changed by event seq, making it if need be.
func (s *shelf[T]) edit(key string, seq uint64) *T {
	value := s.peek(key)
	if s.items == nil {
		s.items = map[string]item[T]{}
	}
	s.items[key] = item[T]{touched: seq, value: value}
	return value
}

// trim forgets the quarter that was touched longest ago, once there are more than limit.
func (s *shelf[T]) trim(limit int) {
	if len(s.items) <= limit {
		return
	}
	keys := slices.SortedFunc(maps.Keys(s.items), func(a, b string) int {
		return cmp.Or(cmp.Compare(s.items[a].touched, s.items[b].touched), cmp.Compare(a, b))
	})
	for _, key := range keys[:limit/4] {
		delete(s.items, key)
	}
}

func (s *shelf[T]) append(b []byte) []byte {
	b = binary.AppendUvarint(b, uint64(len(s.items)))
	for _, key := range slices.Sorted(maps.Keys(s.items)) {
		it := s.items[key]
		if it.encoded == nil {
			it.encoded = events.Marshal(it.value)
		}
		b = disk.AppendText(binary.AppendUvarint(disk.AppendText(b, key), it.touched), it.encoded)
	}
	return b
}

func (s *shelf[T]) read(f *disk.Fields) {
	n := f.Count()
	s.items = make(map[string]item[T], n)
	for range n {
		key := string(f.Text())
		s.items[key] = item[T]{touched: f.Uint(), encoded: f.Text()}
	}
}
