package claudecode

import (
	"cmp"
	"strings"

	"wakebook/events"
	"wakebook/receipts"
)

// nestedReason is the host's word for a file that was loaded because a tool reached beneath it.
const nestedReason = "nested_traversal"

// readLoad reads an InstructionsLoaded payload. The host gives no digest, so the file is hashed as it now stands.
func readLoad(f receipts.Fields) events.InstructionLoaded {
	load := events.InstructionLoaded{
		Path: f.Text("file_path"), Scope: strings.ToLower(f.Text("memory_type")), Action: events.ActionSet,
		Reason: f.Text("load_reason"), Via: cmp.Or(f.Text("parent_file_path"), f.Text("trigger_file_path")), Evidence: events.EvidenceReported,
	}
	load.Baseline = load.Reason == "session_start" || load.Reason == "include" && f.Text("trigger_file_path") == ""
	if text, ok := receipts.ReadRegular(load.Path); ok && len(text) < receipts.MaxRead {
		load.Digest, load.Bytes = events.InstructionDigest(text), int64(len(text))
	}
	return load
}
