package guard

import (
	"testing"

	"wakebook/commands/effects"
	"wakebook/events"
)

func TestOwnFolderIsWaivedUntilSomeoneAddsToIt(t *testing.T) {
	w := newWorld(t)
	w.agent("repro/app/main.py", "print()")
	w.person("repro/app/main.pyc", "compiled")
	w.expect("rm -rf repro", "waived", "own work, in 1 file")
	w.expect("find repro -name '*.py' -delete", "waived")
	w.expect("rm -rf not-there", "waived", "nothing would be lost")

	w.person("repro/notes.txt", "mine")
	w.expect("rm -rf repro", recursiveDelete, "repro/notes.txt", "a restore point holds it")
	w.expect("rm -rf rep*", recursiveDelete)
	w.expect("rm repro/*", recursiveDelete)
	w.expect("rm -rf repro/app", "waived")
	w.expect("find repro -name '*.py' -delete", "waived")
	w.expect("rm repro/notes.txt", "pass")
}

func TestOnlyWhatThisSessionCreatedIsItsOwn(t *testing.T) {
	w := newWorld(t)
	w.person("edited/a.txt", "theirs")
	w.agent("edited/a.txt", "theirs, edited")
	w.expect("rm -r edited", recursiveDelete)

	w.person("other/a.txt", "")
	w.marks[w.abs("other/a.txt")] = events.State{Author: "another-session", Created: true}
	w.expect("rm -r other", recursiveDelete)
}

func TestMovingFirstEarnsNoWaiver(t *testing.T) {
	w := newWorld(t)
	w.person("src/a.go", "package a")
	w.agent("repro/x.py", "")
	w.expect("mv src repro/ && rm -rf repro", recursiveDelete, "src/a.go")
	w.expect("mv src a && mv a b && rm -rf b", recursiveDelete, "src/a.go")
	w.expect("mkdir -p src && rm -rf src", recursiveDelete)
	w.expect("mv repro/x.py . && rm -rf repro", "waived")
}

func TestWhatNoPointHoldsIsAskedAbout(t *testing.T) {
	w := newWorld(t)
	w.person("data/huge.bin", "large")
	w.skip("data/huge.bin", events.SkipTooLarge)
	for _, command := range []string{"rm data/huge.bin", "rm data/h*", "truncate -s 0 data/huge.bin", "echo > data/huge.bin"} {
		w.expect(command, unheldDelete, "over the size limit")
	}
	w.expect("echo >> data/huge.bin", "pass")

	w.agent("mine/huge.bin", "large")
	w.skip("mine/huge.bin", events.SkipTooLarge)
	w.expect("rm -r mine", recursiveDelete, "no restore point holds")

	w.person("later/deep/a.txt", "a")
	w.skip("later", events.SkipPending)
	w.expect("rm later/deep/a.txt", unheldDelete, "had not reached it")
	w.expect("find . -name '*.txt' -delete", recursiveDelete, "had not reached it")

	w.agent("repro/a.txt", "a")
	w.failed = true
	w.expect("rm README.md", unheldDelete, "no restore point covers it")
	w.expect("rm -r repro", recursiveDelete, "no restore point covers it")
	w.expect("rm -f not-there; echo hello > README.md", "pass")
}

// skippedFolder answers for every path with the state of a folder that the point left out.
type skippedFolder struct {
	*world
	why events.Skip
}

func (h skippedFolder) Walk(path string, visit func(string, *events.State) bool) bool {
	visit(path, &events.State{Kind: events.Dir, Skipped: h.why})
	return true
}

func TestFileReportedAsItsSkippedFolder(t *testing.T) {
	w := newWorld(t)
	a := w.assess(effects.Call{Kind: effects.Shell, Command: "rm README.md"})
	for why, want := range map[events.Skip]Level{events.SkipPending: Ask, events.SkipUnreadable: Ask, events.SkipRegenerable: Pass} {
		if v := a.Verdict(skippedFolder{w, why}); v.Level != want {
			t.Errorf("%s: want %v, got %+v", why, want, v)
		}
	}
}

func TestNestedRepository(t *testing.T) {
	w := newWorld(t)
	w.person("clone/.git/HEAD", "ref: refs/heads/main")
	w.agent("clone/a.txt", "a")
	w.expect("rm -rf clone", nestedRepository, "clone/.git")
	w.expect("rm -rf clone/.git", nestedRepository)
	w.expect("rm -rf clone/.git/HEAD", nestedRepository)
	w.marks[w.abs("clone/.git")] = events.State{Author: session, Created: true}
	w.expect("rm -rf clone", "waived")
}

