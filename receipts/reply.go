package receipts

import (
	"encoding/json"
	"strings"
)

// PreToolUse is the only event of Claude Code and Codex that is answered with a ruling.
const PreToolUse = "PreToolUse"

// Approvable returns the reason of an Ask for a host that may have nobody to put it to.
func (a Answer) Approvable() string {
	if a.Verdict.IsZero() {
		return a.Reason + "\nIt was not recorded, so it cannot be approved; \"wakebook doctor\" says why."
	}
	return a.Reason + "\nDo not work around this. To let this exact call run once, the person runs \"wakebook guard approve " +
		a.Verdict.String() + "\" in their own terminal; then repeat the call unchanged."
}

// HookOutput returns an answer in the form that Claude Code and Codex share.
// It has no other keys: Codex runs the call if it meets one that it does not know.
func HookOutput(a Answer) []byte {
	type decision struct {
		Event    string `json:"hookEventName"`
		Decision string `json:"permissionDecision"`
		Reason   string `json:"permissionDecisionReason"`
	}
	type reply struct {
		// The host shows this to the person and never to the model.
		Message string    `json:"systemMessage,omitempty"`
		Output  *decision `json:"hookSpecificOutput,omitempty"`
	}
	out := reply{Message: strings.Join(a.Notices, "\n")}
	switch a.Ruling {
	case Ask:
		out.Output = &decision{PreToolUse, "ask", a.Reason}
	case Deny:
		out.Output = &decision{PreToolUse, "deny", a.Reason}
	}
	if out == (reply{}) {
		return nil
	}
	text, _ := json.Marshal(out) // strings always encode
	return append(text, '\n')
}
