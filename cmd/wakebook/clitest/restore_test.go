package clitest

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

type restored struct {
	Changes       []struct{ Path, Action string }
	Left, Skipped []struct{ Path, Reason string }
	UndoPoint     string
}

// restore runs a confirmed restore that must end with the code.
func (r *rig) restore(code int, args ...string) restored {
	r.t.Helper()
	return decode[restored](r.t, r.exits(code, append([]string{"restore", "--json", "--confirm"}, args...)...).stdout)
}

func (done restored) wantLeft(t *testing.T, want ...string) {
	t.Helper()
	var got []string
	for _, left := range done.Left {
		got = append(got, left.Path)
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("left %q, want %q", done.Left, want)
	}
}

func (r *rig) wantFile(name, want string) {
	r.t.Helper()
	if got, err := os.ReadFile(r.path(name)); string(got) != want || err != nil {
		r.t.Errorf("%s holds %.80q (%v), want %q", name, got, err, want)
	}
}

// versions writes a first version of each file, takes the point that it returns, and writes a second.
func (r *rig) versions(names ...string) string {
	r.t.Helper()
	for _, name := range names {
		r.write(name, "first "+name)
	}
	point := r.snapshot()
	for _, name := range names {
		r.write(name, "second "+name)
	}
	return point
}

func TestRestorePreviewsAndCanBeTakenBack(t *testing.T) {
	r := newRig(t)
	r.write("src/deep/main.go", "package main")
	r.write("edited", "first")
	r.write("large", strings.Repeat("0123456789abcdef", 200_000))
	must(t, os.Mkdir(r.path("empty"), 0o750))
	point, first := r.snapshot(), r.tree(r.workspace)
	for _, name := range []string{"src", "empty", "large"} {
		r.remove(name)
	}
	r.write("src", "now a file")
	r.write("edited", "second")
	r.write("added/file", "new")
	second, events := r.tree(r.workspace), len(r.log())

	preview := decode[restored](t, r.run("restore", point, "--json"))
	r.run("restore", point, "--to", filepath.Join(r.base, "copy"))
	r.wantTree(r.workspace, second)
	if _, err := os.Stat(filepath.Join(r.base, "copy")); err == nil || len(r.log()) != events || preview.UndoPoint != "" {
		t.Error("a preview changed something")
	}
	done := r.restore(0, point)
	r.wantTree(r.workspace, first)
	if !slices.Equal(done.Changes, preview.Changes) {
		t.Errorf("it did %v, and had shown %v", done.Changes, preview.Changes)
	}
	r.wantBlame("edited", "restore")
	if again := r.restore(0, point); len(again.Changes) > 0 {
		t.Errorf("a second restore did %v", again.Changes)
	}
	r.restore(0, done.UndoPoint)
	r.wantTree(r.workspace, second)
	r.run("verify")
}

func TestRestoreOfSomePaths(t *testing.T) {
	r := newRig(t)
	point := r.versions("a", "dir/b", "dir/c", "dir/d")
	r.write("dir/new", "new")
	r.dir = r.path("dir")
	r.restore(0, point, "b")
	r.wantFile("dir/b", "first dir/b")
	r.wantFile("dir/c", "second dir/c")
	r.exits(4, "restore", point, "never there", "--confirm")
	r.exits(2, "restore", point, "../../elsewhere", "--confirm")
	r.restore(0, point, ".", "--exclude", "d", "--exclude", "new")
	for name, want := range map[string]string{"a": "second a", "dir/c": "first dir/c", "dir/d": "second dir/d", "dir/new": "new"} {
		r.wantFile(name, want)
	}
}

func TestRestoreByTime(t *testing.T) {
	r := newRig(t)
	r.versions("file")
	between := time.Now().Format(time.RFC3339Nano)
	r.snapshot()
	r.restore(0, between)
	r.wantFile("file", "first file")
	wantIn(t, r.exits(1, "restore", "2001-01-01", "--confirm").stderr, "no restore point at or before")
}

func TestRestoreToAnotherFolder(t *testing.T) {
	r := newRig(t)
	r.write("dir/file", "first")
	point, first := r.snapshot(), r.tree(r.workspace)
	r.write("dir/file", "second")
	to := filepath.Join(r.base, "new", "copy")
	r.restore(0, point, "--to", to)
	r.wantTree(to, first)
	r.wantFile("dir/file", "second")
	for _, bad := range []string{to, filepath.Join(r.store, "copy"), r.path(".git/copy")} {
		r.exits(4, "restore", point, "--to", bad, "--confirm")
	}
}

