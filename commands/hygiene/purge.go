package hygiene

import (
	"fmt"
	"path/filepath"

	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/projections"
)

// Purge chooses the runs whose archived files are to be destroyed.
type Purge struct {
	Run     string       // an ID, or the start of one
	Until   *events.Time // or else every run up to this time
	Confirm bool
}

// Purged is what a purge destroyed, or would.
type Purged struct {
	Applied bool `json:"applied"`
	Amount
	Runs []PurgedRun   `json:"runs"`
	Left []events.Text `json:"left"` // copies that have been changed, or that could not be removed
}

// PurgedRun is the part of one run.
type PurgedRun struct {
	ID    events.ID     `json:"runId"`
	Time  events.Time   `json:"time"`
	Paths []events.Text `json:"paths"` // where the files were in the workspace
	Amount
}

// Purge destroys the copies that runs put in a quarantine, and nothing else that is there. It goes by
// what is on disk, so that it can be repeated after an interruption.
func (j *Janitor) Purge(p Purge) (*Purged, error) {
	done := &Purged{Applied: p.Confirm, Runs: []PurgedRun{}, Left: []events.Text{}}
	_, unlock, err := j.begin()
	if err != nil {
		return nil, err
	}
	defer unlock()
	var runs []projections.HygieneRun
	if p.Run == "" {
		runs, err = j.Views.HygieneRuns(j.Root)
	} else if one, missing := j.Views.HygieneRun(j.Root, p.Run); missing != nil {
		return nil, missing
	} else {
		runs = append(runs, *one)
	}
	if err != nil {
		return nil, err
	}
	// The workspace may be gone, and then so is a quarantine inside it.
	root, err := workspace.OpenDir(j.Root)
	if err == nil {
		defer root.Close()
	} else if !workspace.Gone(err) {
		return nil, err
	}
	for i := range runs {
		applied := &runs[i]
		if applied.Restores != "" || p.Until != nil && applied.Time > *p.Until || root == nil && !filepath.IsAbs(applied.Archive) {
			continue
		}
		r := j.newRun(root, events.HygieneStarted{Restores: applied.ID.String(), Archive: applied.Archive, Steps: applied.Away()})
		if err := r.purge(PurgedRun{ID: applied.ID, Time: applied.Time}, done); err != nil {
			return nil, fmt.Errorf("purge run %s: %w", applied.ID, err)
		}
	}
	return done, nil
}

func (r *run) purge(part PurgedRun, done *Purged) error {
	defer r.close()
	if err := r.openArchive(false); err != nil || r.archive == nil {
		return err
	}
	// stays reports whether something is where a step's copy was put, and lists it if so.
	stays := func(step *events.HygieneStep) bool {
		_, err := r.away(step).stat()
		if !workspace.Gone(err) {
			done.Left = append(done.Left, events.Text(workspace.Abs(r.archivePath(), r.away(step).Path)))
		}
		return !workspace.Gone(err)
	}
	var copies []*events.HygieneStep
	var intent Amount
	for i := range r.Steps {
		switch step := &r.Steps[i]; {
		case step.Effect != events.Archived:
		case r.away(step).holds(step):
			copies = append(copies, step)
			intent.add(step.Size)
		default:
			stays(step)
		}
	}
	if done.Applied && len(copies) > 0 {
		if err := r.Keeper.Journal.Append(r.event(events.HygienePurged{Files: intent.Files, Bytes: intent.Bytes}).CausedBy(part.ID)); err != nil {
			return err
		}
	}
	for _, step := range copies {
		if done.Applied {
			if r.dropCopy(step); stays(step) {
				continue
			}
		}
		part.Paths = append(part.Paths, events.Text(step.Path))
		part.add(step.Size)
		done.add(step.Size)
	}
	if part.Files > 0 {
		done.Runs = append(done.Runs, part)
	}
	return nil
}
