package points

import (
	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/projections/listing"
)

// stamp returns what to remember of a path that the file system described after the given time.
func stamp(info workspace.Info, asked int64) listing.Stamp {
	return listing.Stamp{Ctime: info.Ctime, Inode: info.Inode, Trusted: info.Settled(asked)}
}

// unchanged reports whether the file system vouches that a path is as n describes.
func unchanged(n *listing.Node, info workspace.Info) bool {
	return n != nil && n.Stamp.Trusted && n.Stamp.Ctime == info.Ctime && n.Stamp.Inode == info.Inode && n.Kind == info.Kind &&
		n.Mtime == info.Mtime && (n.Kind != events.File || n.Size == info.Size) && (n.Kind == events.Link || n.Mode == info.Mode)
}

// described returns what the file system said of the path that n was just made for.
func described(n *listing.Node) workspace.Info {
	return workspace.Info{Kind: n.Kind, Mode: n.Mode, Size: n.Size, Mtime: n.Mtime, Ctime: n.Stamp.Ctime, Inode: n.Stamp.Inode}
}

// successor starts the node that replaces old, keeping who wrote it until a difference is found.
func successor(name string, old *listing.Node, kind events.Kind) *listing.Node {
	n := &listing.Node{Name: name, State: events.State{Kind: kind}}
	if old != nil {
		n.Author, n.Base, n.Created = old.Author, old.Base, old.Created
	}
	return n
}

// leftOut returns a node that only says that something is there.
func leftOut(name string, old *listing.Node, kind events.Kind, why events.Skip, rules uint32) *listing.Node {
	if old != nil && old.Kind == kind && old.Skipped == why && old.Stamp.Rules == rules {
		return old
	}
	n := successor(name, old, kind)
	n.Skipped, n.Stamp.Rules = why, rules
	return n
}

// partly returns the node of a folder that has not been listed.
func partly(name string, info workspace.Info, old *listing.Node) *listing.Node {
	n := successor(name, old, events.Dir)
	n.Mode, n.Mtime, n.Skipped, n.Stamp.Ctime = info.Mode, info.Mtime, events.SkipPending, info.Ctime
	return n
}
