package projections

import (
	"cmp"
	"slices"

	"wakebook/events"
)

// Receipt is an instruction receipt, with where and when it was recorded.
type Receipt struct {
	Workspace string `msgpack:"W"`
	Host      string `msgpack:"H"`
	Session   string `msgpack:"S"`
	Subagent  string `msgpack:"A,omitempty"`

	Seq  uint64                   `msgpack:"N"`
	Time events.Time              `msgpack:"T"`
	Load events.InstructionLoaded `msgpack:"L"`
	Mark events.Type              `msgpack:"M,omitempty"` // set in a row that is a subagent's start or a compaction instead

	// Unconfirmed says that the context was compacted later, and the host did not report the file again.
	Unconfirmed bool `msgpack:"-"`
	// Machine is set by a caller who gathers the receipts of several journals.
	Machine string `msgpack:"-"`
}

// Place returns the best name that there is for the receipt's file.
func (r *Receipt) Place() string { return cmp.Or(r.Load.File, r.Load.Path) }

// receiptIndex is the projection of which instructions each agent had.
type receiptIndex struct {
	rows   table[Receipt] // by session and event
	files  table[string]  // a session's digest, by file and event
	agents table[string]  // a session, by the ID of its subagent
}

func newReceiptIndex(open func(string) bucket) receiptIndex {
	return receiptIndex{newTable[Receipt](open("receipts")), newTable[string](open("receiptFiles")), newTable[string](open("subagents"))}
}

func (x *receiptIndex) flush() {
	x.rows.flush()
	x.files.flush()
	x.agents.flush()
}

func (x *receiptIndex) fold(e *events.Event) {
	var load events.InstructionLoaded
	mark := e.Type
	switch e.Type {
	case events.TypeInstructionLoaded:
		var ok bool
		if load, ok = events.As[events.InstructionLoaded](e); !ok {
			return
		}
		mark, load.Action = "", cmp.Or(load.Action, events.ActionSet)
		for _, name := range [...]string{load.Path, cmp.Or(load.File, load.Path)} {
			x.files.changed[digest(name)+number(e.Seq)] = new(digest(e.Session))
		}
	case events.TypeSubagentStarted, events.TypeSessionImported:
		if e.Subagent == "" {
			return
		}
	case events.TypeSessionCompacted:
	default:
		return
	}
	if e.Subagent != "" {
		x.agents.changed[textKey(e.Subagent)] = new(e.Session)
	}
	x.rows.changed[digest(e.Session)+number(e.Seq)] = &Receipt{
		Workspace: e.Workspace, Host: e.Host, Session: e.Session, Subagent: e.Subagent, Seq: e.Seq, Time: e.Time, Load: load, Mark: mark,
	}
}

// Trail is receipts in the order in which they happened, with the compactions and subagents between them.
type Trail []Receipt

func (t Trail) sorted() Trail {
	slices.SortFunc(t, func(a, b Receipt) int { return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.Seq, b.Seq)) })
	return t
}

// Receipts returns the trail of one session, or of all if session is empty.
func (s *Store) Receipts(session string) (Trail, error) {
	prefix := ""
	if session != "" {
		prefix = digest(session)
	}
	return ask(s, func(v *view) Trail { return v.trail(prefix) })
}

// ReceiptsOfSessions returns the trail of each session, in one query.
func (s *Store) ReceiptsOfSessions(sessions []string) (map[string]Trail, error) {
	return ask(s, func(v *view) map[string]Trail {
		trails := map[string]Trail{}
		for _, session := range sessions {
			if _, have := trails[session]; !have {
				trails[session] = v.trail(digest(session))
			}
		}
		return trails
	})
}

func (v *view) trail(prefix string) (trail Trail) {
	rows := 0 // they are large, so growing the list would take several times its memory
	for range v.receipts.rows.forward(prefix, "") {
		rows++
	}
	trail = slices.Grow(trail, rows)
	for _, row := range v.receipts.rows.forward(prefix, "") {
		trail = append(trail, decode[Receipt](row))
	}
	return trail.sorted()
}

// ReceiptsOfFile returns the receipts that have one of the names as their path or their place.
func (s *Store) ReceiptsOfFile(names ...string) (Trail, error) {
	return ask(s, func(v *view) (trail Trail) {
		for _, name := range names {
			prefix := digest(name)
			for key, session := range v.receipts.files.forward(prefix, "") {
				trail = append(trail, v.receipts.rows.row(decode[string](session)+string(key[len(prefix):])))
			}
		}
		return slices.CompactFunc(trail.sorted(), func(a, b Receipt) bool { return a.Seq == b.Seq })
	})
}

// WithCompactions adds to some receipts the compactions of their sessions, which InForce needs.
func (s *Store) WithCompactions(receipts Trail) (Trail, error) {
	return ask(s, func(v *view) Trail {
		trail, seen := slices.Clone(receipts), map[string]bool{}
		for _, r := range receipts {
			if seen[r.Session] {
				continue
			}
			seen[r.Session] = true
			for _, row := range v.receipts.rows.forward(digest(r.Session), "") {
				if mark := decode[Receipt](row); mark.Mark == events.TypeSessionCompacted {
					trail = append(trail, mark)
				}
			}
		}
		return trail.sorted()
	})
}

