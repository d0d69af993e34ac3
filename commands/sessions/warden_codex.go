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
	"wakebook/receipts/codex"
)

// codexWarden uses the host's own commands, which keep its databases in step with its logs.
type codexWarden struct {
	home, program string
	leash         procs.Leash
}

const codexPatience = 2 * time.Minute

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
	ctx, cancel := context.WithTimeout(context.Background(), codexPatience)
	cmd := exec.CommandContext(ctx, w.program, args...)
	// In a project's folder, it would read that project's settings.
	cmd.Dir, cmd.Env, cmd.WaitDelay = w.home, append(os.Environ(), "CODEX_HOME="+w.home), time.Second
	return cmd, cancel
}

func (w codexWarden) run(args ...string) error {
	cmd, cancel := w.command(args...)
	defer cancel()
	if err := w.await(); err != nil {
		return err
	}
	leash, err := w.leash.Open()
	if err != nil {
		return err
	}
	defer leash.Close()
	cmd.Stdin = leash
	if out, err := cmd.CombinedOutput(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		said := strings.TrimSpace(events.Redact(string(out)))
		return refuse(CodeHostFailed, "codex %s: %w: %.500s", strings.Join(args, " "), err, said[strings.LastIndexByte(said, '\n')+1:])
	}
	return nil
}

// await waits for a command that has outlived a killed wakebook, and may yet delete a log.
func (w codexWarden) await() error {
	for deadline := time.Now().Add(codexPatience); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if w.leash.Free() {
			return nil
		}
	}
	return refuse(CodeHostRunning, "a codex command that wakebook started earlier is still running")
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
