package events

import "bytes"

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