func TestRestoreOfADeletedWorkspace(t *testing.T) {
	a := newRig(t).agent("one")
	a.write("dir/file", "first")
	a.git("init", "-q")
	point, first := a.snapshot(), a.tree(a.workspace)
	c := a.beginBash("./clean-up")
	a.dir = a.home
	a.remove(a.workspace)
	c.end()
	a.wantBlame("dir/file", c.id)
	wantIn(t, a.exits(4, "restore", "latest", "--workspace", a.workspace, "--confirm").stderr, "did not exist")
	a.run("restore", point)
	if _, err := os.Stat(a.workspace); err == nil {
		t.Error("a refusal or a preview made the workspace")
	}
	a.restore(4, point).wantLeft(t, ".git")
	a.wantTree(a.workspace, first)
}

func TestRestoreKeepsToTheBranch(t *testing.T) {
	r := newRig(t)
	r.git("init", "-q", "-b", "main")
	commit := func(content string) {
		r.write("file", content)
		r.git("add", ".")
		r.git("commit", "-qm", content)
	}
	commit("base")
	r.git("branch", "other")
	commit("main")
	point := r.snapshot()
	r.git("checkout", "-q", "other")
	commit("other")
	wantIn(t, r.exits(4, "restore", point, "--confirm").stderr, "branch main", "branch other")
	r.restore(0, point, "--to", filepath.Join(r.base, "copy"))
	for _, op := range []string{"merge", "rebase"} {
		r.finish(r.command("git", op, "main")) // it stops at the conflict
		wantIn(t, r.exits(4, "restore", point, "--confirm").stderr, op+" is under way")
		r.git(op, "--abort")
	}
	r.wantFile("file", "other")
	repository := r.tree(r.path(".git/."))
	r.restore(0, point, "--any-branch")
	r.wantFile("file", "main")
	r.wantTree(r.path(".git/."), repository)
}

func TestRestoreLeavesWhatNoPointHolds(t *testing.T) {
	r := newRig(t)
	r.settings("points: {maxFileBytes: 100}")
	large := strings.Repeat("x", 101)
	r.git("init", "-q")
	r.write(".gitignore", "dist\nbuild\ndata\n")
	r.write("build/tracked", "source")
	r.git("add", "-f", "build")
	r.write("was large", large)
	r.write("stays large", large)
	r.write("env/pyvenv.cfg", "")
	point := r.versions("grows", "node_modules/a", "dist/a", "env/a", "build/a", "target/a", "data/a", "marked/a")
	r.write("grows", large)
	r.write("was large", "small")
	r.write("new/large", large)
	r.write("marked/CACHEDIR.TAG", "")

	r.restore(4, point).wantLeft(t, "grows", "marked", "new/large", "was large")
	for _, name := range []string{"node_modules/a", "dist/a", "env/a", "marked/a"} {
		r.wantFile(name, "second "+name)
	}
	for _, name := range []string{"build/a", "target/a", "data/a"} {
		r.wantFile(name, "first "+name)
	}
	for name, want := range map[string]string{"grows": large, "new/large": large, "stays large": large, "was large": "small"} {
		r.wantFile(name, want)
	}
}

func TestADatabaseIsRestoredWholeOrNotAtAll(t *testing.T) {
	r := newRig(t)
	r.settings("points: {maxFileBytes: 100}")
	point := r.versions("a.db", "a.db-wal", "b.db", "c.db", "c.db-wal", "d.db", "d.db-wal")
	r.write("b.db-journal", "of a later transaction")
	r.write("c.db-wal", strings.Repeat("x", 101))
	r.restore(0, point, "a.db", "b.db")
	r.wantFile("a.db-wal", "first a.db-wal")
	if _, err := os.Stat(r.path("b.db-journal")); err == nil {
		t.Error("a later journal was left beside the restored database")
	}
	r.restore(4, point, "--exclude", "d.db-wal").wantLeft(t, "c.db", "c.db-wal")
	r.wantFile("c.db", "second c.db")
	r.wantFile("d.db", "second d.db")
}

func TestDamagedContentTouchesNoFile(t *testing.T) {
	r := newRig(t)
	point := r.versions("spoiled", "sound")
	packs, _ := filepath.Glob(filepath.Join(r.store, "blobs", "*.pack"))
	r.write(packs[0], strings.Replace(r.read(packs[0]), "first spoiled", "FIRST SPOILED", 1))
	second, to := r.tree(r.workspace), filepath.Join(r.base, "copy")
	for _, args := range [][]string{{}, {"--confirm"}, {"--confirm", "--to", to}} {
		wantIn(t, r.exits(3, append([]string{"restore", point}, args...)...).stderr, `"spoiled"`)
	}
	r.wantTree(r.workspace, second)
	r.wantTree(to, map[string]string{})
	r.restore(0, point, "--exclude", "spoiled")
	r.wantFile("sound", "first sound")
}
