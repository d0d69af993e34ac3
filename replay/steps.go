package replay

import (
	"slices"

	"wakebook/events"
	"wakebook/projections"
)

// sameContent reports whether two states differ in no more than mode and time.
func sameContent(a, b *events.State) bool {
	return a.Kind == b.Kind && (a.Skipped == b.Skipped || isFolder(a) && isFolder(b)) && a.Hash == b.Hash && a.Target == b.Target &&
		(a.Skipped == "" || a.Kind != events.File || a.Size == b.Size && a.Mtime == b.Mtime)
}

// isFolder reports whether s is a folder that points look into, whether or not one has listed all of it.
func isFolder(s *events.State) bool {
	return s.Kind == events.Dir && (s.Skipped == "" || s.Skipped == events.SkipPending)
}

func alike(a, b *events.State) bool { return sameContent(a, b) && a.Mode == b.Mode }

func earlier(e *events.Entry) *events.State {
	if e.Was == nil {
		return new(events.State)
	}
	return e.Was
}

// lineage is a change and, through previous, those that led to it.
type lineage struct {
	step     *projections.Step
	previous *lineage
}

func (l *lineage) steps() (steps []*projections.Step) {
	for ; l != nil; l = l.previous {
		steps = append(steps, l.step)
	}
	slices.Reverse(steps)
	return steps
}

// standing returns the changes that led to a path's present state. A restore to a state that it
// had before takes back, or brings back, all that lay between; an undo that merged takes back its own work.
func standing(steps []projections.Step) (kept []projections.Step) {
	if len(steps) == 0 {
		return nil
	}
	identity := func(s *events.State) events.State {
		return events.State{Kind: s.Kind, Mode: s.Mode, Hash: s.Hash, Target: s.Target}
	}
	var last *lineage
	reached := map[events.State]*lineage{identity(earlier(&steps[0].Entry)): nil}
	for i := range steps {
		step, state := &steps[i], identity(&steps[i].State)
		if then, seen := reached[state]; seen && step.Attribution == events.ByRestore {
			last = then
			continue
		}
		if undone := (projections.Work{Reverted: step.Reverts}); undone.Session != "" && step.Attribution == events.ByRestore {
			before := last.steps()
			last = nil
			for _, s := range before {
				if s.Seq < undone.From || !Includes(&undone, &s.Entry) {
					last = &lineage{s, last}
				}
			}
		}
		last = &lineage{step, last}
		reached[state] = last
	}
	for _, step := range last.steps() {
		kept = append(kept, *step)
	}
	return kept
}

// stretches returns the runs of the work's changes to a path that nobody else's interrupts, and
// any change that is only suspected to be the work's, unless such changes are to be included.
func stretches(w *projections.Work, steps []projections.Step, includeAmbiguous bool) (stretches [][]projections.Step, doubted *projections.Step) {
	start := 0
	for i := range len(steps) + 1 {
		if i < len(steps) && Includes(w, &steps[i].Entry) {
			if steps[i].Attribution == events.ByCall || includeAmbiguous {
				if start < i && !sameContent(&steps[i-1].State, earlier(&steps[i].Entry)) { // what lay between has been undone
					stretches, start = append(stretches, steps[start:i]), i
				}
				continue
			}
			doubted = &steps[i]
		}
		if start < i {
			stretches = append(stretches, steps[start:i])
		}
		start = i + 1
	}
	return stretches, doubted
}

// Includes reports whether a change is the work's, or may be.
func Includes(w *projections.Work, e *events.Entry) bool {
	return slices.ContainsFunc(projections.Actors(e), func(a events.Suspect) bool { return a.Session == w.Session && (w.Call == "" || a.Call == w.Call) })
}
