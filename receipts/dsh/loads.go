package dsh

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"wakebook/events"
)

// Loads returns the receipts in the source of a session's message number seq. budget is
// the line that the host puts ahead of the message's text if files did not fit, or "":
//
//	Workspace instruction budget 65536 bytes: omitted A, B; truncated C from 70000 to 65000 bytes
func Loads(source gjson.Result, seq int64, budget string) (loads []events.InstructionLoaded) {
	if source.Get("kind").Str != "agent-instructions" {
		return nil
	}
	base := events.InstructionLoaded{Baseline: source.Get("baseline").Bool(), HostSeq: &seq, Evidence: events.EvidenceReported}
	_, budget, _ = strings.Cut(budget, " bytes")
	omitted, truncated, _ := strings.Cut(strings.Replace(budget, ": truncated ", "; truncated ", 1), "; truncated ")
	if omitted, ok := strings.CutPrefix(omitted, ": omitted "); ok {
		for path := range strings.SplitSeq(omitted, ", ") {
			load := base
			load.Path, load.Action, load.Budget = path, events.ActionSet, events.BudgetDropped
			loads = append(loads, load)
		}
	}
	for _, change := range source.Get("changes").Array() {
		load := base
		load.Path, load.Scope = change.Get("path").Str, change.Get("scope").Str
		load.Action, load.Digest = change.Get("action").Str, change.Get("digest").Str
		if load.Path == "" {
			continue
		}
		// The host cuts at most one file, and drops those before it.
		if sizes, ok := strings.CutPrefix(truncated, load.Path+" from "); ok {
			load.Budget = events.BudgetCut
			_, _ = fmt.Sscanf(sizes, "%d to %d", &load.Bytes, &load.Kept) // a size may stay unknown
		}
		loads = append(loads, load)
	}
	return loads
}
