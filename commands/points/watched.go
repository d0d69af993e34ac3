package points

import (
	"fmt"
	"hash/fnv"
	"slices"

	"wakebook/commands/watch"
	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/projections/listing"
)

// news is what a point learns from the watcher, if one is running.
type news struct {
	changed *listing.Scope   // what a whole point must examine
	next    listing.Bookmark // for the new tree, if all of that is examined
	// kept is for the new tree otherwise. Examining some paths only makes a tree
	// truer, so the last bookmark stands, provided that the terms were the same.
	kept listing.Bookmark
}

// consult asks the watcher what has changed since the cached tree. A point that will walk asks
// all the same, for the sake of the next one. It must ask before it examines anything.
func (w *Workspace) consult(req *Request, trust bool) news {
	n := news{changed: listing.Everything()}
	if req.pack == nil {
		return n // nothing will be kept
	}
	var terms uint64
	if last := w.cache.Bookmark; last.Record != 0 && trust {
		if terms = w.terms(); terms == last.Terms {
			n.kept = last
		}
	}
	if !req.Whole {
		return n
	}
	answer, err := watch.Ask(w.Journal, w.Root, watch.Position{Record: n.kept.Record, Seq: n.kept.Seq})
	if err != nil {
		return n
	}
	if terms == 0 {
		terms = w.terms()
	}
	n.next = listing.Bookmark{Record: answer.Now.Record, Seq: answer.Now.Seq, Terms: terms}
	if answer.Complete && req.hurried() {
		n.changed = listing.NewScope(answer.Changed...)
		n.changed.Add(req.Fresh...)
	}
	return n
}

// hurried reports whether a point may take the watcher's word. Those at the
// edges of a turn, a session or a restore look for themselves.
func (r *Request) hurried() bool {
	quick := r.Reason == events.BeforeCall || r.Reason == events.AfterCall || r.Reason == events.Snapshot
	return quick && !slices.Contains(r.Named, listing.Root)
}

// terms fingerprints what decides a tree, apart from the files in it.
func (w *Workspace) terms() uint64 {
	h := fnv.New64a()
	fmt.Fprintf(h, "%d %q %q %q", w.Limits.MaxFileBytes, w.Live.Barred(w.Root), workspace.GitRoot(w.Root), watch.View(w.Root))
	return h.Sum64()
}
