package hygiene

import (
	"wakebook/commands/points"
	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/projections"
)

// recover ends a run whose process died. It takes no further step: it finds out which were done, and clears away half-done ones.
func (j *Janitor) recover(open *projections.HygieneRun) error {
	w, err := j.Keeper.Lock(j.Root, points.Forever)
	if err != nil {
		return err
	}
	defer w.Unlock()
	root, err := workspace.OpenDir(j.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	r := j.newRun(root, open.HygieneStarted)
	defer r.close()
	if r.id = open.ID; r.openArchive(false) != nil {
		j.notify("the quarantine %s cannot be opened", r.Archive)
	}
	done := 0
	for i := range r.Steps {
		step := &r.Steps[i]
		if step.Code != "" {
			r.errs[i] = refuse(step.Code, "the run did not try it")
		}
		if step.Code != "" || step.Effect == events.Kept {
			continue
		}
		home := spot{root, step.Path}
		for _, s := range [...]spot{home, r.away(step)} {
			_ = s.in(func(dir *workspace.Dir, _ string) error { return dir.Remove(r.temp(), false) }) // there is one at most
		}
		atHome := home.holds(step)
		if atHome {
			r.dropCopy(step)
		}
		// A file that is not at home counts as taken, even if another has its name now: a restore then says what can be done.
		taken := !atHome && (step.Effect == events.Removed || r.away(step).holds(step))
		if r.Restores != "" && atHome || r.Restores == "" && taken {
			done++
		} else {
			r.errs[i] = errInterrupted
		}
	}
	j.notify("hygiene run %s was interrupted after %d of %d files; the rest were left as they were", r.applied(), done, len(r.Steps))
	return r.finish(w, true)
}
