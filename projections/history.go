package projections

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"wakebook/events"
	"wakebook/projections/listing"
)

// Change is one change to one path.
type Change struct {
	events.Entry
	Seq uint64 // the event that lists it
}

// Call is one that may have written in a workspace.
type Call struct {
	Host, Session, Subagent, Call string

	ID       events.ID
	Seq      uint64
	Tool     string
	Preview  string
	Decision string
	Findings []string
	Path     string // the first that it names
}

// Text returns the call's command, or for a file tool its path.
func (c *Call) Text() string { return cmp.Or(c.Preview, c.Path) }

// CallsAround returns the call that each point was taken before or after, or else a zero Call.
func (s *Store) CallsAround(points []Point) ([]Call, error) {
	return ask(s, func(v *view) (calls []Call) {
		for _, p := range points {
			calls = append(calls, v.history.call(p.Workspace, p.Session, p.Call))
		}
		return calls
	})
}

// Checkout is what git has checked out.
type Checkout struct{ Head, Branch string }

// deed is what one event lists of the changes that a session, or one of its calls, made or may have made.
type deed struct {
	Seq, Turn uint64
	Paths     []string
	Moved     bool // HEAD moved too
	From, To  Checkout
	ByGit     bool // the call is seen to run git, so it was not a person who committed meanwhile
}

// history is the projection of who changed what. Each key begins with the workspace.
type history struct {
	changes table[Change]          // by path and event
	deeds   table[deed]            // by actor and event
	undos   table[events.Reverted] // by the ID of the event that began each, in any workspace
	calls   table[Call]            // by session and call

	later func(seq uint64) // in a view of the past, hears of the event that wrote each call that is read
}

// call returns the latest with that ID, or the zero Call.
func (h *history) call(root, session, id string) Call {
	c := h.calls.changed[callKey(root, session, id)]
	if c == nil {
		c = new(h.calls.row(callKey(root, session, id)))
	}
	if h.later != nil {
		h.later(c.Seq)
	}
	return *c
}

func (h *history) flush() {
	h.changes.flush()
	h.deeds.flush()
	h.calls.flush()
	h.undos.flush()
}

// A zero byte ends a text in a key, so that one path's rows come before those of its children and its longer neighbours.
func pathPrefix(root, path string) string { return digest(root) + textKey(path) + "\x00" }

// Keys have the session before the call, so that a fold writes to few pages however many there are.
func callKey(root, session, call string) string {
	return digest(root) + digest(session) + textKey(call) + "\x00"
}

// actorPrefix begins the keys of a call's deeds, or with no call of the whole session's.
func actorPrefix(root, session, call string) string {
	return digest(root) + digest(session) + digest(call)
}

// Actors returns the calls that made a change, or may have.
func Actors(e *events.Entry) []events.Suspect {
	if e.Attribution == events.ByCall {
		return []events.Suspect{{Session: e.Session, Call: e.Call}}
	}
	return e.Suspects
}

func (v *view) foldHistory(e *events.Event) {
	switch e.Type {
	case events.TypeCallJudged:
		v.foldReads(e)
		if bytes.Contains(e.Data, []byte("claims")) { // most calls only read, and need not be decoded
			call, _ := events.As[events.CallJudged](e)
			for _, claim := range call.Claims {
				v.history.calls.changed[callKey(claim.Root, e.Session, e.Call)] = &Call{
					e.Host, e.Session, e.Subagent, e.Call, e.ID, e.Seq, call.Tool, call.Preview, call.Decision, call.Findings, cmp.Or(call.Paths...),
				}
			}
		}
	case events.TypeRestoreStarted:
		if started, _ := events.As[events.RestoreStarted](e); started.Reverts != nil {
			v.history.undos.changed[e.ID.String()] = started.Reverts
		}
	case events.TypePointListed:
		v.foldChanges(e)
	case events.TypePointTaken:
		if p, ok := PointOf(e); ok {
			v.points.add(&p)
			v.foldChanges(e)
			v.foldCheckout(&p)
		}
	case events.TypePointsExpired:
		if _, ok := events.As[events.PointsExpired](e); ok {
			v.points.expiries.put([]byte(pointKey(e.Workspace, e.Seq)), slices.Clone(e.Data))
		}
	case events.TypeWorkspaceMoved:
		if moved, ok := events.As[events.WorkspaceMoved](e); ok && moved.From != e.Workspace {
			v.move(e.Seq, moved.From, e.Workspace)
		}
	}
}

func (v *view) foldChanges(e *events.Event) {
	if !bytes.Contains(e.Data, []byte("attribution")) { // a first listing is long, and has no changes
		return
	}
	entries, _ := events.EntriesOf(e)
	deeds := map[events.Suspect][2]*deed{}
	for i := range entries {
		entry := &entries[i]
		if !entry.Changed() {
			continue
		}
		v.history.changes.changed[pathPrefix(e.Workspace, entry.Path)+number(e.Seq)] = &Change{*entry, e.Seq}
		v.foldProvenance(e.Workspace, entry)
		for _, actor := range Actors(entry) {
			if deeds[actor][0] == nil {
				deeds[actor] = v.deedsOf(e.Workspace, actor, e.Seq)
				// A background job is suspected of whatever happens, which does not make its session the last to write.
				if w := v.workspaces.edit(digest(e.Workspace)); actor.Call != "" {
					w.LastWriter = actor.Session
				}
			}
			for _, d := range deeds[actor] {
				if n := len(d.Paths); n == 0 || d.Paths[n-1] != entry.Path {
					d.Paths = append(d.Paths, entry.Path)
				}
			}
		}
	}
}

