package receipts

import "wakebook/events"

// Fact returns the event that a payload stands for, where Claude Code and Codex spell it alike. Otherwise it returns nil.
func (f Fields) Fact(event string) events.Payload {
	switch event {
	case "SessionStart":
		return events.SessionStarted{Source: f.Name("source"), Model: f.Name("model"), Transcript: f.Text("transcript_path")}
	case "SessionEnd":
		return events.SessionEnded{Reason: f.Name("reason")}
	case "PostCompact":
		return events.SessionCompacted{Trigger: f.Name("trigger")}
	case "SubagentStart":
		return events.SubagentStarted{Kind: f.Name("agent_type")}
	case "SubagentStop":
		return events.SubagentEnded{Kind: f.Name("agent_type"), Transcript: f.Text("agent_transcript_path")}
	case "PermissionRequest":
		return events.PermissionRequested{Tool: f.Name("tool_name")}
	}
	return nil
}
