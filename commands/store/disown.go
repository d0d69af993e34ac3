package store

import (
	"wakebook/events"
	"wakebook/journal"
	"wakebook/projections/live"
)

// Disown brings the journal of a store that has come out of a backup into line
// with what it has: no content, and so no restore to finish. Nothing else may be using the store.
func Disown(j *journal.Journal) (Loss, error) {
	h := newHistory(j)
	if err := h.catchUp(); err != nil {
		return Loss{}, err
	}
	for id, r := range h.restores {
		cut := events.RestoreFinished{Outcome: events.RestorePartial, Recovered: true, Error: "a backup was taken while it was under way, and does not say how it ended"}
		if _, err := appendOnly(j, events.New(events.Origin{Workspace: r.root}, cut).CausedBy(id)); err != nil {
			return Loss{}, err
		}
	}
	loss, err := h.drop(func() Loss {
		for _, c := range h.chains {
			for i := range c.versions {
				c.versions[i].released = true
			}
		}
		return h.giveUp(events.Now(), events.DroppedByBackup, func(int) bool { return true })
	})
	if err != nil {
		return loss, err
	}
	state, err := live.Load(j)
	if err != nil {
		return loss, err
	}
	var resumed *events.Event
	if limit := state.Upkeep().PausedAt; limit != 0 { // what was over the limit is not here
		resumed = events.New(events.Origin{}, events.GCFinished{Limit: limit})
	}
	return loss, conclude(j, resumed)
}
