package replay

import (
	"errors"
	"maps"
	"slices"

	"wakebook/events"
	"wakebook/projections"
	"wakebook/projections/listing"
)

// Difference is a file or link as it was and as it became. A side on which it does not exist has no Kind.
type Difference struct {
	Path     string
	From, To events.State
	// Mixed says that someone else's edits, made in between, could not be taken out.
	Mixed bool
}

// add notes a difference as git sees one: folders and times do not count.
func add(found []Difference, path string, from, to events.State) []Difference {
	for _, side := range [...]*events.State{&from, &to} {
		if side.Kind == events.Dir && (side.Held() || expendable(side.Skipped)) {
			*side = events.State{}
		}
	}
	if alike(&from, &to) {
		return found
	}
	return append(found, Difference{Path: path, From: from, To: to})
}

// Compare returns the differences between two trees, within a scope.
func Compare(from, to *listing.Node, scope *listing.Scope) (found []Difference) {
	var walk func(path string, a, b *listing.Node, scope *listing.Scope)
	walk = func(path string, a, b *listing.Node, scope *listing.Scope) {
		var states [2]events.State
		hidden := false // one side does not know what the folder holds
		for i, n := range [...]*listing.Node{a, b} {
			if n != nil {
				states[i], hidden = n.State, hidden || n.Kind == events.Dir && !n.Held()
			}
		}
		if scope.All() {
			found = add(found, path, states[0], states[1])
		}
		listing.Pair(a, b, scope, func(name string, a, b *listing.Node) {
			if !hidden || a != nil && b != nil {
				walk(listing.Join(path, name), a, b, scope.Child(name))
			}
		})
	}
	walk(listing.Root, from, to, scope)
	return found
}

// WorkDiff returns what an agent's work changed within a scope, and the paths that it is only suspected of changing.
func WorkDiff(w *projections.Work, scope *listing.Scope, includeAmbiguous bool, contents Contents) (found []Difference, doubted []string, err error) {
	for _, path := range slices.SortedFunc(maps.Keys(w.Paths), listing.Compare) {
		if !scope.Covers(path) {
			continue
		}
		stretches, doubt := stretches(w, w.Paths[path], includeAmbiguous)
		if doubt != nil && doubt.Kind != events.Dir {
			doubted = append(doubted, path)
		}
		if len(stretches) == 0 {
			continue
		}
		from := *earlier(&stretches[0][0].Entry)
		to, mixed := from, false
		for _, steps := range stretches {
			before, after := earlier(&steps[0].Entry), steps[len(steps)-1].State
			if !sameContent(&to, before) && after.Kind != "" {
				merged, err := Merge(contents, path, before, &to, &after)
				if _, unmergeable := errors.AsType[*Unavailable](err); err != nil && !unmergeable {
					return nil, nil, err
				}
				if mixed = mixed || err != nil; err == nil {
					merged.Mode = after.Mode
					after = merged
				}
			}
			// A file tool's point looks only at its file, and not into the folders that were made for it.
			if to = after; to.Kind == events.Dir && to.Skipped == events.SkipPending && !steps[len(steps)-1].Cut {
				to.Skipped = ""
			}
		}
		n := len(found)
		if found = add(found, path, from, to); len(found) > n {
			found[n].Mixed = mixed
		}
	}
	return found, doubted, nil
}
