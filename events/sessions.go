package events

import (
	"crypto/sha1"
	"encoding/hex"
)

// Types of the events that frame an agent's work.
const (
	TypeSessionStarted    Type = "session.started"
	TypeSessionEnded      Type = "session.ended"
	TypeSessionCompacted  Type = "session.compacted"
	TypeTurnStarted       Type = "turn.started"
	TypeTurnEnded         Type = "turn.ended"
	TypeSubagentStarted   Type = "subagent.started"
	TypeSubagentEnded     Type = "subagent.ended"
	TypeInstructionLoaded Type = "instruction.loaded"
)

// SessionStarted is recorded each time a host starts or resumes a session.
type SessionStarted struct {
	Source     string `msgpack:"source,omitempty"` // startup, resume, fork, clear, compact or run
	Model      string `msgpack:"model,omitempty"`
	Transcript string `msgpack:"transcript,omitempty"` // where the host keeps the conversation
}

// SessionEnded is recorded when a host leaves a session in good order.
type SessionEnded struct {
	Reason string `msgpack:"reason,omitempty"`
}

// SessionCompacted is recorded when the host replaces the model's context with a summary.
type SessionCompacted struct {
	Imported bool   `msgpack:"imported,omitempty"` // first: see Imported
	Trigger  string `msgpack:"trigger,omitempty"`
}

// TurnStarted is recorded for each prompt. The prompt itself is not.
type TurnStarted struct {
	Turn string `msgpack:"turn,omitempty"`
	Mode string `msgpack:"mode,omitempty"` // the host's permission mode
}

// TurnEnded is recorded when the agent stops and waits for the person.
type TurnEnded struct {
	Turn   string `msgpack:"turn,omitempty"`
	Jobs   int    `msgpack:"jobs,omitempty"` // background jobs that the host knows to be running
	Failed bool   `msgpack:"failed,omitempty"`
}

// SubagentStarted is recorded when a session starts a subagent.
type SubagentStarted struct {
	Kind string `msgpack:"kind,omitempty"`
}

// SubagentEnded is recorded when a subagent stops.
type SubagentEnded struct {
	Kind       string `msgpack:"kind,omitempty"`
	Transcript string `msgpack:"transcript,omitempty"`
}

// What a receipt says of its file.
const (
	ActionSet     = "set"
	ActionReplace = "replace"
	ActionRemove  = "remove"
)

// How a receipt is known.
const (
	EvidenceReported = "reported" // the host named the file
	EvidenceInferred = "inferred" // we repeated the host's search
)

// What a host's size budget did to a file.
const (
	BudgetCut     = "cut"
	BudgetDropped = "dropped" // none of it entered the session
)

// InstructionLoaded is a receipt: an instruction file entered or left a session. Its text is not recorded.
type InstructionLoaded struct {
	Imported bool `msgpack:"imported,omitempty"` // first: see Imported

	Path     string `msgpack:"path"`            // as the host reported it
	File     string `msgpack:"file,omitempty"`  // the absolute path without links, if Path is not that
	Scope    string `msgpack:"scope,omitempty"` // in the host's words
	Action   string `msgpack:"action,omitempty"`
	Baseline bool   `msgpack:"baseline,omitempty"` // one of the files that the session began with
	HostSeq  *int64 `msgpack:"hostSeq,omitempty"`  // the number of the host's own record

	Digest    string `msgpack:"digest,omitempty"`    // see InstructionDigest
	Delivered bool   `msgpack:"delivered,omitempty"` // Digest is of the text as the model got it, not of the file
	Budget    string `msgpack:"budget,omitempty"`
	Bytes     int64  `msgpack:"bytes,omitempty"` // the size of what Digest covers, if known
	Kept      int64  `msgpack:"kept,omitempty"`  // how much of a cut file entered, if known

	Reason   string `msgpack:"reason,omitempty"`
	Via      string `msgpack:"via,omitempty"` // the file that included or triggered it
	Evidence string `msgpack:"evidence"`
}

// ReasonUnmatched marks the receipt for recorded text that no file accounts for any longer. Its path is a guess.
const ReasonUnmatched = "unmatched"

// SetDelivered gives a receipt the digest of the text that the model got.
func (l *InstructionLoaded) SetDelivered(text string) {
	l.Digest, l.Bytes, l.Delivered = InstructionDigest([]byte(text)), int64(len(text)), true
}

// InstructionDigest returns the SHA-1 of text in hex. DeepSeek Harness reports
// that, so using it everywhere lets receipts be compared across hosts. It tells
// versions apart and is no defence against a forger.
func InstructionDigest(text []byte) string {
	sum := sha1.Sum(text)
	return hex.EncodeToString(sum[:])
}

func (SessionStarted) EventType() Type    { return TypeSessionStarted }
func (SessionEnded) EventType() Type      { return TypeSessionEnded }
func (SessionCompacted) EventType() Type  { return TypeSessionCompacted }
func (TurnStarted) EventType() Type       { return TypeTurnStarted }
func (TurnEnded) EventType() Type         { return TypeTurnEnded }
func (SubagentStarted) EventType() Type   { return TypeSubagentStarted }
func (SubagentEnded) EventType() Type     { return TypeSubagentEnded }
func (InstructionLoaded) EventType() Type { return TypeInstructionLoaded }
