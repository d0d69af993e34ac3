package guard

import (
	"slices"
	"strings"

	"wakebook/commands/effects"
)

// git judges an operation on a repository.
func (j *judge) git(e *effects.Effect) {
	switch e.Act {
	case effects.GitWorktreeAdd:
		j.addWorktree(e)
		return
	case effects.GitChanges:
		dir := j.resolved(effects.Path{Abs: e.Dir}, true)
		if z, _ := j.zoneOf(dir); z == outside && !j.holdsAny(dir.Abs, j.places().roots) {
			j.leaves(outsideWorkspace, quote(e.By)+" would change the repository in "+j.show(e.Dir)+", outside the workspace", dir)
		}
		return
	case effects.GitUnsettles:
		j.unsettled = true
		return
	case effects.GitMovesBranch:
		if !j.strandsCommits(e) {
			return
		}
	}
	p := e.Path
	if p.Abs == "" {
		p = effects.Path{Abs: e.Dir}
	}
	remote := e.By == "git push"
	if !remote {
		var ok bool
		if p, ok = j.admit(e, p); !ok {
			return
		}
	}
	if j.discardsProtected(e, p) {
		return
	}
	z, root := j.zoneOf(p)
	if z == free && !remote && !j.sharesRepository(p) {
		return
	}
	c := concern{Finding: Finding{Rule: string(e.Act)}}
	switch scope := j.show(p.Abs); e.Act {
	case effects.GitClean:
		if z == rooted && j.regenerable(p, root) {
			return
		}
		c.Reason = e.By + " would delete the untracked files in " + scope
		c.weigh = func(s *scale) weight { return s.cleaned(e, p) }
	case effects.GitResetHard, effects.GitCheckout, effects.GitRestore:
		c.Reason = e.By + " would discard the uncommitted changes in " + scope
		c.weigh = func(s *scale) weight { return s.discarded(e, p) }
		if e.Act == effects.GitResetHard && !isHead(e.Name) {
			c.Reason += ", and the commits that " + quote(e.Name) + " lacks; a restore point holds files, not commits"
			c.weigh = nil
		}
	case effects.GitMovesBranch:
		c.Rule = string(effects.GitBranchDelete)
		c.Reason = e.By + " would replace the branch " + quote(e.Args[0]) + ", which may have commits that no other has; a restore point holds files, not commits"
	default:
		c.Reason = e.By + " would " + historyLoss(e.Act) + "; no restore point holds that"
	}
	if c.weigh != nil && (j.unsettled || z != rooted || !p.Known()) {
		c.Reason, c.weigh = c.Reason+"; what those are cannot be told before the call runs", nil
	}
	j.raise(c)
}

// strandsCommits reports whether a branch that is to be replaced is there, with commits that may be its alone.
// Most such calls make a new branch, so one passes where the repository cannot be read.
func (j *judge) strandsCommits(e *effects.Effect) bool {
	const mostLooks = 8 // each may read many commits
	repo := j.repo(e.Dir)
	if repo == nil || !(effects.Path{Abs: e.Dir}).Known() || !repo.HasBranch(e.Args[0]) {
		return false
	}
	if j.branches++; j.branches > mostLooks {
		return true
	}
	strands, err := repo.Strands(e.Args[0], e.Name)
	return strands && err == nil
}

func isHead(revision string) bool { return revision == "" || revision == "HEAD" || revision == "@" }

func historyLoss(act effects.Act) string {
	switch act {
	case effects.GitForcePush:
		return "overwrite commits on the remote"
	case effects.GitBranchDelete:
		return "delete a branch, and any commits that only it has"
	case effects.GitStashDelete:
		return "drop stashed work"
	case effects.GitReflogExpire:
		return "erase the reflog, which is the way back to lost commits"
	case effects.GitPrune:
		return "erase the commits that no branch has"
	case effects.GitRefDelete:
		return "delete a ref"
	case effects.GitWorktreeRemove:
		return "remove a working tree with its uncommitted changes"
	}
	return "rewrite the repository's history"
}

// sharesRepository reports whether p is in a linked worktree, whose branches and stashes are another folder's too.
func (j *judge) sharesRepository(p effects.Path) bool {
	dir, _ := j.env.Fixed(p)
	repo := j.repo(dir)
	return repo != nil && repo.Linked()
}

// addWorktree makes a new worktree a root for the rest of the call. Git refuses a folder that has files in
// it, so naming one gains nothing.
func (j *judge) addWorktree(e *effects.Effect) {
	p := j.resolved(e.Path, true)
	if z, _ := j.zoneOf(p); j.touchesGuarded(e, p) || z != outside {
		return
	}
	dir, rest := j.env.Fixed(p)
	dedicated := slices.ContainsFunc(j.namesFrom(j.env.Home, dir), func(name string) bool { return strings.Contains(name, "worktree") })
	if len(rest) > 0 && j.grantable(j.env.Join(dir, "new")) != "" {
		return // its name is not known, so it cannot become a root
	}
	if j.grantable(dir) == "" && (!dedicated || !j.env.Within(j.env.Home, dir)) {
		j.leaves(outsideWorkspace, e.By+" would put a worktree at "+j.show(p.Abs)+", among the system's or the user's own files", p)
		return
	}
	if j.env.Disk != nil {
		if entries, _ := j.env.Disk.ReadDir(dir); len(entries) > 0 {
			return
		}
	}
	const maxRoots = 256
	if l := j.places(); len(l.roots) < maxRoots && !j.holdsAny(dir, l.roots) {
		l.roots, j.worktrees = append(l.roots, dir), append(j.worktrees, dir)
	}
}
