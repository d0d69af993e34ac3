package clitest

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"wakebook/cmd/internal/ui"
)

type reason struct {
	Path, Op, Attribution, Session, Call, Command, Verdict, Point, EarlierPoint string
}

func (r *rig) why(args ...string) []reason {
	r.t.Helper()
	return decode[struct{ Changes []reason }](r.t, r.run(append([]string{"why", "--json"}, args...)...)).Changes
}

func TestWhy(t *testing.T) {
	r := newRig(t)
	r.write("src/main.go", "v1")
	r.write("src.txt", "a neighbour")
	a := r.agent("one")
	edit := a.put("src/main.go", "v2")
	r.write("src/main.go", "v3")
	a.put("src.txt", "a point that does not look at main.go")
	remove := a.bash("API_TOKEN=walnut-in-a-variable make clean", func() { r.remove("src") })

	got := r.why("src/main.go")
	if len(got) != 3 {
		t.Fatalf("got %+v", got)
	}
	for i, want := range []reason{
		{Op: "deleted", Attribution: "call", Session: "one", Call: remove.id, Command: "API_TOKEN=[redacted] make clean", Verdict: "allowed", EarlierPoint: "v3"},
		{Op: "modified", Attribution: "outside", EarlierPoint: "v2"},
		{Op: "modified", Attribution: "call", Session: "one", Call: edit.id, Verdict: "allowed", EarlierPoint: "v1"},
	} {
		to := filepath.Join(r.base, fmt.Sprint("version", i))
		r.run("restore", got[i].EarlierPoint, "src/main.go", "--to", to, "--confirm")
		got[i].Path, got[i].Point, got[i].EarlierPoint = "", "", r.read(filepath.Join(to, "src", "main.go"))
		if got[i] != want {
			t.Errorf("change %d is %+v, want %+v", i, got[i], want)
		}
	}
	if folder := r.why("src"); len(folder) != 4 || folder[0].Path != "src" || len(r.why(".")) != 5 || len(r.why("src", "--limit", "2")) != 2 {
		t.Errorf("the folder's changes are %+v", folder)
	}
	r.write("src.txt", "not captured yet")
	if latest := r.why("src.txt")[0]; latest.Attribution != "outside" || latest.Point != "" || latest.EarlierPoint == "" {
		t.Errorf("an edit since the last point is %+v", latest)
	}
	wantIn(t, r.run("why", "never"), "No change")
}

func TestDiffIsAPatchThatGitApplies(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the patch has a name and a mode that Windows cannot hold")
	}
	r := newRig(t)
	lines := strings.Repeat("same\n", 20)
	for name, content := range map[string]string{
		"edit.txt": "top\n" + lines + "bottom", "gone.txt": "x\n", "empty": "", "run.sh": "#!/bin/sh\n", "with space.txt": "a\r\nb\r\n",
		"image.bin": "\x00" + strings.Repeat("\x01\xfe\x03", 70), "becomes-link": "x\n", "becomes-folder": "x\n", "dashes": "-- a\n++ b\n",
	} {
		r.write(name, content)
	}
	first := r.snapshot()
	r.agent("one").bash("./work.sh", func() {
		r.write("edit.txt", "TOP\n"+lines+"bottom\nmore\n")
		r.write("with space.txt", "a\r\nB\r\n")
		r.write("image.bin", "\x00"+strings.Repeat("\xff\x02", 301))
		r.write("年度/new \"one\"\n.txt", "new\n")
		r.write("new-empty", "")
		r.write("dashes", "++ b\n-- c\n")
		for _, name := range []string{"gone.txt", "empty", "becomes-link", "becomes-folder"} {
			r.remove(name)
		}
		r.write("becomes-folder/file", "x\n")
		must(t, os.Symlink("edit.txt", r.path("becomes-link")))
		must(t, os.Chmod(r.path("run.sh"), 0o755))
	})
	patch := r.run("diff", first, "latest")
	for _, args := range [][]string{{first}, {"--session", "one"}, {"--call", "one-call-1"}, {}} {
		if got := r.run(append([]string{"diff"}, args...)...); got != patch {
			t.Errorf("diff %q gives\n%s\nwant\n%s", args, got, patch)
		}
	}
	wantIn(t, r.run("diff", "--stat"), "12 files changed", "binary")
	copied, file := filepath.Join(r.base, "copy"), filepath.Join(r.base, "patch")
	r.run("restore", first, "--to", copied, "--confirm")
	r.write(file, patch)
	r.git("-C", copied, "apply", file)
	r.wantTree(copied, r.tree(r.workspace))
}

func TestDiffOfASessionLeavesOutOthersEdits(t *testing.T) {
	r := newRig(t)
	r.write("file", "one\ntwo\nthree\n")
	a := r.agent("one")
	a.editTool("file", "one", "ONE")
	r.edit("file", "two", "TWO")
	a.editTool("file", "three", "THREE")
	if patch := r.run("diff", "--session", "one"); strings.Contains(patch, "TWO") {
		t.Errorf("the person's edit is in\n%s", patch)
	} else {
		wantIn(t, patch, "+ONE\n two\n", "+THREE\n")
	}
}

