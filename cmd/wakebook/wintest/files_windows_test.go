package wintest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestAwkwardFilesComeBack(t *testing.T) {
	r := newRig(t)
	extended := `\\?\` + r.workspace
	long := strings.Repeat(strings.Repeat("d", 49)+`\`, 6) + "long.txt"
	for _, name := range []string{"README.md", `Docs\guide.md`, "locked.txt", "was-a-file", long, "nul", "dot.", "\u65e5\u672c\U0001f600.txt"} {
		r.write(extended+`\`+name, name)
	}
	must(t, os.Chmod(r.path("locked.txt"), 0o444))
	must(t, os.Mkdir(r.path("empty"), 0o755))
	before, point := r.tree(extended), r.snapshot()

	for from, to := range map[string]string{"README.md": "readme.md", "Docs": "docs"} {
		must(t, os.Rename(r.path(from), r.path("between")))
		must(t, os.Rename(r.path("between"), r.path(to)))
	}
	r.remove("locked.txt", "was-a-file", "empty", extended+`\`+long, extended+`\nul`, extended+`\dot.`, "\u65e5\u672c\U0001f600.txt")
	for _, name := range []string{"locked.txt", `was-a-file\new\locked.txt`} {
		r.write(name, "other")
		must(t, os.Chmod(r.path(name), 0o444))
	}
	after := r.tree(extended)
	undo := decode[struct{ UndoPoint string }](t, r.run("restore", point, "--confirm", "--json")).UndoPoint
	r.wantTree(extended, before)
	r.run("restore", undo, "--confirm")
	r.wantTree(extended, after)

	r.run("restore", point, "--to", `..\copy`, "--confirm")
	r.wantTree(`\\?\`+r.path(`..\copy`), before)
}

func TestAFileThatAProgramHasOpenIsLeftAndNamed(t *testing.T) {
	r := newRig(t)
	r.write("open.db", "old")
	r.write("other", "old")
	point := r.snapshot()
	r.write("open.db", "new")
	r.write("other", "new")
	f, err := os.Open(r.path("open.db")) // which shares no deletion
	must(t, err)
	defer f.Close()
	wantIn(t, r.exits(4, "restore", point, "--confirm", "--json"), "open.db")
	r.wantFile("open.db", "new")
	r.wantFile("other", "old")
	if left := r.tree(r.workspace); len(left) != 2 {
		t.Errorf("the workspace holds %q", left)
	}
	must(t, f.Close())
	r.run("restore", point, "--confirm")
	r.wantFile("open.db", "old")
}

func TestAJunctionComesBackAndIsNotEntered(t *testing.T) {
	r := newRig(t)
	outside := filepath.Join(r.home, "outside")
	r.write(filepath.Join(outside, "file"), "not the workspace's")
	junction := func(name, target string) {
		cmd := (&rig{program: []string{"cmd"}, workspace: r.workspace, env: r.env}).command("/c", "mklink", "/J", name, target)
		out, _ := cmd.CombinedOutput()
		if _, err := os.Readlink(r.path(name)); err != nil {
			t.Skipf("junctions cannot be made here, as under Wine 8: %v: %s", err, out)
		}
	}
	junction("shared", outside)
	point := r.snapshot()
	r.remove("shared")
	r.write(filepath.Join(outside, "file"), "changed since")

	// The workspace is the same one when it is reached through a junction.
	junction(`..\way`, r.workspace)
	r.run("restore", point, "--confirm", "--workspace", `..\way`)
	r.wantFile(`shared\file`, "changed since")
	if info, err := os.Lstat(r.path("shared")); err != nil || info.Mode().Type() != os.ModeIrregular {
		t.Errorf("it came back as %v (%v)", info, err)
	}
}

func TestHygieneIsTakenBack(t *testing.T) {
	r := newRig(t)
	r.write(`logs\scratch.tmp`, "left behind")
	old := time.Now().AddDate(0, -2, 0).Truncate(time.Second)
	must(t, os.Chtimes(r.path(`logs\scratch.tmp`), old, old))
	plan := decode[struct{ PlanID, Token string }](t, r.run("hygiene", "plan", "--json"))
	run := decode[struct{ RunID string }](t, r.run("hygiene", "apply", "--plan", plan.PlanID, "--token", plan.Token, "--confirm", "--json")).RunID
	if _, err := os.Stat(r.path(`logs\scratch.tmp`)); err == nil {
		t.Error("the file was not cleared away")
	}
	r.run("hygiene", "restore", "--run", run, "--confirm")
	r.wantFile(`logs\scratch.tmp`, "left behind")
}

func TestAKilledUndoIsFinishedOrRolledBack(t *testing.T) {
	r := newRig(t)
	var job strings.Builder
	for i := range 24 {
		name := fmt.Sprintf(`dir%d\file%d`, i/8, i)
		r.write(name, "before")
		fmt.Fprintf(&job, "@echo after> %s\r\n", name)
	}
	r.write("job.cmd", job.String())
	undone := r.tree(r.workspace)
	r.run("run", "--", "cmd", "/c", "job.cmd") // whose points, unlike a hook's, have all the time that they need
	point, start := r.snapshot(), r.tree(r.workspace)

	staged := func(dir string) bool {
		names, _ := filepath.Glob(r.path(dir + `\.wakebook-*`))
		return len(names) > 0
	}
	for _, reached := range []func() bool{
		func() bool { return staged("dir0") },
		func() bool {
			info, err := os.Lstat(r.path(`dir0\file0`))
			return err == nil && info.Size() == int64(len("before"))
		},
	} {
		cmd := r.command("undo", "--confirm")
		must(t, cmd.Start())
		ended := make(chan error, 1)
		go func() { ended <- cmd.Wait() }()
		for len(ended) == 0 && !reached() {
			time.Sleep(time.Millisecond)
		}
		_ = cmd.Process.Kill() // it may have ended
		<-ended
		out, err := r.command("snapshot").CombinedOutput()
		must(t, err)
		t.Logf("%s", out)
		if strings.Contains(string(out), "rolled back") {
			r.wantTree(r.workspace, start)
		} else {
			r.wantTree(r.workspace, undone)
			r.run("restore", point, "--confirm")
		}
	}
	wantIn(t, r.run("verify", "--content", "--json"), `"ok":true`)
}
