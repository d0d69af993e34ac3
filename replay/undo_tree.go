package replay

import (
	"slices"

	"wakebook/events"
	"wakebook/projections"
	"wakebook/projections/listing"
)

// Each path is first undone by itself. The steps here then make the paths agree with each other.

// keepFoldersWhole leaves a folder that the work made if it is a repository, or if
// it was moved with something in it that no point holds. Half of either is of no use.
func (u *Undo) keepFoldersWhole(paths []string) {
	goes := func(path string) bool {
		target, ok := u.targets[path]
		return ok && target.Kind == "" && path != listing.Root
	}
	lost := map[string][]string{} // by name, what went from a folder and cannot come back
	for _, c := range u.Conflicts {
		if path := string(c.Path); u.state(path).Kind == "" && earlier(&u.Paths[path][0].Entry).Skipped != "" {
			_, name := listing.Split(path)
			lost[name] = append(lost[name], path)
		}
	}
	reasons, whole := map[string]string{}, listing.NewScope()
	for _, path := range paths {
		to, name := listing.Split(path)
		if u.state(path).Skipped == "" || !goes(to) {
			continue
		}
		if u.state(path).Skipped == events.SkipGit {
			reasons[to] = "it is a repository, whose history no point holds"
		}
		for _, was := range lost[name] {
			from, _ := listing.Split(was)
			for to := to; goes(to) && u.state(from).Kind == ""; {
				reasons[to], reasons[from] = "it was moved here with files that no point holds; move it back by hand", "it was moved with files that no point holds"
				var a, b string
				to, a = listing.Split(to)
				if from, b = listing.Split(from); a != b {
					break
				}
			}
		}
	}
	var tops []Left
	for _, path := range paths {
		if reason := reasons[path]; reason != "" && !whole.Covers(path) {
			whole.Add(path)
			tops = append(tops, Left{Path: events.Text(path), Reason: reason})
		}
		if whole.Covers(path) {
			delete(u.targets, path)
		}
	}
	inside := func(l Left) bool { return whole.Covers(string(l.Path)) }
	u.Conflicts, u.Skipped = append(slices.DeleteFunc(u.Conflicts, inside), tops...), slices.DeleteFunc(u.Skipped, inside)
}

// keepDatabasesWhole leaves all of a database's files if one of them has to stay.
func (u *Undo) keepDatabasesWhole(paths []string) {
	conflicts := map[string]bool{}
	for _, c := range u.Conflicts {
		conflicts[string(c.Path)] = true
	}
	for _, path := range paths {
		steps := u.Paths[path]
		if _, changes := u.targets[path]; !changes || steps[len(steps)-1].Kind == events.Dir {
			continue
		}
		for _, member := range Database(path) {
			now := u.state(member)
			writtenSince := len(u.Paths[member]) == 0 && now.Kind == events.File && now.Mtime > u.state(path).Mtime && u.state(path).Kind != ""
			if member != path && (conflicts[member] || writtenSince) {
				u.conflict(path, "it is part of a database that cannot be returned whole")
				break
			}
		}
	}
}

// after returns what a path will be.
func (u *Undo) after(path string) *events.State {
	if target, ok := u.targets[path]; ok {
		return &target
	}
	return u.state(path)
}

// makeRoom sees that whatever comes back has a folder to be in.
func (u *Undo) makeRoom(paths []string) {
	// A folder that went with a move of HEAD comes back only for the sake of something in it.
	for _, path := range paths {
		if u.targets[path].Kind == events.Dir && u.state(path).Kind == "" && u.stayed.Touches(path) {
			delete(u.targets, path)
		}
	}
	for _, path := range paths {
		if u.targets[path].Kind == "" || path == listing.Root {
			continue
		}
		var missing []string
		dir, _ := listing.Split(path)
		for ; u.after(dir).Kind == "" && dir != listing.Root; dir, _ = listing.Split(dir) {
			missing = append(missing, dir)
		}
		parent := *u.after(dir)
		if !isFolder(&parent) {
			u.conflict(path, "something else is now where its folder was")
			continue
		}
		for _, dir := range missing {
			if u.state(dir).Kind == events.Dir {
				delete(u.targets, dir) // it was to go, and has to stay
			} else {
				u.targets[dir] = events.State{Kind: events.Dir, Mode: parent.Mode, Mtime: parent.Mtime}
			}
		}
	}
}

// keepLastCopies spares a file that was moved, if it cannot go back to where it was.
func (u *Undo) keepLastCopies(paths []string) {
	stranded := map[events.Hash]bool{}
	for _, c := range u.Conflicts {
		for _, step := range u.Paths[string(c.Path)] {
			if step.Op == events.Deleted && Includes(u.Work, &step.Entry) && step.Was != nil && step.Was.Size > 0 && step.Was.Held() {
				stranded[step.Was.Hash] = true
			}
		}
	}
	for _, path := range paths {
		received := func(step projections.Step) bool { return stranded[step.Hash] && Includes(u.Work, &step.Entry) }
		if _, changes := u.targets[path]; changes && slices.ContainsFunc(u.Paths[path], received) {
			u.conflict(path, "it was moved here, and cannot go back to where it was")
		}
	}
}

// keepOccupied spares a folder that still holds something.
func (u *Undo) keepOccupied(paths []string) {
	for _, path := range slices.Backward(paths) {
		n := u.Now.Find(path)
		target, changes := u.targets[path]
		if !changes || n == nil || n.Kind != events.Dir || target.Kind == events.Dir {
			continue
		}
		if path == listing.Root || u.occupied(path, n) {
			if delete(u.targets, path); target.Kind != "" {
				u.conflict(path, "a folder that holds other work is in its place")
			} else if steps := u.Paths[path]; len(steps) > 0 && steps[0].Cut && steps[0].Skipped == events.SkipPending {
				u.conflict(path, "the point after it was made had no time to look inside, so it is not known whose files it holds")
			}
		}
	}
}

func (u *Undo) occupied(path string, folder *listing.Node) bool {
	for child := range folder.Children() {
		if u.after(listing.Join(path, child.Name)).Kind != "" {
			return true
		}
	}
	return false
}

// expendable reports whether points leave a path out because it is not anyone's work.
func expendable(why events.Skip) bool {
	return why == events.SkipGit || why == events.SkipRegenerable || why == events.SkipSpecial || why == events.SkipOurs
}
