package points

import (
	"errors"
	"fmt"
	"slices"

	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/journal/blobs"
	"wakebook/journal/disk"
	"wakebook/projections/listing"
	"wakebook/projections/live"
	"wakebook/replay"
)

// job carries out a plan in two stages. First all new content is written under
// temporary names, which touches nothing of the person's; then renames and
// removals put it in place. So an interrupted job is quick to roll back or finish.
type job struct {
	*Keeper
	intent *events.Event
	dir    string
	plan   *replay.Plan

	locked     *Workspace // nil when restoring to another folder
	request    Request    // the point that was taken before
	unrecorded bool
	recovered  bool

	root  *workspace.Dir
	store *blobs.Store
}

func (j *job) open() (release func(), err error) {
	if j.root, err = workspace.OpenDir(j.dir); err != nil {
		return nil, err
	}
	j.store = blobs.Open(j.Journal)
	return func() { j.root.Close(); j.store.Close() }, nil
}

func (j *job) record(payload events.Payload) error {
	if j.unrecorded {
		return nil
	}
	return j.Journal.Append(events.New(j.intent.Origin, payload).CausedBy(j.intent.ID))
}

func (j *job) run() error {
	release, err := j.open()
	if err != nil {
		return j.rollBack(err)
	}
	defer release()
	if err = j.stage(); err == nil {
		err = j.record(events.RestoreStaged{})
	}
	if errors.Is(err, blobs.ErrLost) {
		if lost := j.checkContent(j.plan.Changes); lost != nil {
			err = lost
		}
	} else if err != nil {
		err = fmt.Errorf("nothing was restored: %w", err)
	}
	if err != nil {
		return j.rollBack(err)
	}
	return j.finish()
}

// rollBack removes what was staged, and returns why.
func (j *job) rollBack(why error) error {
	if j.root != nil {
		j.unstage()
	}
	failed := events.RestoreFinished{Outcome: events.RestoreRolledBack, Recovered: j.recovered}
	if why != nil {
		failed.Error = events.Redact(why.Error())
	}
	if err := j.record(failed); why == nil {
		return err
	}
	return why
}

// finish puts the staged content in place and records the result.
func (j *job) finish() error {
	if err := j.commit(); err != nil {
		return fmt.Errorf("the restore is not on disk yet, and the next command will finish it: %w", err)
	}
	done := events.RestoreFinished{Outcome: events.RestoreDone, Changes: len(j.plan.Changes), Left: len(j.plan.Left), Recovered: j.recovered}
	if done.Left > 0 {
		done.Outcome = events.RestorePartial
	}
	if j.locked != nil {
		req := Request{Reason: events.AfterRestore, Cause: j.intent.ID, Named: j.request.Named, rescue: true, wrote: listing.NewScope()}
		if j.recovered { // perhaps by a hook, which has little time
			req.Stop = Deadline(longCall / 2)
		}
		for _, c := range j.plan.Changes {
			if c.Action != replay.Adjust || c.To.Kind != events.Dir {
				req.wrote.Add(c.Path)
			} else {
				req.wrote.Add(listing.Join(c.Path, "\x00")) // touches the folder, and covers nothing that can be in it
			}
		}
		if _, err := j.locked.Take(req); err != nil {
			j.notify("the files are restored, but no point could be taken afterwards: %v", err)
		}
	}
	if err := j.record(done); err != nil {
		return fmt.Errorf("the files are restored, but that could not be recorded: %w", err)
	}
	return nil
}

// Recover ends any restore in the workspace at root that was interrupted. It
// does not wait: whoever holds the workspace has done so, or is the restore itself.
func (k *Keeper) Recover(root string) error {
	if len(k.Live.Workspace(root).Restores) == 0 || disk.Held(k.Journal.LockPath(key(root))) {
		return nil
	}
	w, err := k.Lock(root, Forever)
	if err == nil {
		w.Unlock()
	}
	return err
}

func (w *Workspace) recover() error {
	for _, r := range slices.Clone(w.state().Restores) {
		if r.To != "" && disk.Held(w.Journal.LockPath(key(r.To)+destinationSuffix)) {
			continue
		}
		if err := w.Live.Refresh(); err != nil {
			return err
		}
		// One to another folder may have ended by itself just now.
		if i := slices.IndexFunc(w.state().Restores, func(now live.Restore) bool { return now.Event == r.Event }); i >= 0 {
			if err := errors.Join(w.resume(w.state().Restores[i]), w.Live.Refresh()); err != nil {
				return fmt.Errorf("end an interrupted restore: %w", err)
			}
		}
	}
	return nil
}

func (w *Workspace) resume(r live.Restore) error {
	j := &job{Keeper: w.Keeper, recovered: true, intent: &events.Event{ID: r.Event, Origin: events.Origin{Workspace: w.Root}}}
	started, err := j.replan(w, r.Seq)
	var release func()
	if err == nil {
		release, err = j.open()
	}
	if err != nil {
		w.notify("an interrupted restore in %s can be neither finished nor cleaned up: %v", w.Root, err)
		return j.record(events.RestoreFinished{Outcome: events.RestorePartial, Recovered: true, Error: events.Redact(err.Error())})
	}
	defer release()
	what := fmt.Sprintf("a restore of %s to point %s", j.dir, started.Point)
	if started.Reverts != nil {
		what = "an undo in " + j.dir
	}
	if !r.Staged {
		w.notify("%s was interrupted before it changed anything, and was rolled back", what)
		return j.rollBack(nil)
	}
	if err := j.finish(); err != nil {
		return err
	}
	message := what + " was interrupted, and has now been finished"
	for _, left := range j.plan.Left[:min(len(j.plan.Left), 5)] {
		message += fmt.Sprintf("; %q was left: %s", left.Path, left.Reason)
	}
	if started.Undo != "" {
		message += "; point " + started.Undo + " takes it back"
	}
	w.notify("%s", message)
	return nil
}

// replan works out again, from the journal alone, the plan of the restore that event seq began.
func (j *job) replan(w *Workspace, seq uint64) (started events.RestoreStarted, err error) {
	src := w.Journal.Reader()
	intent, err := src.Get(seq)
	if err != nil {
		return started, err
	}
	started, _ = events.As[events.RestoreStarted](intent)
	now := emptyFolder()
	if j.dir = started.To; j.dir == "" {
		j.dir, j.locked, j.request = w.Root, w, Restore{Root: w.Root, Paths: started.Paths}.request()
		if now, err = replay.Tree(src, started.UndoSeq); err != nil {
			return started, err
		}
	}
	if started.Reverts != nil {
		targets, err := replay.Listed(src, seq, started.Parts)
		j.plan = replay.UndoPlan(now, targets)
		return started, err
	}
	moment, err := replay.At(src, started.PointSeq, started.Through)
	if err != nil {
		return started, err
	}
	j.plan = replay.NewPlan(now, moment.Root, scopeOf(started.Paths), listing.NewScope(started.Except...))
	return started, nil
}
