package store

import (
	"os"

	"wakebook/journal"
	"wakebook/projections"
	"wakebook/projections/live"
)

// Rebuild makes every projection again from the journal, drops the caches of
// listings, which the next point of each workspace makes again, and returns the number of events.
func Rebuild(j *journal.Journal, p *projections.Store) (uint64, error) {
	defer j.Share(upkeepLock)()
	state := live.New(j)
	n, err := p.Rebuild(state)
	if err != nil {
		return 0, err
	}
	state.Save()
	return n, os.RemoveAll(j.Path("cache", "listings"))
}
