package points

import (
	"os"
	"slices"

	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/projections"
	"wakebook/projections/listing"
	"wakebook/replay"
)

// Uncaptured returns the changes at and beneath a path that no point has recorded yet.
func (k *Keeper) Uncaptured(root, path string) ([]events.Entry, error) {
	w, release, err := k.open(root, false)
	if err != nil {
		return nil, err
	}
	defer release()
	if w.state().PointSeq == 0 || workspace.Broad(workspace.Abs(root, path)) {
		return nil, nil
	}
	p, err := w.look(Request{Named: []string{path}})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(p.Changes, func(e events.Entry) bool { return !e.Changed() || !listing.Under(e.Path, path) }), nil
}

// Unprotected returns what a workspace's latest point, which may be nil, leaves out. If the point
// is the latest now, and not only at a moment in the past, the disk is looked at too.
func (k *Keeper) Unprotected(root string, p *projections.Point, now bool) ([]replay.Left, error) {
	switch {
	case workspace.Broad(root):
		return []replay.Left{{Path: listing.Root, Reason: "in a home folder or drive, only the files that calls name are captured"}}, nil
	case p == nil:
		return []replay.Left{{Path: listing.Root, Reason: "no restore point has been taken"}}, nil
	case p.Unavailable:
		return []replay.Left{{Path: listing.Root, Reason: "no restore point has been taken since the store came out of a backup"}}, nil
	case p.Skipped == 0:
		return []replay.Left{}, nil
	}
	leftOut := func(tree *listing.Node) []replay.Left {
		return slices.DeleteFunc(replay.LeftOut(tree, p.Skipped), func(l replay.Left) bool {
			return now && l.Why == events.SkipPending && knowsAll(tree.Find(string(l.Path)), workspace.Abs(root, string(l.Path)))
		})
	}
	w := &Workspace{Keeper: k, Root: root}
	cache, tree := listing.Open(w.cachePath(), p.ID)
	defer cache.Close()
	if tree != nil {
		if left := leftOut(tree); cache.Err() == nil {
			return left, nil
		}
	}
	tree, err := replay.Tree(k.Journal.Reader(), p.Seq)
	if err != nil {
		return nil, err
	}
	return leftOut(tree), nil
}

// knowsAll reports whether a folder that no point has listed has only entries that calls named, as one that a file tool made does.
func knowsAll(n *listing.Node, dir string) bool {
	if n == nil || n.Kind != events.Dir {
		return false
	}
	entries, err := os.ReadDir(dir)
	return err == nil && !slices.ContainsFunc(entries, func(e os.DirEntry) bool { return n.Child(e.Name()) == nil })
}
