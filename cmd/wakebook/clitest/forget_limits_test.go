package clitest

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestForgetASessionKeepsWhatItDidNotWrite(t *testing.T) {
	a := newRig(t).agent("one")
	a.write("deleted", "the only copy")
	a.write("overwritten", "a person's draft")
	a.bash("rm deleted", func() { a.remove("deleted") })
	first := a.listPoints()[0].Point
	a.put("overwritten", missed)
	a.put("overwritten", "the agent's")
	a.put("scratch", missed+" too")
	a.bash("rm scratch", func() { a.remove("scratch") })

	wantIn(t, a.run("forget", "--session", "one"), "the last copy of: "+a.path("scratch")+", which is no longer on disk", "kept: "+a.path("deleted"))
	done := a.forget(0, "--session", "one", "--confirm")
	if done.DroppedVersions != 2 || !slices.Equal(done.LastVersions, []string{"scratch"}) || !slices.Equal(done.Spared, []string{"deleted", "overwritten"}) {
		t.Errorf("forget said %+v", done)
	}
	a.wantNowhere(missed)
	a.gc(0)
	a.run("restore", first, "deleted", "overwritten", "--confirm")
	a.wantFile("deleted", "the only copy")
	a.wantFile("overwritten", "a person's draft")
	wantIn(t, a.run("log", "--type", "points.expired"), "the points among events ")
}

func TestForgetRefusesAPathAboveTheWorkspace(t *testing.T) {
	r := newRig(t)
	r.write("file", "content")
	r.snapshot()
	for _, path := range []string{"..", r.home, filepath.VolumeName(r.home) + string(filepath.Separator)} {
		wantIn(t, r.exits(4, "forget", "--path", path).stderr, "above whole workspaces")
	}
	wantIn(t, r.run("forget", "--path", "."), "the whole workspace: "+r.workspace)
}

func TestQueriesKnowOfAForgottenPathAtOnce(t *testing.T) {
	a := newRig(t).agent("one")
	a.write("dir/file", "first")
	a.write("dir/deleted", "deleted")
	a.snapshot()
	a.remove("dir/deleted")
	a.snapshot()
	a.put("dir/file", "second")
	if done := a.forget(0, "--path", "dir", "--confirm"); done.Path != "dir" || !slices.Equal(done.LastVersions, []string{"dir/deleted"}) {
		t.Errorf("forget said %+v", done)
	}
	for range 2 {
		status := decode[struct{ Unprotected []struct{ Path string } }](t, a.run("status", "--json"))
		if len(status.Unprotected) != 1 || status.Unprotected[0].Path != "dir" {
			t.Errorf("status said %+v", status)
		}
		if why := a.run("why", "dir/file"); strings.Contains(why, "is in point") || !strings.Contains(why, "has been forgotten") {
			t.Error(why)
		}
		a.snapshot()
	}
	wantIn(t, a.run("forget", "--path", "dir", "--lift", "--confirm", "--json"), `"lifted":["dir"]`)
	wantIn(t, a.run("log", "--type", "forget.lifted"), "points capture "+a.path("dir")+" again")
	a.hook("UserPromptSubmit", nil)
	a.run("seal")
	a.snapshot()
	wantIn(t, a.run("verify"), "the last event is not sealed")
}

func TestAnErasedVerdictsApprovalStaysUsed(t *testing.T) {
	for _, by := range []string{"--event", "--session"} {
		r := scratchRig(t)
		const push = "git push --force origin main"
		a := r.agent("one")
		a.wantDecision(push, "ask").refuse()
		r.run("guard", "approve", r.lastVerdict().ID)
		a.wantDecision(push, "").end()
		r.forget(0, by, map[string]string{"--event": r.lastVerdict().ID, "--session": a.session}[by], "--confirm")
		r.agent("two").wantDecision(push, "ask")
		r.run("verify")
	}
}

func TestUndoSurvivesSizePressureFromAnotherFile(t *testing.T) {
	a := newRig(t).agent("one")
	churn := func(from, to int) {
		for i := from; i < to; i++ {
			a.bash("./generate", func() { a.write("f.bin", randomText(i, 200_000)) })
		}
	}
	a.write("main.go", "first")
	churn(0, 2)
	a.write("main.go", "a person's")
	a.hook("UserPromptSubmit", nil)
	a.put("main.go", "the agent's")
	churn(2, 8)
	a.settings("points: {maxStoreBytes: 500000}")
	a.gc(0)
	wantIn(t, a.exits(4, "undo", "--confirm").stdout, "f.bin")
	a.wantFile("main.go", "a person's")
}
