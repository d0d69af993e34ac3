package events

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"sync"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// MaxRecord is the size limit of one encoded event.
const MaxRecord = 1 << 20

// A record is an array of envelopeFields values. The first is the sequence
// number, always nine bytes wide, so that it can be set under the journal's
// lock without encoding the event again. A stub has one more value, its leaf.
const (
	envelopeFields = 12
	seqEnd         = 10
	leafSize       = 32
	leafHeader     = 2
)

// ErrMalformed reports bytes that are not what this package writes.
var ErrMalformed = errors.New("malformed record")

type encoder struct {
	*msgpack.Encoder
	buf bytes.Buffer
}

var encoders = sync.Pool{New: func() any {
	e := new(encoder)
	e.Encoder = msgpack.NewEncoder(&e.buf)
	e.UseCompactInts(true)
	return e
}}

// encode appends to dst whatever write encodes. The values are this program's
// own and go to memory, so a failure is a bug.
func encode(dst []byte, write func(*encoder) error) []byte {
	enc := encoders.Get().(*encoder)
	defer encoders.Put(enc)
	enc.buf.Reset()
	if err := write(enc); err != nil {
		panic(fmt.Sprintf("encode msgpack: %v", err))
	}
	return append(dst, enc.buf.Bytes()...)
}

// Marshal encodes a struct of plain values as msgpack. It panics on a type
// that msgpack cannot hold.
func Marshal(v any) []byte {
	return encode(nil, func(enc *encoder) error { return enc.Encode(v) })
}

// Unmarshal decodes exactly one msgpack value into v. Declared lengths and
// nesting are checked first, because the library trusts both.
func Unmarshal(data []byte, v any) error {
	c := cursor{rest: data}
	if c.skip(0); !c.done() {
		return ErrMalformed
	}
	if err := msgpack.Unmarshal(data, v); err != nil {
		return fmt.Errorf("%w: %w", ErrMalformed, err)
	}
	return nil
}

// CheckData reports whether the payload is one msgpack map within the limits of a reader.
func (e *Event) CheckData() error {
	first, all := cursor{rest: e.Data}, cursor{rest: e.Data}
	if all.skip(0); first.next().kind != kindMap || !all.done() {
		return fmt.Errorf("%w: the payload of a %s event must be one map, with at most %d items in a list and %d levels",
			ErrMalformed, e.Type, maxItems, maxDepth)
	}
	return nil
}

// AppendRecord appends the stored form of e to dst.
func (e *Event) AppendRecord(dst []byte) []byte {
	cause := e.Cause[:]
	if e.Cause.IsZero() {
		cause = nil
	}
	fields := envelopeFields
	if e.Leaf != nil {
		fields++
	}
	dst = encode(dst, func(enc *encoder) error {
		return errors.Join(
			enc.EncodeArrayLen(fields),
			enc.EncodeUint64(e.Seq),
			enc.EncodeBytes(e.ID[:]),
			enc.EncodeInt(int64(e.Time)),
			enc.EncodeString(string(e.Type)),
			enc.EncodeUint(e.Version),
			enc.EncodeString(e.Workspace),
			enc.EncodeString(e.Host),
			enc.EncodeString(e.Session),
			enc.EncodeString(e.Subagent),
			enc.EncodeString(e.Call),
			enc.EncodeBytes(cause),
		)
	})
	if dst = append(dst, e.Data...); e.Leaf != nil {
		dst = append(append(dst, msgpcode.Bin8, leafSize), e.Leaf[:leafSize]...)
	}
	return dst
}

// RecordLeaf returns the leaf hash that a stub ends with, and nil for any other record.
func RecordLeaf(record []byte) []byte {
	at := len(record) - leafSize - leafHeader
	if at < seqEnd || record[0] != msgpcode.FixedArrayLow|(envelopeFields+1) || record[at] != msgpcode.Bin8 || record[at+1] != leafSize {
		return nil
	}
	return record[at+leafHeader:]
}

// RecordSeq returns the sequence number that a record starts with.
func RecordSeq(record []byte) (uint64, bool) {
	if len(record) < seqEnd || !msgpcode.IsFixedArray(record[0]) || record[1] != msgpcode.Uint64 {
		return 0, false
	}
	return binary.BigEndian.Uint64(record[2:]), true
}

// SetRecordSeq numbers a record that AppendRecord made.
func SetRecordSeq(record []byte, seq uint64) { binary.BigEndian.PutUint64(record[2:seqEnd], seq) }

// Decode replaces e with the envelope of record. Leaf and Data point into record,
// and Data is checked only when it is read. Decoding a run of records into one Event
// shares the strings that repeat.
func (e *Event) Decode(record []byte) error {
	seq, ok := RecordSeq(record)
	if e.Leaf = RecordLeaf(record); e.Leaf != nil {
		record = record[:len(record)-leafSize-leafHeader]
	}
	if !ok || e.Leaf == nil && record[0] != msgpcode.FixedArrayLow|envelopeFields {
		return ErrMalformed
	}
	c := cursor{rest: record[seqEnd:]}
	e.Seq = seq
	e.ID = c.id()
	e.Time = Time(c.want(kindInt).num)
	c.text((*string)(&e.Type))
	e.Version = c.want(kindInt).num
	c.text(&e.Workspace)
	c.text(&e.Host)
	c.text(&e.Session)
	c.text(&e.Subagent)
	c.text(&e.Call)
	e.Cause = c.id()
	e.Data = c.rest
	if c.failed || len(c.rest) == 0 {
		return ErrMalformed
	}
	return nil
}
