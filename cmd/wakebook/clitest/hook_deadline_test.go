package clitest

import (
	"path/filepath"
	"testing"

	"wakebook/journal/disk"
)

func TestAHookThatIsHeldUpStillAnswers(t *testing.T) {
	a := startedAgent(t, "file")
	unlock, err := disk.Lock(filepath.Join(a.store, "locks", "journal"))
	must(t, err)
	defer unlock()
	// The host waits least for this hook.
	wantTold(t, a.feed(`{"hook_event_name":"SessionEnd","session_id":"s","reason":"other"}`, "hook", "claude-code"), "gave up")
}
