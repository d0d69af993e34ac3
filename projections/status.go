package projections

import (
	"cmp"
	"slices"

	"wakebook/events"
)

// Workspace sums up what the journal has of one workspace.
type Workspace struct {
	Root        string
	First, Last events.Time
	Events      int
	Sessions    int
	Points      int
	Restores    int
	Decisions   counts // the guard's verdicts

	Failures    int // points that could not be taken, and payloads that could not be recorded
	LastFailure string
	FailedAt    events.Time
	LastSession string
	LastWriter  string // the session that last changed something

	Checkout Checkout // as of the latest point
	Former   []string // its earlier roots
}

func (w *Workspace) fold(e *events.Event) {
	if w.Events++; w.Events == 1 {
		w.Root, w.First = e.Workspace, e.Time
	}
	if w.First, w.Last = widen(w.First, w.Last, e); e.Session != "" && !events.Imported(e) {
		w.LastSession = e.Session
	}
	switch e.Type {
	case events.TypePointTaken:
		w.Points++
	case events.TypeRestoreStarted:
		w.Restores++
	case events.TypePointFailed:
		failed, _ := events.As[events.PointFailed](e)
		w.Failures, w.LastFailure, w.FailedAt = w.Failures+1, failed.Error, e.Time
	case events.TypeRecordingFailed:
		failed, _ := events.As[events.RecordingFailed](e)
		w.Failures, w.LastFailure, w.FailedAt = w.Failures+1, failed.Error, e.Time
	}
}

// move hands every projection's rows of one workspace to another.
func (v *view) move(seq uint64, from, to string) {
	v.moved = seq
	v.flush()
	old := v.workspaces.row(digest(from))
	check(v.workspaces.b.Delete([]byte(digest(from))))
	v.workspaces.versions.put([]byte(digest(digest(from))+number(v.epoch)), events.Marshal(Workspace{}))
	v.points.move(from, to)
	for _, b := range []bucket{v.history.changes.bucket, v.history.deeds.bucket, v.history.calls.bucket} {
		b.move(digest(from), digest(to))
	}
	for _, s := range v.sessions.all() {
		if i := slices.Index(s.Changed, from); i >= 0 {
			v.sessions.edit(textKey(s.ID)).Changed[i] = to
		}
	}
	w := v.workspaces.edit(digest(to))
	if w.Points == 0 {
		w.Checkout = old.Checkout
	}
	w.Root, w.First, w.Former = to, old.First, append(append(w.Former, old.Former...), from)
	w.Events, w.Sessions, w.Points, w.Restores = w.Events+old.Events, w.Sessions+old.Sessions, w.Points+old.Points, w.Restores+old.Restores
	w.LastSession, w.LastWriter = cmp.Or(w.LastSession, old.LastSession), cmp.Or(w.LastWriter, old.LastWriter)
	for i, n := range old.Decisions {
		w.Decisions[i] += n
	}
}

// Former returns the roots that a workspace was moved from, unless they have been used again.
func (s *Store) Former(root string) ([]string, error) {
	return ask(s, func(v *view) []string {
		return slices.DeleteFunc(slices.Clone(v.workspaces.row(digest(root)).Former), func(old string) bool { return v.workspaces.row(digest(old)).Root != "" })
	})
}

// Calls counts the workspace's verdicts.
func (w *Workspace) Calls() Tally { return w.Decisions.tally("") }

// Status is one workspace as of the journal's last event.
type Status struct {
	Workspace
	Through     uint64 // events in the whole journal
	Latest      *Point
	LastSession *Session
}

// Status returns the status of the workspace at root, which is all zeros if nothing was recorded there.
func (s *Store) Status(root string) (Status, error) {
	return ask(s, func(v *view) Status {
		status := Status{Workspace: v.workspaces.row(digest(root)), Through: v.cursor.Seq}
		status.Root = root
		if points := v.points.latest(root, 1); len(points) > 0 {
			status.Latest = &points[0]
		}
		if id := status.Workspace.LastSession; id != "" {
			status.LastSession = new(v.sessions.row(textKey(id)))
		}
		return status
	})
}

// Workspaces returns every workspace that the journal has events of, in no order.
func (s *Store) Workspaces() ([]Workspace, error) {
	return ask(s, func(v *view) []Workspace { return v.workspaces.all() })
}
