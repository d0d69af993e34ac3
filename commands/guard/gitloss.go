package guard

import (
	"io/fs"
	"slices"

	"wakebook/commands/effects"
	"wakebook/commands/workspace/gitfiles"
	"wakebook/events"
)

func unreadable(err error) weight {
	return weight{why: "whose they are cannot be told, because " + quote(err.Error())}
}

// repository returns the repository that an operation acts on, and the part of it that p names.
func (s *scale) repository(e *effects.Effect, p effects.Path) (*gitfiles.Repo, effects.Path) {
	repo := s.repo(s.real(e.Dir))
	if repo != nil && e.Path.Abs == "" {
		p = effects.Path{Abs: repo.Top}
	}
	return repo, p
}

// discarded weighs putting tracked files back as the index or a commit has them. That is harmless where
// each file that differs was clean until this session, and nobody else, changed it.
func (s *scale) discarded(e *effects.Effect, p effects.Path) weight {
	repo, p := s.repository(e, p)
	if repo == nil {
		return weight{why: "no repository was found to compare them with"}
	}
	defer repo.Close()
	index, err := repo.Index()
	if err != nil {
		return unreadable(err)
	}
	// Without a revision the files come from the index, which keeps what is staged.
	unstages := e.Name != "" || e.Path.Abs == ""
	var t tally
	for i := range index {
		entry := &index[i]
		if s.visits--; s.visits < 0 || s.bytes < 0 {
			t.tooMany = true
			break
		}
		path := repo.Abs(entry.Path)
		if entry.Submodule() || s.relate(p, path)&(at|below) == 0 {
			continue
		}
		info, staged := s.stat(path), false
		if unstages {
			committed, err := repo.Committed(entry.Path)
			if err != nil {
				return unreadable(err)
			}
			staged = committed != entry.ID
		}
		if staged || info != nil && !s.isClean(repo, entry, path, info) {
			s.countEdit(&t, repo, entry, path, unstages)
		}
	}
	if !isHead(e.Name) {
		s.untracked(&t, repo, p, func(ignored bool) bool { return !ignored }) // another commit may have files of their names
	}
	return s.verdict(&t)
}

// isClean reports whether a file is as the index has it.
func (s *scale) isClean(repo *gitfiles.Repo, entry *gitfiles.Entry, path string, info fs.FileInfo) bool {
	if entry.Fresh(info) {
		return true
	}
	if info.Mode()&fs.ModeSymlink != 0 {
		target, err := s.env.Disk.Readlink(path)
		return err == nil && repo.Names(entry.ID, []byte(s.slashed(target)))
	}
	if !info.Mode().IsRegular() || info.Size() > s.bytes {
		return false
	}
	s.bytes -= info.Size()
	data, err := s.env.Disk.ReadFile(path)
	return err == nil && !entry.Conflicted && repo.Names(entry.ID, data)
}

// countEdit adds a tracked file whose changes would be discarded.
func (s *scale) countEdit(t *tally, repo *gitfiles.Repo, entry *gitfiles.Entry, path string, unstages bool) {
	state, covered := s.state(path)
	switch {
	case !covered:
		t.failed = true
	case state == nil:
		t.miss(path, "it is not in the working tree's point")
	case !state.Held():
		t.miss(path, state.Skipped)
	case state.Kind != events.Dir && (s.made(state) || s.authored(state) && s.baseIsKept(repo, entry, state, unstages)):
		t.own++
	default:
		t.others.add(path)
	}
}

// baseIsKept reports whether git will still have what a file held before this session changed it.
func (s *scale) baseIsKept(repo *gitfiles.Repo, entry *gitfiles.Entry, state *events.State, unstages bool) bool {
	if state.Base.IsZero() {
		return false
	}
	base, err := s.holdings.Content(state, state.Base)
	if s.bytes -= int64(len(base)); err != nil {
		return false
	}
	// The session may have committed since, so recent commits count too.
	const commits = 32
	kept := repo.Versions(entry.Path, commits)
	if !unstages {
		kept = append(kept, entry.ID)
	}
	return slices.ContainsFunc(kept, func(id gitfiles.ID) bool { return repo.Names(id, base) })
}

// cleaned weighs git clean, which is harmless if this session made all that it would delete.
func (s *scale) cleaned(e *effects.Effect, p effects.Path) weight {
	repo, p := s.repository(e, p)
	if repo == nil {
		return weight{why: "no repository was found to compare them with"}
	}
	if _, err := repo.Index(); err != nil {
		return unreadable(err)
	}
	var t tally
	s.untracked(&t, repo, p, func(ignored bool) bool { return cleans(e, ignored) })
	return s.verdict(&t)
}

// cleans reports whether git clean takes an untracked file.
func cleans(e *effects.Effect, ignored bool) bool {
	return slices.Contains(e.Args, "-x") || ignored == slices.Contains(e.Args, "-X")
}

// alters reports whether an operation on scope would change a file at or beneath top. When in doubt it would.
func (s *scale) alters(e *effects.Effect, repo *gitfiles.Repo, scope effects.Path, top string) bool {
	defer repo.Close()
	index, err := repo.Index()
	if err != nil {
		return true
	}
	inScope := func(path string) bool { return s.relate(scope, path)&(at|below) != 0 }
	if e.Act == effects.GitClean {
		found := false
		visit := func(path string, kind fs.FileMode) (descend bool) {
			folder := kind.IsDir()
			if repo.InSubmodule(path) || s.env.Base(path) == ".git" {
				return false
			}
			found = found || !folder && inScope(path) && !repo.Tracks(path) && cleans(e, repo.Ignored(path, false))
			return !found && (!folder || cleans(e, true) || !repo.Ignored(path, true))
		}
		info := s.stat(top)
		return info != nil && (visit(top, info.Mode()) && info.IsDir() && !s.walk(top, visit) || found)
	}
	for i := range index {
		entry := &index[i]
		path := repo.Abs(entry.Path)
		if entry.Submodule() || !s.env.Within(top, path) || !inScope(path) {
			continue
		}
		// What another commit has there is not looked up.
		if info := s.stat(path); !isHead(e.Name) || info == nil || !s.isClean(repo, entry, path, info) {
			return true
		}
		if e.Name != "" || e.Path.Abs == "" {
			if committed, err := repo.Committed(entry.Path); err != nil || committed != entry.ID {
				return true
			}
		}
	}
	return false
}

// untracked counts the files in p that git does not track, and that takes accepts.
func (s *scale) untracked(t *tally, repo *gitfiles.Repo, p effects.Path, takes func(ignored bool) bool) {
	own := s.env.Join(repo.Top, ".git")
	s.each(t, p, true, func(path string, state *events.State) {
		folder := state.Kind == events.Dir
		if path != own && (folder || !repo.Tracks(path)) && !repo.InSubmodule(path) && takes(repo.Ignored(path, folder)) {
			s.count(t, path, state)
		}
	})
}
