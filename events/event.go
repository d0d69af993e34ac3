package events

import (
	"crypto/rand"
	"strconv"
	"sync"
	"time"

	"github.com/oklog/ulid/v2"
)

// ID names an event. It says nothing of order: the sequence number does.
type ID = ulid.ULID

// Type says what happened, in the past tense.
type Type string

// Time is an instant, in microseconds since the Unix epoch.
type Time int64

// TimeOf converts a clock reading.
func TimeOf(t time.Time) Time { return Time(t.UnixMicro()) }

// Now reads the clock.
func Now() Time { return TimeOf(time.Now()) }

// UTC converts t for calendars and printing.
func (t Time) UTC() time.Time { return time.UnixMicro(int64(t)).UTC() }

// Sub returns the time from u to t.
func (t Time) Sub(u Time) time.Duration { return time.Duration(t-u) * time.Microsecond }

// MarshalJSON writes t in RFC 3339 form.
func (t Time) MarshalJSON() ([]byte, error) { return t.appendJSON(nil), nil }

func (t Time) appendJSON(b []byte) []byte {
	// The library has a fast path for RFC 3339, but not with a fixed number of decimals.
	at := t.UTC()
	b = at.AppendFormat(append(b, '"'), time.RFC3339)
	point := len(b) - 1 // in place of the Z
	b = strconv.AppendInt(b[:point], int64(1e6+at.Nanosecond()/1000), 10)
	b[point] = '.'
	return append(b, 'Z', '"')
}

// Origin says where an event happened and on whose behalf. Any part may be empty.
type Origin struct {
	Workspace string // absolute path
	Host      string
	Session   string
	Subagent  string
	Call      string
}

// Event is one fact in the journal.
type Event struct {
	Seq     uint64 // position in the journal, from 1; set when the event is appended
	ID      ID
	Time    Time
	Type    Type
	Version uint64
	Origin
	Cause ID     // the event that led to this one, or zero
	Data  []byte // the payload: one msgpack map
	// Leaf is set in a stub, which forget has put in place of a record. It is that record's leaf hash.
	Leaf []byte
}

// Payload is the typed body of an event.
type Payload interface{ EventType() Type }

// payloadVersion is the version of every payload defined so far. A payload may
// gain keys and keep its version; readers skip events of a later one.
const payloadVersion = 1

// New returns an event that happens now.
func New(origin Origin, payload Payload) *Event {
	return &Event{
		ID:      NewID(),
		Time:    Now(),
		Type:    payload.EventType(),
		Version: payloadVersion,
		Origin:  origin,
		Data:    Marshal(payload),
	}
}

// CausedBy records the event that led to e, and returns e.
func (e *Event) CausedBy(cause ID) *Event {
	e.Cause = cause
	return e
}

// Is reports whether e has the given type, in a version that this build reads.
func (e *Event) Is(t Type) bool { return e.Type == t && e.Version == payloadVersion }

// As returns the payload of e if it is a well-formed P. Events of other types
// and of later versions give false, so that a fold skips what it does not know.
func As[P Payload](e *Event) (P, bool) {
	var none P
	if !e.Is(none.EventType()) {
		return none, false
	}
	var p P
	if readCommon(e, &p) {
		return p, true
	}
	p = none
	err := Unmarshal(e.Data, &p)
	return p, err == nil
}

// Names made in the same millisecond count upwards, which costs no entropy and
// lets a bulk import's names compress.
var entropy = sync.OnceValue(func() *ulid.LockedMonotonicReader {
	return &ulid.LockedMonotonicReader{MonotonicReader: ulid.Monotonic(rand.Reader, 1)}
})

// NewID returns a fresh name.
func NewID() ID {
	for {
		// The only failure is a counter that overflows within one millisecond.
		if id, err := ulid.New(ulid.Now(), entropy()); err == nil {
			return id
		}
	}
}
