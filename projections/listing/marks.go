package listing

import "wakebook/events"

// Marks say what kinds of path a tree has. The cache keeps them with each
// folder, so that a search for such paths reads only the folders on the way.
type Marks uint8

// The marks. They are in the cache file.
const (
	// LeftOut is any path that the point does not hold.
	LeftOut Marks = 1 << iota
	// Restless is a path that the next point may see differently even if nobody touches it.
	Restless
)

func (n *Node) marks() (m Marks) {
	switch n.Skipped {
	case "":
	case events.SkipPending, events.SkipNoSpace, events.SkipUnstable, events.SkipUnreadable:
		m = LeftOut | Restless
	default:
		m = LeftOut
	}
	if n.Stamp.Rules != 0 {
		m |= Restless
	}
	return m
}

// MayHave reports whether n or something beneath it may have a mark. Only a no is certain.
func (n *Node) MayHave(m Marks) bool {
	return n.marks()&m != 0 || n.Dir != nil && (n.Dir.cache == nil || n.Dir.saved.marks&m != 0)
}
