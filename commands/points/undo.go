package points

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/projections"
	"wakebook/projections/listing"
	"wakebook/replay"
)

// Undo says whose work to take back.
type Undo struct {
	projections.WorkQuery
	Except                               []string
	IncludeAmbiguous, AnyBranch, Confirm bool

	Agreed string // as in Restore
}

// Undone is what an undo did, or would do. The plan's Left are its conflicts.
type Undone struct {
	*replay.Plan
	Work   projections.Work // without its paths
	Merged map[string]bool
	Undo   events.ID // the point that takes it back; zero for a preview
	// GitCommand takes back the work's moves of HEAD, which an undo leaves alone.
	GitCommand []string
	// MovedOn says that there is no such command, because someone else has moved HEAD too.
	MovedOn bool
}

// maxNamed is how many paths a point names one by one.
const maxNamed = 500

// Undo previews or performs an undo. It fails with *Refusal or *LostError before anything is touched.
func (k *Keeper) Undo(views *projections.Store, u Undo) (*Undone, error) {
	w, release, err := k.open(u.Root, u.Confirm)
	if err != nil {
		return nil, err
	}
	defer release()
	work, err := w.work(views, u.WorkQuery)
	done := &Undone{Plan: new(replay.Plan), Work: work}
	if err != nil || len(work.Paths) == 0 && work.Before.Head == "" {
		return done, cmp.Or(err, checkAgreed(done.Plan, u.Agreed))
	}
	if !u.AnyBranch {
		if err := checkCheckout(u.Root, work.After, "that work was done", "use --any-branch to undo it here all the same"); err != nil {
			return nil, err
		}
	}

	paths := replay.WithDatabases(slices.Sorted(maps.Keys(work.Paths)), fileTest(u.Root, len(work.Paths) > maxNamed))
	req := Request{Reason: events.BeforeRestore, Named: paths, Fresh: paths, Whole: u.Confirm && !workspace.Broad(u.Root), rescue: true}
	if len(paths) > maxNamed && !workspace.Broad(u.Root) {
		req.Named = []string{listing.Root}
	}
	now, err := w.beforeUndo(req, u.Confirm, &work)
	if err != nil {
		return nil, err
	}
	contents, err := k.versions(u.Root, views)
	if err != nil {
		return nil, err
	}
	defer contents.store.Close()
	contents.now = now.Tree
	replay.ReadLate(&work, now.Tree)
	undo := replay.Undo{Work: &work, IncludeAmbiguous: u.IncludeAmbiguous, Except: listing.NewScope(u.Except...), Now: now.Tree, Branch: now.Branch, Contents: contents}
	targets, err := undo.Targets()
	if err != nil {
		return nil, err
	}
	work.Paths, done.Work.Paths = nil, nil // they may be very many, and the targets have what is needed of them
	done.Plan, done.Merged = replay.UndoPlan(now.Tree, targets), undo.Merged
	done.Left, done.Skipped = append(undo.Conflicts, done.Left...), append(undo.Skipped, done.Skipped...)
	if here := (projections.Checkout{Head: now.Head, Branch: now.Branch}); work.Before.Head != "" && work.Before != here && (work.ByGit || undo.LeftToGit()) {
		if done.MovedOn = work.MovedTo != here; !done.MovedOn {
			done.GitCommand = wayBack(work.Before, here, undo.LeftToGit(), len(done.Changes) > 0)
		}
	}
	if !now.Readable() {
		return nil, errors.Join(fmt.Errorf("nothing was undone: %w; it has been removed, so try again", listing.ErrDamaged), os.Remove(w.cachePath()))
	}
	if err := checkAgreed(done.Plan, u.Agreed); err != nil {
		return nil, err
	}
	if !u.Confirm {
		stored := slices.DeleteFunc(slices.Clone(done.Changes), func(c replay.Change) bool { return undo.Merged[c.Path] })
		return done, k.checkContent(stored)
	}
	if err := contents.save(targets); err != nil {
		return nil, fmt.Errorf("nothing was undone, because the merged files could not be stored: %w", err)
	}
	done.Undo = now.Event.ID
	started := events.RestoreStarted{Reverts: new(work.Reverted), Paths: req.Named}
	return done, w.carryOut(done.Plan, started, listed(u.Root, targets), now.Event, req)
}

