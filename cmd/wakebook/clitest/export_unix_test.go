//go:build unix

package clitest

import (
	"path/filepath"
	"strings"
	"testing"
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
