package setup

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"wakebook/commands/policy"
	"wakebook/commands/workspace"
)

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
