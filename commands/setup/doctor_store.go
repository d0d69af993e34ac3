package setup

import (
	"fmt"
	"os"

	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/journal/disk"
	"wakebook/projections/live"
)

// creatable returns why a file or folder can be neither written nor made, or nil.
func creatable(path string) error {
	nearest := workspace.Nearest(path, exists)
	if info, err := os.Stat(nearest); err == nil && nearest != path && !info.IsDir() {
		return fmt.Errorf("%s is not a folder", nearest)
	}
	return writable(nearest)
}

func (p Patient) store(in *Inspection) {
	const elsewhere = "set WAKEBOOK_HOME to another folder"
	if p.StoreError != nil {
		in.note(Problem, "store", "upgrade wakebook if the store is newer; otherwise mend its permissions, or "+elsewhere, "nothing can be recorded: %v", p.StoreError)
		return
	}
	dir := p.Journal.Path()
	for _, path := range []string{dir, p.Journal.Path("journal"), p.Journal.Path("blobs")} {
		if err := creatable(path); err != nil {
			in.note(Problem, "store", "mend its permissions, or "+elsewhere, "%s cannot be written: %v", path, err)
			break
		}
	}
	if workspace.Within(p.Workspace, workspace.Resolve(dir)) && !workspace.Broad(p.Workspace) {
		in.note(Warning, "store", elsewhere, "the store %s is inside the workspace, and would be deleted with it", dir)
	}
	if free, _, err := disk.Space(workspace.Nearest(dir, exists)); err == nil && free < p.Settings.Points.MinFreeBytes {
		in.note(Problem, "disk", `free some space, or run "wakebook gc"`, "the store's disk has %d MB free, under points.minFreeBytes, so new content is not captured", free/1e6)
	}
	info, err := os.Stat(dir)
	if err != nil || !p.Journal.Exists() {
		in.note(Note, "store", "", "there is no store in %s yet; the first event makes it", dir)
		return
	}
	if who, fix, _ := exposure(dir, info); who != "" {
		in.note(Warning, "permissions", fix, "the store holds copies of credential files, and %s is open to others: %s", dir, who)
	}
	if p.Verify != nil {
		p.verify(in, dir)
	}
	if state, err := live.Load(p.Journal); err == nil && state.Upkeep().Paused(p.Settings.Points.MaxStoreBytes) {
		in.note(Problem, "disk", `raise points.maxStoreBytes, or free some with "wakebook forget"`, "capture is paused: what must be kept is over the store's limit")
	}
	const recent = 7 * 24
	if status, err := p.Views.Status(p.Workspace); err == nil && status.Failures > 0 && events.Now().Sub(status.FailedAt).Hours() < recent {
		in.note(Warning, "failures", `"wakebook log --type point.failed,recording.failed" lists them`, "recording has failed here in the last week: %s", status.LastFailure)
	}
}

func (p Patient) verify(in *Inspection, dir string) {
	switch faults, err := p.Verify(); {
	case err != nil:
		in.note(Problem, "store", `run "wakebook verify"`, "the store could not be checked: %v", err)
	case faults > 0:
		in.note(Problem, "store", `run "wakebook verify" to see where`, "the store in %s is damaged or has been tampered with", dir)
	default:
		in.note(OK, "store", "", "the store in %s is sound", dir)
	}
}
