package export

import (
	"bytes"
	"cmp"
	"strings"

	"wakebook/events"
)

// Call is what any of the events about a tool call says of it. They share their keys.
type Call struct {
	Tool       string   `msgpack:"tool"`
	Kind       string   `msgpack:"kind"`
	Decision   string   `msgpack:"decision"`
	Answer     string   `msgpack:"answer"`
	Findings   []string `msgpack:"findings"`
	Reasons    []string `msgpack:"reasons"`
	Waived     []string `msgpack:"waived"`
	Policy     string   `msgpack:"policy"`
	Preview    string   `msgpack:"preview"`
	Command    string   `msgpack:"command"` // the preview, if no more was recorded
	Paths      []string `msgpack:"paths"`
	Reads      []string `msgpack:"reads"`
	Outcome    string   `msgpack:"outcome"`
	ExitCode   *int     `msgpack:"exitCode"`
	DurationMs int64    `msgpack:"durationMs"`
}

// CallOf reads an event about a tool call. The answer to a question counts as a decision.
func CallOf(e *events.Event) (c Call, ok bool) {
	switch e.Type {
	case events.TypeCallJudged, events.TypeCallFinished, events.TypeCallImported, events.TypeCallAmended, events.TypePermissionRequested:
		ok = e.Is(e.Type) && events.Unmarshal(e.Data, &c) == nil
	}
	c.Decision, c.Command = cmp.Or(c.Decision, c.Answer), cmp.Or(c.Command, c.Preview)
	return c, ok
}

// Gravity ranks events for those who watch them.
type Gravity int

// From the least to the most grave.
const (
	Routine   Gravity = iota
	Noted             // the guard had findings, and the call went ahead
	Doubtful          // the guard asked, or something could not be recorded
	Stopped           // the guard or the person refused a call
	Forbidden         // a call that no setting allows
)

// GravityOf ranks an event, given what it says of a call.
func GravityOf(e *events.Event, c *Call) Gravity {
	switch c.Decision {
	case events.BlockedHard:
		return Forbidden
	case events.Blocked, events.ApprovalRejected:
		return Stopped
	case events.ApprovalRequested:
		return Doubtful
	case events.Reported, events.ApprovedDispatch:
		return Noted
	}
	if strings.HasSuffix(string(e.Type), ".failed") || e.Type == events.TypeJournalRepaired {
		return Doubtful
	}
	return Routine
}

// payloadOf returns the payload within the JSON form of an event. Quotes in the strings before it are escaped, so the first match is the key.
func payloadOf(line []byte) []byte {
	_, data, _ := bytes.Cut(line, []byte(`,"data":`))
	return data[:len(data)-1]
}

// idText returns an ID as JSON has it, which is empty for none.
func idText(id events.ID) string {
	if id.IsZero() {
		return ""
	}
	return id.String()
}
