package record

import (
	"github.com/oklog/ulid/v2"

	"wakebook/projections/live"
)

// fateOf returns what the host's own records say of an open call, if it has any.
func (rec *Recorder) fateOf(call *live.Call) (end ending, over bool) {
	if rec.report == nil || rec.report.Fate == nil || call.Subagent != rec.origin.Subagent {
		return end, false
	}
	end.Ending, over = rec.report.Fate(call.ID, call.Tool, ulid.Time(ulid.ULID(call.Event).Time()))
	end.open, end.closedBy = call, "transcript"
	return end, over
}

// settle closes the calls that ended without an event. Left open, they would share the blame for what the next one does.
func (rec *Recorder) settle() error {
	var ends []ending
	for _, call := range rec.session().Open {
		if end, over := rec.fateOf(&call); over && call.ID != rec.report.Starting.ID {
			ends = append(ends, end)
		}
	}
	if len(ends) == 0 {
		return nil
	}
	if err := rec.finish(ends, pointPlan{}); err != nil {
		return err
	}
	return rec.state.Refresh()
}
