package replay

import (
	"errors"
	"maps"
	"slices"

	"wakebook/events"
	"wakebook/projections"
	"wakebook/projections/listing"
)

// Contents is the stored and present content that an undo or a diff works with.
type Contents interface {
	// Load returns what the path held in the given state. It fails with *Unavailable for content that was dropped on purpose.
	Load(path string, s *events.State) (string, error)
	// Available is Load that reads nothing.
	Available(path string, s *events.State) error
	// Keep names a path's new content, and makes it possible to Load, in place of any kept for that path before.
	Keep(path, content string, secret bool) (events.State, error)
	// Committed reports whether a commit has the path in the given state.
	Committed(commit, path string, s *events.State) bool
}

// Unavailable is a reason why one path cannot be undone or shown. Other errors stop the whole job.
type Unavailable struct{ Reason string }

func (u *Unavailable) Error() string { return u.Reason }

// Undo works out how to take back an agent's work and keep everyone else's.
type Undo struct {
	*projections.Work
	IncludeAmbiguous bool
	Except           *listing.Scope
	Now              *listing.Node
	Branch           string // checked out now
	Contents         Contents

	Merged    map[string]bool // paths in which others' later edits are kept
	Conflicts []Left
	Skipped   []Left // changes that are not an undo's to take back

	targets map[string]events.State
	stayed  *listing.Scope // paths that git's own command is for
}

// Targets returns the state to leave each path in, each folder before what it holds.
func (u *Undo) Targets() ([]events.Entry, error) {
	u.Merged, u.targets, u.stayed = map[string]bool{}, map[string]events.State{}, listing.NewScope()
	paths := slices.SortedFunc(maps.Keys(u.Paths), listing.Compare)
	for _, path := range paths {
		if u.Except.Covers(path) {
			u.skip(path, "excluded", "")
			continue
		}
		target, err := u.revert(path)
		if why, ok := errors.AsType[*Unavailable](err); ok {
			u.conflict(path, why.Reason)
		} else if err != nil {
			return nil, err
		} else if !alike(&target, u.state(path)) {
			u.targets[path] = target
		}
	}
	u.keepFoldersWhole(paths)
	u.keepDatabasesWhole(paths)
	u.makeRoom(paths)
	u.keepLastCopies(paths)
	u.keepOccupied(paths)
	entries := make([]events.Entry, 0, len(u.targets))
	for _, path := range slices.SortedFunc(maps.Keys(u.targets), listing.Compare) {
		entries = append(entries, events.Entry{Path: path, State: u.targets[path]})
	}
	u.targets = nil // which may be many
	slices.SortStableFunc(u.Conflicts, func(a, b Left) int { return listing.Compare(string(a.Path), string(b.Path)) })
	return entries, nil
}

// LeftToGit reports whether Targets left any path to a git command.
func (u *Undo) LeftToGit() bool { return u.stayed.Touches(listing.Root) }

// UndoPlan returns the way from now to the given targets.
func UndoPlan(now *listing.Node, targets []events.Entry) *Plan {
	scope := listing.NewScope()
	for i := range targets {
		scope.Add(targets[i].Path)
	}
	then := now.Copy(scope)
	for i := range targets {
		then.Apply(targets[i].Path, targets[i].State)
	}
	return NewPlan(now, then, scope, nil)
}

// Listed returns the targets of the undo that event seq began.
func Listed(src Source, seq, parts uint64) (targets []events.Entry, err error) {
	for part := seq - parts; part < seq; part++ {
		e, err := src.Get(part)
		if err != nil {
			return nil, err
		}
		listed, ok := events.As[events.RestoreListed](e)
		if !ok {
			return nil, broken(part)
		}
		targets = append(targets, listed.Entries...)
	}
	return targets, nil
}

func (u *Undo) conflict(path, reason string) {
	delete(u.targets, path)
	delete(u.Merged, path)
	u.Conflicts = append(u.Conflicts, Left{Path: events.Text(path), Reason: reason})
}

func (u *Undo) skip(path, reason string, why events.Skip) {
	u.Skipped = append(u.Skipped, Left{events.Text(path), reason, why})
}

// state returns what is at a path now.
func (u *Undo) state(path string) *events.State {
	n, found := u.Now.Nearest(path)
	switch {
	case found:
		return &n.State
	case n.Kind == events.Dir && !n.Held():
		return &events.State{Kind: events.Special, Skipped: n.Skipped}
	}
	return new(events.State)
}