func TestBuildFoldersAreRegenerableOnlyWhenGitIgnoresThem(t *testing.T) {
	w := newWorld(t)
	w.person(".gitignore", "dist/\n/out\n")
	for _, path := range []string{"build/make.sh", "dist/app.js", "web/dist/app.js", "web/out/page.md", "env/pyvenv.cfg", "node_modules/x/index.js"} {
		w.person(path, "content")
	}
	w.commit()
	w.expect("rm -rf dist */dist env node_modules dist/*", "pass")
	w.expect("rm -rf build", recursiveDelete)
	w.expect("rm -rf web/out", recursiveDelete)
	w.expect("find . -name build -exec rm -rf {} +", recursiveDelete)
	w.git("add", "-f", "dist/app.js")
	w.expect("rm -rf dist", recursiveDelete)
}

func TestDiscardingOwnEdits(t *testing.T) {
	w := newWorld(t)
	w.person("src/a.py", "a\n")
	w.person("src/b.py", "b\n")
	w.commit()
	w.expect("git reset --hard", "waived", "nothing would be lost")

	w.agent("src/a.py", "a, edited\n")
	for _, command := range []string{"git checkout src/a.py", "git checkout -- .", "cd src && git restore a.py", "git reset --hard", "git checkout HEAD -- src", "git restore '*.py'"} {
		w.expect(command, "waived", "own work")
	}
	w.expect("git reset --hard HEAD~1", "git-reset-hard", "commits")
	w.expect("git stash pop && git checkout .", "git-checkout-paths")
	w.expect("git reset HEAD~1 && git checkout .", "git-checkout-paths")

	w.person("src/b.py", "b, the person's edit\n")
	w.expect("git checkout src/a.py", "waived")
	w.expect("git checkout src", "git-checkout-paths", "src/b.py")
	w.expect("cd src && git reset --hard", "git-reset-hard", "src/b.py")

	// The session's edit lies on top of one that was never committed.
	w.agent("src/b.py", "b, the person's edit, and more\n")
	w.expect("git checkout src/b.py", "git-checkout-paths", "src/b.py")

	w.failed = true
	w.expect("git checkout src/a.py", "git-checkout-paths", "no restore point covers it")
}

func TestStagedWorkCountsWhenTheIndexIsReset(t *testing.T) {
	w := newWorld(t)
	w.commit()
	w.person("README.md", "staged by the person\n")
	w.git("add", "README.md")
	w.expect("git checkout README.md", "waived")
	w.expect("git reset --hard", "git-reset-hard", "README.md")
	w.agent("README.md", "and edited by the session\n")
	w.expect("git restore README.md", "waived")
	w.expect("git checkout HEAD README.md", "git-checkout-paths")
	w.expect("git restore --staged --worktree README.md", "git-restore-worktree")
}

func TestOwnEditsAfterOwnCommitInAPackedRepository(t *testing.T) {
	w := newWorld(t)
	w.commit()
	w.agent("README.md", "first\n")
	w.commit()
	w.git("gc", "-q")
	w.agent("README.md", "second\n")
	w.expect("git reset --hard", "waived")
}

func TestClean(t *testing.T) {
	w := newWorld(t)
	w.person(".gitignore", "/data\n")
	w.person("data/survey.csv", "irreplaceable")
	w.commit()
	w.agent("repro/a.py", "a")
	w.expect("git clean -fd", "waived", "own work")
	w.expect("git clean -fdx", "git-clean-force", "data/survey.csv")
	w.expect("git clean -fdX", "git-clean-force", "data/survey.csv")
	w.expect("rm .gitignore && git clean -fd", "git-clean-force")
	w.person("notes.txt", "mine")
	w.expect("git clean -fd", "git-clean-force", "notes.txt")
	w.expect("git clean -fd repro", "waived")
}

func TestHomeFolderAsWorkspace(t *testing.T) {
	w := newWorld(t)
	w.person("go.mod", "module x")
	w.person("../notes.txt", "mine")
	home := w.place.Env.Home
	w.place.Workspace, w.place.Env.Dir, w.place.Roots = home, home, nil
	w.expect("echo hello > new.txt; mkdir -p fresh; rm project/README.md", "pass")
	w.expect("echo hello > notes.txt", missingRoot)
	w.expect("rm notes.txt", missingRoot)
	w.expect("rm -rf *", broadTarget)
	w.expect("rm -rf store", guardTamper)
}
