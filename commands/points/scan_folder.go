package points

import (
	"slices"
	"sync"

	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/projections/listing"
)

// roll says which names a folder may have.
type roll struct {
	names   []string // sorted
	keepOld bool     // and those that it had
	present []string // unless they are missing here
	pruning bool     // present is known
}

var scratches = sync.Pool{New: func() any { return new(listing.Scratch) }}

// list examines the part of an open folder that is in scope.
func (s *scan) list(at place, name string, info workspace.Info, old *listing.Node, rules uint32) *listing.Node {
	var scratch *listing.Scratch // none for a folder that leads to a likely change, and would be read again to describe that
	if at.scope.All() && (at.changed.All() || at.changed == nil) {
		scratch = scratches.Get().(*listing.Scratch)
		defer scratches.Put(scratch)
	}
	olds := old.Peek(scratch)
	if old == nil || old.Kind != events.Dir || !old.Held() {
		at.changed = listing.Everything()
	}
	n, r := partly(name, info, old), roll{keepOld: true}
	var err error
	switch {
	case !at.scope.All():
		if r.names = at.scope.Names(); old.Lists() {
			n.State, n.Stamp = old.State, old.Stamp
		}
		// The call will move this folder's times, and hide that any name was removed before it began.
		if s.req.Reason == events.BeforeCall && old.Lists() && old.Held() && old.Stamp.Ctime != info.Ctime {
			if r.present, err = at.dir.Names(); err == nil {
				r.pruning, n.Mode, n.Mtime, n.Stamp = true, info.Mode, info.Mtime, listing.Stamp{Ctime: info.Ctime}
			}
		}
	case s.stamped && info.Device == s.device && unchanged(old, info) && old.Held() && !at.fresh.All():
		n.State, n.Stamp = old.State, old.Stamp
	default:
		if r.names, err = at.dir.Names(); err != nil {
			return leftOut(name, old, events.Dir, events.SkipUnreadable, rules)
		}
		n.Skipped, n.Stamp, r.keepOld = "", stamp(info, s.started), false
	}
	n.Stamp.Rules = rules
	if at.path != listing.Root && marked(at, r, olds, workspace.OwnMarker) {
		return leftOut(name, old, events.Dir, events.SkipOurs, rules)
	}
	if at.path != listing.Root && marked(at, r, olds, workspace.RegenerableMarkers[:]...) {
		return leftOut(name, old, events.Dir, events.SkipRegenerable, rules)
	}

	if listing.Wide(olds) {
		n.Dir = s.pages(at, olds, r)
	} else {
		n.Dir = s.contents(at, olds, r)
	}
	if n.Dir == sameDir {
		if n.Dir = nil; old != nil {
			if n.Dir = old.Dir; *n == *old {
				return old
			}
		}
	}
	return n
}

// marked reports whether a folder holds a file with one of the markers' names.
func marked(at place, r roll, olds []listing.Node, markers ...string) bool {
	for _, marker := range markers {
		if _, listed := slices.BinarySearch(r.names, marker); listed || !at.scope.All() || r.keepOld && listing.Lookup(olds, marker) != nil {
			if info, err := at.dir.Lstat(marker); err == nil && info.Kind == events.File {
				return true
			}
		}
	}
	return false
}

// sameDir stands for contents that are as they were.
var sameDir = new(listing.Dir)

// pages examines a wide folder, reading only the pages that may have changed.
func (s *scan) pages(at place, pages []listing.Node, r roll) *listing.Dir {
	names, present, changed := listing.ByPage(pages, r.names), listing.ByPage(pages, r.present), listing.ByPage(pages, at.changed.Names())
	dirs := make([]*listing.Dir, len(pages))
	var wg group
	for i := range pages {
		page := &pages[i]
		inScope := at.scope.All() && (at.changed.All() || len(changed[i]) > 0 || page.MayHave(listing.Restless))
		if dirs[i] = sameDir; s.tooMany() || r.keepOld && !r.pruning && len(names[i]) == 0 && !inScope {
			continue
		}
		s.fork(&wg, func() {
			scratch := scratches.Get().(*listing.Scratch)
			defer scratches.Put(scratch)
			dirs[i] = s.contents(at, page.Peek(scratch), roll{names[i], r.keepOld, present[i], r.pruning})
		})
	}
	wg.Wait()
	same := true
	for i := range dirs {
		if same = same && dirs[i] == sameDir; dirs[i] == sameDir {
			dirs[i] = pages[i].Dir
		}
	}
	if same {
		return sameDir
	}
	return listing.Repage(pages, dirs)
}

