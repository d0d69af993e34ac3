package guard

import (
	"fmt"
	"slices"
	"strings"

	"wakebook/commands/effects"
	"wakebook/commands/policy"
	"wakebook/commands/workspace/gitfiles"
)

// Place is where a call would run. Its paths are absolute, in the form that Env uses.
type Place struct {
	Env       effects.Env
	Workspace string
	// Roots are the folders in which the agent may write: the repository's top, its worktrees and what a
	// person has granted. The workspace is one only if it is not a home folder, drive or share.
	// The settings' workspaceRoots are added to them.
	Roots []string
	// Store and Settings are wakebook's own store folder and settings file.
	Store, Settings string
}

// diskBudget is how many directory entries are looked at for one call.
const diskBudget = 30_000

// A judge applies the rules to the effects of one call, in their order.
type judge struct {
	*Assessment
	env      effects.Env
	call     effects.Call
	place    Place
	settings policy.Guard

	layout   *layout                   // see places
	reals    map[string]string         // folders, with their links followed
	repos    map[string]*gitfiles.Repo // by top
	budget   int
	looks    int // see glance
	branches int // see strandsCommits

	sensitive []string // see isCredential

	made      map[string]bool   // the folders that the call has made so far
	moves     []*effects.Effect // what it has moved so far
	worktrees []string          // the roots that it has added so far
	changed   bool              // it has changed a file
	unsettled bool              // it has changed what git would discard
}

// Assess applies the rules to a call whose effects are r. It may read the disk through p.Env.
func Assess(c effects.Call, r *effects.Result, p Place, s policy.Guard) *Assessment {
	j := &judge{Assessment: new(Assessment), env: p.Env, call: c, place: p, settings: s, budget: diskBudget}
	j.judge = j
	if !s.Enabled {
		return j.Assessment
	}
	for _, dir := range []*string{&j.env.Dir, &j.env.Home, &j.env.Temp, &j.place.Workspace} {
		if *dir != "" {
			*dir = j.env.Abs("", *dir)
		}
	}
	j.exact = isListed(c, s.AllowExact)
	if c.Kind == effects.Other && slices.ContainsFunc(s.ToolNames, func(name string) bool { return strings.EqualFold(name, c.Tool) }) {
		j.find(unsupportedTool, "toolNames lists %s, but wakebook cannot read that tool's arguments", quote(c.Tool))
	}
	if c.Kind == effects.Glob && s.Strict && s.GuardSensitiveData {
		j.listing()
	}
	for _, e := range r.Effects {
		j.effect(e)
	}
	return j.Assessment
}

// isListed reports whether the call's command line is one of the commands, but for the space around it.
func isListed(c effects.Call, commands []string) bool {
	line := c.Command
	if c.Kind == effects.Argv && len(commands) > 0 {
		if line = effects.Preview(c); strings.Contains(line, "<<") || strings.Contains(line, "\n") {
			return false // the preview may have left something out
		}
	}
	line = strings.TrimSpace(line)
	return line != "" && slices.ContainsFunc(commands, func(command string) bool { return strings.TrimSpace(command) == line })
}

func (j *judge) effect(e *effects.Effect) {
	switch e.Op {
	case effects.OpRead:
		j.read(e)
	case effects.OpEnv:
		j.variable(e)
	case effects.OpWrite, effects.OpDelete, effects.OpMove, effects.OpMode:
		j.change(e)
	case effects.OpGit:
		j.git(e)
	case effects.OpSystem:
		j.system(e)
	case effects.OpEval:
		j.eval(e)
	case effects.OpIndirect:
		if j.settings.Strict {
			j.find(string(e.Act), "%s is an indirect form, which the strict setting stops", quote(e.By))
		}
	case effects.OpUnparsed:
		if e.Act == effects.Oversized {
			j.oversized(e.Detail)
		} else {
			j.find(unparsedCommand, "the call cannot be checked, because %s", quote(e.Detail))
		}
	}
}

// oversized refuses a call whose end was not reached. A question would let padding make any block approvable.
func (j *judge) oversized(why string) {
	j.find(oversizedCall, "the call cannot be checked to its end, because %s; split it into smaller calls", quote(why))
}

func (j *judge) system(e *effects.Effect) {
	switch {
	case e.Act == effects.SecretStore && !j.settings.GuardSensitiveData:
	case e.Act == effects.GuardControl:
		j.find(string(e.Act), "`wakebook %s` is for a person to run; ask them to", quote(e.Detail))
	case e.Act == effects.SecretStore, e.Act == effects.NetworkShell, e.Act == effects.ForkBomb, e.Act == effects.HookBypass:
		j.find(string(e.Act), "%s %s", quote(e.By), quote(e.Detail))
	default:
		j.find(string(e.Act), "%s %s, which no restore point can undo", quote(e.By), quote(e.Detail))
	}
}

func (j *judge) eval(e *effects.Effect) {
	what := "text that is not known until the call runs; spell the command out"
	switch e.Act {
	case effects.Downloaded:
		what = "downloaded text that nobody has read; save it in one call and read it before running it"
	case effects.Typed:
		what = "whatever is typed into it later, which this host does not show to the guard; give it the commands as an argument or a here-document"
	case effects.Decoded:
		what = "decoded text that cannot be checked; spell the command out"
	}
	j.find(string(e.Act), "%s would run %s", quote(e.By), what)
}

// find records a finding that no restore point can settle.
func (j *judge) find(rule, format string, args ...any) {
	j.raise(concern{Finding: Finding{rule, fmt.Sprintf(format, args...)}})
}

// raise records a concern at the level of its rule.
func (j *judge) raise(c concern) {
	if c.level = levelOf(c.Rule, j.settings.Strict); c.level == Pass {
		return
	}
	if c.quiet {
		c.level = Ask
	}
	j.hard = j.hard || c.level == Block
	j.concerns = append(j.concerns, c)
}

// quote makes text from a call fit for a reason: short, on one line, and without control characters.
func quote(text string) string {
	const limit = 200
	if len(text) > limit {
		text = text[:limit/2] + effects.Hole + text[len(text)-limit/2:]
	}
	return strings.Map(func(r rune) rune {
		if r < ' ' || r == 0x7f {
			return ' '
		}
		return r
	}, effects.Display(strings.ToValidUTF8(text, "")))
}

// show returns a path for a reason: from the workspace if it lies there, and else in full.
func (j *judge) show(path string) string {
	if top := j.place.Workspace; j.env.Within(top, path) && len(path) > len(top) && j.env.Parent(top) != top {
		path = path[len(top)+1:]
	}
	return quote(path)
}
