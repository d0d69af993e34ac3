package events

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"strings"
)

// Types of the events that come only from a host's own log. No guard judged such a call, and no point surrounds it.
const (
	TypeSessionImported Type = "session.imported"
	TypeCallImported    Type = "call.imported"
	TypeCallAmended     Type = "call.amended"
	TypeTranscriptRead  Type = "transcript.read"
)

// SessionImported is the start of a session, or of a subagent, that no hook reported.
type SessionImported struct {
	Transcript string `msgpack:"transcript"`
	Version    string `msgpack:"version,omitempty"` // of the host, or of its log's format
	Parent     string `msgpack:"parent,omitempty"`  // the session or subagent that it came from
}

// Who refused a call.
const (
	RefusedByHook   = "hook"
	RefusedByPerson = "person"
	RefusedByHost   = "host" // by a rule, or because nobody could be asked
)

// CallResult is how a host's log says that a call ended.
type CallResult struct {
	Outcome    string `msgpack:"outcome,omitempty"` // empty if the log does not say
	ExitCode   *int   `msgpack:"exitCode,omitempty"`
	DurationMs int64  `msgpack:"durationMs,omitempty"` // from the call's record to its result's
	RefusedBy  string `msgpack:"refusedBy,omitempty"`
}

// CallImported is a call that no hook judged. Its fields mean what those of CallJudged do.
type CallImported struct {
	Tool        string   `msgpack:"tool"`
	Kind        string   `msgpack:"kind,omitempty"`
	Cwd         string   `msgpack:"cwd,omitempty"`
	Preview     string   `msgpack:"preview,omitempty"`
	Exact       bool     `msgpack:"exact,omitempty"`
	Command     string   `msgpack:"command,omitempty"`
	CommandHash []byte   `msgpack:"commandHash,omitempty"`
	Paths       []string `msgpack:"paths,omitempty"`
	Reads       []string `msgpack:"reads,omitempty"`
	CallResult  `msgpack:",inline"`
}

// CallAmended adds what a host's log knows to a call that the journal already has. Its time is the call's start.
type CallAmended struct {
	Tool       string `msgpack:"tool,omitempty"`
	CallResult `msgpack:",inline"`
}

// TranscriptRead follows what was imported from one log, and lets the next import pass over it.
type TranscriptRead struct {
	File      string   `msgpack:"file"`
	Size      int64    `msgpack:"size"`
	Modified  int64    `msgpack:"modified"` // nanoseconds
	Records   int      `msgpack:"records,omitempty"`
	Malformed int      `msgpack:"malformed,omitempty"`
	Resume    LogPlace `msgpack:"resume"`
}

// LogPlace is a line of a log after which no call is open. The zero LogPlace is the start.
type LogPlace struct {
	Offset    int64  `msgpack:"offset,omitempty"` // of the line, after decompression
	Check     uint32 `msgpack:"check,omitempty"`  // its CRC, which shows that the log was not rewritten
	Lines     int    `msgpack:"lines,omitempty"`  // this and the rest count up to and including it
	Records   int    `msgpack:"records,omitempty"`
	Malformed int    `msgpack:"malformed,omitempty"`
}

func (SessionImported) EventType() Type { return TypeSessionImported }
func (CallImported) EventType() Type    { return TypeCallImported }
func (CallAmended) EventType() Type     { return TypeCallAmended }
func (TranscriptRead) EventType() Type  { return TypeTranscriptRead }

// Imported reports whether e was taken from a host's log. It then tells of the past, and not that a hook ran.
func Imported(e *Event) bool {
	switch e.Type {
	case TypeSessionImported, TypeCallImported, TypeCallAmended, TypeTranscriptRead:
		return true
	case TypeInstructionLoaded, TypeSessionCompacted:
		// The mark is the payload's first key, so nothing need be decoded.
		c := cursor{rest: e.Data}
		return c.want(kindMap).num > 0 && bytes.Equal(c.str(), []byte("imported"))
	}
	return false
}

// Fact names something that both a hook and a host's log can tell of, so that it is recorded once.
type Fact [16]byte

// fact hashes what sets a fact apart within one agent's work.
func (o Origin) fact(kind byte, name string, n int64) Fact {
	var scratch [256]byte
	b := binary.AppendVarint(append(scratch[:0], kind), n)
	for _, text := range [...]string{o.Host, o.Session, o.Subagent, name} {
		b = append(binary.AppendUvarint(b, uint64(len(text))), text...)
	}
	sum := sha256.Sum256(b)
	return Fact(sum[:])
}

// StartFact names the start of a session or subagent.
func (o Origin) StartFact() Fact { return o.fact('s', "", 0) }

// The facts below have two names each. A hook has no clock in common with the
// log, and gives the time 0. The log gives its own time, as an ID may come twice.

// CallFact names a call. The "#N" that tells two open calls with one ID apart is not in the host's log.
func (o Origin) CallFact(at Time) Fact {
	id, _, _ := strings.Cut(o.Call, "#")
	return o.fact('c', id, int64(at))
}

// CompactionFact names a compaction.
func (o Origin) CompactionFact(at Time) Fact { return o.fact('k', "", int64(at)) }

// LoadFact names a receipt.
func (o Origin) LoadFact(load *InstructionLoaded, at Time) Fact {
	switch inferred := load.Evidence == EvidenceInferred; {
	case at == 0 && load.HostSeq != nil && !inferred:
		return o.fact('n', load.Path, *load.HostSeq)
	case at != 0 && inferred && (load.Reason == "" || load.Reason == ReasonUnmatched): // merged text may suggest other files on another day
		return o.fact('l', "", int64(at))
	case at != 0:
		return o.fact('l', load.Action+" "+load.Path, int64(at))
	}
	return o.fact('l', load.Path, 0)
}

// FactOf returns the fact that e tells of, if a host's log may tell of it too.
func FactOf(e *Event) (Fact, bool) {
	var at Time
	if Imported(e) {
		at = e.Time
	}
	switch e.Type {
	case TypeSessionStarted, TypeSubagentStarted, TypeSessionImported:
		return e.StartFact(), true
	case TypeCallJudged, TypeCallFinished, TypeCallImported, TypeCallAmended:
		return e.CallFact(at), e.Session != ""
	case TypeSessionCompacted:
		return e.CompactionFact(at), true
	case TypeInstructionLoaded:
		load, ok := As[InstructionLoaded](e)
		return e.LoadFact(&load, at), ok
	}
	return Fact{}, false
}
