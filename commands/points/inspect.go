package points

import (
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

// Unprotected returns what a workspace's latest point, which may be nil, leaves out.
func (k *Keeper) Unprotected(root string, p *projections.Point) ([]replay.Left, error) {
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
	w := &Workspace{Keeper: k, Root: root}
	cache, tree := listing.Open(w.cachePath(), p.ID)
	defer cache.Close()
	if tree != nil {
		if left := replay.LeftOut(tree, p.Skipped); cache.Err() == nil {
			return left, nil
		}
	}
	tree, err := replay.Tree(k.Journal.Reader(), p.Seq)
	if err != nil {
		return nil, err
	}
	return replay.LeftOut(tree, p.Skipped), nil
}
