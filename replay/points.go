// Package replay folds the journal up to a moment: a workspace's files at a
// restore point, and the changes that would bring them back. It changes nothing.
package replay

import (
	"fmt"
	"slices"
	"sync"

	"wakebook/events"
	"wakebook/journal"
	"wakebook/projections"
	"wakebook/projections/listing"
)

// Source gives the event with a sequence number, which stays good when another is asked for. A *journal.Reader is one.
type Source interface {
	Get(seq uint64) (*events.Event, error)
}

// Point is a restore point, without its entries.
type Point = projections.Point

func broken(seq uint64) error {
	return &journal.Damage{Seq: seq, Problem: fmt.Sprintf("event %d should be part of a restore point, and is not one that this build can read", seq)}
}

// ReadPoint returns the point recorded by event seq.
func ReadPoint(src Source, seq uint64) (Point, error) {
	e, err := src.Get(seq)
	if err != nil {
		return Point{}, err
	}
	p, ok := projections.PointOf(e)
	if !ok || p.Parent >= seq || p.Parts >= seq {
		return Point{}, broken(seq)
	}
	return p, nil
}

// Entries visits the entries of p in order.
func Entries(src Source, p *Point, visit func(*events.Entry)) error {
	type part struct {
		event   *events.Event
		entries []events.Entry
		ok      bool
	}
	// Decoding is most of the work, so a few parts are decoded at once.
	const atOnce = 4
	for seq := p.Seq - p.Parts; seq <= p.Seq && p.Entries > 0; seq += atOnce {
		parts := make([]part, min(atOnce, p.Seq-seq+1))
		for i := range parts {
			var err error
			if parts[i].event, err = src.Get(seq + uint64(i)); err != nil {
				return err
			}
		}
		decode := func(p *part) { p.entries, p.ok = events.EntriesOf(p.event) }
		var others sync.WaitGroup
		for i := 1; i < len(parts); i++ {
			others.Go(func() { decode(&parts[i]) })
		}
		decode(&parts[0])
		others.Wait()
		for n, part := range parts {
			if !part.ok || part.event.Workspace != p.Workspace {
				return broken(seq + uint64(n))
			}
			for i := range part.entries {
				visit(&part.entries[i])
			}
		}
	}
	return nil
}

// chain returns the point at seq and its ancestors, oldest first, back to the first that satisfies far.
func chain(src Source, seq uint64, far func(*Point) bool) ([]Point, error) {
	var points []Point
	for {
		p, err := ReadPoint(src, seq)
		if err != nil {
			return nil, err
		}
		points = append(points, p)
		if far(&p) {
			slices.Reverse(points)
			return points, nil
		}
		seq = p.Parent
	}
}

func listsAll(p *Point) bool { return p.Full || p.Parent == 0 }

// Intact returns an error unless every event that Tree would need is there.
func Intact(src Source, seq uint64) error {
	points, err := chain(src, seq, listsAll)
	for _, p := range points {
		for part := p.Seq - p.Parts; part < p.Seq && err == nil; part++ {
			_, err = src.Get(part)
		}
	}
	return err
}

// Tree returns the workspace as the point at seq knew it: the last full
// listing, with the changes of every point since.
func Tree(src Source, seq uint64) (*listing.Node, error) {
	points, err := chain(src, seq, listsAll)
	if err != nil {
		return nil, err
	}
	root := listing.Empty()
	for i := range points {
		if err := Entries(src, &points[i], func(e *events.Entry) { root.Apply(e.Path, e.State) }); err != nil {
			return nil, err
		}
	}
	return root, nil
}
