package projections

import "wakebook/events"

// Question is a call that the guard asked about. A row of their table that has no ID
// is an answer: to every earlier call with its hash, or if it has none to its Origin's call.
type Question struct {
	Origin events.Origin
	ID     events.ID
	Time   events.Time
	Judged events.CallJudged
}

func (v *view) foldQuestions(e *events.Event, asks bool) {
	x := Question{Time: e.Time}
	switch {
	case asks:
		x.ID = e.ID
		x.Judged, _ = events.As[events.CallJudged](e)
		x.Judged.Claims = nil
	case e.Is(events.TypeCallApproved):
		approved, _ := events.As[events.CallApproved](e)
		x.Judged.CommandHash, x.Judged.Cwd = approved.CommandHash, approved.Cwd
	case AnswerOf(e) == "":
		return
	}
	x.Origin = e.Origin
	v.questions.changed[number(e.Seq)] = new(x)
}

// Unanswered returns, newest first, up to limit of the questions since a time that nobody has
// answered. A call that was tried again is there once, and only if its last try is unanswered.
func (s *Store) Unanswered(f Filter, since events.Time, limit int) ([]Question, error) {
	return ask(s, func(v *view) (open []Question) {
		answered, seen := map[[2]string]bool{}, map[[3]string]bool{}
		for _, row := range v.questions.backward("", end) {
			x := decode[Question](row)
			if x.Time < since || limit > 0 && len(open) == limit {
				break
			}
			call, same := [2]string{x.Origin.Session, x.Origin.Call}, [3]string{x.Origin.Workspace, x.Judged.Cwd, string(x.Judged.CommandHash)}
			if x.ID.IsZero() && x.Judged.CommandHash == nil {
				answered[call] = true
				continue
			}
			if !x.ID.IsZero() && !seen[same] && !answered[call] && f.takes(x.Origin.Workspace, x.Origin.Host, x.Origin.Session) {
				open = append(open, x)
			}
			seen[same] = true
			delete(answered, call) // a host may use an ID again
		}
		return open
	})
}
