package effects

import (
	"slices"
	"strings"
)

// Result is what a call may do.
type Result struct {
	// Effects are in the order in which the call would have them.
	Effects []*Effect

	call Call
	env  Env
}

// Target is a path that a call names for writing, deleting, moving or a change of mode.
type Target struct {
	Path     string // absolute and native
	Pattern  bool   // Path has wildcards that were not expanded
	Destroys bool   // what is there now is deleted or overwritten
}

// ReadOnly reports whether the call is certain to change no file in any working tree.
func (r *Result) ReadOnly() bool {
	return !slices.ContainsFunc(r.Effects, func(e *Effect) bool {
		return e.Op != OpRead && e.Op != OpEnv && e.Op != OpNetwork && e.Op != OpIndirect
	})
}

// Bounded reports whether the call is a file tool or a patch, which writes nothing but its Targets.
func (r *Result) Bounded() bool {
	switch r.call.Kind {
	case Shell, PowerShell, Cmd, Argv:
		return false
	}
	return !slices.ContainsFunc(r.Effects, func(e *Effect) bool {
		return e.Op == OpRun || e.Op == OpUnparsed || !e.Path.Known()
	})
}

// Targets returns the paths that the call names for changing, each once. Paths with holes are left out.
// A write through a link names both the link and the file behind it.
func (r *Result) Targets() []Target {
	var targets []Target
	index := map[string]int{}
	add := func(t Target) {
		if i, ok := index[t.Path]; ok {
			targets[i].Destroys = targets[i].Destroys || t.Destroys
			return
		}
		index[t.Path] = len(targets)
		targets = append(targets, t)
	}
	budget := expandBudget
	for _, e := range r.Effects {
		changes := e.Op == OpWrite || e.Op == OpDelete || e.Op == OpMove || e.Op == OpMode || e.Op == OpGit
		if !changes || e.Path.Abs == "" || !e.Path.Known() || IsDevice(e.Path.Abs) {
			continue
		}
		destroys := e.Op != OpMode && e.Act != GitWorktreeAdd && (e.Op != OpWrite || e.Replaces)
		paths, expanded := r.expand(e.Path, &budget)
		for _, path := range paths {
			add(Target{Path: path, Pattern: !expanded, Destroys: destroys})
			if e.Op == OpWrite && !e.Entry && r.env.Disk != nil && r.env.isLink(path) {
				add(Target{Path: r.env.Real(path), Destroys: destroys})
			}
		}
	}
	return targets
}

// expandBudget is how many directory entries are looked at to expand the wildcards of one call.
const expandBudget = 5000

// expand returns the files that p stands for, or else p itself and false.
func (r *Result) expand(p Path, budget *int) ([]string, bool) {
	if !p.Glob {
		return []string{p.Abs}, true
	}
	if matches, ok := r.env.Expand(p, budget); ok && len(matches) > 0 {
		return matches, true
	}
	return []string{p.Abs}, false
}

// Reads returns the absolute paths that the call names for reading, each once.
// Wildcards that cannot be expanded, and paths with holes, are left out.
func (r *Result) Reads() []string {
	var reads []string
	budget := expandBudget
	for _, e := range r.Effects {
		if e.Op == OpRead && e.Path.Known() {
			if paths, expanded := r.expand(e.Path, &budget); expanded {
				reads = append(reads, paths...)
			}
		}
	}
	return distinct(reads)
}

// Dirs returns the known folders in which programs with unknown effects run, each once.
func (r *Result) Dirs() []string {
	var dirs []string
	for _, e := range r.Effects {
		if e.Dir != "" && known(e.Dir) {
			dirs = append(dirs, e.Dir)
		}
	}
	return distinct(dirs)
}

// Background reports whether the call leaves a job running.
func (r *Result) Background() bool {
	return slices.ContainsFunc(r.Effects, func(e *Effect) bool { return e.Act == Detached })
}

// PopsStash reports whether the call moves work out of git's stash.
func (r *Result) PopsStash() bool {
	words := append(strings.Fields(r.call.Command), r.call.Args...)
	for i := 1; i < len(words); i++ {
		if words[i-1] == "stash" && oneOf(strings.TrimRight(words[i], `;&|)'"`), "pop branch") {
			return true
		}
	}
	return false
}

func distinct(list []string) []string {
	seen := make(map[string]bool, len(list))
	return slices.DeleteFunc(list, func(s string) bool {
		repeated := seen[s]
		seen[s] = true
		return repeated
	})
}
