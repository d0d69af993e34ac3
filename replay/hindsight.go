package replay

import (
	"time"

	"wakebook/events"
	"wakebook/projections/listing"
)

// Unexamined marks a path that a point did not look at, and that changed at
// some time around it. It is never stored.
const Unexamined events.Skip = "unexamined"

// clockTick is how far a file system's coarse clock may lag the real one.
const clockTick = 10 * time.Millisecond

// Moment is a workspace at the time of a point. A point that examined only some
// paths, or ran out of time, leaves doubts; later points settle them. What the
// next look finds unchanged, or last changed before the point, was so at the point.
type Moment struct {
	Point Point
	Root  *listing.Node

	examined *listing.Scope
	settled  map[string]bool
	complete bool
}

// At returns the workspace at the point recorded by event seq, with what the
// points after it, up to the one at through, reveal.
func At(src Source, seq, through uint64) (*Moment, error) {
	p, err := ReadPoint(src, seq)
	if err != nil {
		return nil, err
	}
	m := &Moment{Point: p, examined: listing.NewScope(), settled: map[string]bool{}}
	if m.Root, err = Tree(src, seq); err != nil {
		return nil, err
	}
	m.examine(&p.PointInfo)
	if m.complete || through <= seq {
		return m, nil
	}
	later, err := chain(src, through, func(q *Point) bool { return q.Parent <= seq })
	if err != nil {
		return nil, err
	}
	for i := 0; i < len(later) && !m.complete; i++ {
		var entries []events.Entry
		if err := Entries(src, &later[i], func(e *events.Entry) { entries = append(entries, *e) }); err != nil {
			return nil, err
		}
		m.Learn(&later[i].PointInfo, entries)
	}
	return m, nil
}

// Complete reports whether no later point has anything to add.
func (m *Moment) Complete() bool { return m.complete }

// Sure reports whether every path has been looked at, at the point or since.
func (m *Moment) Sure() bool { return m.examined.All() }

func (m *Moment) examine(p *events.PointInfo) {
	if m.examined.Add(p.Scope...); p.Whole {
		m.examined = listing.Everything()
	}
	m.complete = p.Complete()
}

// Learn settles what it can from the next point.
func (m *Moment) Learn(next *events.PointInfo, entries []events.Entry) {
	if m.complete {
		return
	}
	cutoff := m.Point.Time.UTC().Add(-clockTick).UnixNano()
	early := func(e *events.Entry) bool { return e.Ctime != 0 && e.Ctime <= cutoff }
	quiet := map[string]bool{}  // folders that have not gained or lost a name since the point
	listed := map[string]bool{} // folders whose every name the next point gives
	for i := range entries {
		e := &entries[i]
		if e.Kind == events.Dir && early(e) {
			quiet[e.Path] = true
		}
		if e.Op == "" && e.Ctime == 0 || !m.doubts(e.Path) {
			continue
		}
		was := m.Root.Find(e.Path)
		dir, _ := listing.Split(e.Path)
		switch {
		case e.Kind == "":
			// If it went after the point, its last known version is the best there is.
			if quiet[dir] {
				m.Root.Apply(e.Path, e.State)
			}
		case e.Skipped == events.SkipPending && (was == nil || early(e)):
			m.Root.Apply(e.Path, e.State)
			continue
		case e.Skipped == events.SkipPending && e.Kind == events.Dir:
			continue
		case e.Kind == events.Dir && e.Held() && (early(e) || was.Lists()):
			// Its contents are settled one by one, and until then are in doubt.
			state := e.State
			if !early(e) {
				state = was.State
			}
			if was == nil || was.Skipped != "" || was.Kind != events.Dir {
				state.Skipped, listed[e.Path] = events.SkipPending, true
			}
			m.Root.Apply(e.Path, state)
		case early(e):
			m.Root.Apply(e.Path, e.State)
		case e.Op == "":
			continue
		default:
			m.Root.Apply(e.Path, events.State{Kind: e.Kind, Skipped: Unexamined})
		}
		m.settled[e.Path] = true
	}
	for path := range listed {
		if n := m.Root.Find(path); n.Lists() {
			n.Skipped = ""
		}
	}
	m.examine(next)
}

// doubts reports whether what was at path is still open.
func (m *Moment) doubts(path string) bool {
	if m.settled[path] {
		return false
	}
	n, found := m.Root.Nearest(path)
	switch {
	case found && n.Kind != "":
		return n.Skipped == events.SkipPending || !m.examined.Covers(path)
	case n.Skipped == events.SkipPending:
		return !m.examined.Reaches(path)
	}
	return !m.examined.Touches(path)
}
