package sessions

import (
	"slices"

	"wakebook/commands/sessions/vault"
	"wakebook/events"
)

// purge destroys the session's copies in the recycle area.
func (j *job) purge() error {
	s := j.s
	if len(s.recycled) == 0 {
		return refuse(CodeWrongState, "the recycle area has no copy of it")
	}
	isItself := func(id string) bool { return j.catalog.deletedWith(s.Host, id) == s }
	for _, other := range j.catalog.Sessions {
		if held := other.copy(); held != nil && !j.settled[other] && slices.ContainsFunc(held.Needs, isItself) {
			return refuse(CodeForkDepends, "the deleted session %s is a fork of it, and could never be resumed again; purge that first, or both at once", other.ID)
		}
	}
	for _, held := range s.recycled {
		if j.Files, j.Bytes = j.Files+len(held.Files), j.Bytes+held.Bytes(); held.Shelf == vault.Pending {
			return refuse(CodeWrongState, "deleting or recovering it has not ended, and must first")
		}
	}
	if j.notePrompts(); !j.Confirm {
		return nil
	}
	if err := j.start(); err != nil {
		return err
	}
	for _, held := range s.recycled {
		if err := held.Drop(); err != nil {
			return err
		}
	}
	return j.record(events.Custody{Type: events.TypeSessionPurged, Files: j.Files, Bytes: j.Bytes})
}
