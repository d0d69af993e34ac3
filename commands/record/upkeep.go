package record

import (
	"fmt"

	"wakebook/events"
)

// rest seals the journal where an agent's work pauses, and starts a gc if one is due.
func (rec *Recorder) rest() error {
	_, err := rec.keeper.Journal.Seal()
	if rec.state.Refresh() == nil && rec.state.Upkeep().Due(events.Now(), rec.settings.Points.MaxStoreBytes) {
		rec.collect()
	}
	return err
}

// stored hears that points have just added so many bytes. Once the store is over its
// limit, each further tenth of that starts a gc: one long turn could fill the disk.
func (rec *Recorder) stored(bytes int64) {
	u, limit := rec.state.Upkeep(), rec.settings.Points.MaxStoreBytes
	if step := max(limit/10, 1); u.Bytes+u.Added+bytes > limit && (u.Added+bytes)/step > u.Added/step {
		rec.collect()
	}
}

func (rec *Recorder) collect() {
	if rec.Collect == nil || rec.collecting {
		return
	}
	rec.collecting = true
	if err := rec.Collect(rec.Config); err != nil {
		rec.notify(fmt.Sprintf(`"wakebook gc" is due, and could not be started in the background: %v`, err))
	}
}
