package hygiene

import (
	"errors"
	"io"
	"io/fs"

	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/journal/blobs"
)

// Restore puts back the files that a run took away or moved, and that are not back yet. It overwrites
// nothing, and does not depend on the settings. Without confirm it is a dry run.
func (j *Janitor) Restore(id string, confirm bool) (*Run, error) {
	_, unlock, err := j.begin()
	if err != nil {
		return nil, err
	}
	defer unlock()
	applied, err := j.Views.HygieneRun(j.Root, id)
	if err != nil {
		return nil, err
	}
	if applied.Restores != "" {
		return nil, refuse(Refused, "%s is itself a restore, of run %s", applied.ID, applied.Restores)
	}
	root, err := workspace.OpenDir(j.Root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	r := j.newRun(root, events.HygieneStarted{Restores: applied.ID.String(), Archive: applied.Archive, Steps: applied.Away()})
	defer r.close()
	if err := r.openArchive(false); err != nil {
		return nil, err
	}
	for i := range r.Steps {
		step := &r.Steps[i]
		home := spot{root, step.Path}
		switch _, err := home.stat(); {
		case err == nil && !home.holds(step):
			r.errs[i] = refuse(DestinationExists, "another file is there now, and is never overwritten")
		case err != nil && !errors.Is(err, fs.ErrNotExist):
			r.errs[i] = err
		case err != nil:
			_, r.errs[i] = r.origin(step)
		}
	}
	if confirm && len(r.Steps) > 0 {
		err = r.carryOut(func(map[string]events.State) error { return nil }, r.restoreStep)
	}
	return r.report(!confirm), err
}

// origin returns what can write a step's content: the file where the run put it, or else the store.
func (r *run) origin(step *events.HygieneStep) (func(io.Writer) error, error) {
	fromStore := func(w io.Writer) error {
		store := blobs.Open(r.Keeper.Journal)
		defer store.Close()
		return store.Reader().Copy(w, blobs.Content{Hash: step.Hash, Size: step.Size})
	}
	fromFile := func(w io.Writer) error {
		_, err := r.away(step).verify(step, w)
		return err
	}
	if step.Effect != events.Removed {
		// A moved file that has been edited since is the newer version, and stays where it is.
		if err := fromFile(io.Discard); err == nil || step.Effect == events.Moved && !workspace.Gone(err) {
			return fromFile, err
		}
	}
	if err := fromStore(io.Discard); err != nil {
		return nil, refuse(ContentLost, "neither the quarantine nor the store still has its content: %v", err)
	}
	return fromStore, nil
}

func (r *run) restoreStep(step *events.HygieneStep) error {
	if home := (spot{r.root, step.Path}); !home.holds(step) {
		fill, err := r.origin(step)
		if err == nil {
			err = home.place(step, r.temp(), fill)
		}
		if err != nil {
			return err
		}
	}
	r.step("placed")
	r.dropCopy(step)
	return nil
}
