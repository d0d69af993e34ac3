package clitest

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
)

// .ci/check-release tries the versions of a release, of "go install" and of a changed checkout, which each take a build.
func TestVersionNamesTheFormatsThatAreWritten(t *testing.T) {
	r := newRig(t)
	text := r.run("--version")
	if r.run("version") != text || r.run("-v") != text || !strings.HasPrefix(text, "wakebook (devel)\n") {
		t.Errorf("--version printed %q", text)
	}
	r.wantGone(r.store)
	build := decode[struct {
		Platform string
		Formats  struct{ Store, Backup, Bundle, Team int }
	}](t, r.run("--version", "--json"))
	f := build.Formats
	wantIn(t, text, runtime.GOOS+"/"+runtime.GOARCH, build.Platform, fmt.Sprintf("store %d, backup %d, bundle %d, team %d", f.Store, f.Backup, f.Bundle, f.Team))
	r.snapshot()
	wantIn(t, r.read(r.store+"/format"), fmt.Sprintf("format %d\n", f.Store))
}