func TestDiffOfAFileInNewFoldersHasOnlyThatFile(t *testing.T) {
	r := newRig(t)
	r.snapshot()
	r.agent("one").put("new/deep/x.txt", "x\n")
	if out := r.run("diff", "--session", "one"); !strings.HasPrefix(out, "diff --git a/new/deep/x.txt") || strings.Contains(out, "not shown") {
		t.Errorf("the diff is:\n%s", out)
	}
}

func TestDiffWithholdsCredentialsAndIgnoredFiles(t *testing.T) {
	r := newRig(t)
	r.committed()
	r.write(".env", "KEY=walnut-before\n")
	first := r.snapshot()
	r.write(".env", "KEY=walnut-after\n")
	r.write("copy.txt", "KEY=walnut-before\n")
	r.write("local.db", "hazelnut\n")
	r.write("same.txt", "chestnut\n")
	for _, args := range [][]string{{}, {"--json"}, {"--path", ".env", "--path", "."}} {
		out := r.run(append([]string{"diff", first}, args...)...)
		if wantIn(t, out, ".env", "copy.txt", "local.db", "+chestnut"); strings.Contains(out, "walnut") || strings.Contains(out, "hazelnut") {
			t.Errorf("diff %q shows\n%s", args, out)
		}
	}
	wantIn(t, r.run("diff", first, "--path", "local.db"), "+hazelnut")
	r.write(filepath.Join(r.base, "patch"), r.run("diff", first))
	r.git("apply", "--reverse", filepath.Join(r.base, "patch"))
	r.wantFile("same.txt", "same\n")
}

func TestTimeTravel(t *testing.T) {
	r := newRig(t)
	r.work()
	ask := func(at ...string) (all string) {
		for _, args := range [][]string{{"audit", "summary"}, {"points"}, {"why", "notes.txt"}, {"status"}} {
			answer := r.run(append(append(args, "--json"), at...)...)
			all += regexp.MustCompile(`,"(disk|retained|expiring)":\{[^}]*\}`).ReplaceAllString(answer, "") // the past has no disk use or reminders
		}
		return all
	}
	then, last := ask(), r.log("--limit", "1")[0]
	r.run("import", "guard-audit", r.auditFile()) // older than that moment, and learnt after it
	r.work()
	if ask() == then {
		t.Fatal("nothing changed")
	}
	for _, at := range []string{fmt.Sprint(last.Seq), last.Time} {
		if got := ask("--at", at); got != then {
			t.Errorf("as of %s:\n%s\nwant\n%s", at, got, then)
		}
	}
	wantIn(t, r.run("audit", "summary", "--json", "--at", "2020-01-01"), `"records":0`)
	wantIn(t, r.exits(2, "status", "--at", "99999").stderr, "number of an event")
}

func TestAMovedWorkspaceIsReattached(t *testing.T) {
	for _, usedFirst := range []bool{false, true} {
		t.Run(fmt.Sprint("used first: ", usedFirst), func(t *testing.T) {
			r := newRig(t)
			r.write("notes.txt", "v1")
			first, old := r.snapshot(), r.workspace
			r.agent("one").put("notes.txt", "v2")
			r.workspace = filepath.Join(r.home, "renamed")
			must(t, os.Mkdir(r.workspace, 0o755))
			r.dir = r.workspace
			wantIn(t, r.exits(4, "reattach", old).stderr, "still there")
			r.remove(r.workspace)
			must(t, os.Rename(old, r.workspace))
			wantIn(t, r.run("status"), "wakebook reattach "+ui.Quote(old))
			if usedFirst {
				r.snapshot()
			}
			r.run("reattach", old)
			r.exits(4, "reattach", old)
			r.agent("one").put("more.txt", "x")

			want := r.run("points", "--json") + r.run("why", ".", "--json")
			r.run("rebuild")
			if got := r.run("points", "--json") + r.run("why", ".", "--json"); got != want || !strings.Contains(got, first) {
				t.Errorf("rebuilt:\n%s\nwant\n%s", got, want)
			}
			if got := r.log("--workspace", ".", "--type", "call.judged"); len(got) != 2 || got[1].Workspace != r.workspace {
				t.Errorf("the calls are %+v", got)
			}
			wantIn(t, r.run("log", "--path", "notes.txt"), "Write")
			r.undo(0, "--session", "one")
			r.wantFile("notes.txt", "v1")
			r.wantGone("more.txt")
			r.remove("notes.txt")
			r.run("restore", first, "--confirm")
			r.wantFile("notes.txt", "v1")
			r.wantGone(old)
		})
	}
}

func TestStatusSaysWhatIsNotProtected(t *testing.T) {
	r := newRig(t)
	r.settings("points: {maxFileBytes: 10}")
	r.write("deep/video.mp4", "more than ten bytes")
	r.write("node_modules/x.js", "")
	wantIn(t, r.run("status"), "no restore point has been taken")
	r.snapshot()
	wantIn(t, r.run("status"), "deep/video.mp4", "size limit", "node_modules", "of journal")
}