// deedsOf returns the rows of one event for an actor's session and for its call.
func (v *view) deedsOf(root string, actor events.Suspect, seq uint64) (deeds [2]*deed) {
	session := v.sessions.edit(textKey(actor.Session))
	if !slices.Contains(session.Changed, root) {
		session.Changed = append(session.Changed, root)
	}
	for i, call := range [...]string{"", actor.Call} {
		key := actorPrefix(root, actor.Session, call) + number(seq)
		if deeds[i] = v.history.deeds.changed[key]; deeds[i] == nil { // the event is new, so no stored row has its key
			deeds[i] = &deed{Seq: seq, Turn: session.Turn}
			v.history.deeds.changed[key] = deeds[i]
		}
	}
	return deeds
}

func (v *view) foldCheckout(p *Point) {
	w, now := v.workspaces.edit(digest(p.Workspace)), Checkout{p.Head, p.Branch}
	if w.Checkout != now && w.Checkout.Head != "" && p.Reason == events.AfterCall && p.Session != "" {
		call := v.history.call(p.Workspace, p.Session, p.Call)
		for _, d := range v.deedsOf(p.Workspace, events.Suspect{Session: p.Session, Call: p.Call}, p.Seq) {
			d.Moved, d.From, d.To, d.ByGit = true, w.Checkout, now, strings.Contains(call.Preview, "git")
		}
		if strings.Contains(call.Preview, "git") {
			w.LastWriter = p.Session
		}
	}
	w.Checkout = now
}

// Why is a change with all that is known of it.
type Why struct {
	Change
	Point   Point  // the one that found it; its Seq is 0 if none has yet
	Earlier *Point // the last one that examined the path before, if it was there
	Calls   []Call // that made it or may have, as far as they are recorded
}

// Why returns the changes at and beneath a path, newest first: all of them, or the
// latest limit. The pending ones, which no point has recorded yet, come first.
func (s *Store) Why(root, path string, pending []events.Entry, limit int) ([]Why, error) {
	return ask(s, func(v *view) (found []Why) {
		for _, last := range v.points.latest(root, 1) {
			for _, e := range pending {
				if found = append(found, v.explain(root, Change{Entry: e}, Point{PointInfo: events.PointInfo{Parent: last.Seq}})); len(found) == limit {
					return found
				}
			}
		}
		for _, r := range v.changesUnder(root, path, limit) {
			c := decode[Change](r.value)
			if p, ok := v.points.holding(root, c.Seq); ok {
				if found = append(found, v.explain(root, c, p)); len(found) == limit {
					break
				}
			}
		}
		return found
	})
}

type storedRow struct{ key, value []byte }

// changesUnder returns the rows at and beneath a path, newest first. With a limit, it reads little more than the latest so many.
func (v *view) changesUnder(root, path string, limit int) (rows []storedRow) {
	var oldest uint64 // that may yet be among them
	order := func() {
		slices.SortFunc(rows, func(a, b storedRow) int {
			return cmp.Or(cmp.Compare(lastNumber(b.key), lastNumber(a.key)), bytes.Compare(a.key, b.key))
		})
		if limit > 0 && len(rows) >= limit {
			rows, oldest = rows[:limit], lastNumber(rows[limit-1].key)
		}
	}
	take := func(prefix string) {
		for key, value := range v.history.changes.backward(prefix, end) {
			if lastNumber(key) < oldest {
				break
			}
			if limit > 0 { // a row that no point holds must not take another's place
				if _, ok := v.points.holding(root, lastNumber(key)); !ok {
					continue
				}
			}
			if rows = append(rows, storedRow{key, value}); len(rows)/2 == limit && limit > 0 {
				order()
			}
		}
	}
	beneath := digest(root)
	if path != listing.Root {
		take(pathPrefix(root, path))
		beneath += path + "/"
	}
	for prefix := range v.history.changes.groups(beneath, func(key []byte) []byte { return key[:len(key)-numberSize] }) {
		take(prefix)
	}
	order()
	return rows
}

func (v *view) explain(root string, c Change, p Point) Why {
	why := Why{Change: c, Point: p}
	for _, actor := range Actors(&c.Entry) {
		if call := v.history.call(root, actor.Session, actor.Call); call.Session != "" {
			why.Calls = append(why.Calls, call)
		}
	}
	for seq := why.Point.Parent; c.Was != nil && seq != 0 && why.Earlier == nil; {
		p := v.points.at(root, seq)
		if seq = p.Parent; p.Whole || slices.ContainsFunc(p.Scope, func(dir string) bool { return listing.Under(c.Path, dir) }) {
			why.Earlier = &p
		}
	}
	return why
}
