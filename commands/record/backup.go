package record

import (
	"fmt"

	"wakebook/events"
)

// backUp starts any automatic backup that the end of a turn or a session calls for.
func (rec *Recorder) backUp(fact events.Payload) {
	if rec.BackUp == nil {
		return
	}
	// Claude Code also ends a session to go on with another.
	ended, shutdown := fact.(events.SessionEnded)
	shutdown = shutdown && ended.Reason != "clear" && ended.Reason != "resume"
	if err := rec.BackUp(rec.keeper.Journal, rec.settings.Backup, rec.Config, shutdown); err != nil {
		rec.notify(fmt.Sprintf("a backup is due, and could not be started in the background: %v", err))
	}
}
