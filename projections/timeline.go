package projections

import (
	"cmp"
	"slices"

	"wakebook/events"
	"wakebook/journal"
	"wakebook/projections/listing"
)

// Moment is one step of a session: a call, a receipt, or where a turn or a subagent began or ended.
type Moment struct {
	*events.Event
	End *events.Event // of a call: its call.finished or call.amended, if it has one

	Root    string   // where the call changed files; else its workspace
	Before  *Point   // the last one of Root before a call that may write
	Changes []Change // the first few that it made or may have made there, without folders that only hold the others
	Changed int      // how many there are in all
}

// Undo is when some of a session's work was taken back.
type Undo struct {
	ID events.ID
	events.Reverted
}

// Timeline is the latest steps of a session, oldest first.
type Timeline struct {
	Moments []Moment
	Undos   []Undo
	Earlier bool // it may have steps before these
}

// maxChangesShown bounds a Moment's Changes.
const maxChangesShown = 50

// Timeline returns all of a session's steps, or with a limit about the latest so many.
func (s *Store) Timeline(session *Session, limit int) (t Timeline, err error) {
	q := LogQuery{Filter: Filter{Session: session.ID}, Types: []string{"session", "turn", "subagent", "instruction", "call"}}
	calls, read := map[[2]string]int{}, 0
	_, err = s.Log(&q, 2*limit, func(seen *events.Event, _ *journal.Record) error {
		read++
		e := new(*seen)
		e.Data = slices.Clone(e.Data)
		key := [2]string{e.Subagent, e.Call}
		switch at, begun := calls[key]; {
		case e.Type == events.TypeCallJudged, e.Type == events.TypeCallImported:
			calls[key] = len(t.Moments)
		case e.Type != events.TypeCallFinished && e.Type != events.TypeCallAmended:
		case begun:
			t.Moments[at].End = cmp.Or(t.Moments[at].End, e)
			return nil
		default:
			if end, _ := events.As[events.CallFinished](e); !end.Unjudged {
				return nil // its call is before the limit
			}
		}
		t.Moments = append(t.Moments, Moment{Event: e, Root: e.Workspace})
		return nil
	})
	if err != nil {
		return t, err
	}
	t.Earlier = limit > 0 && read >= 2*limit
	// What was imported is recorded after what the hooks saw.
	slices.SortStableFunc(t.Moments, func(a, b Moment) int { return cmp.Compare(a.Time, b.Time) })
	t.Undos, err = ask(s, func(v *view) (undos []Undo) {
		for i := range t.Moments {
			v.addChanges(&t.Moments[i], session.Changed)
		}
		// An undo's name begins with its time, and none is older than the first step shown.
		var from events.ID
		if t.Earlier && len(t.Moments) > 0 {
			_ = from.SetTime(uint64(max(t.Moments[0].Time, 0) / 1000)) // a time past the year 10000 leaves it zero
		}
		for key, row := range v.history.undos.forward("", from.String()) {
			if undo := (Undo{Reverted: decode[events.Reverted](row)}); undo.Session == session.ID && undo.ID.UnmarshalText(key) == nil {
				undos = append(undos, undo)
			}
		}
		return undos
	})
	return t, err
}

// addChanges finds what a call did in the first of some workspaces in which it did anything.
func (v *view) addChanges(m *Moment, roots []string) {
	if m.Call == "" {
		return
	}
	m.Changes, m.Changed = nil, 0
	for _, root := range roots {
		for _, row := range v.history.deeds.forward(actorPrefix(root, m.Session, m.Call), "") {
			d := decode[deed](row)
			m.Changed += len(d.Paths)
			for i := 0; i < len(d.Paths) && len(m.Changes) < maxChangesShown; i++ {
				if i+1 == len(d.Paths) || !listing.Under(d.Paths[i+1], d.Paths[i]) {
					m.Changes = append(m.Changes, v.history.changes.row(pathPrefix(root, d.Paths[i])+number(d.Seq)))
				} else {
					m.Changed--
				}
			}
		}
		if m.Changed > 0 {
			m.Root = root
			break
		}
	}
	if v.history.calls.get([]byte(callKey(m.Root, m.Session, m.Call))) != nil {
		for _, row := range v.points.byWorkspace.backward(digest(m.Root), m.Seq) {
			m.Before = new(v.points.point(m.Root, row))
			break
		}
	}
}
