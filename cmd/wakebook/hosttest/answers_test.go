package hosttest

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestAgentGoesOnWhenRecordingFails(t *testing.T) {
	const message = "wakebook: recording failed: "
	r := newRig(t)
	r.write(r.store, "a file where the store's folder should be\n", 0o600)
	s := r.claude("get to work", script{"get to work": {
		bash("toolu_shell", "echo one > shell.txt"),
		{"toolu_write", "Write", object{"file_path": r.path("tool.txt"), "content": "two\n"}},
	}})
	s.result("toolu_shell", false)
	s.result("toolu_write", false)
	if got := r.read("shell.txt") + r.read("tool.txt"); got != "one\ntwo\n" {
		t.Errorf("the calls wrote %q", got)
	}
	if !slices.ContainsFunc(s.output, func(line hostLine) bool {
		return line.Type == "system" && line.Subtype == "informational" && strings.Contains(fmt.Sprint(line.Content), message)
	}) {
		t.Errorf("the user was not told: %+v", s.output)
	}
	if strings.Contains(strings.Join(s.requests, ""), message) {
		t.Error("the message for the user was sent to the model")
	}
}

func TestProtectedPathIsRefused(t *testing.T) {
	r := newRig(t)
	r.write(r.path("originals/scan.txt"), "the only copy\n", 0o644)
	r.write(r.config, toJSON(object{"guard": object{"protectedPaths": []string{r.path("originals")}}}), 0o600)
	s := r.claude("redo the scan", script{"redo the scan": {
		// The host itself refuses to overwrite a file that was not read.
		{"toolu_read", "Read", object{"file_path": r.path("originals/scan.txt")}},
		{"toolu_protected", "Write", object{"file_path": r.path("originals/scan.txt"), "content": "lost\n"}},
		{"toolu_beside", "Write", object{"file_path": r.path("scan.txt"), "content": "a new one\n"}},
	}})
	s.result("toolu_read", false)
	s.result("toolu_beside", false)
	if reason := s.result("toolu_protected", true); !strings.Contains(reason, "protected") || !strings.Contains(reason, "originals") {
		t.Errorf("the model was told only: %s", reason)
	}
	if got := r.read("originals/scan.txt"); got != "the only copy\n" {
		t.Errorf("the protected file holds %q", got)
	}
	if judged := r.log().find(t, "call.judged", "toolu_protected"); judged.Data.Decision != "blocked-hard" {
		t.Errorf("recorded as %+v", judged)
	}
}
