package points

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/journal/blobs"
	"wakebook/projections/listing"
)

// Limits on a workspace's shape. Deeper folders are recorded as unreadable.
const (
	maxDepth   = 256
	namesBatch = 1024 // a wide folder is examined in parallel, this many names at a time
)

// ErrTooManyFiles reports a workspace past points.maxFiles.
var ErrTooManyFiles = errors.New("too many files")

// scan makes a workspace's next tree from its last one. It shares every folder
// that has not changed, and leaves the files that must be read to readAll.
type scan struct {
	w      *Workspace
	req    *Request
	writer func() (*blobs.Writer, error)

	root     *workspace.Dir
	device   uint64
	stamped  bool // an unchanged folder need not be listed
	started  int64
	store    string // where the store is, if it is inside
	ignores  workspace.Ignores
	spare    chan struct{} // goroutines that may be started
	count    atomic.Int64
	cut      atomic.Bool
	examined []string // the named paths, once they have all been seen

	mu           sync.Mutex
	unread       []unread
	movedSecrets map[uint64]bool // the inodes of credential files that are no longer where they were
}

// place is a folder during a scan.
type place struct {
	dir          *workspace.Dir
	path         string
	scope, fresh *listing.Scope
	barred       *listing.Scope // forgotten
	changed      *listing.Scope // all, unless a watcher vouches for the rest
	depth        int
}

func newScan(w *Workspace, req *Request, writer func() (*blobs.Writer, error)) *scan {
	s := &scan{w: w, req: req, writer: writer, movedSecrets: map[uint64]bool{}, spare: make(chan struct{}, 4*runtime.GOMAXPROCS(0))}
	s.store, _ = workspace.Rel(w.Root, workspace.Resolve(w.Journal.Path()))
	return s
}

func (s *scan) stopped() bool { return s.req.Stop != nil && s.req.Stop() }

func (s *scan) run(tree *listing.Node, changed *listing.Scope) (*listing.Node, error) {
	if s.store == listing.Root {
		return nil, errors.New("it is the store itself")
	}
	var err error
	defer s.ignores.Close()
	fresh := listing.NewScope(s.req.Fresh...)
	if len(s.req.Named) > 0 {
		named := listing.NewScope(s.req.Named...)
		if tree, err = s.pass(tree, named, fresh, listing.Everything()); err != nil {
			return nil, err
		}
		fresh = listing.NewScope(slices.DeleteFunc(slices.Clone(s.req.Fresh), named.Covers)...)
		if !s.cut.Load() {
			s.examined = s.req.Named
		}
	}
	if s.req.Whole && !slices.Contains(s.req.Named, listing.Root) {
		return s.pass(tree, listing.Everything(), fresh, changed)
	}
	return tree, nil
}

func (s *scan) pass(old *listing.Node, scope, fresh, changed *listing.Scope) (_ *listing.Node, err error) {
	if s.root, err = workspace.OpenDir(s.w.Root); err != nil {
		if workspace.Gone(err) && s.w.state().PointSeq != 0 {
			return listing.Empty(), nil
		}
		return nil, err
	}
	defer s.root.Close()
	s.started = time.Now().UnixNano()
	info, err := s.root.Lstat(".")
	if err != nil {
		return nil, err
	}
	s.device, s.stamped = info.Device, s.root.StampsFolders()
	s.count.Store(0)
	barred := listing.NewScope(s.w.Live.Barred(s.w.Root)...)
	if barred.All() {
		return forgotten("", old, info), nil
	}
	tree := s.list(place{dir: s.root, path: listing.Root, scope: scope, fresh: fresh, barred: barred, changed: changed}, "", info, old, 0)
	switch {
	case s.tooMany():
		return nil, fmt.Errorf("%s has %w: more than %d (points.maxFiles)", s.w.Root, ErrTooManyFiles, s.w.Limits.MaxFiles)
	case tree.Skipped == events.SkipUnreadable:
		return nil, errors.New("the folder cannot be listed")
	}
	return tree, s.readAll()
}

func (s *scan) tooMany() bool { return s.count.Load() > int64(s.w.Limits.MaxFiles) }

// entry examines a name that is not a folder to descend into. It returns old if that still holds.
func (s *scan) entry(at place, name string, info workspace.Info, old *listing.Node) *listing.Node {
	if info.Kind == events.Special {
		return leftOut(name, old, info.Kind, events.SkipSpecial, 0)
	}
	tooLarge := info.Kind == events.File && info.Size > s.w.Limits.MaxFileBytes
	if unchanged(old, info) && tooLarge == (old.Skipped == events.SkipTooLarge) && !at.fresh.Child(name).All() {
		return old
	}
	n := successor(name, old, info.Kind)
	n.Mtime, n.Stamp = info.Mtime, stamp(info, s.started)
	if info.Kind == events.Link {
		var err error
		n.Mode = info.Link
		if n.Target, err = at.dir.Readlink(name); err != nil {
			n.Skipped, n.Stamp.Trusted = events.SkipUnstable, false
		}
		return n
	}
	n.Mode, n.Size, n.Skipped, n.Secret = info.Mode, info.Size, events.SkipTooLarge, old != nil && old.Secret
	if !tooLarge {
		n.Skipped, n.Stamp.Trusted = events.SkipPending, false
	}
	return n
}

// excluded says why a name is never captured, if it is not.
func (s *scan) excluded(at place, name string, kind events.Kind) events.Skip {
	switch {
	case len(name) == len(".git") && strings.EqualFold(name, ".git"):
		return events.SkipGit
	case strings.HasPrefix(name, tempPrefix) && strings.HasSuffix(name, tempSuffix):
		return events.SkipOurs
	case kind != events.Dir:
		return ""
	case s.store != "" && listing.Join(at.path, name) == s.store:
		return events.SkipOurs
	case workspace.RegenerableName(name) == workspace.Always:
		return events.SkipRegenerable
	case at.depth >= maxDepth:
		return events.SkipUnreadable
	}
	return ""
}

// folder examines a subfolder. It returns old if that still holds, and nil if it has gone.
func (s *scan) folder(parent place, name string, info workspace.Info, old *listing.Node) *listing.Node {
	at := place{path: listing.Join(parent.path, name), scope: parent.scope.Child(name), fresh: parent.fresh.Child(name), depth: parent.depth + 1}
	at.barred, at.changed = parent.barred.Child(name), parent.changed.Child(name)
	var rules uint32
	if workspace.RegenerableName(name) == workspace.IfIgnored {
		abs := workspace.Abs(s.w.Root, at.path)
		if rules = workspace.IgnoreRules(abs); rules != 0 {
			// An odd fingerprint is kept for a folder that git ignores, and its even neighbour for one that it does not.
			known := old != nil && old.Stamp.Rules|1 == rules
			if known && old.Stamp.Rules == rules || !known && s.ignores.Ignored(abs) {
				return leftOut(name, old, events.Dir, events.SkipRegenerable, rules)
			}
			rules &^= 1
		}
	}
	// The folders on the way to a named path are always entered.
	if parent.scope.All() && s.stopped() || s.tooMany() {
		s.cut.Store(true)
		if old != nil && old.Kind == events.Dir {
			return old
		}
		return partly(name, info, old)
	}
	var err error
	if at.dir, err = parent.dir.Sub(name); workspace.Gone(err) {
		return nil
	} else if err != nil {
		return leftOut(name, old, events.Dir, events.SkipUnreadable, rules)
	}
	defer at.dir.Close()
	return s.list(at, name, info, old, rules)
}
