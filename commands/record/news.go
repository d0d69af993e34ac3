package record

import (
	"fmt"
	"time"

	"wakebook/events"
	"wakebook/projections"
)

// news puts what idle maintenance last did in the Answer, if hygiene.notifyAgent asks for that.
// It names no file: a name is text from outside, and would reach the model as if from the person.
func (rec *Recorder) news() error {
	if h := rec.settings.Hygiene; !h.Enabled || !h.NotifyAgent {
		return nil
	}
	views := projections.Open(rec.keeper.Journal)
	defer views.Close()
	catalog, err := views.Catalog(rec.origin.Workspace)
	if err != nil || catalog.Scanned == 0 {
		return err
	}
	text := fmt.Sprintf("Workspace hygiene: files that are candidates for clean-up: %d.", catalog.Scan.Candidates)
	if run := catalog.Latest; run != nil && run.Automatic && run.Finished {
		done := map[string]int{}
		for _, step := range run.Away() {
			done[step.Effect]++
		}
		text += fmt.Sprintf(" The automatic run %s of %s archived %d, deleted %d and moved %d.",
			run.ID, run.Time.UTC().Format(time.RFC3339), done[events.Archived], done[events.Removed], done[events.Moved])
	}
	rec.mu.Lock()
	defer rec.mu.Unlock()
	rec.answer.News = text + " workspace_hygiene_status has the details."
	return nil
}
