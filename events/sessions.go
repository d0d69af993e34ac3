package events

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
	Trigger string `msgpack:"trigger,omitempty"`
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

// InstructionLoaded says that an instruction file entered a session. Its text is not recorded.
type InstructionLoaded struct {
	Path     string `msgpack:"path"` // as the host reported it
	Scope    string `msgpack:"scope,omitempty"`
	Reason   string `msgpack:"reason,omitempty"`
	Via      string `msgpack:"via,omitempty"` // the file that included or triggered it
	Evidence string `msgpack:"evidence"`      // "reported": the host said so
}

func (SessionStarted) EventType() Type    { return TypeSessionStarted }
func (SessionEnded) EventType() Type      { return TypeSessionEnded }
func (SessionCompacted) EventType() Type  { return TypeSessionCompacted }
func (TurnStarted) EventType() Type       { return TypeTurnStarted }
func (TurnEnded) EventType() Type         { return TypeTurnEnded }
func (SubagentStarted) EventType() Type   { return TypeSubagentStarted }
func (SubagentEnded) EventType() Type     { return TypeSubagentEnded }
func (InstructionLoaded) EventType() Type { return TypeInstructionLoaded }
