package sessions

import (
	"fmt"
	"slices"

	"wakebook/commands/sessions/vault"
	"wakebook/events"
)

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
