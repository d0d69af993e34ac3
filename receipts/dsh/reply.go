package dsh

import (
	"encoding/json"
	"slices"
	"strings"
	"unicode"

	"wakebook/receipts"
)

// reply is the Answer of bundle/types.js.
type reply struct {
	Decision string   `json:"decision"`
	Reason   string   `json:"reason,omitempty"`
	Refusal  string   `json:"refusal,omitempty"`
	Notices  []string `json:"notices,omitempty"`
	Earlier  []string `json:"earlier,omitempty"`
	News     string   `json:"news,omitempty"`
}

// Reply implements receipts.Host. It is never empty, so that the bundle can tell a pass from a crash.
func (Host) Reply(r *receipts.Report, a receipts.Answer) []byte {
	out := reply{Decision: "pass", Reason: a.Reason, Notices: a.Notices, News: a.News}
	switch {
	case r == nil:
		// The bundle's payloads are well formed, so this one is too large. That must not get a call past the guard.
		out.Decision, out.Reason = "ask", "wakebook could not read this call, and so could not judge it."
	case a.Ruling == receipts.Deny:
		out.Decision = "deny"
	case a.Ruling == receipts.Ask:
		out.Decision, out.Refusal = "ask", a.Approvable()
	}
	if r != nil && r.Starting != nil && r.Starting.Earlier != nil {
		out.Earlier = remember(r.Starting)
	}
	text, _ := json.Marshal(out) // strings always encode
	return append(text, '\n')
}

// Bounds on what is remembered of a lasting shell.
const (
	maxEarlier      = 256
	maxEarlierBytes = 256 << 10
)

// forgotten stands for the commands that no longer fit. In either shell it moves to a folder that is not known.
const forgotten = `cd "$(forgotten)"`

// remember returns a lasting shell's earlier commands once call has run, or nil if they stay as they are.
func remember(call *receipts.Call) []string {
	if !mayAlterShell(call.Command) {
		return nil
	}
	all, size := append(slices.Clip(call.Earlier), call.Command), 0
	for i, command := range slices.Backward(all) {
		if size += len(command); size > maxEarlierBytes || len(all)-i > maxEarlier {
			return append([]string{forgotten}, all[i+1:]...)
		}
	}
	return all
}

// mayAlterShell errs towards yes. It only keeps plain commands from using up the bounds.
func mayAlterShell(command string) bool {
	if strings.ContainsAny(command, "={") {
		return true
	}
	for word := range strings.FieldsFuncSeq(command, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`;&|()"'\`, r) }) {
		switch strings.ToLower(word) {
		case "cd", "cd..", "pushd", "popd", "unset", "unalias", "read", "for", "source", ".", "eval", "set", "shopt",
			"chdir", "sl", "set-location", "push-location", "pop-location":
			return true
		}
	}
	return false
}
