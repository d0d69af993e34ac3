package sessions

import (
	"fmt"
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

func (j *job) recover() error {
	s := j.s
	if len(s.recycled) == 0 {
		if s.State == Gone {
			return refuse(CodeWrongState, "the recycle area has no copy of it")
		}
		return errUnchanged
	}
	held := s.recycled[len(s.recycled)-1]
	j.Files, j.Bytes = len(held.Files), held.Bytes()
	if err := j.fits(held); err != nil || !j.Confirm {
		return err
	}
	if err := j.start(); err != nil {
		return err
	}
	// From here on, the next command finishes it.
	var err error
	if held.Shelf == vault.Pending {
		err = j.rollBack(s.site.Site, held)
	} else if err = held.Move(vault.Pending); err == nil {
		err = j.giveBack(s.site, held)
	}
	if err != nil {
		return err
	}
	return j.record(tally(events.TypeSessionRecovered, held))
}

// fits fails unless a copy can go back whole, beside what its host has now, and be resumed.
func (j *job) fits(held *vault.Copy) error {
	s := j.s
	if s.site.indexErr != nil {
		return refuse(CodeUnknownLayout, "%w", s.site.indexErr)
	}
	d, err := s.site.examine(held)
	if err != nil {
		return err
	}
	d.Other = append(d.Other, s.site.rivals(s.logs, held)...)
	if len(d.Other) > 0 {
		return refuse(CodeExists, "its host has another version of it, at %s, and nothing is ever overwritten", d.Other[0])
	}
	if err := held.Verify(d.Missing); err != nil {
		return err
	}
	for _, id := range held.Needs {
		if parent := j.catalog.deletedWith(s.Host, id); parent != nil && !j.settled[parent] {
			return refuse(CodeParentMissing, "it is a fork of %s, and cannot be resumed without that; recover that first, or both at once", parent.ID)
		}
	}
	return j.warden.idle(s, false)
}

// rollBack is giveBack for when the host may have been at work since it was last looked at.
func (m *Manager) rollBack(site Site, held *vault.Copy) error {
	if codex, is := m.wardenOf(&stock{Site: site}).(codexWarden); is {
		if err := codex.await(); err != nil {
			return err
		}
	}
	at := takeStock(site)
	var logs []*Log
	for i := range at.Logs {
		if at.Logs[i].Session == held.Session {
			logs = append(logs, &at.Logs[i])
		}
	}
	if rivals := at.rivals(logs, held); len(rivals) > 0 {
		m.Notify(fmt.Sprintf("%s has moved the session %s to %s meanwhile; the earlier copy is now in the recycle area", held.Host, held.Session, rivals[0]))
		return held.Move(vault.Recycled)
	}
	return m.giveBack(at, held)
}

// rivals returns those of a session's own logs that a copy has under no such name. Two logs of one session would stop the host.
func (at *stock) rivals(logs []*Log, held *vault.Copy) (paths []string) {
	for _, log := range logs {
		if log.Subagent == "" && !slices.Contains(held.Logs, vault.Path(at.name(log.Path))) {
			paths = append(paths, log.Path)
		}
	}
	return paths
}

// giveBack returns a pending copy to its host, and is done with the copy. It can be repeated.
func (m *Manager) giveBack(at *stock, held *vault.Copy) error {
	warden := m.wardenOf(at)
	d, err := at.examine(held)
	if err == nil {
		err = at.putBack(held, d.Missing)
	}
	if err == nil {
		err = warden.admit(held)
	}
	if err != nil {
		return err
	}
	if len(d.Other) > 0 {
		return held.Move(vault.Recycled)
	}
	if _, marks := warden.(marker); held.Archived && !marks {
		archived, _ := vault.Copies(m.Journal, vault.Archived) // one that cannot be read is no archive
		if !slices.ContainsFunc(archived, func(c *vault.Copy) bool { return c.Host == held.Host && c.Session == held.Session }) {
			return held.Move(vault.Archived)
		}
	}
	if err := held.Drop(); err != nil {
		return err
	}
	if codex, is := warden.(codexWarden); is {
		if err := codex.rename(held); err != nil {
			m.Notify(fmt.Sprintf("Codex has the session %s again, but perhaps not its name %q: %v", held.Session, held.Title, err))
		}
	}
	return nil
}

// settle ends what was interrupted. The caller holds the lock.
func (m *Manager) settle() {
	if err := vault.Tidy(m.Journal); err != nil {
		m.Notify(err.Error())
	}
	pending, _ := vault.Copies(m.Journal, vault.Pending) // a survey reports those that cannot be read
	for _, held := range pending {
		site := slices.IndexFunc(m.Sites, func(site Site) bool { return site.Name() == held.Host })
		if site < 0 {
			continue
		}
		err := m.rollBack(m.Sites[site], held)
		if what := tally(events.TypeSessionRecovered, held); err == nil {
			what.Recovered = true
			err = m.Journal.Append(events.New(events.Origin{Workspace: string(held.Workspace), Host: held.Host, Session: held.Session}, what))
		}
		if err != nil {
			m.Notify(fmt.Sprintf("deleting or recovering the session %s was interrupted; its files are safe in the store, but cannot go back yet: %v", held.Session, err))
		} else {
			m.Notify(fmt.Sprintf("deleting or recovering the session %s was interrupted; %s has it again", held.Session, held.Host))
		}
	}
}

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
