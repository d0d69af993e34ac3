// Package dsh connects DeepSeek Harness. That host has no hooks of the usual
// kind, so a bundle that runs inside it sends payloads of our own design.
package dsh

import (
	"errors"
	"fmt"
	"time"

	"github.com/tidwall/gjson"

	"wakebook/events"
	"wakebook/receipts"
)

// Host is DeepSeek Harness.
type Host struct{}

// Name implements receipts.Host.
func (Host) Name() string { return "dsh" }

// shutdownPatience is our share of the five seconds that the host allows for its shutdown.
const shutdownPatience = 2 * time.Second

// name returns an ID, which may be a number.
func name(value gjson.Result) string { return events.Cut(value.String(), receipts.MaxName) }

// Parse implements receipts.Host.
func (h Host) Parse(payload gjson.Result, _ func(string) string) (*receipts.Report, error) {
	f := receipts.FieldsOf(payload)
	r := &receipts.Report{
		Event:  f["event"].Str,
		Origin: events.Origin{Host: h.Name(), Session: name(f["session"]), Subagent: name(f["subagent"])},
		Cwd:    f["cwd"].Str, Project: f["cwd"].Str,
	}
	switch r.Event {
	case "":
		return nil, errors.New("the hook's payload has no event: it should come from wakebook's bundle")
	case "ping":
		return r, nil
	case "tools/pre-execute":
		// A call is judged even with no session: the host allows one that no agent made.
		call, dir := readCall(f["call"], r.Cwd)
		if r.Starting, r.Cwd = &call, dir; !f["call"].Get("name").Exists() {
			return nil, errors.New("the tools/pre-execute payload names no tool")
		}
		return r, nil
	case "tools/result":
		call, dir := readCall(f["call"], r.Cwd)
		r.Ended, r.Cwd = []receipts.Ending{readEnding(call, receipts.FieldsOf(f["result"]))}, dir
		return r, nil
	case "instructions":
		r.Loads = Loads(f["source"], f["seq"].Int(), f["budget"].Str)
	case "agent/pre-step":
		r.WantsNews = true
	case "session/disposed":
		r.Fact, r.Patience = events.SessionEnded{}, shutdownPatience
	default:
		r.Fact = readFact(r.Event, r.Subagent != "", f)
	}
	if r.Session == "" {
		return nil, fmt.Errorf("the %.40q payload has no session", r.Event)
	}
	return r, nil
}

// readFact returns the event that a payload stands for, or nil.
func readFact(event string, subagent bool, f receipts.Fields) events.Payload {
	switch {
	case event == "session/created":
		return events.SessionStarted{Source: name(f["source"])}
	case event == "compaction/end":
		return events.SessionCompacted{}
	case event == "turn/start" && subagent:
		return events.SubagentStarted{}
	case event == "turn/end" && subagent:
		return events.SubagentEnded{}
	case event == "turn/start":
		return events.TurnStarted{Turn: name(f["turn"])}
	case event == "turn/end":
		return events.TurnEnded{Turn: name(f["turn"]), Jobs: int(f["jobs"].Int()), Failed: f["reason"].Str == "error"}
	}
	return nil
}

func readEnding(call receipts.Call, result receipts.Fields) receipts.Ending {
	end := receipts.Ending{Call: call, Outcome: events.Succeeded, Took: time.Duration(result["ms"].Int()) * time.Millisecond}
	// Only a shell's result has these fields. Another tool could put anything under their names.
	shell := call.Kind == "bash" || call.Kind == "pwsh"
	if code := int(result["exitCode"].Int()); shell && result["exitCode"].Type == gjson.Number {
		end.ExitCode = &code
	}
	switch {
	case !result["ran"].Bool():
		end.Outcome, end.Background, end.Unanswered = events.Denied, false, !result["rejected"].Bool()
	case result["code"].Str == "ABORTED", shell && (result["aborted"].Bool() || result["timedOut"].Bool()):
		end.Outcome = events.Interrupted
	case result["isError"].Bool():
		end.Outcome, end.Background = events.Failed, false
	case end.ExitCode != nil && *end.ExitCode != 0:
		end.Outcome = events.Failed
	}
	return end
}
