package sessions

import (
	"errors"
	"os"
	"time"

	"wakebook/commands/sessions/vault"
	"wakebook/events"
)

func (j *job) archive() error {
	if marker, ok := j.warden.(marker); ok {
		return j.mark(marker, true)
	}
	// The host has no archive. The session stays where it is, and we keep a copy against the day that the host deletes it.
	s := j.s
	if err := j.stored(); err != nil {
		return err
	} else if len(s.logs) == 0 {
		return errUnchanged
	}
	h, old, err := j.inspect(false)
	if err != nil {
		return err
	}
	if s.archive != nil && !j.spoilt && !old.Grown && len(old.Other) == 0 && len(h.files)+len(old.Missing) == len(s.archive.Files) && s.archive.Verify(s.archive.Files) == nil {
		return errUnchanged
	}
	if err := j.roomFor(j.Bytes); err != nil || !j.Confirm {
		return err
	}
	if err := j.start(); err != nil {
		return err
	}
	if h, err = j.complete(h, old); err != nil {
		return err
	}
	held, err := j.take(vault.Archived, h, nil)
	if err != nil {
		return err
	}
	return errors.Join(j.record(tally(events.TypeSessionArchived, held)), j.retire(old))
}

func (j *job) unarchive() error {
	if marker, ok := j.warden.(marker); ok {
		return j.mark(marker, false)
	}
	s := j.s
	if err := j.stored(); err != nil {
		return err
	} else if s.archive == nil {
		return errUnchanged
	}
	h, old, err := j.inspect(false)
	if err != nil || !j.Confirm {
		return err
	}
	if err := j.start(); err != nil {
		return err
	}
	if _, err = j.complete(h, old); err != nil {
		return err
	}
	// Without our copy, the person must have the host's whole period in which to resume it.
	for _, log := range s.logs {
		if err := os.Chtimes(log.Path, time.Time{}, time.Now()); err != nil {
			return err
		}
	}
	if err := j.record(tally(events.TypeSessionUnarchived, s.archive)); err != nil {
		return err
	}
	return j.retire(old)
}

// mark has the host itself archive or unarchive the session.
func (j *job) mark(host marker, archived bool) error {
	if err := j.stored(); err != nil {
		return err
	}
	if j.s.site.indexErr == nil && (j.s.State == Archived) == archived {
		return errUnchanged
	}
	if _, _, err := j.inspect(false); err != nil || !j.Confirm {
		return err
	}
	if err := j.start(); err != nil {
		return err
	}
	if err := host.mark(j.s, archived); err != nil {
		return err
	}
	if archived {
		return j.record(events.Custody{Type: events.TypeSessionArchived})
	}
	return j.record(events.Custody{Type: events.TypeSessionUnarchived})
}

// inspect makes the checks that come before any change. It returns the session's files in the
// host's folder, and how those stand to its archived copy. It may have either, or both.
func (j *job) inspect(removing bool) (h *holdings, old vault.Difference, err error) {
	s := j.s
	if s.archive != nil {
		if old, err = s.site.examine(s.archive); err == nil {
			err = s.archive.Verify(old.Missing)
		}
		// While the host has the session, a spoilt copy must not keep it from being copied again.
		if j.spoilt = err != nil && len(s.logs) > 0 && outcomeOf(err, true).Code == CodeDamaged; j.spoilt {
			j.note("its archived copy is damaged, and goes to the recycle area: %v", err)
			old = vault.Difference{}
		} else if err != nil {
			return nil, old, err
		}
		j.Files, j.Bytes = len(s.archive.Files), s.archive.Bytes()
	}
	if len(s.logs) > 0 {
		if h, err = s.holdings(); err != nil {
			return nil, old, err
		}
		j.Files, j.Bytes = len(h.files), h.bytes
	}
	return h, old, j.warden.idle(s, removing)
}

// complete gives the host what only the archived copy still has, so that the host's files are the whole session.
func (j *job) complete(h *holdings, old vault.Difference) (*holdings, error) {
	s := j.s
	if len(old.Missing) == 0 && h != nil {
		return h, nil
	}
	if err := s.site.putBack(s.archive, old.Missing); err != nil {
		return nil, err
	}
	if err := s.reload(s.archive); err != nil {
		return nil, err
	}
	return s.holdings()
}

// retire does away with the archived copy, once everything in it is elsewhere. If it is not, the copy is recycled.
func (j *job) retire(old vault.Difference) error {
	switch {
	case j.s.archive == nil:
		return nil
	case j.spoilt:
		return j.s.archive.Move(vault.Recycled)
	case len(old.Other) == 0:
		return j.s.archive.Drop()
	}
	j.note("the host has rewritten %s since it was archived; the earlier copy is now in the recycle area, as %s", old.Other[0], j.s.archive.ID)
	return j.s.archive.Move(vault.Recycled)
}
