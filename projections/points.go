package projections

import (
	"slices"
	"sort"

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
	byWorkspace table[Point]       // by workspace and sequence number
	expiries    bucket             // the points.expired events, by workspace and sequence number
	expired     map[string]*expiry // those that have been read
}

func pointKey(root string, seq uint64) string { return digest(root) + number(seq) }

func (x *pointIndex) add(p *Point) { x.byWorkspace.changed[pointKey(p.Workspace, p.Seq)] = p }

// An expiry is which of a workspace's points have expired. Each list is in order, and its ranges do not overlap.
type expiry struct{ all, unavailable []events.SeqRange }

func (x *pointIndex) expiryOf(root string) *expiry {
	if known := x.expired[root]; known != nil {
		return known
	}
	found := new(expiry)
	for key, row := range x.expiries.forward(digest(root), "") {
		expired := decode[events.PointsExpired](row)
		for _, r := range expired.Ranges {
			r.Last = min(r.Last, lastNumber(key))
			if found.all = append(found.all, r); expired.Reason == events.DroppedByBackup {
				found.unavailable = append(found.unavailable, r)
			}
		}
	}
	if found.all, found.unavailable = joined(found.all, 0), joined(found.unavailable, 0); x.expired == nil {
		x.expired = map[string]*expiry{}
	}
	x.expired[root] = found
	return found
}

func among(ranges []events.SeqRange, seq uint64) bool {
	i := sort.Search(len(ranges), func(i int) bool { return ranges[i].First > seq })
	return i > 0 && seq <= ranges[i-1].Last
}

// point decodes a row of the workspace at root.
func (x *pointIndex) point(root string, row []byte) Point {
	p, expired := decode[Point](row), x.expiryOf(root)
	if row != nil {
		p.Workspace, p.Expired, p.Unavailable = root, p.Expired || among(expired.all, p.Seq), p.Unavailable || among(expired.unavailable, p.Seq)
	}
	return p
}

// at returns the point with a number, or the zero Point.
func (x *pointIndex) at(root string, seq uint64) Point {
	return x.point(root, x.byWorkspace.get([]byte(pointKey(root, seq))))
}

// move hands the points of one workspace to another. The expiries of each are written into its rows, for they say nothing of the other's.
func (x *pointIndex) move(from, to string) {
	for _, root := range []string{to, from} {
		for _, p := range x.latest(root, 0) {
			check(x.byWorkspace.b.Delete([]byte(pointKey(root, p.Seq))))
			p.Workspace = to
			x.add(&p)
		}
		var keys [][]byte
		for key := range x.expiries.forward(digest(root), "") {
			keys = append(keys, slices.Clone(key))
		}
		for _, key := range keys {
			check(x.expiries.b.Delete(key))
		}
	}
	x.flush()
}

// holding returns the point whose entries event seq carries. A write that was cut short leaves entries with none.
func (x *pointIndex) holding(root string, seq uint64) (Point, bool) {
	for _, row := range x.byWorkspace.forward(digest(root), number(seq)) {
		p := x.point(root, row)
		return p, p.Seq-p.Parts <= seq
	}
	return Point{}, false
}

func (x *pointIndex) flush() {
	x.byWorkspace.flush()
	x.expired = nil
}

// latest returns up to limit of a workspace's points, newest first. A limit of 0 is none.
func (x *pointIndex) latest(root string, limit int) []Point {
	return x.search(root, []span{{Last: end - 1}}, limit, func(*Point) bool { return true })
}

// search is latest for the points that keep accepts within some ranges, which are in order.
func (x *pointIndex) search(root string, ranges []span, limit int, keep func(*Point) bool) (points []Point) {
	for _, r := range slices.Backward(ranges) {
		for key, row := range x.byWorkspace.backward(digest(root), r.Last+1) {
			if lastNumber(key) < r.First {
				break
			}
			if p := x.point(root, row); keep(&p) {
				if points = append(points, p); len(points) == limit {
					return points
				}
			}
		}
	}
	return points
}

// Points returns the points of f's workspace that f takes, oldest first: all of them, or with a limit the latest so many.
func (s *Store) Points(f Filter, limit int) ([]Point, error) {
	return ask(s, func(v *view) []Point {
		ranges := []events.SeqRange{{Last: end - 1}}
		// The index knows a point by the root that it was taken in, so the workspace is left out.
		if q := (LogQuery{Filter: Filter{Host: f.Host, Session: f.Session, Since: f.Since, Until: f.Until}}); q.Narrows() {
			ranges = joined(v.spans(func(z *zone) bool { return z.mayMatch(&q) }), 1)
		}
		points := v.points.search(f.Workspace, ranges, limit, func(p *Point) bool { return f.within(p.Time) && f.takes(p.Workspace, p.Host, p.Session) })
		slices.Reverse(points)
		return points
	})
}

// Point returns the point whose ID begins with prefix. One of the workspace at root comes before those of others.
func (s *Store) Point(root, prefix string) (Point, error) {
	named, ok := idsWith(prefix)
	if !ok {
		return Point{}, only("restore point", prefix, nil)
	}
	found, err := ask(s, func(v *view) (found []Point) {
		ranges := joined(v.spans(named.mayBeIn), 1)
		keep := func(p *Point) bool { return named.has(p.ID) }
		if found = v.points.search(root, ranges, maxMatches, keep); len(found) > 0 {
			return found
		}
		for _, w := range v.workspaces.all() {
			found = append(found, v.points.search(w.Root, ranges, maxMatches, keep)...)
		}
		return found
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
