package listing

import (
	"iter"
	"slices"
	"strings"

	"wakebook/events"
)

// A folder of more than pageSize names is wide. Its Dir has a node for each
// page, as if that were a subfolder, so a change to one name reads, copies and
// saves one page. A page's Name is a bound: the page holds the names from there
// up to the next page's, and the first page also those before it. A page may be empty.
const (
	pageSize = 512

	page events.Kind = "page"
)

// Wide reports whether what Peek returned is a folder's pages, each of which can be peeked into in turn.
func Wide(block []Node) bool { return len(block) > 0 && block[0].Kind == page }

// NewDir returns a folder that holds nodes, which are sorted by name. They stay where they are in memory.
func NewDir(nodes []Node) *Dir {
	if len(nodes) <= pageSize {
		return dirOf(nodes)
	}
	// Pages of even size, so that one name more does not leave a page of one.
	count := (len(nodes) + pageSize - 1) / pageSize
	var pages []Node
	for part := range slices.Chunk(nodes, (len(nodes)+count-1)/count) {
		pages = append(pages, pageOf(part))
	}
	return dirOf(pages)
}

func dirOf(block []Node) *Dir {
	if len(block) == 0 {
		return nil
	}
	return &Dir{nodes: block}
}

func pageOf(nodes []Node) Node {
	return Node{Name: nodes[0].Name, State: events.State{Kind: page}, Dir: dirOf(nodes)}
}

// Repage returns a wide folder in which each of pages holds the corresponding Dir instead.
func Repage(pages []Node, dirs []*Dir) *Dir {
	next := make([]Node, 0, len(pages))
	for i, dir := range dirs {
		switch {
		case dir == nil:
		case dir == pages[i].Dir:
			next = append(next, pages[i])
		case Wide(dir.nodes):
			next = append(next, dir.nodes...)
		default:
			next = append(next, pageOf(dir.nodes))
		}
	}
	return dirOf(next)
}

// pageFor returns the place of the page that name belongs on.
func pageFor(pages []Node, name string) int {
	i, first := Search(pages, name)
	if first {
		return i
	}
	return max(i-1, 0)
}

// ByPage divides sorted names among pages.
func ByPage(pages []Node, names []string) [][]string {
	parts := make([][]string, len(pages))
	for len(names) > 0 {
		i, n := pageFor(pages, names[0]), len(names)
		if i+1 < len(pages) {
			n, _ = slices.BinarySearch(names, pages[i+1].Name)
		}
		parts[i], names = names[:n], names[n:]
	}
	return parts
}

// Lookup returns the node of that name in what Peek returned, or nil.
func Lookup(block []Node, name string) *Node {
	if Wide(block) {
		block = block[pageFor(block, name)].block()
	}
	if i, ok := Search(block, name); ok {
		return &block[i]
	}
	return nil
}

// put returns the node of that name in n, which it adds if need be.
func (n *Node) put(name string) *Node {
	if found := n.Child(name); found != nil {
		return found
	}
	nodes := n.block()
	if len(nodes) >= pageSize && !Wide(nodes) {
		nodes = []Node{pageOf(nodes)}
		n.Dir = dirOf(nodes)
	}
	if !Wide(nodes) {
		i, _ := Search(nodes, name)
		if nodes = slices.Insert(nodes, i, Node{Name: strings.Clone(name)}); n.Dir == nil {
			n.Dir = new(Dir)
		}
		*n.Dir = Dir{nodes: nodes}
		return &nodes[i]
	}
	at := pageFor(nodes, name)
	if full := nodes[at].block(); len(full) >= pageSize {
		// Listings arrive in order, and then leave every page full.
		cut := len(full) - 1
		if name < full[cut].Name {
			cut /= 2
		}
		nodes[at].Name, nodes[at].Dir = min(nodes[at].Name, full[0].Name), dirOf(full[:cut])
		rest := append(make([]Node, 0, pageSize), full[cut:]...)
		n.Dir = dirOf(slices.Insert(nodes, at+1, pageOf(rest)))
		return n.put(name)
	}
	return nodes[at].put(name)
}

// remove takes the node of that name, if there is one, out of n.
func (n *Node) remove(name string) {
	nodes := n.block()
	if Wide(nodes) {
		nodes[pageFor(nodes, name)].remove(name)
	} else if i, ok := Search(nodes, name); ok && i == 0 { // as each is when a whole folder goes
		n.Dir = dirOf(nodes[1:])
	} else if ok {
		n.Dir = dirOf(slices.Delete(nodes, i, i+1))
	}
}

// cursor goes through a folder's nodes, reading each page when it gets there.
type cursor struct{ nodes, pages []Node }

func (n *Node) cursor() cursor {
	block := n.block()
	if Wide(block) {
		return cursor{pages: block}
	}
	return cursor{nodes: block}
}

// peek returns the next node, or nil at the end.
func (c *cursor) peek() *Node {
	for len(c.nodes) == 0 {
		if len(c.pages) == 0 {
			return nil
		}
		c.nodes, c.pages = c.pages[0].block(), c.pages[1:]
	}
	return &c.nodes[0]
}

func (c *cursor) skip() { c.nodes = c.nodes[1:] }

// Children yields what n holds, in order, reading it from the cache if need be.
// If the cache is damaged some are missing, and Cache.Err says so.
func (n *Node) Children() iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		for c := n.cursor(); c.peek() != nil && yield(c.peek()); c.skip() {
		}
	}
}

// Marked yields those of n's children that may have a mark, or have one beneath them.
func (n *Node) Marked(m Marks) iter.Seq[*Node] {
	return func(yield func(*Node) bool) { n.marked(m, yield) }
}

func (n *Node) marked(m Marks, yield func(*Node) bool) bool {
	block := n.block()
	for i := range block {
		child := &block[i]
		if child.MayHave(m) && (child.Kind == page && !child.marked(m, yield) || child.Kind != page && !yield(child)) {
			return false
		}
	}
	return true
}

// Pair visits in order the names in folders a and b that lead to a scope, with nil for the side that lacks one.
func Pair(a, b *Node, scope *Scope, visit func(name string, a, b *Node)) {
	if scope.All() {
		pair(a.cursor(), b.cursor(), false, visit)
		return
	}
	for _, name := range scope.Names() {
		if x, y := a.Child(name), b.Child(name); x != nil || y != nil {
			visit(name, x, y)
		}
	}
}

// PairChanged is Pair for all names, except that it may pass over those which a and b share.
func PairChanged(a, b *Node, visit func(name string, a, b *Node)) {
	pair(a.cursor(), b.cursor(), true, visit)
}

func pair(a, b cursor, skipShared bool, visit func(name string, a, b *Node)) {
	for {
		if skipShared && len(a.pages) > 0 && len(b.pages) > 0 && SameDir(&a.pages[0], &b.pages[0]) && a.pages[0].Dir != nil {
			// What is left before a page that both have comes before all of it.
			pair(cursor{nodes: a.nodes}, cursor{nodes: b.nodes}, false, visit)
			a, b = cursor{pages: a.pages[1:]}, cursor{pages: b.pages[1:]}
			continue
		}
		switch x, y := a.peek(), b.peek(); {
		case x == nil && y == nil:
			return
		case y == nil || x != nil && x.Name < y.Name:
			visit(x.Name, x, nil)
			a.skip()
		case x == nil || y.Name < x.Name:
			visit(y.Name, nil, y)
			b.skip()
		default:
			visit(x.Name, x, y)
			a.skip()
			b.skip()
		}
	}
}
