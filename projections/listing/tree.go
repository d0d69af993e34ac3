// Package listing is a workspace's files as of a restore point: a tree that is
// folded from the point's entries, and a flat file that caches the latest tree
// with what the file system said of each path.
package listing

import (
	"strings"

	"wakebook/events"
)

// Root is the path of the workspace itself.
const Root = "."

// Node is one path.
type Node struct {
	Name string
	events.State
	Stamp Stamp
	Dir   *Dir // what a folder holds; nil if nothing
}

// Stamp is what the file system said when the path was last examined. While it
// says the same, a file need not be read nor a folder listed. It is not in the journal.
type Stamp struct {
	Ctime   int64
	Inode   uint64
	Trusted bool   // old enough that a later change would have moved Ctime
	Rules   uint32 // fingerprint of the ignore rules that a build folder was judged under
}

// Dir is the contents of a folder, sorted by name. Trees share the Dirs that
// they have in common, so a Dir that was not made by Apply is never changed.
type Dir struct {
	nodes []Node
	saved extent // where the cache holds it, if it does
	cache *Cache
}

// Empty returns the tree of a workspace that nothing is known of.
func Empty() *Node { return &Node{} }

// block returns the nodes or the pages that n holds, reading them from the cache if need be.
func (n *Node) block() []Node {
	if n == nil || n.Dir == nil {
		return nil
	}
	if n.Dir.nodes == nil {
		n.Dir.nodes = n.Dir.cache.read(n.Dir.saved, new(Scratch))
	}
	return n.Dir.nodes
}

// Scratch is memory that Peek reuses.
type Scratch struct {
	nodes []Node
	bytes []byte
}

// Peek returns what n holds, or its pages if that is Wide. With a Scratch it
// keeps nothing that it reads, and the result is good until s is used again.
func (n *Node) Peek(s *Scratch) []Node {
	if s != nil && n != nil && n.Dir != nil && n.Dir.nodes == nil {
		return n.Dir.cache.read(n.Dir.saved, s)
	}
	return n.block()
}

// Search returns the place of name among sorted nodes, and whether it is there.
func Search(nodes []Node, name string) (int, bool) {
	lo, hi := 0, len(nodes)
	if hi > 0 && nodes[hi-1].Name < name { // listings arrive in order
		return hi, false
	}
	for lo < hi {
		if mid := int(uint(lo+hi) >> 1); nodes[mid].Name < name {
			lo = mid + 1
		} else {
			hi = mid
		}
	}
	return lo, lo < len(nodes) && nodes[lo].Name == name
}

// Child returns the node of that name in n, or nil.
func (n *Node) Child(name string) *Node { return Lookup(n.block(), name) }

// Nearest returns the node at path, or else its nearest ancestor and false.
func (n *Node) Nearest(path string) (*Node, bool) {
	if path == Root {
		return n, true
	}
	for name := range strings.SplitSeq(path, "/") {
		child := n.Child(name)
		if child == nil {
			return n, false
		}
		n = child
	}
	return n, true
}

// Find returns the node at path, or nil.
func (n *Node) Find(path string) *Node {
	if found, ok := n.Nearest(path); ok && found.Kind != "" {
		return found
	}
	return nil
}

// Lists reports whether n is a folder whose entries a point may name.
func (n *Node) Lists() bool {
	return n != nil && n.Kind == events.Dir && (n.Skipped == "" || n.Skipped == events.SkipPending)
}

// Apply folds one entry into the tree. An entry whose folder is not in the
// tree is ignored, as is a name that could lead out of it.
func (n *Node) Apply(path string, state events.State) {
	target := n
	if path != Root {
		dir, name := Split(path)
		parent := n.Find(dir)
		if !parent.Lists() || !validName(name) {
			return
		}
		if state.Kind == "" || state.Kind == page {
			parent.remove(name)
			return
		}
		target = parent.put(name)
	}
	if target.State = state; !target.Lists() {
		target.Dir = nil
	}
}

// Walk visits n, which is at path, and all beneath it, each folder before its
// contents. It stops and returns false when visit does.
func (n *Node) Walk(path string, visit func(path string, n *Node) bool) bool {
	if n == nil || n.Kind == "" {
		return true
	}
	if !visit(path, n) {
		return false
	}
	for child := range n.Children() {
		if !child.Walk(Join(path, child.Name), visit) {
			return false
		}
	}
	return true
}

// SameDir reports whether two nodes are known to hold the same, without looking inside.
func SameDir(a, b *Node) bool {
	if a == nil || b == nil {
		return false
	}
	return a.Dir == b.Dir || a.Dir != nil && b.Dir != nil && a.Dir.cache != nil && a.Dir.cache == b.Dir.cache && a.Dir.saved == b.Dir.saved
}
