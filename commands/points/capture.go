package points

import (
	"errors"
	"fmt"
	"slices"

	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/journal/blobs"
	"wakebook/projections/listing"
	"wakebook/replay"
)

// Request says what a point is for and what it examines. Paths are relative to the workspace.
type Request struct {
	Reason string
	Label  string
	Origin events.Origin
	Cause  events.ID

	Named []string // examined first
	Whole bool     // then everything else
	Fresh []string // read again, whatever the file system says of them
	// Stop, if set, is asked from many goroutines whether to leave the rest for later.
	Stop func() bool

	Ending []Ending       // calls that are over as of this point
	wrote  *listing.Scope // paths that a restore has just written
	rescue bool           // may use the last of the disk, and go over the store's limit
	pack   *blobs.Pack    // where new content goes, if anywhere
}

// Point is a restore point. Its content is durable; it counts once it is committed.
type Point struct {
	events.PointInfo
	Event   *events.Event
	Tree    *listing.Node
	Changes []events.Entry // what differs from the point before, if it only looked or precedes a restore
	NoSpace int            // how many of those the store had no room for

	w        *Workspace
	bookmark listing.Bookmark
	events   []*events.Event
}

// Root returns the workspace that p is of.
func (p *Point) Root() string { return p.w.Root }

// Readable reports whether all that has been read of Tree is true. It can be read until p is committed.
func (p *Point) Readable() bool { return p.w.cache.Err() == nil }

// minFullEvery keeps a small workspace from being listed in full at nearly every point.
const minFullEvery = 1024

// Capture examines the workspace and stores what is new.
func (w *Workspace) Capture(req Request) (*Point, error) {
	if err := w.Live.Refresh(); err != nil {
		return nil, err
	}
	store := blobs.Open(w.Journal)
	defer store.Close()
	reserve := w.Limits.MinFreeBytes
	if req.rescue {
		reserve = 0
	}
	pack := store.NewPack(key(w.Root), reserve)
	defer pack.Abort()
	req.pack, pack.Paused = pack, w.Paused() && !req.rescue
	p, err := w.examine(req, pack.Writer)
	if err != nil {
		return nil, err
	}
	return p, pack.Commit()
}

// look is Capture that stores nothing and needs no lock.
func (w *Workspace) look(req Request) (*Point, error) {
	store := blobs.Open(w.Journal)
	defer store.Close()
	return w.examine(req, store.Hasher)
}

func (w *Workspace) examine(req Request, writer func() (*blobs.Writer, error)) (*Point, error) {
	for useCache, useWatcher := true, true; ; useWatcher = false {
		latest, err := w.latest(useCache)
		if err != nil {
			return nil, err
		}
		before := w.withoutDisowned(w.withoutForgotten(latest))
		s := newScan(w, &req, writer)
		news := w.consult(&req, useWatcher && latest == before)
		after, err := s.run(before, news.changed)
		var p *Point
		if err == nil {
			p = w.describe(&req, latest, before, after, s, news)
		}
		if useCache && w.cache.Err() != nil {
			useCache = false
			continue
		}
		if err == nil && p.Watched && p.Files+p.Skipped > w.Limits.MaxFiles {
			continue // only a walk counts the files as the limit means them
		}
		if err != nil && !errors.Is(err, ErrTooManyFiles) {
			err = fmt.Errorf("capture %s: %w", w.Root, err)
		}
		return p, err
	}
}

