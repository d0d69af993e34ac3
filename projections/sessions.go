package projections

import "wakebook/events"

// Session is one conversation of an agent, or one series of runs.
type Session struct {
	ID, Host, Workspace string
	First, Last         events.Time
	Turns, Calls        int
	Ended               bool
}

// maxKeyText bounds the part of a key that is kept readable for prefix searches.
const maxKeyText = 256

func keyText(text string) string { return text[:min(len(text), maxKeyText)] }

func sessionKey(id string) string {
	if len(id) > maxKeyText {
		return keyText(id) + digest(id)
	}
	return id
}

func (v *view) foldSession(e *events.Event) {
	s := v.sessions.edit(sessionKey(e.Session))
	if s.ID == "" {
		*s = Session{ID: e.Session, Host: e.Host, Workspace: e.Workspace, First: e.Time}
		if e.Workspace != "" {
			v.workspaces.edit(digest(e.Workspace)).Sessions++
		}
	}
	s.Last = e.Time
	switch e.Type {
	case events.TypeSessionStarted, events.TypeSessionEnded:
		s.Ended = e.Type == events.TypeSessionEnded
	case events.TypeTurnStarted:
		s.Turns++
	case events.TypeCallJudged:
		s.Calls++
	}
}

// Session returns the session with that ID, or the only one whose ID begins so.
func (s *Store) Session(prefix string) (Session, error) {
	var ids []string
	session, err := ask(s, func(v *view) (found Session) {
		if found = v.sessions.row(sessionKey(prefix)); found.ID != "" {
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
