// Package claudecode speaks the hook protocol of Claude Code.
package claudecode

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"wakebook/events"
	"wakebook/receipts"
)

// Host is Claude Code.
type Host struct{}

// Name implements receipts.Host.
func (Host) Name() string { return "claude-code" }

// sessionEndPatience is the host's default time-out for a SessionEnd hook.
const sessionEndPatience = 1500 * time.Millisecond

// Parse implements receipts.Host.
func (h Host) Parse(payload gjson.Result, getenv func(string) string) (*receipts.Report, error) {
	f := receipts.FieldsOf(payload)
	r := &receipts.Report{
		Event:   f.Text("hook_event_name"),
		Origin:  events.Origin{Host: h.Name(), Session: f.Name("session_id"), Subagent: f.Name("agent_id")},
		Cwd:     f.Text("cwd"),
		Project: getenv("CLAUDE_PROJECT_DIR"),
	}
	// Without a terminal the host refuses what it would have asked about.
	r.Unattended = strings.HasPrefix(getenv("CLAUDE_CODE_ENTRYPOINT"), "sdk") || f.Text("permission_mode") == "dontAsk"
	switch r.Event {
	case "":
		return nil, errors.New("the hook's payload has no hook_event_name")
	case receipts.PreToolUse:
		call := readCall(f)
		if r.Starting = &call; call.Tool == "" {
			return nil, errors.New("the PreToolUse payload has no tool_name")
		}
	case "PostToolUse", "PostToolUseFailure", "PermissionDenied":
		r.Ended = []receipts.Ending{readEnding(r.Event, f)}
	case "PostToolBatch":
		for _, call := range f["tool_calls"].Array() {
			r.Ended = append(r.Ended, receipts.Ending{Call: readCall(receipts.FieldsOf(call)), Outcome: events.Denied, Inferred: true})
		}
	case "InstructionsLoaded":
		r.Loads = []events.InstructionLoaded{readLoad(f)}
	case "SessionEnd":
		r.Patience = sessionEndPatience
		fallthrough
	default:
		r.Fact = readFact(r.Event, f)
	}
	// A call is judged even so: leaving out a field must not get it past the guard.
	if r.Session == "" && r.Starting == nil {
		return nil, fmt.Errorf("the %.40q payload has no session_id", r.Event)
	}
	return r, nil
}

// readFact returns the event that a payload stands for, or nil if it is of no use to an audit.
func readFact(event string, f receipts.Fields) events.Payload {
	switch event {
	case "UserPromptSubmit":
		return events.TurnStarted{Turn: f.Name("prompt_id"), Mode: f.Name("permission_mode")}
	case "Stop", "StopFailure":
		return events.TurnEnded{Turn: f.Name("prompt_id"), Jobs: len(f["background_tasks"].Array()), Failed: event != "Stop"}
	case "SubagentStop":
		// Compaction reports the end of helpers that have no type and never started.
		if f.Text("agent_type") == "" {
			return nil
		}
	}
	return f.Fact(event)
}

func readEnding(event string, f receipts.Fields) receipts.Ending {
	end := receipts.Ending{Call: readCall(f), Outcome: events.Failed, Took: time.Duration(f["duration_ms"].Int()) * time.Millisecond}
	switch response := f["tool_response"]; {
	case event == "PermissionDenied":
		end.Outcome, end.Background = events.Denied, false
	case f["is_interrupt"].Bool() || response.Get("interrupted").Bool():
		end.Outcome = events.Interrupted
	case event == "PostToolUse":
		end.Outcome = events.Succeeded
		end.Background = end.Background || response.Get("backgroundTaskId").Str != ""
	default:
		end.ExitCode = exitCode(f.Text("error"))
	}
	return end
}

// exitCode returns the code that a command's error text begins with, if any.
func exitCode(text string) *int {
	line, _, _ := strings.Cut(text, "\n")
	number, said := strings.CutPrefix(line, "Exit code ")
	if code, err := strconv.Atoi(number); said && err == nil {
		return &code
	}
	return nil
}
