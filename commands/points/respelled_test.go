package points

import (
	"os"
	"path/filepath"
	"testing"
)

// On a disk that minds case, the two spellings are simply two names.
func TestFinishingKeepsANameThatDiffersOnlyInCase(t *testing.T) {
	r := newRig(t)
	r.write("README", "the same under both names")
	r.write("Docs/guide", "likewise")
	p, want := r.whole(), describe(t, r.root)
	respell := func() {
		for from, to := range map[string]string{"README": "readme", "Docs": "docs"} {
			must(t, os.Rename(r.path(from), r.path("between")))
			must(t, os.Rename(r.path("between"), r.path(to)))
		}
	}
	respell()
	r.restore(p, Restore{})
	wantSame(t, "after a restore", describe(t, r.root), want)

	respell()
	r.interrupt(p, true)
	// The process died after its last rename.
	for _, name := range []string{"readme", "docs/guide", "docs"} {
		must(t, os.Remove(r.path(name)))
	}
	staged, _ := filepath.Glob(r.path(tempPrefix + "*"))
	for _, temp := range staged {
		name := "README"
		if _, err := os.Stat(filepath.Join(temp, "guide")); err == nil {
			name = "Docs"
		}
		must(t, os.Rename(temp, r.path(name)))
	}
	r.wantRecovery("finished")
	wantSame(t, "after the recovery", describe(t, r.root), want)
}
