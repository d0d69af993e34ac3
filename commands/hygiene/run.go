package hygiene

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"

	"wakebook/commands/points"
	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/journal/disk"
)

// Result is what became of one file in a run, or in a dry run what would.
type Result struct {
	RelativePath events.Text `json:"relativePath"`
	Action       string      `json:"action"`
	Status       string      `json:"status"` // archived, deleted, moved, kept, restored or failed; in a dry run, pending
	Effect       string      `json:"effect"`
	Code         string      `json:"code,omitempty"`
	Message      events.Text `json:"message,omitempty"`
	Destination  events.Text `json:"destination,omitempty"`
	Size         int64       `json:"size"`
}

// Run is the outcome of an apply or a restore.
type Run struct {
	ID       string   `json:"runId"` // empty for a dry run of an apply; for a restore, the run that it takes back
	Plan     string   `json:"planId,omitempty"`
	DryRun   bool     `json:"dryRun"`
	Failed   int      `json:"failed"`
	Results  []Result `json:"results"`
	Restores bool     `json:"-"`
}

// run is an apply or a restore under way. A step copies a file before it removes it, so that at every
// moment the file is whole in one place at least.
type run struct {
	*Janitor
	events.HygieneStarted
	id      events.ID
	errs    []error // why each step is left undone, if it is
	root    *workspace.Dir
	archive *workspace.Dir // nil if there is none
}

func (j *Janitor) newRun(root *workspace.Dir, started events.HygieneStarted) *run {
	return &run{Janitor: j, HygieneStarted: started, id: events.NewID(), errs: make([]error, len(started.Steps)), root: root}
}

func (r *run) close() {
	if r.archive != nil {
		r.archive.Close()
	}
}

func (r *run) step(name string) {
	if r.crash != nil {
		r.crash(name)
	}
}

func (r *run) temp() string { return points.TempName(r.id.String()) }

// applied names the apply: this run, or the one that it takes back.
func (r *run) applied() string { return cmp.Or(r.Restores, r.id.String()) }

// away returns where an apply puts a step's file.
func (r *run) away(step *events.HygieneStep) spot {
	if step.Effect == events.Moved {
		return spot{r.root, step.To}
	}
	return spot{r.archive, r.applied() + "/" + step.To}
}

// dropCopy removes the second copy of a file that is at home, and the quarantine's folders that this empties.
func (r *run) dropCopy(step *events.HygieneStep) {
	away := r.away(step)
	if step.Effect == events.Removed || away.remove(step) != nil || step.Effect == events.Moved {
		return
	}
	removeEmpty := func(dir *workspace.Dir, name string) error { return dir.Remove(name, true) }
	for away.Path = path.Dir(away.Path); away.Path != "." && away.in(removeEmpty) == nil; {
		away.Path = path.Dir(away.Path)
	}
}

func (r *run) archivePath() string { return r.absolute(r.Archive) }

// openArchive opens the quarantine. Without create, it may be missing.
func (r *run) openArchive(create bool) (err error) {
	switch {
	case filepath.IsAbs(r.Archive):
		if err = rejectLink(r.Archive); err == nil && create {
			err = disk.MakeDir(r.Archive)
		}
		if err == nil {
			r.archive, err = workspace.OpenDir(r.Archive)
		}
	case create:
		r.archive, err = claim(r.root, r.Archive, func(name string) bool { return name == ManifestFile })
	default:
		r.archive, err = descend(r.root, r.Archive, workspace.Existing)
	}
	if !create && workspace.Gone(err) {
		return nil
	}
	if err == nil {
		err = rejectLink(filepath.Join(r.archivePath(), ManifestFile))
	}
	return err
}

// touched returns the paths in the workspace of the steps that have not failed.
func (r *run) touched() (paths []string) {
	for i, step := range r.Steps {
		if r.errs[i] == nil && step.Effect != events.Kept {
			if paths = append(paths, step.Path); step.Effect == events.Moved {
				paths = append(paths, step.To)
			}
		}
	}
	return paths
}

var errInterrupted = &Error{Interrupted, "the run stopped before it reached this file"}

// carryOut takes a point, records the intent, does each step and records the outcome.
func (r *run) carryOut(prepare func(held map[string]events.State) error, do func(*events.HygieneStep) error) error {
	w, err := r.Keeper.Lock(r.Root, points.Forever)
	if err != nil {
		return err
	}
	defer w.Unlock()
	var held map[string]events.State
	if paths := r.touched(); len(paths) > 0 {
		if held, err = w.Hold(paths); err != nil {
			return fmt.Errorf("nothing was changed, because no restore point could be taken first: %w", err)
		}
	}
	if err := prepare(held); err != nil {
		return err
	}
	r.step("held")
	for i, err := range r.errs {
		if err != nil {
			r.Steps[i].Code = codeOf(err)
		}
	}
	intent := r.event(r.HygieneStarted)
	intent.ID = r.id
	if err := r.Keeper.Journal.Append(intent); err != nil {
		return err
	}
	for i := range r.Steps {
		switch r.step("next"); {
		case r.errs[i] != nil || r.Steps[i].Effect == events.Kept:
		case r.automatic && w.Wanted(): // the agent is back at work
			r.errs[i] = errInterrupted
		default:
			r.errs[i] = do(&r.Steps[i])
		}
	}
	r.step("done")
	return r.finish(w, false)
}

func (r *run) finish(w *points.Workspace, recovered bool) error {
	if paths := r.touched(); len(paths) > 0 {
		if err := w.Tidied(r.id, paths); err != nil {
			r.notify("no point could be taken after the run: %v", err)
		}
	}
	r.step("tidied")
	finished := events.HygieneFinished{Recovered: recovered}
	results := r.report(false).Results
	for _, result := range results {
		finished.Results = append(finished.Results, events.HygieneResult{Status: result.Status, Code: result.Code})
	}
	if err := r.appendManifest(results); err != nil {
		r.notify("%s could not be written, but the journal has the run: %v", ManifestFile, err)
	}
	if err := r.Keeper.Journal.Append(r.event(finished).CausedBy(r.id)); err != nil {
		return fmt.Errorf("the outcome of run %s could not be recorded; the next hygiene command will do so: %w", r.id, err)
	}
	r.step("recorded")
	if err := r.refreshCatalog(); err != nil {
		r.notify("%v", err)
	}
	return nil
}

func (r *run) report(dry bool) *Run {
	out := &Run{ID: r.applied(), Plan: r.HygieneStarted.Plan, DryRun: dry, Results: []Result{}, Restores: r.Restores != ""}
	if dry {
		out.ID = r.Restores
	}
	for i, step := range r.Steps {
		result := Result{RelativePath: events.Text(step.Path), Action: step.Action, Status: step.Effect, Effect: step.Effect, Size: step.Size}
		switch err := r.errs[i]; {
		case err != nil:
			result.Status, result.Code, result.Message = events.NotPossible, codeOf(err), events.Text(err.Error())
			out.Failed++
		case dry:
			result.Status = events.EntryPending
		case out.Restores:
			result.Status = events.PutBack
		}
		if step.Effect == events.Moved {
			result.Destination = events.Text(step.To)
		} else if step.Effect == events.Archived && out.ID != "" && r.errs[i] == nil {
			result.Destination = events.Text(workspace.Abs(r.archivePath(), r.away(&step).Path))
		}
		out.Results = append(out.Results, result)
	}
	return out
}
