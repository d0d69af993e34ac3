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

// preToolUse is the only event that is answered with a ruling.
const preToolUse = "PreToolUse"

// maxName bounds an ID or a name, which is repeated in every event and kept in the hook's cache.
const maxName = 256

// fields is a JSON object. As in the host, the last of two equal keys counts.
type fields map[string]gjson.Result

func fieldsOf(object gjson.Result) fields {
	f := fields{}
	if object.IsObject() {
		object.ForEach(func(key, value gjson.Result) bool {
			f[key.Str] = value
			return true
		})
	}
	return f
}

// text returns a string field, or "" for one of any other type.
func (f fields) text(key string) string { return f[key].Str }

// name returns a string field that should be short.
func (f fields) name(key string) string { return events.Cut(f.text(key), maxName) }

// Parse implements receipts.Host.
func (h Host) Parse(payload gjson.Result, getenv func(string) string) (*receipts.Report, error) {
	f := fieldsOf(payload)
	r := &receipts.Report{
		Event:   f.text("hook_event_name"),
		Origin:  events.Origin{Host: h.Name(), Session: f.name("session_id"), Subagent: f.name("agent_id")},
		Cwd:     f.text("cwd"),
		Project: getenv("CLAUDE_PROJECT_DIR"),
	}
	switch r.Event {
	case "":
		return nil, errors.New("the hook's payload has no hook_event_name")
	case preToolUse:
		call := readCall(f)
		if r.Starting = &call; call.Tool == "" {
			return nil, errors.New("the PreToolUse payload has no tool_name")
		}
	case "PostToolUse", "PostToolUseFailure", "PermissionDenied":
		r.Ended = []receipts.Ending{readEnding(r.Event, f)}
	case "PostToolBatch":
		for _, call := range f["tool_calls"].Array() {
			r.Ended = append(r.Ended, receipts.Ending{Call: readCall(fieldsOf(call)), Outcome: events.Denied, Inferred: true})
		}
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
func readFact(event string, f fields) events.Payload {
	switch event {
	case "SessionStart":
		return events.SessionStarted{Source: f.text("source"), Model: f.text("model"), Transcript: f.text("transcript_path")}
	case "SessionEnd":
		return events.SessionEnded{Reason: f.text("reason")}
	case "PostCompact":
		return events.SessionCompacted{Trigger: f.text("trigger")}
	case "UserPromptSubmit":
		return events.TurnStarted{Turn: f.text("prompt_id"), Mode: f.text("permission_mode")}
	case "Stop", "StopFailure":
		return events.TurnEnded{Turn: f.text("prompt_id"), Jobs: len(f["background_tasks"].Array()), Failed: event != "Stop"}
	case "SubagentStart":
		return events.SubagentStarted{Kind: f.text("agent_type")}
	case "SubagentStop":
		// Compaction reports the end of helpers that have no type and never started.
		if f.text("agent_type") != "" {
			return events.SubagentEnded{Kind: f.text("agent_type"), Transcript: f.text("agent_transcript_path")}
		}
	case "PermissionRequest":
		return events.PermissionRequested{Tool: f.text("tool_name")}
	case "InstructionsLoaded":
		return events.InstructionLoaded{
			Path: f.text("file_path"), Scope: strings.ToLower(f.text("memory_type")), Reason: f.text("load_reason"),
			Via: f.text("parent_file_path") + f.text("trigger_file_path"), Evidence: "reported",
		}
	}
	return nil
}

func readEnding(event string, f fields) receipts.Ending {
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
		line, _, _ := strings.Cut(f.text("error"), "\n")
		number, said := strings.CutPrefix(line, "Exit code ")
		if code, err := strconv.Atoi(number); said && err == nil {
			end.ExitCode = &code
		}
	}
	return end
}