// describe turns the difference between two trees into a point and its events.
// before is the latest point's tree, without what has been forgotten since.
func (w *Workspace) describe(req *Request, latest, before, after *listing.Node, s *scan, news news) *Point {
	state, cut := w.state(), s.cut.Load()
	p := &Point{w: w, Tree: after}
	p.PointInfo = events.PointInfo{
		Reason: req.Reason, Label: req.Label, Parent: state.PointSeq, Cut: cut,
		Whole: (req.Whole || slices.Contains(req.Named, listing.Root)) && !cut,
	}
	if p.Whole {
		p.bookmark, p.Watched = news.next, !news.changed.All()
	} else {
		p.bookmark, p.Scope = news.kept, s.examined
	}
	repo := workspace.FindRepo(w.Root)
	p.Head, p.Branch = repo.Head()
	if before.Kind != "" {
		last := state.Latest
		p.Files, p.Bytes, p.Skipped, p.Pending = last.Files, last.Bytes, last.Skipped, last.Pending
	}
	if req.pack != nil {
		p.Stored = req.pack.Size()
	}

	blame := w.newBlame(req)
	if latest != before {
		// Forgetting is nobody's change. It counts in the totals, and a full listing records it.
		(&differ{info: &p.PointInfo}).compare(listing.Root, latest, before, false)
	}
	d := differ{info: &p.PointInfo, known: blame.known}
	wasGone := state.Latest.Whole && state.Latest.Files+state.Latest.Skipped == 0
	d.compare(listing.Root, before, after, wasGone)
	if p.Changed > 0 {
		blame.move = repo.Move(state.WholeHead, p.Head)
	}
	assign := blame.assign(d.found)
	// The changes may be the whole workspace, and only those who look, or plan a restore, read them.
	keep := req.pack == nil || req.Reason == events.BeforeRestore
	if keep {
		p.Changes = make([]events.Entry, 0, len(d.found))
	}
	entry := func(d *difference) events.Entry {
		e := assign(d)
		if e.Skipped == events.SkipNoSpace {
			p.NoSpace++
		}
		if keep {
			p.Changes = append(p.Changes, e)
		}
		return e
	}

	p.Full = before.Kind == "" || latest != before || state.Debt > max(minFullEvery, p.Files) || w.strandedBy(req)
	origin := req.Origin
	origin.Workspace = w.Root
	if req.pack == nil {
		for i := range d.found {
			entry(&d.found[i])
		}
		return p // it will not be recorded
	}
	p.encode(origin, req.Cause, d.found, entry)
	for _, c := range blame.expired {
		p.events = append(p.events, events.New(c.Origin, events.CallFinished{Outcome: events.Abandoned, ClosedBy: "time-out"}).CausedBy(c.Event))
	}
	return p
}

// strandedBy reports whether damage to the journal would keep a point from being
// replayed, which the cache hides. Only points that need not be quick find out.
func (w *Workspace) strandedBy(req *Request) bool {
	careful := req.Reason == events.BeforeRestore || req.Reason == events.SessionStart
	return careful && replay.Intact(w.Journal.Reader(), w.state().PointSeq) != nil
}

// partSize is about how many bytes of entries go into one event.
const partSize = 200 << 10

// entrySize is roughly the bytes that an entry takes in an event.
func entrySize(e *events.Entry) int {
	size := 128 + len(e.Path) + len(e.Target) + 3*len(e.Session) + 128*len(e.Suspects)
	if e.Was != nil {
		size += 96 + len(e.Was.Target)
	}
	return size
}

func (p *Point) encode(origin events.Origin, cause events.ID, changes []difference, entry func(*difference) events.Entry) {
	var part []events.Entry
	size := 0
	add := func(e events.Entry) {
		if size > partSize {
			p.events = append(p.events, events.New(origin, events.PointListed{Entries: part}))
			part, size = part[:0], 0
		}
		part = append(part, e)
		size += entrySize(&e)
		p.Entries++
	}
	if p.Full {
		// The walk and the changes are in the same order.
		p.Tree.Walk(listing.Root, func(path string, n *listing.Node) bool {
			for ; len(changes) > 0 && changes[0].after == nil; changes = changes[1:] {
				add(entry(&changes[0]))
			}
			if len(changes) > 0 && changes[0].path == path {
				add(entry(&changes[0]))
				changes = changes[1:]
			} else {
				add(events.Entry{Path: path, State: n.State})
			}
			return true
		})
	}
	for i := range changes {
		add(entry(&changes[i]))
	}
	p.Parts = uint64(len(p.events))
	p.Event = events.New(origin, events.PointTaken{PointInfo: p.PointInfo, List: part}).CausedBy(cause)
	p.events = append(p.events, p.Event)
}
