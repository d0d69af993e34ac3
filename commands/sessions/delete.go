package sessions

import (
	"slices"

	"wakebook/commands/sessions/vault"
	"wakebook/events"
)

// delete takes the steps in an order that leaves the session whole wherever it stops: the keepers are verified in the
// library, then the session's files in a pending copy, and only then does the host lose anything. Until that copy is
// renamed into the recycle area, a failure or the next command gives it all back.
func (j *job) delete() error {
	s := j.s
	if s.State == Deleted {
		return errUnchanged
	} else if err := j.stored(); err != nil {
		return err
	}
	h, old, err := j.inspect(true)
	if err != nil {
		return err
	}
	if err := j.noForks(); err != nil {
		return err
	}
	if err := j.review(); err != nil {
		return err
	}
	j.notePrompts()
	if err := j.roomFor(j.Bytes); err != nil || !j.Confirm {
		return err
	}
	if err := j.start(); err != nil {
		return err
	}
	if err := j.retain(); err != nil {
		return err
	}
	if h, err = j.complete(h, old); err != nil {
		return err
	}
	standing, err := j.warden.standing(s)
	if err != nil {
		return err
	}
	held, err := j.take(vault.Pending, h, standing)
	if err != nil {
		return err
	}
	if err := j.takeAway(held, h); err != nil {
		if undoing := j.rollBack(s.site.Site, held); undoing != nil {
			j.note(`its files are safe in the store, and the next "wakebook sessions" command tries again to give them back: %v`, undoing)
		}
		return err
	}
	// The archived copy goes last. If it is left, the session is merely still archived.
	return j.retire(old)
}

func (j *job) takeAway(held *vault.Copy, h *holdings) error {
	s := j.s
	// A review and a copy take time, in which the session may have been resumed.
	if err := j.warden.idle(s, true); err != nil {
		return err
	}
	if err := s.unchanged(held); err != nil {
		return err
	}
	if err := j.warden.remove(s, func() error { return j.removeFiles(h) }); err != nil {
		return err
	}
	if err := j.record(tally(events.TypeSessionDeleted, held)); err != nil {
		return err
	}
	return held.Move(vault.Recycled)
}

// removeFiles removes the files that were copied and no others, the session's own log first.
func (j *job) removeFiles(h *holdings) error {
	for _, name := range slices.Backward(h.files) {
		if err := vault.InHost(j.s.site.Dir, name).Remove(false); err != nil {
			return err
		}
	}
	for _, name := range h.folders {
		if err := vault.InHost(j.s.site.Dir, name).Remove(true); err != nil {
			return err
		}
	}
	return nil
}

// noForks fails if another session cannot be resumed without this one.
func (j *job) noForks() error {
	at := j.s.site
	if _, borrows := j.warden.(codexWarden); borrows && len(at.Problems) > 0 {
		return refuse(CodeUnknownLayout, "%s may be a fork that depends on it, and cannot be read: %w", at.Problems[0].File, at.Problems[0].Err)
	}
	for _, id := range j.s.ids() {
		for _, fork := range j.catalog.forks[[2]string{j.s.Host, id}] {
			if !j.settled[fork] {
				return refuse(CodeForkDepends, "the session %s is a fork of it, and cannot be resumed without it; delete that first, or both at once", fork.ID)
			}
		}
	}
	return nil
}
