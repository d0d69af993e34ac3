package projections

import (
	"wakebook/events"
	"wakebook/projections/live"
)

// Session is one conversation of an agent, or one series of runs.
type Session struct {
	ID, Host, Workspace string
	First, Last         events.Time
	Turns, Calls        int
	Ended               bool
	Hooked              bool     // a hook or a run recorded some of it; otherwise all is from its host's log
	Turn                uint64   // the event at which its present turn began
	Changed             []string // the workspaces in which it changed something
}

func (v *view) foldSession(e *events.Event) {
	s := v.sessions.edit(textKey(e.Session))
	if s.ID == "" {
		*s = Session{ID: e.Session, Host: e.Host, Workspace: e.Workspace, First: e.Time}
		if e.Workspace != "" {
			v.workspaces.edit(digest(e.Workspace)).Sessions++
		}
	}
	if s.First, s.Last = widen(s.First, s.Last, e); !events.Imported(e) {
		s.Hooked = true
	}
	switch e.Type {
	case events.TypeCallImported:
		s.Calls++
	case events.TypeSessionStarted, events.TypeSessionEnded:
		s.Ended = e.Type == events.TypeSessionEnded
	case events.TypeTurnStarted:
		s.Turns++
		fallthrough
	case events.TypeTurnEnded:
		if e.Subagent == "" {
			s.Turn = e.Seq
		}
	case events.TypeCallJudged:
		if s.Calls++; e.Host == live.RunHost { // each run is a turn
			s.Turn = e.Seq
		}
	}
}

// widen returns the times of a first and a last event once e is among them. An imported event may be older than any.
func widen(first, last events.Time, e *events.Event) (events.Time, events.Time) {
	switch {
	case e.Type == events.TypeTranscriptRead:
		return first, max(first, last)
	case events.Imported(e):
		return min(first, e.Time), max(last, e.Time)
	}
	return first, e.Time
}

// Session returns the session with that ID, or the only one whose ID begins so.
func (s *Store) Session(prefix string) (Session, error) {
	var ids []string
	session, err := ask(s, func(v *view) (found Session) {
		if found = v.sessions.row(textKey(prefix)); found.ID != "" {
			ids = []string{found.ID}
			return found
		}
		ids = nil
		for _, row := range v.sessions.forward(prefix, "") {
			found = decode[Session](row)
			if ids = append(ids, found.ID); len(ids) == maxMatches {
				break
			}
		}
		return found
	})
	if err != nil {
		return session, err
	}
	return session, only("session", prefix, ids)
}
