// Package codex speaks the hook protocol of OpenAI's Codex.
package codex

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/tidwall/gjson"

	"wakebook/events"
	"wakebook/receipts"
)

// Host is Codex.
type Host struct{}

// Name implements receipts.Host.
func (Host) Name() string { return "codex" }

// ShortPatience is the longest that the host waits for a SessionEnd or Interrupt hook.
const ShortPatience = 3 * time.Second

// Parse implements receipts.Host.
func (h Host) Parse(payload gjson.Result, getenv func(string) string) (*receipts.Report, error) {
	f := receipts.FieldsOf(payload)
	recent := &tail{path: f.Text("transcript_path")}
	r := &receipts.Report{
		Event:     f.Text("hook_event_name"),
		Origin:    events.Origin{Host: h.Name(), Session: f.Name("session_id"), Subagent: f.Name("agent_id")},
		Cwd:       f.Text("cwd"),
		CannotAsk: true,
		Fate:      recent.fate,
	}
	switch r.Event {
	case "":
		return nil, errors.New("the hook's payload has no hook_event_name")
	case receipts.PreToolUse:
		call := readCall(f, recent)
		if r.Starting = &call; call.Tool == "" {
			return nil, errors.New("the PreToolUse payload has no tool_name")
		}
	case "PostToolUse":
		r.Ended = []receipts.Ending{readEnding(f, recent)}
	case "SessionEnd", "Interrupt":
		r.Patience = ShortPatience
		fallthrough
	default:
		r.Fact = readFact(r.Event, f)
	}
	// A call is judged even so: leaving out a field must not get it past the guard.
	if r.Session == "" && r.Starting == nil {
		return nil, fmt.Errorf("the %.40q payload has no session_id", r.Event)
	}
	if r.Event == "SubagentStart" || r.Event == "SessionStart" && f.Text("source") != "compact" {
		r.Loads = Instructions(Home(getenv), r.Cwd)
		for i := range r.Loads {
			r.Loads[i].Baseline = f.Text("source") != "resume"
		}
	}
	return r, nil
}

// readFact returns the event that a payload stands for, or nil if it is of no use to an audit.
func readFact(event string, f receipts.Fields) events.Payload {
	switch event {
	case "UserPromptSubmit":
		return events.TurnStarted{Turn: f.Name("turn_id"), Mode: f.Name("permission_mode")}
	case "Stop", "Interrupt":
		return events.TurnEnded{Turn: f.Name("turn_id"), Failed: event != "Stop"}
	}
	return f.Fact(event)
}

func readCall(f receipts.Fields, recent *tail) receipts.Call {
	c := ToolCall(f.Text("tool_name"), f["tool_input"])
	// A patch inside a command comes again under an ID of its own, but the transcript knows only the command's.
	parent := f.Name("parent_tool_use_id")
	c.Again = parent != "" && c.Kind == "patch"
	if c.ID = f.Name("tool_use_id"); c.Again {
		c.ID = parent
	}
	if c.Tool == shellTool && c.Kind != "other" {
		shell, terminal := recent.launch(c.ID)
		c.Kind, c.Typed = cmp.Or(launchedKind(shell), c.Kind), terminal
	}
	return c
}

// readEnding reads a PostToolUse payload. A command has one however it ended, and other tools only if they succeeded.
func readEnding(f receipts.Fields, recent *tail) receipts.Ending {
	end := receipts.Ending{Call: readCall(f, recent), Outcome: events.Succeeded}
	if end.Tool == shellTool {
		end.Outcome = events.Ran
		recent.completed(&end)
	}
	return end
}

// Reply implements receipts.Host. The host runs a call that is answered with "ask", so a question is a refusal.
func (Host) Reply(_ *receipts.Report, a receipts.Answer) []byte {
	if a.Ruling == receipts.Ask {
		a.Ruling, a.Reason = receipts.Deny, a.Approvable()
	}
	return receipts.HookOutput(a)
}
