package events

// Types of the events about one tool call.
const (
	TypeCallJudged          Type = "call.judged"
	TypeCallFinished        Type = "call.finished"
	TypePermissionRequested Type = "permission.requested"
	TypeCallApproved        Type = "call.approved"
	TypeRootGranted         Type = "root.granted"
)

// Decisions, in the words of the guard audit format.
const (
	Allowed           = "allowed"
	Blocked           = "blocked"
	BlockedHard       = "blocked-hard"
	Reported          = "reported"
	ApprovalRequested = "approval-requested"
	ApprovedDispatch  = "approved-dispatch"
	ApprovalRejected  = "approval-rejected"
	OtherDecision     = "other"
)

// Decisions lists every decision.
var Decisions = [...]string{Allowed, Reported, ApprovalRequested, ApprovedDispatch, ApprovalRejected, Blocked, BlockedHard, OtherDecision}

// CallJudged is recorded before a call runs, with the verdict on it.
type CallJudged struct {
	// Row is an imported row's identity. It is first so that the rest, which often repeats, compresses as one run.
	Row string `msgpack:"row,omitempty"`

	Decision string   `msgpack:"decision"`
	Findings []string `msgpack:"findings,omitempty"` // rule IDs
	Untimed  bool     `msgpack:"untimed,omitempty"`  // an imported row had no usable time

	Tool        string   `msgpack:"tool,omitempty"`
	Kind        string   `msgpack:"kind,omitempty"` // the tool's language or file operation
	Cwd         string   `msgpack:"cwd,omitempty"`  // when it is not the workspace
	Preview     string   `msgpack:"preview,omitempty"`
	Exact       bool     `msgpack:"exact,omitempty"`       // the recorded text is the whole call, with nothing cut or redacted
	Command     string   `msgpack:"command,omitempty"`     // redacted; only with auditIncludeCommand
	CommandHash []byte   `msgpack:"commandHash,omitempty"` // keyed
	Paths       []string `msgpack:"paths,omitempty"`       // named for writing
	Reads       []string `msgpack:"reads,omitempty"`       // named for reading

	Reasons []string `msgpack:"reasons,omitempty"` // one for each finding
	Waived  []string `msgpack:"waived,omitempty"`  // rules that a restore point made needless
	Waivers []string `msgpack:"waivers,omitempty"` // why, one for each
	Policy  string   `msgpack:"policy,omitempty"`  // fingerprint or version of the settings
	Status  string   `msgpack:"status,omitempty"`  // imported rows only
	Risk    string   `msgpack:"risk,omitempty"`    // imported rows only

	Claims     []Claim `msgpack:"claims,omitempty"`     // where it may write
	Background string  `msgpack:"background,omitempty"` // HostJob or ShellJob, if it leaves one running
	Within     string  `msgpack:"within,omitempty"`     // the run that started this agent, or the call whose code made this one
}

// CommandHash returns the part of a command's keyed hash that is kept.
func CommandHash(keyed Hash) []byte { return keyed[:16] }

// Kinds of background job.
const (
	HostJob  = "host"  // the host tracks it, and says at the end of a turn whether any are left
	ShellJob = "shell" // nobody tracks it
)

// Claim is the part of one root that a call may write to.
type Claim struct {
	Root     string   `msgpack:"root"`
	Paths    []string `msgpack:"paths,omitempty"`    // named, relative to Root; each includes what lies beneath
	Patterns []string `msgpack:"patterns,omitempty"` // named by a glob
	Arrivals []string `msgpack:"arrivals,omitempty"` // new paths that it moves in from outside; "." if it pops a git stash
	Bounded  bool     `msgpack:"bounded,omitempty"`  // it writes to nothing else
	Blind    bool     `msgpack:"blind,omitempty"`    // the point before it failed
}

// Runs reports whether the verdict leaves the host free to run the call.
func (c CallJudged) Runs() bool {
	return c.Decision != Blocked && c.Decision != BlockedHard && c.Decision != ApprovalRejected
}

// Outcomes of a call.
const (
	Succeeded   = "succeeded"
	Failed      = "failed"
	Interrupted = "interrupted"
	Ran         = "ran"       // the host does not say how it ended
	Denied      = "denied"    // the host says that it did not run
	Abandoned   = "abandoned" // the host never said
)

// CallFinished is recorded when a call is over. Its output is not.
type CallFinished struct {
	Outcome    string `msgpack:"outcome"`
	Tool       string `msgpack:"tool,omitempty"`
	ExitCode   *int   `msgpack:"exitCode,omitempty"`
	DurationMs int64  `msgpack:"durationMs,omitempty"`
	ClosedBy   string `msgpack:"closedBy,omitempty"`   // what ended a call that had no event of its own
	Unjudged   bool   `msgpack:"unjudged,omitempty"`   // no hook ran before it
	Answer     string `msgpack:"answer,omitempty"`     // ApprovedDispatch or ApprovalRejected, if the guard had asked
	Background string `msgpack:"background,omitempty"` // HostJob or ShellJob, if it runs on
}

// PermissionRequested is recorded when the host asks the person about a call.
type PermissionRequested struct {
	Tool string `msgpack:"tool"`
}

// CallApproved is a person's leave to run one exact call, once. Its cause is the verdict that asked.
type CallApproved struct {
	CommandHash []byte `msgpack:"commandHash"`
	Cwd         string `msgpack:"cwd,omitempty"`
}

// RootGranted adds a folder to a workspace's roots, or takes it away again.
type RootGranted struct {
	Root    string `msgpack:"root"`
	Revoked bool   `msgpack:"revoked,omitempty"`
}

func (CallJudged) EventType() Type          { return TypeCallJudged }
func (CallFinished) EventType() Type        { return TypeCallFinished }
func (PermissionRequested) EventType() Type { return TypePermissionRequested }
func (CallApproved) EventType() Type        { return TypeCallApproved }
func (RootGranted) EventType() Type         { return TypeRootGranted }

// Verdict is the part of a call.judged event that bulk readers need. Its
// fields point into the event.
type Verdict struct {
	Decision []byte
	Findings [][]byte
	Row      []byte
	Untimed  bool
}

// Read fills v from e without allocating, and reports whether e is a verdict.
func (v *Verdict) Read(e *Event) bool {
	if !e.Is(TypeCallJudged) {
		return false
	}
	*v = Verdict{Findings: v.Findings[:0]}
	c := cursor{rest: e.Data}
	for n := c.want(kindMap).num; n > 0 && !c.failed; n-- {
		switch string(c.str()) {
		case "decision":
			v.Decision = c.str()
		case "findings":
			for range c.want(kindArray).num {
				v.Findings = append(v.Findings, c.str())
			}
		case "row":
			v.Row = c.str()
		case "untimed":
			v.Untimed = c.want(kindBool).num == 1
		default:
			c.skip(1)
		}
	}
	return c.done()
}