// contents examines a folder that is not wide, or one page.
func (s *scan) contents(at place, olds []listing.Node, r roll) *listing.Dir {
	size := max(len(olds), len(r.names))
	names, next := make([]string, 0, size), make([]*listing.Node, 0, size) // for each name, first its old node and then its new one
	merge(olds, r.names, r.keepOld, func(name string, old *listing.Node) {
		if r.pruning {
			if _, there := slices.BinarySearch(r.present, name); !there {
				old = nil
			}
		}
		names, next = append(names, name), append(next, old)
	})
	s.children(at, names, next)
	return s.gather(at, olds, next)
}

// fork starts work in wg if a goroutine is to spare, and otherwise does it.
func (s *scan) fork(wg *group, work func()) {
	select {
	case s.spare <- struct{}{}:
		wg.Go(func() {
			defer func() { <-s.spare }()
			work()
		})
	default:
		work()
	}
}

// merge offers each of names with its old node, in order, and with keepOld the other old nodes too.
func merge(olds []listing.Node, names []string, keepOld bool, add func(string, *listing.Node)) {
	for len(olds) > 0 || len(names) > 0 {
		switch {
		case len(names) == 0 || len(olds) > 0 && olds[0].Name < names[0]:
			if keepOld {
				add(olds[0].Name, &olds[0])
			}
			olds = olds[1:]
		case len(olds) > 0 && olds[0].Name == names[0]:
			add(names[0], &olds[0])
			olds, names = olds[1:], names[1:]
		default:
			add(names[0], nil)
			names = names[1:]
		}
	}
}

// children replaces each old node in next with the new one.
func (s *scan) children(at place, names []string, next []*listing.Node) {
	var wg group
	defer wg.Wait()
	batch := func(from, to int) {
		var files int64
		for i := from; i < to; i++ {
			name, old := names[i], next[i]
			if at.scope.Child(name) == nil || at.changed.Child(name) == nil && old != nil && !old.MayHave(listing.Restless) {
				continue
			}
			info, err := at.dir.Lstat(name)
			switch why := s.excluded(at, name, info.Kind); {
			case err != nil && workspace.Gone(err):
				next[i] = nil
			case err != nil:
				next[i] = leftOut(name, old, events.Special, events.SkipUnreadable, 0)
			case why != "":
				next[i] = leftOut(name, old, info.Kind, why, 0)
			case at.barred.Child(name).All():
				next[i] = forgotten(name, old, info)
			case info.Kind == events.Dir && old.Lists() && old.Held() && !at.changed.Child(name).All():
				next[i] = s.folder(at, name, info, old) // only a few paths in it will be examined
			case info.Kind == events.Dir:
				s.fork(&wg, func() { next[i] = s.folder(at, name, info, old) })
			default:
				next[i] = s.entry(at, name, info, old)
				files++
			}
		}
		s.count.Add(files)
	}
	from := 0
	for ; from+namesBatch < len(names) && !s.tooMany(); from += namesBatch {
		start := from
		s.fork(&wg, func() { batch(start, start+namesBatch) })
	}
	batch(from, min(from+namesBatch, len(names)))
}

// gather makes a folder of the new nodes, and queues its files that need reading.
func (s *scan) gather(at place, olds []listing.Node, next []*listing.Node) *listing.Dir {
	next = slices.DeleteFunc(next, func(n *listing.Node) bool { return n == nil })
	same := len(next) == len(olds)
	for i := 0; same && i < len(next); i++ {
		same = next[i] == &olds[i]
	}
	if same {
		return sameDir
	}
	nodes := make([]listing.Node, len(next))
	var queue []unread
	for i, n := range next {
		nodes[i] = *n
		if n.Kind != events.File || n.Skipped != events.SkipPending {
			continue
		}
		f := unread{dir: at.path, node: &nodes[i], atStake: at.fresh.Child(n.Name).All()}
		if was, ok := listing.Search(olds, n.Name); ok && n == &olds[was] {
			continue // it is out of scope
		} else if ok && f.atStake && s.req.Stop != nil && olds[was].Held() && unchanged(&olds[was], described(n)) {
			f.known = new(olds[was])
		}
		queue = append(queue, f)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unread = append(s.unread, queue...)
	for i := range olds {
		if _, stays := listing.Search(nodes, olds[i].Name); !stays {
			olds[i].Walk(listing.Root, func(_ string, n *listing.Node) bool {
				if n.Secret && n.Stamp.Inode != 0 {
					s.movedSecrets[n.Stamp.Inode] = true
				}
				return true
			})
		}
	}
	return listing.NewDir(nodes)
}
