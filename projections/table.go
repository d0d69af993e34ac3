package projections

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"iter"
	"maps"
	"slices"

	bolt "go.etcd.io/bbolt"

	"wakebook/journal/disk"
)

var errRowDamaged = errors.New("a row of the projections fails its checksum")

// check panics on an error of the database, as bbolt itself does on a damaged
// page. Store.use recovers, and the file is built again.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

// bucket adds a checksum of key and value to each row, which bbolt does not.
type bucket struct {
	b *bolt.Bucket
	// These two are set in a view of the past.
	before uint64 // a listing hides each row whose key ends in this number or more
	onRead func()
}

func (b bucket) reading() *bolt.Bucket {
	if b.onRead != nil {
		b.onRead()
	}
	return b.b
}

func (b bucket) hides(key []byte) bool { return b.before != 0 && lastNumber(key) >= b.before }

func (b bucket) put(key, value []byte) {
	check(b.b.Put(key, binary.LittleEndian.AppendUint32(value, disk.Sum(key)^disk.Sum(value))))
}

// get returns nil if there is no such row. The result is good within the transaction.
func (b bucket) get(key []byte) []byte {
	if stored := b.reading().Get(key); stored != nil {
		return verified(key, stored)
	}
	return nil
}

func verified(key, stored []byte) []byte {
	n := len(stored) - disk.SumSize
	if n < 0 || binary.LittleEndian.Uint32(stored[n:]) != disk.Sum(key)^disk.Sum(stored[:n]) {
		panic(errRowDamaged)
	}
	return stored[:n:n]
}

// forward yields, in order, the rows whose key is prefix followed by from or more.
func (b bucket) forward(prefix, from string) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		c := b.reading().Cursor()
		for k, v := c.Seek([]byte(prefix + from)); k != nil; k, v = c.Next() {
			if v = verified(k, v); !bytes.HasPrefix(k, []byte(prefix)) || !b.hides(k) && !yield(k, v) {
				return
			}
		}
	}
}

// backward yields, last first, the rows whose key is prefix followed by a number below before.
func (b bucket) backward(prefix string, before uint64) iter.Seq2[[]byte, []byte] {
	if b.before != 0 {
		before = min(before, b.before)
	}
	return func(yield func(key, value []byte) bool) {
		c := b.reading().Cursor()
		start := c.Prev
		if k, _ := c.Seek([]byte(prefix + number(before))); k == nil {
			start = c.Last
		}
		for k, v := start(); k != nil; k, v = c.Prev() {
			if v = verified(k, v); !bytes.HasPrefix(k, []byte(prefix)) || !yield(k, v) {
				return
			}
		}
	}
}

// groups yields the start of each run of keys beneath prefix. head returns the start of a key's run.
func (b bucket) groups(prefix string, head func(key []byte) []byte) iter.Seq[string] {
	b.before = 0
	return func(yield func(string) bool) {
		for from, more := "", true; more; {
			more = false
			for key := range b.forward(prefix, from) {
				group := string(head(key))
				from = successor(group[len(prefix):])
				more = yield(group) && from != ""
				break
			}
		}
	}
}

// successor returns the least text that is greater than all that begin with prefix, or "" if there is none.
func successor(prefix string) string {
	for i := len(prefix) - 1; i >= 0; i-- {
		if prefix[i] != 0xff {
			return prefix[:i] + string([]byte{prefix[i] + 1})
		}
	}
	return ""
}

// move gives the rows whose key begins with one prefix another.
func (b bucket) move(from, to string) {
	var keys, values [][]byte
	for key, value := range b.forward(from, "") {
		keys, values = append(keys, slices.Clone(key)), append(values, slices.Clone(value))
	}
	for i, key := range keys {
		check(b.b.Delete(key))
		b.put(append([]byte(to), key[len(from):]...), values[i])
	}
}

// end is beyond every number in a key.
const end = ^uint64(0)

// number returns a part of a key that sorts as n does.
func number(n uint64) string { return string(binary.BigEndian.AppendUint64(nil, n)) }

const numberSize, digestSize = 8, 12

func lastNumber(key []byte) uint64 { return binary.BigEndian.Uint64(key[len(key)-numberSize:]) }

// digest returns a part of a key that stands for text of any length.
func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return string(sum[:digestSize])
}

// textKey returns a part of a key that begins as text does, for searches by prefix, and is of bounded length.
func textKey(text string) string {
	const readable = 4096
	if len(text) > readable {
		return text[:readable] + digest(text)
	}
	return text
}

// table is a bucket of rows of one type. Changes gather in memory until flush.
type table[T any] struct {
	bucket
	changed map[string]*T
	earlier func(key string) []byte // stands in for the bucket in a view of the past, where nothing is flushed
}

func newTable[T any](b bucket) table[T] { return table[T]{bucket: b, changed: map[string]*T{}} }

// row returns a flushed row, or the zero T.
func (t *table[T]) row(key string) T {
	switch {
	case t.earlier == nil:
		return decode[T](t.get([]byte(key)))
	case t.changed[key] != nil:
		return *t.changed[key]
	}
	return decode[T](t.earlier(key))
}

// edit returns the row to be changed, making it if need be.
func (t *table[T]) edit(key string) *T {
	row := t.changed[key]
	if row == nil {
		row = new(t.row(key))
		t.changed[key] = row
	}
	return row
}

func (t *table[T]) flush() { t.flushTo(func(string, []byte) {}) }

// flushTo shows each row to also, which must not keep it.
func (t *table[T]) flushTo(also func(key string, value []byte)) {
	var c coder
	for _, key := range slices.Sorted(maps.Keys(t.changed)) {
		value := encode(t.changed[key], &c)
		also(key, value)
		t.put([]byte(key), value)
	}
	clear(t.changed)
}

// all returns every flushed row.
func (t *table[T]) all() (rows []T) {
	for _, value := range t.forward("", "") {
		rows = append(rows, decode[T](value))
	}
	return rows
}
