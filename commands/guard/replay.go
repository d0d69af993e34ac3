package guard

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"slices"
	"strings"

	"wakebook/commands/effects"
	"wakebook/commands/policy"
	"wakebook/events"
	"wakebook/journal"
)

// Replay judges recorded calls again. The files that they met are gone, so it
// reads no disk, and what the disk or a point decided then is taken from the record.
type Replay struct {
	// Place returns where a workspace's calls run, and the settings to try there.
	Place func(workspace string) (Place, policy.Guard)
	Keyed *journal.Keyed // tells whether an imported preview is the whole command

	unguarded map[string]bool // fingerprints of settings that had the guard off
}

// Note takes in a policy.changed event.
func (r *Replay) Note(e *events.Event) {
	if changed, ok := events.As[events.PolicyChanged](e); ok && !changed.Enabled {
		if r.unguarded == nil {
			r.unguarded = map[string]bool{}
		}
		r.unguarded[changed.Policy] = true
	}
}

// Judge returns the decision that a recorded call would get and the rules behind
// it, or false if too little of the call was kept.
func (r *Replay) Judge(workspace string, was *events.CallJudged) (decision string, found []string, ok bool) {
	place, settings := r.Place(workspace)
	call, ok := r.call(was)
	switch {
	case was.Policy == settings.Fingerprint() && was.Decision == events.ApprovedDispatch:
		return events.ApprovalRequested, was.Findings, true
	case was.Policy == settings.Fingerprint():
		return was.Decision, was.Findings, true
	case !settings.Enabled:
		return events.Allowed, nil, true
	case !ok:
		return "", nil, false
	}
	place.Env.Disk, place.Env.Getenv = nil, nil
	if was.Row != "" && strings.Contains(workspace, `\`) {
		place = Place{Env: effects.Env{Windows: true}, Workspace: workspace, Roots: []string{workspace}}
	}
	place.Env.Dir = place.Env.Abs(workspace, cmp.Or(was.Cwd, "."))
	if call.Path != "" {
		call.Path = place.Env.Abs(workspace, call.Path)
	}
	result := effects.Analyze(call, place.Env)
	assessment := Assess(call, result, place, settings)
	found = ruleIDs(assessment.Verdict(nil))
	if was.Row == "" && !r.unguarded[was.Policy] {
		found = carryOver(found, ruleIDs(Assess(call, result, place, policy.Default().Guard).Verdict(nil)), was, settings, assessment.exact)
	}
	switch {
	case len(found) == 0:
		decision = events.Allowed
	case settings.Mode == policy.ModeReport:
		decision = events.Reported
	case slices.ContainsFunc(found, func(id string) bool { return levelOf(id, settings.Strict) == Block }):
		decision = events.BlockedHard
	case settings.Mode == policy.ModeBlock:
		decision = events.Blocked
	default:
		decision = events.ApprovalRequested
	}
	return decision, found, true
}

// carryOver corrects what was found without a disk by what was found with one.
// blind is what the default settings find without a disk.
func carryOver(found, blind []string, was *events.CallJudged, settings policy.Guard, listed bool) []string {
	recorded := slices.Clone(was.Findings)
	for i, why := range was.Waivers {
		if strings.Contains(why, "allowExact") {
			recorded = append(recorded, was.Waived[i])
		}
	}
	found = slices.DeleteFunc(found, func(id string) bool {
		return slices.Contains(blind, id) && !slices.Contains(recorded, id) && levelOf(id, settings.Strict) == Ask
	})
	for _, id := range recorded {
		needsDisk := levelOf(id, false) == Ask && !listed || id == existingLink && settings.GuardExistingLinks || id == openSearch && settings.GuardSensitiveData
		if needsDisk && !slices.Contains(blind, id) && !slices.Contains(found, id) {
			found = append(found, id)
		}
	}
	return found
}

func ruleIDs(v Verdict) (ids []string) {
	for _, f := range v.Findings {
		if !slices.Contains(ids, f.Rule) {
			ids = append(ids, f.Rule)
		}
	}
	return ids
}

// call makes a call again from its record, if the record has all that the rules look at.
func (r *Replay) call(was *events.CallJudged) (effects.Call, bool) {
	call := effects.Call{Tool: was.Tool, Kind: effects.Kind(was.Kind), Command: cmp.Or(was.Command, was.Preview)}
	if was.Row != "" {
		call.Kind = effects.PowerShell
		return call, was.Tool == "pwsh" && bytes.Equal(was.CommandHash, events.CommandHash(r.Keyed.Sum(sha256.Sum256([]byte(call.Command)))))
	}
	paths := was.Paths
	switch call.Kind {
	case effects.Inert, effects.Other, effects.Glob:
		return call, true
	case effects.Read:
		paths = was.Reads
		fallthrough
	case effects.Write, effects.Edit:
		if len(paths) == 0 || slices.Contains(was.Findings, hookTamper) || slices.Contains(was.Findings, hostSettings) {
			return call, false // those rules look at content, which is never kept
		}
		call.Path = paths[0]
		return call, !strings.Contains(call.Path, events.Redacted) && !strings.HasSuffix(call.Path, "…")
	case effects.Patch:
		return call, true // its headers name all that it changes
	case effects.Argv:
		call.Kind = effects.Shell
	}
	return call, was.Exact
}
