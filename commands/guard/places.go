package guard

import (
	"slices"
	"strings"

	"wakebook/commands/effects"
	"wakebook/commands/workspace"
)

// A layout is the folders and files that the rules tell apart. Each is listed as it was given and, if that
// differs, with its links followed.
type layout struct {
	roots     []string
	temps     []string
	homes     []string
	notes     []effects.Path // the hosts' memory and plan folders
	guarded   []guarded
	workspace []string
}

// A guarded path may not be changed, nor anything in it.
type guarded struct {
	path, rule, what string
	folder           bool // it may be one
}

// places returns the layout. Calls that only read never need it.
func (j *judge) places() *layout {
	if j.layout != nil {
		return j.layout
	}
	l := &layout{
		roots:     j.spellings(slices.Concat(j.place.Roots, j.settings.WorkspaceRoots)...),
		homes:     j.spellings(j.env.Home),
		workspace: j.spellings(j.place.Workspace),
		temps:     j.spellings(j.env.Temp),
	}
	j.layout = l
	// A temp variable that names a home folder or a drive frees nothing.
	l.temps = slices.DeleteFunc(l.temps, func(dir string) bool { return j.env.Parent(dir) == dir || slices.Contains(l.homes, dir) })
	if j.env.Windows {
		l.temps = append(l.temps, `C:\Windows\Temp`, `C:\Temp`, `C:\tmp`)
	} else {
		l.temps = append(l.temps, "/tmp", "/var/tmp", "/private/tmp", "/private/var/tmp", "/dev/shm")
	}
	guard := func(rule, what string, folder bool, paths ...string) {
		for _, path := range j.spellings(paths...) {
			l.guarded = append(l.guarded, guarded{path, rule, what, folder})
		}
	}
	guard(protectedPath, "is protected by the settings", true, j.settings.ProtectedPaths...)
	guard(guardTamper, "is wakebook's store", true, j.place.Store)
	guard(guardTamper, "is the guard's audit file", false, j.settings.AuditPath)
	guard(guardTamper, "holds wakebook's settings", false, j.place.Settings)
	if dir := j.env.Parent(j.place.Settings); j.env.Base(dir) == "wakebook" && !j.within(l.roots, dir) {
		guard(guardTamper, "holds wakebook's settings", true, dir) // a file of another name there would be read instead
	}

	const hooks = "sets up the host's hooks"
	claude, codex, dsh := j.hostHome("CLAUDE_CONFIG_DIR", ".claude"), j.hostHome("CODEX_HOME", ".codex"), j.hostHome("DSH_HOME", ".dsh")
	guard(hookTamper, hooks, false, j.beneath(claude, "settings.json", "settings.local.json")...)
	guard(hookTamper, hooks, false, j.beneath(codex, "hooks.json", "config.toml")...)
	guard(hookTamper, hooks, false, j.beneath(dsh, "cordis.patch.yml", "settings.yaml")...)
	guard(hookTamper, hooks, true, slices.Concat(j.beneath(claude, "plugins"), j.beneath(codex, "plugins"), j.beneath(dsh, "profiles", "wakebook"))...)
	tops := slices.Concat(l.roots, l.workspace)
	slices.Sort(tops)
	for _, top := range slices.Compact(tops) {
		guard(hookTamper, hooks, false, j.beneath(top, ".claude/settings.json", ".claude/settings.local.json", ".codex/hooks.json", ".codex/config.toml")...)
		guard(guardTamper, "holds the workspace's protections", false, j.env.Join(top, ".wakebook.yaml"))
	}

	for _, dir := range j.spellings(claude) {
		for _, path := range j.beneath(dir, "projects/*/memory", "agent-memory", "plans", "todos") {
			l.notes = append(l.notes, effects.Path{Abs: path, Glob: true, Hidden: true})
		}
	}
	for _, path := range j.spellings(slices.Concat(j.beneath(codex, "memories", "plans"), j.beneath(dsh, "memory", "plans"))...) {
		l.notes = append(l.notes, effects.Path{Abs: path})
	}
	return l
}

// hostHome returns a host's own folder, or "".
func (j *judge) hostHome(variable, name string) string {
	if j.env.Getenv != nil && j.env.Getenv(variable) != "" {
		dir := j.env.Getenv(variable)
		if rest, ok := strings.CutPrefix(j.slashed(dir)+"/", "~/"); ok { // DeepSeek Harness expands that itself
			return j.env.Abs(j.env.Home, "./"+rest)
		}
		return j.env.Abs(j.env.Dir, dir)
	}
	if j.env.Home == "" {
		return ""
	}
	return j.env.Join(j.env.Home, name)
}

