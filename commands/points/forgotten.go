package points

import (
	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/projections/listing"
)

// forgotten returns the node of a path that forget keeps out of points. A file's
// size and time are noted, so that a change to it still shows.
func forgotten(name string, old *listing.Node, info workspace.Info) *listing.Node {
	n := successor(name, old, info.Kind)
	if n.Skipped, n.Base = events.SkipForgotten, (events.Hash{}); info.Kind == events.File {
		n.Mode, n.Size, n.Mtime, n.Secret = info.Mode, info.Size, info.Mtime, old != nil && old.Secret
	}
	if old != nil && old.State == n.State {
		return old
	}
	return n
}

// withoutForgotten returns the latest tree without what has been erased since its
// point, so that not even a point that looks elsewhere goes on claiming to hold it.
func (w *Workspace) withoutForgotten(latest *listing.Node) *listing.Node {
	tree := latest
	for _, path := range w.Live.Forgotten(w.Root, w.state().PointSeq) {
		if n := tree.Find(path); n != nil && (n.Held() || n.Lists()) {
			tree = tree.Copy(listing.NewScope(path))
			*tree.Find(path) = *forgotten(n.Name, n, described(n))
		}
	}
	return tree
}