// Subagent returns the only subagent whose ID begins with prefix, and its session.
func (s *Store) Subagent(prefix string) (session, subagent string, err error) {
	ids, err := ask(s, func(v *view) (ids []string) {
		for key, row := range v.receipts.agents.forward(prefix, "") {
			session = decode[string](row)
			if ids = append(ids, string(key)); len(ids) == maxMatches || string(key) == prefix {
				break
			}
		}
		return ids
	})
	return session, cmp.Or(ids...), cmp.Or(err, only("session", prefix, ids))
}

// follow calls a file replaced if it comes again with other content, whether or not its host says so.
func (r *Receipt) follow(was *Receipt) {
	if was != nil && r.Load.Action == events.ActionSet && was.Load.Digest != "" && was.Load.Digest != r.Load.Digest && compareLoads(was, r) == Changed {
		r.Load.Action = events.ActionReplace
	}
}

// Loads returns the receipts alone.
func (t Trail) Loads() (loads []Receipt) {
	type file struct{ session, subagent, place string }
	last := map[file]*Receipt{}
	loads = slices.Grow(loads, len(t))
	for i, r := range t {
		if r.Mark != "" {
			continue
		}
		key := file{r.Session, r.Subagent, r.Place()}
		r.follow(last[key])
		last[key], loads = &t[i], append(loads, r)
	}
	return loads
}

// Until returns the part of the trail that had happened by a time.
func (t Trail) Until(at events.Time) Trail {
	n, _ := slices.BinarySearchFunc(t, at+1, func(r Receipt, at events.Time) int { return cmp.Compare(r.Time, at) })
	return t[:n]
}

// InForce returns the latest receipt of each file that one agent of a session still
// had at the trail's end, dropped ones too. It is nil if nothing is known of that
// agent's instructions, and empty if all of them were removed.
func (t Trail) InForce(subagent string) (files []Receipt) {
	at := map[string]int{}
	var compacted events.Time
	for _, r := range t {
		switch i, seen := at[r.Place()]; {
		case r.Subagent != subagent:
		case r.Mark == events.TypeSessionCompacted:
			compacted = r.Time
		case r.Mark != "":
		case seen:
			r.follow(&files[i])
			files[i] = r
		default:
			at[r.Place()], files = len(files), append(files, r)
		}
	}
	for i := range files {
		files[i].Unconfirmed = files[i].Time < compacted
	}
	return slices.DeleteFunc(files, func(r Receipt) bool { return r.Load.Action == events.ActionRemove })
}

// Agents returns the subagents in one session's trail, after "" for the session's own agent.
func (t Trail) Agents() []string {
	agents, seen := []string{""}, map[string]bool{"": true}
	for _, r := range t {
		if !seen[r.Subagent] {
			seen[r.Subagent], agents = true, append(agents, r.Subagent)
		}
	}
	return agents
}

// How one file compares between two agents.
const (
	Same    = "same"
	Changed = "changed"
	OnlyA   = "only-a"
	OnlyB   = "only-b"
	Unknown = "unknown"
)

// ReceiptDiff is one file that either of two agents had.
type ReceiptDiff struct {
	Name   string // relative to the workspace if it lies there, so that two checkouts compare
	Status string
	A, B   *Receipt
}

// DiffReceipts compares two results of InForce.
func DiffReceipts(a, b []Receipt) (diffs []ReceiptDiff) {
	at := map[string]int{}
	row := func(r *Receipt) *ReceiptDiff {
		name := r.Place()
		if rel, inside := events.Beneath(r.Workspace, name); inside {
			name = rel
		}
		if _, ok := at[name]; !ok {
			at[name], diffs = len(diffs), append(diffs, ReceiptDiff{Name: name})
		}
		return &diffs[at[name]]
	}
	for i := range a {
		row(&a[i]).A = &a[i]
	}
	for i := range b {
		row(&b[i]).B = &b[i]
	}
	for i, d := range diffs {
		switch {
		case a == nil || b == nil:
			diffs[i].Status = Unknown
		case d.B == nil:
			diffs[i].Status = OnlyA
		case d.A == nil:
			diffs[i].Status = OnlyB
		default:
			diffs[i].Status = compareLoads(d.A, d.B)
		}
	}
	return diffs
}

func compareLoads(x, y *Receipt) string {
	switch a, b := &x.Load, &y.Load; {
	case a.Budget != b.Budget || a.Kept != b.Kept:
		return Changed
	case a.Budget == events.BudgetDropped, a.Digest == b.Digest && a.Digest != "":
		return Same
	case a.Digest == "" || b.Digest == "" || a.Delivered != b.Delivered:
		return Unknown // a host trims a file, so its text and the file differ even when nothing changed
	}
	return Changed
}
