package store

import (
	"math"
	"slices"
	"sort"
	"strings"

	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/projections/listing"
)

// chain is a run of points, each the parent of the next, with the versions that they hold.
type chain struct {
	root     string // under its present name
	points   []point
	versions []version
	open     []int32 // every version that has not ended, and some that have
	complete int     // the last complete point, or none
	top      node

	latest  events.Time // of the points whose time is believed
	undated int         // how many of the last points were taken by a clock that had gone back
}

type point struct {
	seq      uint64
	time     events.Time
	reached  events.Time // the latest time so far, should the clock have gone back
	session  int32       // by its number in the history, or 0
	labelled bool
	undoes   bool // it was taken before a restore
	expired  bool
	released bool // a plan does not ask for it to be kept
}

// version is one content at one path, with the points that hold it there.
type version struct {
	node        *node
	content     int32
	first, last int32       // places in the chain's points
	seen        int32       // the last point that listed it
	gone        events.Time // when the path was found deleted or no longer held, if no version took its place
	writer      int32       // the session that is known to have written it, by its number in the history, or 0
	spared      bool        // a plan keeps it, whatever becomes of its points
	released    bool        // a plan gives it up, though its points are wanted
	follows     bool        // it is not the first at its path
	buried      bool        // forget has taken it out of its points
}

// stillOpen is the last point of a version that has not ended.
const stillOpen = math.MaxInt32

// node is a path that a chain has ever listed.
type node struct {
	parent   *node
	name     string
	children map[string]*node
	version  int32 // the latest, or none
	deleted  bool  // since that version
}

func (n *node) find(path string, create bool) *node {
	if path == listing.Root {
		return n
	}
	for name := range strings.SplitSeq(path, "/") {
		child := n.children[name]
		if child == nil {
			if !create {
				return nil
			}
			if n.children == nil {
				n.children = map[string]*node{}
			}
			child = &node{parent: n, name: strings.Clone(name), version: none}
			n.children[child.name] = child
		}
		n = child
	}
	return n
}

func (n *node) under(top *node) bool {
	for n != nil && n != top {
		n = n.parent
	}
	return n != nil
}

func (n *node) path() string {
	if n.parent == nil {
		return listing.Root
	}
	return listing.Join(n.parent.path(), n.name)
}

// path returns the absolute path of v.
func (c *chain) path(v *version) string { return workspace.Abs(c.root, v.node.path()) }

// search returns the place of the first point at or after event seq.
func (c *chain) search(seq uint64) int {
	return sort.Search(len(c.points), func(i int) bool { return c.points[i].seq >= seq })
}

// span returns the points that hold v, as bounds of a slice.
func (c *chain) span(v *version) (from, to int) {
	return int(v.first), min(int(v.last), len(c.points)-1) + 1
}

func (c *chain) add(e *events.Event, session int32, info *events.PointInfo, parts []part) {
	at := len(c.points)
	p := point{seq: e.Seq, time: e.Time, reached: e.Time, session: session, labelled: info.Label != "", undoes: info.Reason == events.BeforeRestore}
	if at > 0 {
		p.reached = max(p.time, c.points[at-1].reached)
	}
	c.date(&p)
	c.points = append(c.points, p)
	for n := range parts {
		for i := range parts[n].entries {
			c.apply(&parts[n].entries[i])
		}
		parts[n].entries = nil // a full listing may be large
	}
	if info.Full {
		c.open = slices.DeleteFunc(c.open, func(i int32) bool {
			v := &c.versions[i]
			if v.last == stillOpen && int(v.seen) != at {
				c.end(v.node, false)
			}
			return v.last != stillOpen
		})
	}
	if info.Complete() {
		c.complete = at
	}
}

// apply folds in an entry of the newest point.
func (c *chain) apply(e *entry) {
	at := int32(len(c.points) - 1)
	n := c.top.find(e.path, e.content != none)
	if n == nil {
		return
	}
	if !e.lists {
		c.endBeneath(n)
	}
	if e.content == none {
		c.end(n, !e.file)
		return
	}
	first := at
	if e.ctime != 0 {
		// A replay gives the entry to the partial points that were taken since the file last changed.
		doubtful := c.points[c.complete+1 : at]
		first = int32(c.complete + 1 + sort.Search(len(doubtful), func(i int) bool { return doubtful[i].reached >= e.ctime }))
	}
	if n.version != none {
		v := &c.versions[n.version]
		if v.last == stillOpen && v.content == e.content {
			v.first, v.seen = min(v.first, first), at
			return
		}
		if c.end(n, false); !n.deleted {
			v.gone = 0
		}
	}
	c.versions = append(c.versions, version{node: n, content: e.content, first: first, last: stillOpen, seen: at, writer: e.writer, follows: n.version != none})
	n.version, n.deleted = int32(len(c.versions)-1), false
	c.open = append(c.open, n.version)
}

// end says that the newest point does not hold the version that was at n.
func (c *chain) end(n *node, deleted bool) {
	if n.deleted = n.deleted || deleted; n.version == none {
		return
	}
	if v, at := &c.versions[n.version], len(c.points)-1; v.last == stillOpen {
		v.last, v.gone = int32(at-1), c.points[at].time
	}
}

func (c *chain) endBeneath(n *node) {
	for _, child := range n.children {
		c.end(child, true)
		c.endBeneath(child)
	}
}

// tally counts the points of a chain that are of some kind.
type tally []int32

func (c *chain) tally(counts func(i int, p *point) bool) tally {
	t := make(tally, len(c.points)+1)
	for i := range c.points {
		if t[i+1] = t[i]; counts(i, &c.points[i]) {
			t[i+1]++
		}
	}
	return t
}

// any reports whether one of them lies in a span.
func (t tally) any(from, to int) bool { return from < to && t[to] > t[from] }
