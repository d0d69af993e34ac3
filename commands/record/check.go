package record

import (
	"os"

	"wakebook/commands/effects"
	"wakebook/commands/guard"
	"wakebook/commands/policy"
	"wakebook/commands/workspace"
)

// Places returns a function that says, as a hook would, where a workspace's
// calls run and under what settings. It records nothing.
func (rec *Recorder) Places() (func(workspace string) (guard.Place, policy.Guard), error) {
	type known struct {
		place    guard.Place
		settings policy.Guard
	}
	seen := map[string]known{}
	return func(workspace string) (guard.Place, policy.Guard) {
		k, ok := seen[workspace]
		if !ok {
			rec.origin.Workspace = workspace
			rec.configure(true)
			k = known{rec.place(rec.roots()), rec.settings.Guard}
			seen[workspace] = k
		}
		return k.place, k.settings
	}, rec.open()
}

// Check judges a call in the working directory, with no restore point, and records nothing.
func (rec *Recorder) Check(call effects.Call) (guard.Verdict, error) {
	places, err := rec.Places()
	if err != nil {
		return guard.Verdict{}, err
	}
	if dir, err := os.Getwd(); err == nil && workspace.Within(rec.Workspace, workspace.Resolve(dir)) {
		rec.cwd = dir
	}
	place, settings := places(rec.Workspace)
	return guard.Assess(call, effects.Analyze(call, place.Env), place, settings).Verdict(nil), nil
}
