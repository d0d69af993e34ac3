package guard

import (
	"fmt"

	"wakebook/commands/effects"
	"wakebook/events"
	"wakebook/replay"
)

// A scale weighs what a call would destroy against what a restore point holds.
type scale struct {
	*judge
	holdings Holdings
	visits   int   // left for the call
	bytes    int64 // left to read for comparing with git
}

func newScale(j *judge, h Holdings) *scale {
	return &scale{judge: j, holdings: h, visits: 600_000, bytes: 128 << 20}
}

// A weight is what a restore point makes of one concern.
type weight struct {
	harmless bool
	rule     string // if another rule than the concern's says it better
	why      string
}

func uncovered() weight { return weight{why: "no restore point covers it, so it could not be undone"} }

// A tally counts the files that would be lost.
type tally struct {
	own             int
	others, unheld  examples
	repositories    examples
	reason          events.Skip // why the first of unheld is
	failed, tooMany bool
}

// examples counts paths and keeps the first.
type examples struct {
	first string
	count int
}

func (e *examples) add(path string) {
	if e.count++; e.count == 1 {
		e.first = path
	}
}

func (s *scale) describe(e examples) string {
	if e.count == 1 {
		return s.show(e.first)
	}
	return fmt.Sprintf("%s and %d more", s.show(e.first), e.count-1)
}

func (t *tally) miss(path string, why events.Skip) {
	if t.unheld.add(path); t.unheld.count == 1 {
		t.reason = why
	}
}

// verdict puts a tally into words.
func (s *scale) verdict(t *tally) weight {
	switch {
	case t.failed:
		return uncovered()
	case t.tooMany:
		return weight{why: "that is more than can be compared with the restore point"}
	case t.repositories.count > 0:
		return weight{rule: nestedRepository, why: "that takes the repository " + s.describe(t.repositories) + ", whose history no restore point holds"}
	case t.unheld.count > 0:
		return weight{why: fmt.Sprintf("no restore point holds %s, as %s, so it could not be undone", s.describe(t.unheld), replay.Explain(t.reason))}
	case t.others.count > 0:
		return weight{why: "work that is not this session's would be lost, in " + s.describe(t.others) + "; a restore point holds it"}
	case t.own == 0:
		return weight{harmless: true, why: "nothing would be lost"}
	}
	return weight{harmless: true, why: fmt.Sprintf("all that would be lost is this session's own work, in %d file(s), and a restore point holds it", t.own)}
}

// made reports whether this session created a path and nobody else has changed it since.
func (s *scale) made(state *events.State) bool { return state.Created && s.authored(state) }

func (s *scale) authored(state *events.State) bool {
	return state.Author != "" && state.Author == s.holdings.Session()
}

// count adds a path that would be deleted.
func (s *scale) count(t *tally, path string, state *events.State) {
	switch {
	case state.Skipped == events.SkipRegenerable, state.Skipped == events.SkipSpecial:
	case state.Skipped == events.SkipGit:
		if !s.made(state) {
			t.repositories.add(path)
		}
	case !state.Held():
		t.miss(path, state.Skipped)
	case state.Kind == events.Dir, isCompiled(s.env.Base(path)):
	case s.made(state):
		t.own++
	default:
		t.others.add(path)
	}
}

// each visits what the point knows of the files that p stands for, and with recursive of all beneath them.
func (s *scale) each(t *tally, p effects.Path, recursive bool, visit func(path string, state *events.State)) {
	dir, rest := s.env.Fixed(p)
	seen := false
	covered := s.holdings.Walk(dir, func(path string, state *events.State) bool {
		seen = true
		// A file in a folder that the point left out may be reported with that folder's state.
		file := state.Kind != events.Dir || state.Skipped != "" && len(rest) == 0
		switch r := s.relate(p, path); {
		case r&at != 0 && (recursive || file), r&below != 0 && recursive:
			visit(path, state)
		case r&above != 0 && state.Kind == events.Dir && (state.Skipped == events.SkipPending || state.Skipped == events.SkipUnreadable):
			t.miss(path, state.Skipped)
		}
		s.visits--
		t.tooMany = s.visits < 0
		return !t.tooMany && (recursive || len(rest) > 0)
	})
	if !covered {
		t.failed = s.env.Disk == nil || s.stat(dir) != nil
	} else if !seen && s.stat(dir) != nil {
		s.unlisted(t, dir)
	}
}

// unlisted counts a path that exists although the point does not list it, as the folder that hides it counts.
func (s *scale) unlisted(t *tally, path string) {
	for dir := s.env.Parent(path); dir != s.env.Parent(dir); dir = s.env.Parent(dir) {
		state, covered := s.state(dir)
		if state != nil && state.Skipped != "" {
			s.count(t, dir, state)
			return
		}
		if state != nil || !covered {
			break
		}
	}
	t.miss(path, events.SkipPending)
}

// state returns what the point knows of one path, or nil.
func (s *scale) state(path string) (state *events.State, covered bool) {
	covered = s.holdings.Walk(path, func(_ string, found *events.State) bool {
		copied := *found
		state = &copied
		return false
	})
	return state, covered
}

// tree weighs deleting p, which is harmless if the session made all of it.
func (s *scale) tree(p effects.Path, recursive bool) weight {
	var t tally
	s.each(&t, p, recursive, func(path string, state *events.State) { s.count(&t, path, state) })
	return s.verdict(&t)
}

// held weighs deleting single files, which is harmless, whoever wrote them, if they can be restored.
func (s *scale) held(p effects.Path) weight {
	var t tally
	s.each(&t, p, false, func(path string, state *events.State) { s.count(&t, path, state) })
	t.others = examples{}
	return s.verdict(&t)
}

// overwritten weighs replacing a file's content. That is everyday work even when a point has failed, unless
// the file is one that no point could ever hold.
func (s *scale) overwritten(path string) weight {
	var t tally
	if state, _ := s.state(path); state != nil && state.Skipped == events.SkipTooLarge && !s.made(state) {
		t.miss(path, state.Skipped)
	}
	return s.verdict(&t)
}
