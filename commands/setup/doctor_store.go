package setup

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"wakebook/commands/policy"
	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/journal/disk"
	"wakebook/projections/live"
)

// Runnable returns the path of a program, or "" if it cannot be run.
func Runnable(program string) string {
	path, err := exec.LookPath(program)
	if err != nil {
		return ""
	}
	return path
}

// some lists the first few names, and counts the rest.
func some(names []string) string {
	const shown = 3
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}

// creatable returns why a file or folder can be neither written nor made, or nil.
func creatable(path string) error {
	nearest := workspace.Nearest(path, exists)
	if info, err := os.Stat(nearest); err == nil && nearest != path && !info.IsDir() {
		return fmt.Errorf("%s is not a folder", nearest)
	}
	return writable(nearest)
}

func (p Patient) guard(in *Inspection) {
	guard := p.Settings.Guard
	if p.SettingsError != nil {
		in.note(Problem, "settings", "mend the file", "%v; only the settings that protect more than the defaults apply", p.SettingsError)
	}
	switch {
	case !guard.Enabled:
		in.note(Warning, "guard", "set guard.enabled to true", "the guard is off")
	case guard.Mode == policy.ModeReport:
		in.note(Warning, "guard", "set guard.mode to ask or block", "the guard records its verdicts and stops nothing")
	default:
		in.note(OK, "guard", "", "the guard is on, in mode %s", guard.Mode)
	}
	if unread := slices.DeleteFunc(slices.Clone(guard.ToolNames), p.Reads); len(unread) > 0 {
		in.note(Warning, "coverage", "take them out of guard.toolNames, unless that is what you want",
			"the guard cannot read the arguments of these tools, so it stops their calls: %s", strings.Join(unread, ", "))
	} else if len(guard.ToolNames) > 0 {
		in.note(OK, "coverage", "", "the guard reads every tool of guard.toolNames")
	}
	if guard.AuditPath != "" {
		if info, err := os.Stat(guard.AuditPath); err == nil && info.IsDir() {
			in.note(Problem, "audit-path", "name a file in guard.auditPath", "%s is a folder", guard.AuditPath)
		} else if err := creatable(guard.AuditPath); err != nil {
			in.note(Problem, "audit-path", "change guard.auditPath, or its permissions", "%s cannot be written: %v", guard.AuditPath, err)
		}
	}
}

func (p Patient) roots(in *Inspection) {
	if workspace.Broad(p.Workspace) {
		in.note(Note, "roots", "start agents in a project's folder", "%s is too wide to be a workspace: here only the files that a call names are captured", p.Workspace)
	} else {
		in.note(OK, "roots", "", "the workspace is %s", p.Workspace)
	}
	check := func(key string, paths []string, root bool) {
		for _, path := range paths {
			fix := "correct " + key
			switch real := workspace.Resolve(path); {
			case !root && strings.ContainsAny(path, "*?["):
			case !filepath.IsAbs(path):
				in.note(Note, "roots", "", "%s, in %s, is a path of another system", path, key)
			case !exists(path):
				in.note(Warning, "roots", fix, "%s, in %s, does not exist or is a link to nothing", path, key)
			case root && workspace.Broad(real):
				in.note(Warning, "roots", fix, "%s, in %s, is a home folder or a drive, which is never a root", path, key)
			case real != filepath.Clean(path):
				in.note(Warning, "links", "name "+real+" instead", "%s, in %s, goes through a link, which could be pointed elsewhere", path, key)
			}
		}
	}
	check("guard.workspaceRoots", p.Settings.Guard.WorkspaceRoots, true)
	check("guard.protectedPaths", p.Settings.Guard.ProtectedPaths, false)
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
