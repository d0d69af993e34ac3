package live

import (
	"slices"

	"wakebook/events"
)

// RunHost is the host of the calls that "wakebook run" records.
const RunHost = "run"

// Session is a recent session.
type Session struct {
	Workspace string   `msgpack:"w,omitempty"`
	Open      []Call   `msgpack:"o,omitempty"`
	Done      []Done   `msgpack:"d,omitempty"`
	Jobs      []string `msgpack:"j,omitempty"` // roots in which it has background jobs
}

// Call is one that was judged and is not known to be over.
type Call struct {
	ID       string   `msgpack:"i"`
	Subagent string   `msgpack:"s,omitempty"`
	Event    [16]byte `msgpack:"e"`
	Tool     string   `msgpack:"t,omitempty"`
	Asked    bool     `msgpack:"a,omitempty"`
	Roots    []string `msgpack:"r,omitempty"` // where it may write
}

// Done is the latest calls that are over in a subagent's work, or in the main agent's turn.
type Done struct {
	Subagent string   `msgpack:"s,omitempty"`
	Calls    []string `msgpack:"c"`
}

// MaxDone is how many of each agent's calls a Session remembers to be over.
const MaxDone = 64

// Over reports whether the call is among the latest that are over.
func (s *Session) Over(id string) bool {
	return slices.ContainsFunc(s.Done, func(d Done) bool { return slices.Contains(d.Calls, id) })
}

func (s *Session) markOver(subagent, id string) {
	i := slices.IndexFunc(s.Done, func(d Done) bool { return d.Subagent == subagent })
	if i < 0 {
		s.Done = keepLast(append(s.Done, Done{Subagent: subagent}), maxSubagents)
		i = len(s.Done) - 1
	}
	s.Done[i].Calls = keepLast(append(s.Done[i].Calls, id), MaxDone)
}

// Call returns the open call with that ID, or nil.
func (s *Session) Call(id string) *Call {
	if i := slices.IndexFunc(s.Open, func(c Call) bool { return c.ID == id }); i >= 0 {
		return &s.Open[i]
	}
	return nil
}

// Workspace is a folder that has restore points, or that sessions have worked in.
type Workspace struct {
	Point     [16]byte         `msgpack:"p"` // the latest
	PointSeq  uint64           `msgpack:"n,omitempty"`
	Latest    events.PointInfo `msgpack:"l"`
	WholeHead string           `msgpack:"h,omitempty"` // the commit checked out at the last whole point
	// Debt is the work of replaying the points since the last full listing, in entries.
	Debt int `msgpack:"d,omitempty"`
	// Unsettled says that a point failed or was cut short since the last whole
	// one, so a change found next may be older than it looks.
	Unsettled bool        `msgpack:"u,omitempty"`
	TooLarge  events.Time `msgpack:"t,omitempty"` // when it was last found to have too many files
	// Unseen has the calls after which such a point was, whose changes may therefore be found later.
	Unseen []events.Suspect `msgpack:"x,omitempty"`

	Writers  []Writer  `msgpack:"w,omitempty"`
	Jobs     []Job     `msgpack:"j,omitempty"`
	Restores []Restore `msgpack:"r,omitempty"` // started and not finished

	Policy    string     `msgpack:"f,omitempty"`
	Grants    []string   `msgpack:"g,omitempty"`
	Approvals []Approval `msgpack:"a,omitempty"`
}

// Known reports whether the journal has any event of the workspace.
func (s *State) Known(root string) bool {
	_, ok := s.workspaces.items[root]
	return ok
}

// Writer is an open call that may write in a workspace.
type Writer struct {
	events.Origin
	Event    [16]byte
	Since    events.Time
	Within   string
	Prompted bool // the person was asked about it, so it may not have begun at once, or at all
	Claim    events.Claim
}

// Job is a background job that may have changed a workspace since its last whole point.
type Job struct {
	Session string
	Kind    string
	Since   events.Time
	Ended   bool
}

// Restore is one that has started.
type Restore struct {
	Event  [16]byte
	Seq    uint64
	To     string
	Staged bool
}

// Approval is a person's leave for one call that has not been used yet.
type Approval struct {
	Event       [16]byte
	Since       events.Time
	CommandHash []byte
	Cwd         string
}