// revert returns what a path should be without the work.
func (u *Undo) revert(path string) (events.State, error) {
	target := *u.state(path)
	stretches, doubted := stretches(u.Work, standing(u.Paths[path]), u.IncludeAmbiguous)
	if doubted != nil {
		if first := u.Paths[path][0]; alike(&target, earlier(&first.Entry)) {
			return target, nil
		}
		return target, &Unavailable{"it is ambiguous who " + string(doubted.Op) + " it; --include-ambiguous takes it back all the same"}
	}
	for _, steps := range slices.Backward(stretches) {
		first, last := &steps[0], &steps[len(steps)-1]
		from, moved := earlier(&first.Entry), -1
		for i := range steps {
			if steps[i].HeadMoved {
				moved = i
			}
		}
		// What a move of HEAD replaced is git's to bring back, unless it had never been committed.
		if moved >= 0 && (from.Kind == "" || u.Contents.Committed(first.Before.Head, path, from) ||
			first.Before.Branch != u.Branch && u.Contents.Committed("refs/heads/"+first.Before.Branch, path, from)) {
			u.stayed.Add(path)
			u.skip(path, "a move of HEAD changed it", "")
			if moved == len(steps)-1 {
				break
			}
			from = &steps[moved].State
		}
		if last.After.Branch != u.Branch && !sameContent(&target, &last.State) && !sameContent(&target, from) && last.After.Branch != "" {
			return target, &Unavailable{"it was changed on the branch " + last.After.Branch + ", and is different here"}
		}
		if !u.IncludeAmbiguous && target.Kind != events.Dir && !sameContent(&target, from) && u.holdsArrival(path, steps) {
			return target, &Unavailable{"it came from outside the workspace or from git's stash, which no longer has it; --include-ambiguous takes it back all the same"}
		}
		if err := u.takeBack(path, &target, &last.State, from); err != nil || u.stayed.Covers(path) {
			return target, err
		}
	}
	return target, nil
}

// holdsArrival reports whether some of a path's changes brought in content that the work itself had not taken from there.
func (u *Undo) holdsArrival(path string, steps []projections.Step) bool {
	return slices.ContainsFunc(steps, func(step projections.Step) bool {
		return step.Arrived && !slices.ContainsFunc(u.Paths[path], func(s projections.Step) bool {
			return s.Seq < step.Seq && Includes(u.Work, &s.Entry) && sameContent(earlier(&s.Entry), &step.State)
		})
	})
}

// takeBack takes out of target the change that made after of from.
func (u *Undo) takeBack(path string, target, after, from *events.State) error {
	mode := target.Mode
	if target.Kind != after.Kind || target.Kind != from.Kind || target.Mode == after.Mode {
		mode = from.Mode
	}
	switch {
	case sameContent(target, from) && target.Kind == after.Kind, sameContent(after, from) && target.Kind == from.Kind:
		if target.Held() {
			target.Mode = mode
		}
		return nil
	case sameContent(target, from), sameContent(after, from):
		return nil
	case isFolder(from) && !from.Held() && sameContent(target, after):
		*target = events.State{Kind: events.Dir, Mode: from.Mode, Mtime: from.Mtime}
		u.Conflicts = append(u.Conflicts, Left{events.Text(path), "only part of it comes back: " + Explain(from.Skipped), from.Skipped})
		return nil
	case from.Skipped != "":
		return &Unavailable{"no point holds it as it was: " + Explain(from.Skipped)}
	case target.Skipped != "" && from.Kind == "" && expendable(target.Skipped):
		u.skip(path, Explain(target.Skipped), target.Skipped)
		return nil
	case target.Skipped != "" && !isFolder(target):
		return &Unavailable{"no point could return what is there now: " + Explain(target.Skipped)}
	case sameContent(target, after):
		if err := u.Contents.Available(path, from); err != nil {
			return err
		}
		*target = *from
	case target.Kind == "":
		return &Unavailable{"someone else has deleted it since"}
	case after.Kind == "":
		return &Unavailable{"someone else has put something there since it was deleted"}
	case from.Kind == "":
		return &Unavailable{"someone else has changed it since it was created"}
	default:
		merged, err := Merge(u.Contents, path, after, target, from)
		if err != nil {
			return err
		}
		*target, u.Merged[path] = merged, true
	}
	target.Mode = mode
	return nil
}
