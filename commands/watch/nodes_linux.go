package watch

import (
	"errors"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/projections/listing"
)

const (
	gitName  = ".git"
	maxDepth = 256 // as in a point
	// maxAliases bounds the work for one event. Further names of a file are blind.
	maxAliases = 64
)

// markers returns the names of the files that keep the folder holding them out of points.
func markers() []string { return append(workspace.RegenerableMarkers[:], workspace.OwnMarker) }

// node is a path that is watched, or else is blind.
type node struct {
	entry
	children map[string]*node // nil unless it is a watched folder
	alias    *node            // the next node with the same watch: another name of the same file
	ctime    int64            // when it was last polled, or else unsettled
	inode    uint64           // of a file
	device   uint64           // of a folder
	watch    int32
	opens    int32 // how many that were heard of have not been closed
	foreign  bool  // it belongs to another user
	dropped  bool
}

// entry is a name in a folder, whether or not anything has it.
type entry struct {
	parent *node
	name   string
}

func (e entry) path() string {
	if e.parent == nil {
		return listing.Root
	}
	return listing.Join(e.parent.path(), e.name)
}

// renew notes the entries as changed, and watches whatever is at each of them now.
//
// A folder on the way may have been renamed since its event, so that the wrong
// thing is found, or nothing. That rename's own event is then in the queue, and
// renews the whole folder at both of its places.
func (t *tree) renew(root *workspace.Dir, stale map[entry]bool) {
	type placed struct {
		entry
		at string
	}
	var entries []placed
	for e := range stale {
		entries = append(entries, placed{e, e.path()})
	}
	slices.SortFunc(entries, func(a, b placed) int { return listing.Compare(a.at, b.at) })
	cursor := workspace.NewCursor(root)
	defer cursor.Close()
	for _, e := range entries {
		if e.parent.dropped || t.ctx.Err() != nil {
			continue
		}
		t.record.note(e.at)
		t.drop(e.parent.children[e.name])
		switch dir, err := cursor.At(e.parent.path()); {
		case err == nil:
			t.add(e.entry, dir, strings.Count(e.at, "/"))
		case !workspace.Gone(err):
			t.blind[e.adopt()] = true
		}
	}
}

func (e entry) adopt() *node {
	n := &node{entry: e}
	e.parent.children[e.name] = n
	return n
}

// add watches a name in an open folder, and all beneath it.
func (t *tree) add(e entry, dir *workspace.Dir, depth int) {
	asked := time.Now().UnixNano()
	info, err := dir.Lstat(e.name)
	switch {
	case workspace.Gone(err):
	case err != nil:
		t.blind[e.adopt()] = true
	case info.Kind == events.Special, strings.EqualFold(e.name, gitName):
		// A point knows only that it is there, which its folder's watch tells.
	case info.Kind != events.Dir:
		n := e.adopt()
		if info.Device != e.parent.device {
			t.blind[n] = true // mounted from elsewhere
		} else if t.attach(n, dir.Path(e.name), fileEvents) && info.Kind == events.File {
			n.inode, n.foreign = info.Inode, info.Owner != t.user
			n.remember(info, asked)
			t.opened.add(n) // for all we know
		}
	case workspace.RegenerableName(e.name) == workspace.Always, e.path() == t.store:
	case depth >= maxDepth,
		workspace.RegenerableName(e.name) == workspace.IfIgnored && t.ignores.Ignored(workspace.Abs(t.root, e.path())):
		t.blind[e.adopt()] = true
	default:
		n := e.adopt()
		sub, err := dir.Sub(e.name)
		if err != nil {
			t.blind[n] = true
			return
		}
		defer sub.Close()
		if sub.ReportsChanges() {
			t.enter(n, sub, depth+1)
		} else {
			t.blind[n] = true
		}
	}
}

// enter watches an open folder and then lists it, so that no name can slip between the two.
func (t *tree) enter(n *node, dir *workspace.Dir, depth int) {
	if !t.attach(n, dir.Path("."), folderEvents) {
		return
	}
	info, _ := dir.Lstat(".") // without it, every file in it is blind
	n.device = info.Device
	names, err := dir.Names()
	marked := n.parent != nil && slices.ContainsFunc(markers(), func(m string) bool { return slices.Contains(names, m) })
	if n.children = map[string]*node{}; err != nil || marked {
		t.detach(n)
		t.blind[n] = true
		return
	}
	for _, name := range names {
		if t.ctx.Err() == nil {
			t.add(entry{n, name}, dir, depth)
		}
	}
}

// attach gives n a watch on what is at path, or else makes it blind.
func (t *tree) attach(n *node, path string, mask uint32) bool {
	// If a folder has just taken a file's place, the watch that it may have under another name must not be narrowed.
	wd, err := unix.InotifyAddWatch(t.fd, path, mask|unix.IN_DONT_FOLLOW|unix.IN_MASK_ADD)
	if errors.Is(err, unix.ENOSPC) || err == nil && t.watches[int32(wd)] == nil && !t.quota.take() {
		t.end(errQuota)
		return false
	}
	names := 0
	for same := t.watches[int32(wd)]; same != nil; same = same.alias {
		names++
	}
	if err != nil || names >= maxAliases {
		t.blind[n] = true
		return false
	}
	n.watch = int32(wd)
	if n.alias, t.watches[n.watch] = t.watches[n.watch], n; n.alias != nil {
		n.opens = n.alias.opens
	}
	return true
}

func (t *tree) detach(n *node) {
	switch first := t.watches[n.watch]; {
	case n.watch == 0:
	case first == n && n.alias == nil:
		_, _ = unix.InotifyRmWatch(t.fd, uint32(n.watch)) // the kernel has done it if the file is gone
		delete(t.watches, n.watch)
		t.quota.give(1)
	case first == n:
		t.watches[n.watch] = n.alias
	default:
		for first.alias != n {
			first = first.alias
		}
		first.alias = n.alias
	}
	n.watch, n.alias = 0, nil
}

// drop stops watching n and all beneath it.
func (t *tree) drop(n *node) {
	if n == nil {
		return
	}
	for _, child := range n.children {
		t.drop(child)
	}
	t.detach(n)
	t.opened.remove(n)
	delete(t.blind, n)
	delete(n.parent.children, n.name)
	n.dropped = true
}
