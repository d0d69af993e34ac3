// Package receipts is what wakebook needs of an agent host: reading what it
// reports, and answering in its own terms. Each host has a subpackage.
package receipts

import (
	"time"

	"github.com/tidwall/gjson"

	"wakebook/events"
)

// Host is all that is known of one agent host.
type Host interface {
	// Name is the host's name on the command line and in events.
	Name() string
	// Parse reads one hook payload. getenv is the hook's environment.
	Parse(payload gjson.Result, getenv func(string) string) (*Report, error)
	// Reply returns what the hook prints before it exits with code 0. r is nil if the payload could not be read.
	Reply(r *Report, a Answer) []byte
}

// Report is one hook payload, in terms that no longer depend on the host. It
// holds no prompt and no output. A Report with nothing to record is valid.
type Report struct {
	Event string // the host's name for the occasion
	events.Origin
	Cwd     string
	Project string // the host's project folder, if it names one

	Fact     events.Payload // an event about the session, a turn or a subagent
	Starting *Call          // the call that waits for a verdict
	Ended    []Ending
	// Loads are instruction receipts, in the host's order. They may come alone or with any of the above.
	Loads []events.InstructionLoaded

	CannotAsk  bool // the host puts no question to the person, so an Ask refuses the call
	Unattended bool // it may have nobody to put one to
	// Fate, if set, looks in the host's own records for the end of an open call that
	// was judged at since. Of one that is not over, Background says that it runs on.
	Fate func(id, tool string, since time.Time) (end Ending, over bool)

	// WantsNews says that a turn is about to begin, and that the host can pass the Answer's News to the agent.
	WantsNews bool

	// Patience is how long the host waits for this hook, if that is unusually short.
	Patience time.Duration
}

// Call is one use of a tool.
type Call struct {
	ID, Tool string
	Kind     string // as stored in a call.judged event

	Command                string
	Path, Pattern, Include string
	Content                string // what a file tool puts in
	NamesOnly              bool   // a search that prints no file content
	Background             bool   // the host lets it run on
	Typed                  bool   // the agent may type into it later, and no hook sees that
	Again                  bool   // the host has asked about this ID before, as part of a larger call

	Within  string   // the call whose code made this one
	Earlier []string // what the same shell has run before; not nil if it lasts between calls
}

// Ending is a host's word that a call is over.
type Ending struct {
	Call
	Outcome  string
	Inferred bool // the host lists the call as over, and reported no run of it
	// Unanswered says of a denied call that no person refused it.
	Unanswered bool
	ExitCode   *int
	Took       time.Duration
}

// Ruling is what the guard wants of the host. There is none that approves a
// call: that would skip the person's own permission prompt.
type Ruling uint8

// Rulings.
const (
	Silent Ruling = iota
	Ask
	Deny
)

// Answer is what a hook has to say.
type Answer struct {
	Ruling  Ruling
	Reason  string    // for the agent and the person
	Verdict events.ID // the event that a person can approve, if it was recorded
	Notices []string  // for the person alone
	News    string    // for the agent, before its turn
}
