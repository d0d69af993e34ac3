// Package replay folds the journal up to a moment: a workspace's files at a
// restore point, and the changes that would bring them back. It changes nothing.
package replay

import (
	"fmt"
	"slices"

	"wakebook/events"
	"wakebook/journal"
	"wakebook/projections"
	"wakebook/projections/listing"
)

// Source gives the event with a sequence number. A *journal.Reader is one.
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
	for seq := p.Seq - p.Parts; seq <= p.Seq && p.Entries > 0; seq++ {
		e, err := src.Get(seq)
		if err != nil {
			return err
		}
		entries, ok := events.EntriesOf(e)
		if !ok || e.Workspace != p.Workspace {
			return broken(seq)
		}
		for i := range entries {
			visit(&entries[i])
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
