// Package listing is a workspace's files as of a restore point: a tree that is
// folded from the point's entries, and a flat file that caches the latest tree
// with what the file system said of each path.
package listing

import (
	"slices"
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

// NewDir returns a folder that holds nodes, which are sorted by name.
func NewDir(nodes []Node) *Dir {
	if len(nodes) == 0 {
		return nil
	}
	return &Dir{nodes: nodes}
}

// Empty returns the tree of a workspace that nothing is known of.
func Empty() *Node { return &Node{} }

// Children returns what n holds, reading it from the cache if need be. If the
// cache is damaged the answer is empty, and Cache.Err says so.
func (n *Node) Children() []Node {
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

// Peek is Children for a pass that may find nothing worth keeping. The result
// is good until s is used again.
func (n *Node) Peek(s *Scratch) []Node {
	if n != nil && n.Dir != nil && n.Dir.nodes == nil {
		return n.Dir.cache.read(n.Dir.saved, s)
	}
	return n.Children()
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
func (n *Node) Child(name string) *Node {
	nodes := n.Children()
	if i, ok := Search(nodes, name); ok {
		return &nodes[i]
	}
	return nil
}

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
		nodes := parent.Children()
		i, ok := Search(nodes, name)
		switch {
		case state.Kind == "" && ok:
			parent.Dir = NewDir(slices.Delete(nodes, i, i+1))
			return
		case state.Kind == "":
			return
		case !ok && parent.Dir == nil:
			parent.Dir = NewDir([]Node{{Name: strings.Clone(name)}})
		case !ok:
			parent.Dir.nodes = slices.Insert(nodes, i, Node{Name: strings.Clone(name)})
		}
		target = &parent.Dir.nodes[i]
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
	nodes := n.Children()
	for i := range nodes {
		if !nodes[i].Walk(Join(path, nodes[i].Name), visit) {
			return false
		}
	}
	return true
}

// Pair visits the names in a and b in order, with nil for the side that lacks one.
func Pair(a, b []Node, visit func(name string, a, b *Node)) {
	for len(a) > 0 || len(b) > 0 {
		switch {
		case len(b) == 0 || len(a) > 0 && a[0].Name < b[0].Name:
			visit(a[0].Name, &a[0], nil)
			a = a[1:]
		case len(a) == 0 || b[0].Name < a[0].Name:
			visit(b[0].Name, nil, &b[0])
			b = b[1:]
		default:
			visit(a[0].Name, &a[0], &b[0])
			a, b = a[1:], b[1:]
		}
	}
}

// SameDir reports whether two nodes are known to hold the same, without looking inside.
func SameDir(a, b *Node) bool {
	if a == nil || b == nil {
		return false
	}
	return a.Dir == b.Dir || a.Dir != nil && b.Dir != nil && a.Dir.cache != nil && a.Dir.cache == b.Dir.cache && a.Dir.saved == b.Dir.saved
}
