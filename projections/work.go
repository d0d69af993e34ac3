package projections

import (
	"slices"

	"wakebook/events"
)

// WorkQuery chooses an agent's work in one workspace: a call, a session, or a session's latest turns.
type WorkQuery struct {
	Root    string
	Session string // empty for the one that last changed something
	Call    string // an ID or the start of one
	Turns   int    // how many of the latest turns that changed something; 0 is all
	// Open says that the session has changes in its present turn that no point has recorded yet.
	Open bool
}

// Work is what an agent did in a workspace, with all that happened to the same paths since.
type Work struct {
	events.Reverted
	// Paths has, oldest first, the changes to each path from the work's first on, whoever made them.
	Paths map[string][]Step
	// Before is the checkout before the work first moved HEAD, if it did, and After is that at its last change.
	Before, After Checkout
	MovedTo       Checkout // where it last moved HEAD; zero if someone else moved it in between
	ByGit         bool     // a call that moved HEAD is seen to run git
	Elsewhere     []string // the session's other workspaces
}

// Step is a change, with the checkout on each side of it.
type Step struct {
	Change
	Before, After Checkout
	Reverts       events.Reverted // the work that it took back, if an undo made it
	Cut           bool            // its point ran out of time
}

// Work returns the work that q chooses. Its Session is empty if no agent has changed the workspace.
func (s *Store) Work(q WorkQuery) (Work, error) {
	var matches []string
	work, err := ask(s, func(v *view) Work {
		w := Work{Reverted: events.Reverted{Session: q.Session}, Paths: map[string][]Step{}}
		if q.Call != "" {
			w.Session, w.Call, matches = v.findCall(q)
		} else if w.Session == "" {
			w.Session = v.workspaces.row(digest(q.Root)).LastWriter
		}
		v.gather(q, &w)
		return w
	})
	if err == nil && q.Call != "" {
		err = only("writing call", q.Call, matches)
	}
	return work, err
}

func (v *view) findCall(q WorkQuery) (session, call string, matches []string) {
	sessions := slices.Values([]string{digest(q.Root) + digest(q.Session)})
	if q.Session == "" {
		sessions = v.history.calls.groups(digest(q.Root), func(key []byte) []byte { return key[:2*digestSize] })
	}
	var whole, begun []Call
	for prefix := range sessions {
		for _, row := range v.history.calls.forward(prefix+textKey(q.Call), "") {
			if c := decode[Call](row); c.Call == q.Call {
				whole = append(whole, c)
			} else if begun = append(begun, c); len(begun) >= maxMatches {
				break
			}
		}
	}
	if len(whole) > 0 { // a whole ID is meant even if others begin with it
		begun = whole
	}
	for _, c := range begun {
		session, call, matches = c.Session, c.Call, append(matches, c.Call+" of session "+c.Session)
	}
	return session, call, matches
}

func (v *view) gather(q WorkQuery, w *Work) {
	session := v.sessions.row(textKey(w.Session))
	w.Elsewhere = slices.DeleteFunc(session.Changed, func(root string) bool { return root == q.Root })
	w.From = v.cursor.Seq + 1
	var turns []uint64
	if q.Open {
		turns = append(turns, session.Turn)
	}
	since := map[string]uint64{}
	for _, row := range v.history.deeds.backward(actorPrefix(q.Root, w.Session, w.Call), end) {
		d := decode[deed](row)
		if q.Turns > 0 && !slices.Contains(turns, d.Turn) {
			if turns = append(turns, d.Turn); len(turns) > q.Turns {
				break
			}
		}
		if w.From > v.cursor.Seq {
			p, _ := v.points.holding(q.Root, d.Seq)
			w.After = Checkout{p.Head, p.Branch}
		}
		if w.From = d.Seq; d.Moved {
			if w.Before.Head == "" {
				w.MovedTo = d.To
			} else if d.To != w.Before {
				w.MovedTo = Checkout{}
			}
			w.Before, w.ByGit = d.From, w.ByGit || d.ByGit
		}
		for _, path := range d.Paths {
			since[path] = d.Seq
		}
	}
	type sides struct {
		before, after Checkout
		reverts       events.Reverted
		cut, real     bool
	}
	known := map[uint64]sides{}
	for path, seq := range since {
		for _, row := range v.history.changes.forward(pathPrefix(q.Root, path), number(seq)) {
			c := decode[Change](row)
			s, ok := known[c.Seq]
			if !ok {
				p, real := v.points.holding(q.Root, c.Seq)
				parent := v.points.at(q.Root, p.Parent)
				s = sides{Checkout{parent.Head, parent.Branch}, Checkout{p.Head, p.Branch}, v.history.undos.row(p.Cause.String()), p.Cut, real}
				known[c.Seq] = s
			}
			if s.real {
				w.Paths[path] = append(w.Paths[path], Step{c, s.before, s.after, s.reverts, s.cut})
			}
		}
	}
}
