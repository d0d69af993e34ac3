package projections

import (
	"slices"
	"strings"

	"wakebook/events"
	"wakebook/journal"
)

// Point is a restore point, without its entries.
type Point struct {
	events.PointInfo
	events.Origin
	ID    events.ID
	Cause events.ID
	Seq   uint64
	Time  events.Time
	// Expired says that some of its content has been dropped. Only a query sets it.
	Expired bool
	// Unavailable says that it has expired because the store came out of a backup, which holds no content.
	Unavailable bool
}

// PointOf returns the point that e records, if it is one.
func PointOf(e *events.Event) (Point, bool) {
	info, ok := events.As[events.PointInfo](e)
	return Point{PointInfo: info, Origin: e.Origin, ID: e.ID, Cause: e.Cause, Seq: e.Seq, Time: e.Time}, ok
}

// pointIndex is the projection of restore points.
type pointIndex struct {
	byWorkspace table[Point]  // by workspace and sequence number
	byID        table[string] // the key in byWorkspace
}

func pointKey(root string, seq uint64) string { return digest(root) + number(seq) }

func (x *pointIndex) add(p *Point) {
	key := pointKey(p.Workspace, p.Seq)
	x.byWorkspace.changed[key], x.byID.changed[p.ID.String()] = p, &key
}

// expire marks the points from first to last.
func (x *pointIndex) expire(root string, first, last uint64, unavailable bool) {
	x.flush()
	for _, row := range x.byWorkspace.forward(digest(root), number(first)) {
		p := decode[Point](row)
		if p.Seq > last {
			break
		}
		p.Unavailable = p.Unavailable || unavailable
		p.Expired, x.byWorkspace.changed[pointKey(root, p.Seq)] = true, &p
	}
}

// holding returns the point whose entries event seq carries. A write that was cut short leaves entries with none.
func (x *pointIndex) holding(root string, seq uint64) (Point, bool) {
	for _, row := range x.byWorkspace.forward(digest(root), number(seq)) {
		p := decode[Point](row)
		return p, p.Seq-p.Parts <= seq
	}
	return Point{}, false
}

func (x *pointIndex) flush() {
	x.byWorkspace.flush()
	x.byID.flush()
}

// latest returns up to limit of a workspace's points that keep accepts, newest first. A limit of 0 is none.
func (x *pointIndex) latest(root string, limit int, keep func(*Point) bool) (points []Point) {
	for _, row := range x.byWorkspace.backward(digest(root), end) {
		if p := decode[Point](row); keep(&p) {
			if points = append(points, p); len(points) == limit {
				break
			}
		}
	}
	return points
}

// Points returns the points of f's workspace that f takes, oldest first: all of them, or with a limit the latest so many.
func (s *Store) Points(f Filter, limit int) ([]Point, error) {
	return ask(s, func(v *view) []Point {
		points := v.points.latest(f.Workspace, limit, func(p *Point) bool { return f.within(p.Time) && f.takes(p.Workspace, p.Host, p.Session) })
		slices.Reverse(points)
		return points
	})
}

// Point returns the point whose ID begins with prefix. One of the workspace at root comes before those of others.
func (s *Store) Point(root, prefix string) (Point, error) {
	found, err := ask(s, func(v *view) []Point {
		var here, elsewhere []Point
		for _, row := range v.points.byID.forward(strings.ToUpper(prefix), "") {
			if key := decode[string](row); strings.HasPrefix(key, digest(root)) {
				here = append(here, v.points.byWorkspace.row(key))
			} else if len(elsewhere) < maxMatches {
				elsewhere = append(elsewhere, v.points.byWorkspace.row(key))
			}
			if len(here) == maxMatches {
				break
			}
		}
		if len(here) > 0 {
			return here
		}
		return elsewhere
	})
	var ids []string
	for _, p := range found {
		ids = append(ids, p.ID.String())
	}
	if err == nil {
		err = only("restore point", prefix, ids)
	}
	if err != nil {
		return Point{}, err
	}
	return found[0], nil
}

// Settled returns the number of the first complete point at or after p, or 0 if there is none yet.
func (s *Store) Settled(p *Point) (uint64, error) {
	if p.Complete() {
		return p.Seq, nil
	}
	return ask(s, func(v *view) uint64 {
		for _, row := range v.points.byWorkspace.forward(digest(p.Workspace), number(p.Seq)) {
			if next := decode[Point](row); next.Complete() {
				return next.Seq
			}
		}
		return 0
	})
}

// Dropped reports whether gc or forget has given up some content.
func (s *Store) Dropped(h events.Hash) (bool, error) {
	if s.dropped == nil {
		dropped := map[events.Hash]bool{}
		_, err := s.Log(&LogQuery{Types: []string{string(events.TypeContentDropped)}}, 0, func(e *events.Event, _ *journal.Record) error {
			content, _ := events.As[events.ContentDropped](e)
			for _, h := range content.Hashes {
				dropped[h] = true
			}
			return nil
		})
		if err != nil {
			return false, err
		}
		s.dropped = dropped
	}
	return s.dropped[h], nil
}
