//go:build unix

package clitest

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"wakebook/journal/disk"
)

func TestAReadOnlyStoreExportsWhatIsSealed(t *testing.T) {
	r := newRig(t)
	r.twoSessions()
	r.run("seal")
	sealed := len(r.log())
	r.snapshot()
	r.chmod(0o500, r.store)
	for name, kind := range r.tree(r.store) {
		if path := filepath.Join(r.store, name); strings.HasPrefix(kind, "d") {
			r.chmod(0o500, path)
		} else {
			r.chmod(0o400, path)
		}
	}
	out := filepath.Join(r.home, "copy.zip")
	if got := r.unprivileged("", "export", "--with-content", "--out", out); got.code != 0 || !strings.Contains(got.stderr, "could not seal") {
		t.Fatalf("export said %+v", got)
	}
	if got := r.wantVerified(out); got.Events != sealed {
		t.Errorf("%d events were sealed, and the bundle has %+v", sealed, got)
	}
	if got := r.unprivileged("", "export", "--format", "jsonl"); strings.Count(got.stdout, "\n") != sealed+1 {
		t.Errorf("export said %+v", got)
	}
}

func TestAnInterruptedExportLeavesNoFile(t *testing.T) {
	r := newRig(t)
	r.snapshot()
	unlock, err := disk.Lock(filepath.Join(r.store, "locks", "upkeep")) // the export waits for it
	must(t, err)
	defer unlock()
	dir := t.TempDir()
	files := func() int {
		found, err := os.ReadDir(dir)
		must(t, err)
		return len(found)
	}
	cmd := r.command(binary, "export", "--out", filepath.Join(dir, "out.zip"))
	must(t, cmd.Start())
	for deadline := time.Now().Add(time.Minute); files() == 0 && time.Now().Before(deadline); {
		time.Sleep(5 * time.Millisecond)
	}
	began := files()
	must(t, cmd.Process.Signal(syscall.SIGTERM))
	if err := cmd.Wait(); err == nil || began != 1 || files() != 0 {
		t.Errorf("the export had %d files, ended with %v and left %d", began, err, files())
	}
}
