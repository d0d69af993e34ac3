package guard

import "testing"

func TestReplacingABranchAsksOnlyIfCommitsAreStranded(t *testing.T) {
	w := newWorld(t)
	w.commit()
	w.git("branch", "-M", "main")
	w.git("branch", "merged")
	w.git("checkout", "-qb", "feature/own")
	w.git("commit", "-qm", "own", "--allow-empty")
	w.git("checkout", "-qb", "pushed", "main")
	w.git("commit", "-qm", "pushed", "--allow-empty")
	w.git("update-ref", "refs/remotes/fork/pushed", "HEAD")
	w.git("checkout", "-q", "main")
	w.git("commit", "-qm", "later", "--allow-empty")
	w.git("checkout", "-qb", "landed", "merged")
	w.git("commit", "-qm", "landed", "--allow-empty")
	w.git("checkout", "-q", "main")
	w.git("merge", "-q", "--no-ff", "-m", "merge", "landed")
	for range 2 {
		for _, command := range []string{
			"git branch -f feature/own", "git branch --force feature/own main", "git branch -M feature/own", "git branch -M merged feature/own",
			"git branch -fm merged feature/own", "git branch -C main feature/own", "git checkout -B feature/own", "git switch -C feature/own main",
			"git switch --force-create=feature/own", "git worktree add -B feature/own side",
		} {
			w.expect(command, "git-branch-delete", "replace the branch feature/own")
		}
		w.expect("git checkout -B main HEAD~1", "git-branch-delete")
		for _, command := range []string{
			"git checkout -B new", "git branch -M main", "git branch -M trunk", "git switch -C main", "git branch -f merged", "git checkout -B pushed",
			"git branch -M feature/own renamed", "git checkout -b other feature/own", "git checkout -B feature/own feature/own",
			"git checkout -B landed main", "git branch -f landed", "for n in 1 2 3 4 5 6 7 8 9; do git branch -f new-$n; done",
		} {
			w.expect(command, "pass")
		}
		w.git("gc", "-q") // and again, with the refs and commits packed
	}
}
