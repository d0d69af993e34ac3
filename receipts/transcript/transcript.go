// Package transcript reads the logs that agent hosts keep of their sessions.
// It has what the hosts share: finding a log's owner, streaming its lines, and
// joining calls with their results. Each host's package supplies a Format.
package transcript

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"wakebook/events"
	"wakebook/receipts"
)

// Format is what is known of one host's logs.
type Format interface {
	Name() string
	// LogFolders returns where the host keeps its logs.
	LogFolders(getenv func(string) string, home string) []string
	// LogHead returns the session that a line opens, or nil. It fails with a *VersionError.
	LogHead(line Object) (*Head, error)
	// LogParser returns a reader of one log, which gives what it finds to s.
	LogParser(s *Stream) Parser
}

// Parser takes each line that is a JSON object, and passes over those that it does not know.
type Parser interface{ Line(line Object) }

// Head says whose log this is.
type Head struct {
	Session  string
	Subagent string // set in a subagent's log, whose Session is then its parent
	Parent   string // what it was forked from or started by
	// Needs are the logs of other sessions that the host reads to resume this one.
	Needs   []string
	Cwd     string
	Project bool // the host takes Cwd itself for the project folder
	Started events.Time
	Version string
	// Generation tells apart the logs that a host keeps of one session. The highest is the current one.
	Generation int
	Inherited  int64 // how many of its first records are copies of its parent's
}

// VersionError reports a log in a format that this build does not know.
type VersionError struct{ Host, Version string }

func (e *VersionError) Error() string {
	return fmt.Sprintf("it is a %s log of format %s, which this version of wakebook cannot read", e.Host, e.Version)
}

// Record is one thing that a log tells of. It holds no prompt and no output.
// With none of Call, Loads, Whole and Compacted, it is the start of its Head.
type Record struct {
	*Head
	Time      events.Time
	Call      *Call
	Loads     []events.InstructionLoaded
	Whole     bool // Loads, which may be none, replace all that went before
	Compacted *events.SessionCompacted
	Size      int // of the line that it may keep in memory
}

// Call is one use of a tool, with its result if the log has that.
type Call struct {
	receipts.Call
	Dir    string // where it ran, if not in the session's folder
	Result events.CallResult
}

// Bounds on the calls that wait for their results. Past them, the oldest is given without one.
const (
	maxOpen      = 1024
	maxOpenBytes = 16 << 20
)

// Stream is a parser's view of the log that is being read.
type Stream struct {
	Path    string
	Resumed bool // earlier lines were passed over
	// Unsettled is set by a parser while it holds something back, so that no later reading resumes there.
	Unsettled bool

	head     *Head
	now      events.Time
	open     []*Record
	held     int
	lineSize int
	switched bool // the log has more than one session
	rewind   bool
	records  int
	visit    func(*Record)
}

// Head returns the session whose lines are being read.
func (s *Stream) Head() *Head { return s.head }

// Switch starts another session's lines.
func (s *Stream) Switch(head *Head) {
	if head.Session != s.head.Session || head.Subagent != s.head.Subagent {
		s.flush()
		s.head, s.switched = head, true
		s.At(head.Started)
		s.give(&Record{Head: head, Time: s.now})
	}
}

// At sets the time of what follows. A line without one takes that of the last.
func (s *Stream) At(t events.Time) {
	if t > 0 {
		s.now = t
	}
}

// Rewind has a resumed log read again from its start, for a parser that needs what came before.
func (s *Stream) Rewind() { s.rewind = true }

func (s *Stream) give(r *Record) {
	s.records += max(1, len(r.Loads))
	s.visit(r)
}

// Loaded gives the receipts of one record.
func (s *Stream) Loaded(loads []events.InstructionLoaded) {
	if len(loads) > 0 {
		s.give(&Record{Head: s.head, Time: s.now, Loads: loads, Size: s.lineSize})
	}
}

// LoadedAll gives the receipts of a record that has every file in force, so that any other is gone.
func (s *Stream) LoadedAll(loads []events.InstructionLoaded) {
	s.records += len(loads)
	s.visit(&Record{Head: s.head, Time: s.now, Loads: loads, Whole: true, Size: s.lineSize})
}

// Compacted says that the model's context was replaced with a summary.
func (s *Stream) Compacted(trigger string) {
	s.give(&Record{Head: s.head, Time: s.now, Compacted: &events.SessionCompacted{Trigger: trigger}})
}

// Begin holds a call until its result comes. The call may point into the line.
func (s *Stream) Begin(call receipts.Call, dir string) {
	if call.ID == "" || call.Tool == "" {
		return
	}
	if earlier := s.find(call.ID); earlier >= 0 {
		if was := s.open[earlier].Call; was.Tool == call.Tool && was.Command == call.Command && was.Path == call.Path {
			return // the host wrote it twice
		}
		s.release(earlier)
	}
	for len(s.open) == maxOpen || len(s.open) > 0 && s.held+s.lineSize > maxOpenBytes {
		s.release(0)
	}
	s.open = append(s.open, &Record{Head: s.head, Time: s.now, Call: &Call{Call: call, Dir: dir}, Size: s.lineSize})
	s.held += s.lineSize
}

func (s *Stream) find(id string) int {
	return slices.IndexFunc(s.open, func(r *Record) bool { return r.Call.ID == id })
}

// Open returns the call that waits under that ID, or nil.
func (s *Stream) Open(id string) *Call {
	if i := s.find(id); i >= 0 {
		return s.open[i].Call
	}
	return nil
}

// End gives a call with its result. It does nothing if no such call waits.
func (s *Stream) End(id string, result events.CallResult) {
	if i := s.find(id); i >= 0 {
		if result.DurationMs == 0 {
			result.DurationMs = max(0, s.now.Sub(s.open[i].Time).Milliseconds())
		}
		s.open[i].Call.Result = result
		s.release(i)
	}
}

func (s *Stream) release(i int) {
	r := s.open[i]
	s.open = slices.Delete(s.open, i, i+1)
	s.held -= r.Size
	s.give(r)
}

func (s *Stream) flush() {
	for len(s.open) > 0 {
		s.release(0)
	}
}

// Exited returns the result of a command that ended with a code.
func Exited(code int) events.CallResult {
	if code == 0 {
		return events.CallResult{Outcome: events.Succeeded, ExitCode: &code}
	}
	return events.CallResult{Outcome: events.Failed, ExitCode: &code}
}

// Refused returns the result of a call that never ran.
func Refused(by string) events.CallResult {
	return events.CallResult{Outcome: events.Denied, RefusedBy: by}
}

// TimeOf reads a time in RFC 3339 form or in milliseconds. It gives 0 for anything else.
func TimeOf(j JSON) events.Time {
	const year9999 = 253402300799999
	if text := j.Text(); text != "" {
		t, err := time.Parse(time.RFC3339, text)
		if err != nil {
			t, _ = events.ParseTime(text, time.UTC)
		}
		return max(0, events.TimeOf(t))
	}
	if ms, ok := j.Int(); ok && ms > 0 && ms <= year9999 {
		return events.Time(ms * 1000)
	}
	return 0
}

// name bounds an ID or a name as the hooks do, so that both give the same one.
func name(text string) string { return strings.Clone(events.Cut(text, receipts.MaxName)) }