// fileTest returns a function that tells whether a path is a regular file. For many paths, most of which
// are not there, it lists their folders first: a file system is slow to say that it lacks a name.
func fileTest(root string, many bool) func(path string) bool {
	listed := map[string][]string{}
	return func(path string) bool {
		if dir, name := listing.Split(path); many {
			names, known := listed[dir]
			if !known {
				if open, err := workspace.OpenDir(workspace.Abs(root, dir)); err == nil {
					names, _ = open.Names() // a folder that cannot be listed is not captured either
					open.Close()
				}
				listed[dir] = names
			}
			if _, there := slices.BinarySearch(names, name); !there {
				return false
			}
		}
		info, err := os.Lstat(workspace.Abs(root, path))
		return err == nil && info.Mode().IsRegular()
	}
}

// work returns the chosen work, with the paths that its calls have changed since the last point.
func (w *Workspace) work(views *projections.Store, q projections.WorkQuery) (projections.Work, error) {
	var pending []events.Entry
	if len(w.state().Writers) > 0 {
		// Hosts often say nothing after a call that a person has interrupted.
		req := Request{}
		for _, c := range w.state().Writers {
			req.Named, req.Whole = append(req.Named, c.Claim.Paths...), req.Whole || !c.Claim.Bounded
		}
		p, err := w.look(req)
		if err != nil && !errors.Is(err, ErrTooManyFiles) {
			return projections.Work{}, err
		} else if err == nil {
			pending = p.Changes
		}
	}
	for i := range pending {
		for _, actor := range projections.Actors(&pending[i]) {
			if actor.Call != "" && q.Call == "" && (q.Session == "" || q.Session == actor.Session) {
				q.Session, q.Open = actor.Session, true
			}
		}
	}
	work, err := views.Work(q)
	for i := range pending {
		if path := pending[i].Path; err == nil && replay.Includes(&work, &pending[i]) {
			work.Paths[path], work.After = slices.Clip(work.Paths[path]), projections.Checkout{}
		}
	}
	return work, err
}

// addPending adds what a point that was taken after work had been read has found.
func addPending(work *projections.Work, p *Point, before *events.PointInfo) {
	for _, e := range p.Changes {
		if steps, chosen := work.Paths[e.Path]; chosen && e.Changed() {
			work.Paths[e.Path] = append(steps, projections.Step{
				Change: projections.Change{Entry: e},
				Before: projections.Checkout{Head: before.Head, Branch: before.Branch}, After: projections.Checkout{Head: p.Head, Branch: p.Branch},
			})
		}
	}
	maps.DeleteFunc(work.Paths, func(_ string, steps []projections.Step) bool { return len(steps) == 0 })
}

// beforeUndo examines what an undo may overwrite, and with commit takes the point that can bring it back.
func (w *Workspace) beforeUndo(req Request, commit bool, work *projections.Work) (*Point, error) {
	take, before := w.look, w.state().Latest
	if commit {
		if take = w.Take; len(work.Paths) > 0 {
			if err := os.MkdirAll(w.Root, 0o777); err != nil {
				return nil, err
			}
		}
	}
	p, err := take(req)
	if errors.Is(err, ErrTooManyFiles) && req.Whole {
		req.Whole = false
		p, err = take(req)
	}
	if err == nil && commit {
		p.Tree, err = w.latestWhole() // Commit has closed the cache that it was read from
	}
	if err != nil {
		return nil, fmt.Errorf("nothing was undone, because the workspace could not be examined first: %w", err)
	}
	addPending(work, p, &before)
	return p, nil
}

// listed returns the events from which an interrupted undo can be finished.
func listed(root string, targets []events.Entry) (parts []*events.Event) {
	for len(targets) > 0 {
		n, size := 0, 0
		for ; n < len(targets) && size < partSize; n++ {
			size += entrySize(&targets[n])
		}
		parts, targets = append(parts, events.New(events.Origin{Workspace: root}, events.RestoreListed{Entries: targets[:n]})), targets[n:]
	}
	return parts
}

// wayBack returns the git command that returns to an earlier checkout.
func wayBack(was, now projections.Checkout, filesMoved, filesUndone bool) []string {
	command := []string{"git", "switch"}
	if filesUndone {
		command = append(command, "--merge")
	}
	switch {
	case was.Branch == "" && now.Branch != "":
		return append(command, "--detach", was.Head)
	case was.Branch != now.Branch:
		return append(command, was.Branch)
	case filesMoved:
		return []string{"git", "reset", "--keep", was.Head}
	}
	return []string{"git", "reset", was.Head} // only commits were made, and the files are already back
}
