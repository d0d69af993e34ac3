package sessions

import (
	"wakebook/commands/sessions/procs"
	"wakebook/commands/sessions/vault"
	"wakebook/receipts/claudecode"
	"wakebook/receipts/codex"
	"wakebook/receipts/dsh"
)

// A warden changes one host's store in the ways that the host can bear.
type warden interface {
	// idle fails if the host is using the session, or its store cannot be changed now.
	idle(s *Session, removing bool) error
	// standing returns what admit will need, besides the files.
	standing(s *Session) ([]byte, error)
	// remove takes the session from the host. removeFiles removes those of its files that are still there.
	remove(s *Session, removeFiles func() error) error
	// admit makes the host know a session again, once its files are back.
	admit(held *vault.Copy) error
}

// A marker is the warden of a host that has an archive of its own.
type marker interface {
	mark(s *Session, archived bool) error
}

func (m *Manager) wardenOf(at *stock) warden {
	if at == nil {
		return nil
	}
	switch at.Layout.(type) {
	case claudecode.Host:
		return claudeWarden{at.Dir}
	case codex.Host:
		return codexWarden{at.Dir, m.Settings.CodexProgram, procs.Leash(m.Journal.LockPath("codex"))}
	case dsh.Host:
		return dshWarden{at.Site}
	}
	return nil
}

// expires reports whether the host deletes old sessions by itself.
func (s Site) expires() bool {
	_, is := s.Layout.(claudecode.Host)
	return is
}

// claudeWarden only moves files: the host keeps nothing else of a session.
type claudeWarden struct{ home string }

func (w claudeWarden) idle(s *Session, _ bool) error {
	claims, err := claudecode.Claims(w.home)
	for _, claim := range claims {
		if claim.Session == s.ID && procs.Alive(claim.PID, claim.Started) {
			return refuse(CodeLive, "Claude Code has it open, in the process %d", claim.PID)
		}
	}
	return err
}

func (claudeWarden) standing(*Session) ([]byte, error)                 { return nil, nil }
func (claudeWarden) remove(_ *Session, removeFiles func() error) error { return removeFiles() }
func (claudeWarden) admit(*vault.Copy) error                           { return nil }
