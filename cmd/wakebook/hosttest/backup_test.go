package hosttest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const backUpAtShutdown = "backup: {onShutdown: true}"

// loseAndRestore waits for the backup that the host's shutdown has set off, removes the named
// parts of the host's folder, and puts back what the backup has.
func (r *rig) loseAndRestore(host, folder string, lost ...string) {
	t := r.t
	t.Helper()
	var made []struct{ Path, Trigger string }
	for began := time.Now(); len(made) == 0; time.Sleep(100 * time.Millisecond) {
		if made = decodeLines[struct{ Path, Trigger string }](t, r.wakebook("backup", "list", "--json")); time.Since(began) > time.Minute {
			t.Fatalf("no backup followed the host's shutdown:\n%s", r.wakebook("log"))
		}
	}
	if made[0].Trigger != "shutdown" {
		t.Errorf("the backups are %+v", made)
	}
	r.write(r.config, "", 0o600)
	r.wakebook("backup", "create", "--to", filepath.Join(r.home, "later")) // which waits for the other's process to finish
	to := filepath.Join(r.home, "restored")
	r.wakebook("backup", "restore", made[0].Path, "--to", to, "--confirm")
	r.run([]string{"WAKEBOOK_HOME=" + filepath.Join(to, "store")}, r.binary, "verify")

	restored := filepath.Join(to, "hosts", host)
	r.run(nil, "diff", "-rN", filepath.Join(folder, lost[0]), filepath.Join(restored, lost[0])) // the host's last lines are in it
	for _, pattern := range lost {
		names, _ := filepath.Glob(filepath.Join(folder, pattern))
		for _, name := range names {
			must(t, os.RemoveAll(name))
		}
	}
	r.run(nil, "cp", "-R", restored+"/.", folder)
}

func TestClaudeCodeResumesFromTheBackupOfItsShutdown(t *testing.T) {
	r := newRig(t)
	r.write(r.config, backUpAtShutdown, 0o600)
	first := r.claude("first", script{"first": {bash("one", "echo remembered-$((6*7))")}})
	r.loseAndRestore("claude-code", filepath.Join(r.home, ".claude"), "projects")
	if resumed := r.claude("second", script{}, "--resume", first.id); !strings.Contains(strings.Join(resumed.requests, ""), "remembered-42") {
		t.Error("the resumed session lacks its history")
	}
}

func TestCodexResumesFromTheBackupOfItsShutdown(t *testing.T) {
	r := newCodexRig(t)
	r.wakebook("init", "--host", "codex")
	r.codexTrust()
	r.write(r.config, backUpAtShutdown, 0o600)
	calls := []codexCall{codexShell("one", "echo remembered-$((6*7))")}
	id, _ := r.codex(false, calls)
	r.loseAndRestore("codex", r.codexFile(""), "sessions", "*.sqlite*")
	// Were the history lost, the model would make this call, and be told something else.
	if resumed, told := r.codex(false, []codexCall{codexShell("one", "echo anew")}, "resume", id); resumed != id || !strings.Contains(told["one"], "remembered-42") {
		t.Errorf("session %s was told %v", resumed, told)
	}
}

func TestDSHStartsFromTheBackupOfItsShutdown(t *testing.T) {
	r := newDSHRig(t)
	r.install()
	r.write(r.config, backUpAtShutdown, 0o600)
	r.headless(script{"go": {dshBash("one", "echo one")}})
	r.loseAndRestore("dsh", r.folder, "sessions")
	// The web profile reads every log as it starts.
	r.web(script{"go": {dshBash("two", "echo two > after")}}, func() object { return object{"prompts": []string{"go"}} })
	if got := r.read("after"); got != "two\n" {
		t.Errorf("the host wrote %q", got)
	}
}