// beneath returns the slash-separated paths taken from dir, or none if dir is "".
func (j *judge) beneath(dir string, paths ...string) (all []string) {
	for _, path := range paths {
		if dir != "" {
			all = append(all, j.env.Abs(dir, path))
		}
	}
	return all
}

// spellings returns each path made absolute, and also with its links followed.
func (j *judge) spellings(paths ...string) (all []string) {
	for _, path := range paths {
		if path == "" {
			continue
		}
		path = j.env.Abs(j.place.Workspace, path)
		if all = append(all, path); j.env.Disk != nil {
			if resolved := j.real(path); resolved != path {
				all = append(all, resolved)
			}
		}
	}
	return all
}

// within reports whether path is one of the folders or lies beneath one.
func (j *judge) within(dirs []string, path string) bool { return j.innermost(dirs, path) != "" }

// innermost returns the deepest of the folders that holds path, or "".
func (j *judge) innermost(dirs []string, path string) (found string) {
	for _, dir := range dirs {
		if len(dir) > len(found) && j.env.Within(dir, path) {
			found = dir
		}
	}
	return found
}

// A zone is what an agent may do in a part of the file system.
type zone uint8

const (
	outside  zone = iota
	unknown       // not even the root of the path is known
	free          // temp folders, and the hosts' memory and plans
	rooted        // in a workspace root
	rootless      // in a workspace that is too broad to be a root, and in no project
)

// zoneOf returns the zone that holds all that p stands for, and the root or temp folder that makes it so.
func (j *judge) zoneOf(p effects.Path) (zone, string) {
	l := j.places()
	dir, _ := j.env.Fixed(p)
	if dir == "" {
		return unknown, ""
	}
	if root := j.innermost(l.roots, dir); root != "" {
		return rooted, root
	}
	for _, notes := range l.notes {
		if j.relate(notes, dir)&(at|below) != 0 {
			return free, ""
		}
	}
	// A home folder that lies in a temp folder is still a home folder.
	if temp := j.innermost(l.temps, dir); len(temp) > len(j.innermost(l.homes, dir)) {
		return free, temp
	}
	if !j.within(l.workspace, dir) {
		return outside, ""
	}
	if j.env.Disk != nil {
		if top := workspace.Project(dir); top != "" && j.within(l.workspace, top) {
			l.roots = append(l.roots, top)
			return rooted, top
		}
	}
	return rootless, ""
}

// grantable returns the folder that a person could grant so that path may be changed, or "". That is its
// project, or else a folder beside a root or in the home folder; never a hidden one, where settings live.
func (j *judge) grantable(path string) string {
	l := j.places()
	if j.env.Disk != nil {
		if top := workspace.Project(path); top != "" && !strings.HasPrefix(j.env.Base(top), ".") {
			return top
		}
	}
	parents := slices.Clone(l.homes)
	for _, root := range l.roots {
		parents = append(parents, j.env.Parent(root))
	}
	parent := j.innermost(parents, path)
	_, above := j.env.Split(parent)
	_, names := j.env.Split(path)
	if parent == "" || len(names) == len(above) || len(above) == 0 && isSystemFolder(names[0]) {
		return ""
	}
	name := names[len(above)]
	if dir := j.env.Join(parent, name); !strings.HasPrefix(name, ".") && !oneOf(name, "AppData Library") && !j.holdsAny(dir, l.homes) {
		if info := j.stat(dir); info != nil && info.IsDir() || info == nil && (dir != path || extension(name) == "") {
			return dir
		}
	}
	return ""
}

func isSystemFolder(name string) bool {
	return oneOf(strings.ToLower(name), "bin boot dev etc home lib lib64 opt proc root run sbin srv sys usr var users windows programdata system library") ||
		strings.HasPrefix(strings.ToLower(name), "program files")
}

// holdsAny reports whether one of the paths is dir or lies beneath it.
func (j *judge) holdsAny(dir string, paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return j.env.Within(dir, path) })
}

// oneOf reports whether s is one of the space-separated words of list.
func oneOf(s, list string) bool {
	for word := range strings.SplitSeq(list, " ") {
		if word == s {
			return true
		}
	}
	return false
}
