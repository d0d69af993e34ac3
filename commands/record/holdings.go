package record

import (
	"bytes"

	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/journal/blobs"
	"wakebook/projections/listing"
)

// holdings shows the guard what the points just taken hold.
type holdings struct{ *captured }

func (h holdings) Session() string { return h.rec.origin.Session }

func (h holdings) Walk(path string, visit func(path string, s *events.State) bool) bool {
	real := workspace.ResolveParent(path)
	for _, p := range h.points {
		rel, inside := workspace.Rel(p.Root(), real)
		if !inside || !p.Whole && !listing.NewScope(p.Scope...).Covers(rel) {
			continue
		}
		node, found := p.Tree.Nearest(rel)
		switch {
		case found:
			node.Walk(listing.Root, func(below string, n *listing.Node) bool { return visit(workspace.Abs(path, below), &n.State) })
		case node.Kind == events.Dir && !node.Lists(), node.Skipped == events.SkipUnreadable:
			// It lies in a folder that points leave out.
			visit(path, &events.State{Kind: events.Dir, Skipped: node.Skipped})
		}
		return p.Readable()
	}
	return false
}

func (h holdings) Content(s *events.State, hash events.Hash) ([]byte, error) {
	store := blobs.Open(h.rec.keeper.Journal)
	defer store.Close()
	var content bytes.Buffer
	err := store.Reader().Copy(&content, blobs.Content{Hash: hash, Secret: s.Secret})
	return content.Bytes(), err
}
