package sessions

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"time"

	"wakebook/commands/sessions/procs"
	"wakebook/commands/sessions/vault"
	"wakebook/events"
	"wakebook/journal/disk"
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
		return codexWarden{at.Dir, m.Settings.CodexProgram}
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

// codexWarden uses the host's own commands, which keep its databases in step with its logs.
type codexWarden struct{ home, program string }

func (w codexWarden) idle(s *Session, _ bool) error {
	for _, id := range s.ids() {
		if disk.Held(codex.WriterLock(w.home, id)) {
			return refuse(CodeLive, "Codex has it open, and lets go about a minute after its window closes")
		}
	}
	if _, err := exec.LookPath(w.program); err != nil && len(s.logs) > 0 {
		return refuse(CodeHostFailed, "only Codex itself can change its sessions; put it on PATH or set sessions.codexProgram: %w", err)
	}
	return nil
}

func (w codexWarden) command(args ...string) (*exec.Cmd, context.CancelFunc) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	cmd := exec.CommandContext(ctx, w.program, args...)
	// In a project's folder, it would read that project's settings.
	cmd.Dir, cmd.Env, cmd.WaitDelay = w.home, append(os.Environ(), "CODEX_HOME="+w.home), time.Second
	return cmd, cancel
}

func (w codexWarden) run(args ...string) error {
	cmd, cancel := w.command(args...)
	defer cancel()
	if out, err := cmd.CombinedOutput(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		said := strings.TrimSpace(events.Redact(string(out)))
		return refuse(CodeHostFailed, "codex %s: %w: %.500s", strings.Join(args, " "), err, said[strings.LastIndexByte(said, '\n')+1:])
	}
	return nil
}

// each runs a command for each of some logs, which must then have left its place. The command for one may have moved others.
func (w codexWarden) each(logs []*Log, args ...string) error {
	gone := func(log *Log) bool {
		_, err := os.Lstat(log.Path)
		return errors.Is(err, fs.ErrNotExist)
	}
	for _, log := range logs {
		if gone(log) {
			continue
		}
		if err := w.run(append(slices.Clip(args), codex.Thread(&log.Head))...); err != nil {
			return err
		} else if !gone(log) {
			return refuse(CodeHostFailed, "codex %s succeeded, yet %s is still there", args[0], log.Path)
		}
	}
	return nil
}

func (w codexWarden) mark(s *Session, archived bool) error {
	folder := s.site.index.ArchiveFolder
	due := slices.DeleteFunc(slices.Clone(s.logs), func(log *Log) bool { return (path.Dir(s.site.name(log.Path)) == folder) == archived })
	if archived {
		return w.each(due, "archive")
	}
	return w.each(due, "unarchive")
}

func (codexWarden) standing(*Session) ([]byte, error) { return nil, nil }

func (w codexWarden) remove(s *Session, removeFiles func() error) error {
	logs := slices.Clone(s.logs)
	slices.Reverse(logs) // a subagent may depend on its parent's log
	if err := w.each(logs, "delete", "--force"); err != nil {
		return err
	}
	return removeFiles()
}

// admit has nothing to do: the host builds its rows again from a log that it finds.
func (codexWarden) admit(*vault.Copy) error { return nil }

// rename gives a recovered session its name again, which its log does not have. The host names only a thread that
// is out of its archive. That moves the log, so this must wait until the copy can no longer be put back a second time.
func (w codexWarden) rename(held *vault.Copy) error {
	switch {
	case held.Title == "" || (codex.Host{}).Titles(w.home)[held.Session] != "":
		return nil
	case !held.Archived:
		return w.name(held.Session, held.Title)
	}
	if err := w.run("unarchive", held.Session); err != nil {
		return err
	}
	return errors.Join(w.name(held.Session, held.Title), w.run("archive", held.Session))
}

func (w codexWarden) name(thread, name string) error {
	cmd, cancel := w.command("app-server")
	defer cancel()
	in, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	return errors.Join(codex.SetName(in, out, thread, name), in.Close(), cmd.Wait())
}
