package live

import (
	"maps"
	"slices"

	"wakebook/events"
)

// move hands a workspace's state to another root. If that has points already, its own chain goes on.
func (s *State) move(e *events.Event, from string) {
	old, w := *s.workspaces.peek(from), s.workspaces.edit(e.Workspace, e.Seq)
	delete(s.workspaces.items, from)
	if w.PointSeq == 0 {
		w.Point, w.PointSeq, w.Latest, w.WholeHead, w.Debt = old.Point, old.PointSeq, old.Latest, old.WholeHead, old.Debt
		w.Unsettled = old.Unsettled || len(old.Writers) > 0
	}
	w.Grants = slices.Compact(slices.Sorted(slices.Values(append(w.Grants, old.Grants...))))
	for _, id := range slices.Collect(maps.Keys(s.sessions.items)) {
		if s.sessions.peek(id).Workspace == from {
			s.sessions.edit(id, e.Seq).Workspace = e.Workspace
		}
	}
}
