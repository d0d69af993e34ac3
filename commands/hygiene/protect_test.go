package hygiene

import (
	"os"
	"os/exec"
	"testing"

	"wakebook/commands/workspace"
)

func TestWhatALinkLeadsToIsInUse(t *testing.T) {
	s := newScene(t, "conf.yml.orig", "tmp/data/a.csv", "tmp/data.log", "tmp/b.log")
	for link, to := range map[string]string{"conf.yml": "conf.yml.orig", "data": workspace.Abs(s.Root, "tmp/data"), "tmp/here": ".", "top": "."} {
		if err := os.Symlink(to, workspace.Abs(s.Root, link)); err != nil {
			t.Skip(err)
		}
	}
	for name, want := range map[string]string{"conf.yml.orig": "review", "tmp/data/a.csv": "review", "tmp/data.log": "archive", "tmp/b.log": "archive"} {
		if got := s.advice(name); got.Recommendation != want {
			t.Errorf("%s: %s by %s, want %s", name, got.Recommendation, got.Rule, want)
		}
	}
}

func TestAProtectedFolderAsTheWorkspace(t *testing.T) {
	s := newScene(t, "testdata/a.log", "tests/data/a.log", "node_modules/x/a.log", "secrets/a.log", "packages/web/a.log")
	if err := exec.Command("git", "init", "-q", s.Root).Run(); err != nil {
		t.Skip(err)
	}
	s.write(".git/rebase-merge/a.log", "git's own")
	top := s.Root
	for dir, want := range map[string]string{
		"testdata": "test-fixture", "tests/data": "test-fixture", "node_modules/x": "dependency-tree", "secrets": "credential", "packages/web": "litter-name",
	} {
		s.Root = workspace.Abs(top, dir)
		if got := s.advice("a.log").Rule; got != want {
			t.Errorf("in %s: %s, want %s", dir, got, want)
		}
	}
	s.Root = workspace.Abs(top, ".git/rebase-merge")
	if _, err := s.Scan(); codeOf(err) != Refused || len(s.files()) != 1 || HasCatalog(s.Root, "workspace-artifacts") {
		t.Errorf("a scan in .git: %v", err)
	}
}

// Claiming the folder would hide the file from git and from restore points.
func TestTheCatalogDoesNotClaimAGroupThatIsSomeoneElses(t *testing.T) {
	s := newScene(t, "a.log", "notes/review/monday.md")
	s.Settings.Hygiene.CatalogRoot = "notes"
	before := s.files()
	if _, err := s.Scan(); codeOf(err) != RootsOverlap {
		t.Errorf("the scan gave %v", err)
	}
	s.wantFiles(before)
}
