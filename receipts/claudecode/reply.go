package claudecode

import (
	"encoding/json"
	"strings"

	"wakebook/receipts"
)

type reply struct {
	// The host shows this to the person and never to the model.
	Message string    `json:"systemMessage,omitempty"`
	Output  *decision `json:"hookSpecificOutput,omitempty"`
}

type decision struct {
	Event    string `json:"hookEventName"`
	Decision string `json:"permissionDecision"`
	Reason   string `json:"permissionDecisionReason"`
}

// Reply implements receipts.Host.
func (Host) Reply(_ *receipts.Report, a receipts.Answer) []byte {
	out := reply{Message: strings.Join(a.Notices, "\n")}
	switch a.Ruling {
	case receipts.Ask:
		out.Output = &decision{preToolUse, "ask", a.Reason}
	case receipts.Deny:
		out.Output = &decision{preToolUse, "deny", a.Reason}
	}
	if out == (reply{}) {
		return nil
	}
	text, _ := json.Marshal(out) // strings always encode
	return append(text, '\n')
}
