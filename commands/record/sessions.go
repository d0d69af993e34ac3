package record

import (
	"wakebook/commands/hygiene"
	"wakebook/commands/workspace"
	"wakebook/events"
)

// note records an event about a session, a turn or a subagent, and closes the calls that it shows to be over.
func (rec *Recorder) note(fact events.Payload) error {
	root, home := rec.origin.Workspace, rec.home()
	var ends []ending
	plan, seal := pointPlan{}, false
	switch fact := fact.(type) {
	case events.SessionStarted:
		for _, notice := range rec.settings.Notices {
			rec.notify(notice)
		}
		if err := rec.keeper.Journal.Append(events.New(rec.origin, fact)); err != nil || workspace.Broad(root) {
			return err
		}
		plan.at(root, events.SessionStart).Whole = true
		return rec.finish(nil, plan)
	case events.TurnStarted:
		ends = rec.abandon("next-prompt", false)
	case events.SubagentEnded:
		ends = rec.abandon("subagent-end", false)
	case events.TurnEnded:
		ends, seal = rec.abandon("turn-end", false), true
		// Each turn ends on a point that has seen the whole workspace for itself.
		if home.PointSeq != 0 && (!home.Latest.Whole || home.Latest.Watched || len(home.Jobs) > 0) && !workspace.Broad(root) {
			plan.at(root, events.TurnEnd).Whole = true
		}
	case events.SessionEnded:
		ends, seal = rec.abandon("session-end", true), true
	}
	err := rec.finish(ends, plan, events.New(rec.origin, fact))
	if err == nil && seal {
		err = rec.rest()
	}
	if seal {
		rec.backUp(fact)
	}
	if _, idle := fact.(events.TurnEnded); idle && rec.Maintain != nil && hygiene.Due(root, &rec.settings.Hygiene) {
		_ = rec.Maintain(root, rec.Config) // maintenance is silent, and the next turn tries again
	}
	return err
}
