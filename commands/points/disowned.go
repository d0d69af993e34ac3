package points

import (
	"wakebook/events"
	"wakebook/projections/listing"
)

// withoutDisowned returns the latest tree with every file still to be read, if
// its point came out of a backup. The next point is then a full one, which names
// the content again, and even one that looks elsewhere does not claim to hold it.
func (w *Workspace) withoutDisowned(latest *listing.Node) *listing.Node {
	if w.state().PointSeq >= w.Live.Upkeep().Disowned || latest.Kind == "" {
		return latest
	}
	tree := latest.Copy(listing.Everything())
	tree.Walk(listing.Root, func(_ string, n *listing.Node) bool {
		if n.Kind == events.File && n.Held() {
			n.Skipped, n.Hash, n.Base, n.Stamp.Trusted = events.SkipPending, events.Hash{}, events.Hash{}, false
		}
		return true
	})
	return tree
}
