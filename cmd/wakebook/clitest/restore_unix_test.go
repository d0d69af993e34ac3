//go:build unix

package clitest

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
)

func TestOddNamesComeBack(t *testing.T) {
	r := newRig(t)
	names := []string{"with space", " ", "new\nline", "-rf", "--confirm", "中文/文件", `back\slash*?[`, "\x1b[31m", strings.Repeat("n", 255)}
	if runtime.GOOS == "linux" {
		names = append(names, "not\xff\xfeutf-8/\x80")
	}
	for _, name := range names {
		r.write(name, name)
	}
	must(t, os.Symlink("no\xffwhere\n", r.path("link")))
	must(t, os.Chmod(r.path("-rf"), 0o711|fs.ModeSetuid))
	point, first := r.snapshot(), r.tree(r.workspace)
	for name := range first {
		r.remove(name)
	}
	for _, name := range names {
		r.run("restore", "--confirm", point, "--", name)
		r.wantFile(name, name)
	}
	r.restore(0, point)
	r.wantTree(r.workspace, first)
}

func TestRewriteWithTheSameSizeAndTime(t *testing.T) {
	a := startedAgent(t, "file")
	point := a.snapshot()
	info, err := os.Stat(a.path("file"))
	must(t, err)
	c := a.bash("make", func() {
		a.write("file", "FIRST FILE")
		must(t, os.Chtimes(a.path("file"), info.ModTime(), info.ModTime()))
	})
	a.wantBlame("file", c.id)
	a.restore(0, point)
	a.wantFile("file", "first file")
}

func TestNothingIsWrittenThroughALink(t *testing.T) {
	r := newRig(t)
	point := r.versions("file", "dir/file", "hard", "same")
	r.restore(0, point)
	first, outside := r.tree(r.workspace), filepath.Join(r.base, "outside")
	r.write(filepath.Join(outside, "file"), "not ours")
	r.write(filepath.Join(outside, "same"), "first same") // only its mode differs
	must(t, os.Chmod(filepath.Join(outside, "same"), 0o600))
	untouched := r.tree(outside)
	for _, paths := range [][]string{nil, {"file", "dir/file", "hard", "same"}} {
		for _, name := range []string{"file", "dir", "hard", "same"} {
			r.remove(name)
		}
		must(t, os.Symlink(filepath.Join(outside, "file"), r.path("file")))
		must(t, os.Symlink(outside, r.path("dir")))
		must(t, os.Link(filepath.Join(outside, "file"), r.path("hard")))
		must(t, os.Link(filepath.Join(outside, "same"), r.path("same")))
		r.restore(0, append([]string{point}, paths...)...)
		r.wantTree(r.workspace, first)
		r.wantTree(outside, untouched)
	}
}

func TestPipesAreLeftAlone(t *testing.T) {
	r := newRig(t)
	point := r.versions("file")
	must(t, syscall.Mkfifo(r.path("pipe"), 0o600))
	r.restore(0, point)
	r.remove("file")
	must(t, syscall.Mkfifo(r.path("file"), 0o600))
	before := r.tree(r.workspace)
	r.restore(4, point).wantLeft(t, "file")
	if r.wantTree(r.workspace, before); len(before) != 2 {
		t.Errorf("the workspace holds %v", before)
	}
}

// unprivileged runs wakebook as a user whom modes bind, and who owns the whole rig.
func (r *rig) unprivileged(stdin string, args ...string) result {
	r.t.Helper()
	cmd := r.command(binary, args...)
	cmd.Stdin = strings.NewReader(stdin)
	if os.Getuid() == 0 {
		const nobody = 65534
		must(r.t, os.Chmod(filepath.Dir(r.base), 0o755))
		if err := filepath.WalkDir(r.base, func(path string, _ fs.DirEntry, _ error) error { return os.Lchown(path, nobody, nobody) }); err != nil {
			r.t.Skip("there is no other user to be: ", err)
		}
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	return r.finish(cmd)
}

// chmod sets modes, which are opened again when the test ends.
func (r *rig) chmod(mode fs.FileMode, names ...string) {
	r.t.Helper()
	for _, name := range names {
		must(r.t, os.Chmod(r.path(name), mode))
		r.t.Cleanup(func() { _ = os.Chmod(r.path(name), 0o700) })
	}
}

func TestReadOnlyFoldersAsAnOrdinaryUser(t *testing.T) {
	r := newRig(t)
	r.write("closed/inner/file", "first")
	r.write("gone/file", "first")
	r.chmod(0o444, "closed/inner/file")
	r.chmod(0o555, "closed/inner", "closed", "gone", ".")
	first := r.tree(r.workspace)
	point := decode[struct{ Point string }](t, r.unprivileged("", "snapshot", "--json").stdout).Point
	r.chmod(0o755, ".", "gone", "closed", "closed/inner", "closed/inner/file")
	r.remove("gone")
	r.write("closed/inner/file", "second")
	r.write("closed/added/file", "new")
	r.chmod(0o555, "closed/inner", "closed/added", "closed", ".")
	if got := r.unprivileged("", "restore", point, "--confirm"); got.code != 0 {
		t.Fatalf("%+v", got)
	}
	r.wantTree(r.workspace, first)
}

func TestUnreadablePathsAreLeftAlone(t *testing.T) {
	r := newRig(t)
	for _, name := range []string{"file", "dir/file", "listed/sub/file", "other"} {
		r.write(name, "first")
	}
	point := decode[struct{ Point string }](t, r.unprivileged("", "snapshot", "--json").stdout).Point
	r.write("file", "the only copy")
	r.write("other", "second")
	r.chmod(0, "file", "dir")
	r.chmod(0o600, "listed")
	got := r.unprivileged("", "restore", point, "--confirm", "--json")
	if decode[restored](t, got.stdout).wantLeft(t, "dir", "file", "listed/sub"); got.code != 4 {
		t.Errorf("%+v", got)
	}
	r.chmod(0o700, "file")
	r.wantFile("file", "the only copy")
	r.wantFile("other", "first")
	if got := r.lastChange("listed/sub/file"); got.Op == "deleted" {
		t.Errorf("a file that could not be seen is recorded as %+v", got)
	}
}
