package projections

import "wakebook/events"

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
}

func (w *Workspace) fold(e *events.Event) {
	if w.Events++; w.Events == 1 {
		w.Root, w.First = e.Workspace, e.Time
	}
	if w.Last = e.Time; e.Session != "" {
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
		if points := v.points.latest(root, 1, func(*Point) bool { return true }); len(points) > 0 {
			status.Latest = &points[0]
		}
		if id := status.Workspace.LastSession; id != "" {
			status.LastSession = new(v.sessions.row(sessionKey(id)))
		}
		return status
	})
}

// Workspaces returns every workspace that the journal has events of, in no order.
func (s *Store) Workspaces() ([]Workspace, error) {
	return ask(s, func(v *view) []Workspace { return v.workspaces.all() })
}
