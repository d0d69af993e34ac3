package workspace

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// scratch returns a resolved folder that holds the files, each with its name as its content.
func scratch(t *testing.T, files ...string) string {
	t.Helper()
	dir := Resolve(t.TempDir())
	for _, name := range files {
		must(t, os.MkdirAll(filepath.Dir(Abs(dir, name)), 0o755))
		must(t, os.WriteFile(Abs(dir, name), []byte(name), 0o644))
	}
	return dir
}

func git(t *testing.T, dir string, args ...string) string {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil && os.Getenv("WAKEBOOK_REQUIRE_TOOLS") != "1" {
		t.Skip(err)
	}
	cmd := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("git %q: %s", args, out)
	}
	return strings.TrimSpace(string(out))
}

func symlink(t *testing.T, target, name string) {
	t.Helper()
	err := os.Symlink(target, name)
	if err == nil {
		_, err = os.Readlink(name)
	}
	if err != nil && runtime.GOOS == "windows" {
		t.Skipf("symbolic links need Developer Mode, and Wine has none: %v", err)
	}
	must(t, err)
}

func TestNoLinkIsFollowed(t *testing.T) {
	dir := scratch(t, "inside/folder/file", "outside/file")
	symlink(t, "../../outside", Abs(dir, "inside/folder/link"))
	root, err := OpenDir(Abs(dir, "inside"))
	must(t, err)
	defer root.Close()
	cursor := NewCursor(root)
	defer cursor.Close()
	if _, err := cursor.At("folder/link"); !Gone(err) {
		t.Errorf("entering a link gave %v", err)
	}
	folder, err := cursor.At("folder")
	must(t, err)
	if folder.Chmod("link", 0) == nil && runtime.GOOS != "windows" { // where it does nothing to a link
		t.Error("a mode was set through a link")
	}
	if err := folder.Rename("file", "link"); !errors.Is(err, fs.ErrExist) {
		t.Errorf("renaming onto a link gave %v", err)
	}
	cursor.Close()
	must(t, root.RemoveAll("folder"))
	_, err = os.Stat(Abs(dir, "outside/file"))
	must(t, err)
}

func TestResolve(t *testing.T) {
	dir := scratch(t, "real/file")
	for link, target := range map[string]string{"link": "real", "dangling": "real/new", "loop": "loop"} {
		symlink(t, target, Abs(dir, link))
	}
	for path, want := range map[string][2]string{
		"link": {"real", "link"}, "link/a/b": {"real/a/b", "real/a/b"}, "dangling": {"real/new", "dangling"}, "loop": {"loop", "loop"},
	} {
		if whole, parent := Resolve(Abs(dir, path)), ResolveParent(Abs(dir, path)); whole != Abs(dir, want[0]) || parent != Abs(dir, want[1]) {
			t.Errorf("%s resolves to %s, and its parent to %s", path, whole, parent)
		}
	}
}

func TestAHomeFolderIsNoWorkspaceEvenUnderGit(t *testing.T) {
	home := scratch(t, ".git/HEAD", "project/go.mod", "project/sub/file", "loose/file")
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	for dir, want := range map[string]bool{Resolve("/"): true, Resolve("/usr"): runtime.GOOS != "windows", "/mnt/c": true, filepath.Dir(home): true, home: true, Abs(home, "loose"): false} {
		if Broad(dir) != want {
			t.Errorf("Broad(%s) is %t", dir, !want)
		}
	}
	sub := Abs(home, "project/sub")
	if Locate(sub) != sub || Project(sub) != filepath.Dir(sub) || Project(Abs(home, "loose")) != "" {
		t.Errorf("the workspace is %s, and the project %s", Locate(sub), Project(sub))
	}
}

func TestHeadAgreesWithGit(t *testing.T) {
	dir := scratch(t, "main/file")
	main, tree := Abs(dir, "main"), Abs(dir, "tree")
	wantHead := func(dir, commit, branch string) {
		t.Helper()
		if gotCommit, gotBranch := FindRepo(dir).Head(); gotCommit != commit || gotBranch != branch {
			t.Errorf("HEAD is %q on %q, want %q on %q", gotCommit, gotBranch, commit, branch)
		}
	}
	git(t, main, "init", "-b", "a/b")
	wantHead(main, "", "a/b")
	git(t, main, "commit", "--allow-empty", "-m", "first")
	commit := git(t, main, "rev-parse", "HEAD")
	git(t, main, "worktree", "add", "-b", "other", tree)
	git(t, main, "pack-refs", "--all")
	wantHead(main, commit, "a/b")
	wantHead(tree, commit, "other")
	git(t, main, "checkout", "--detach")
	wantHead(main, commit, "")
	if got := FindRepo(tree).Worktrees(); !slices.Equal(got, []string{main, tree}) {
		t.Errorf("worktrees: %q", got)
	}
}

func TestIgnoredMeansThatNothingInItIsTracked(t *testing.T) {
	odd := ":odd" // which git would take for the start of a pathspec's magic
	if runtime.GOOS == "windows" {
		odd = "!odd" // no name has a colon
	}
	dir := scratch(t, "build/a", "sub/build/tracked", "kept/build/a", "dist/a", odd+"/build/a")
	git(t, dir, "init")
	before := IgnoreRules(Abs(dir, "build"))
	must(t, os.WriteFile(Abs(dir, ".gitignore"), []byte("build/\n!kept/build/\n"), 0o644))
	git(t, dir, "add", "-f", "sub")
	if IgnoreRules(Abs(dir, "build")) == before {
		t.Error("new rules have the old fingerprint")
	}
	var ignores Ignores
	defer ignores.Close()
	for path, want := range map[string]bool{"build": true, odd + "/build": true, "sub/build": false, "kept/build": false, "dist": false} {
		if ignores.Ignored(Abs(dir, path)) != want {
			t.Errorf("Ignored(%s) is %t", path, !want)
		}
	}
}
