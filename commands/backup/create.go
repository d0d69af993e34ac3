package backup

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"wakebook/commands/points"
	"wakebook/commands/policy"
	"wakebook/commands/sessions"
	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/journal"
	"wakebook/journal/disk"
)

// lockName is held by the one backup of a store that is being made.
const lockName = "backup"

// refuse returns the error of a job that was not begun, because it would not be safe.
func refuse(reason, hint string) error { return &points.Refusal{Reason: reason, Hint: hint} }

// Progress hears from any goroutine how far a step has got, in bytes. It may be nil.
type Progress func(step string, done, total int64)

// Create makes a backup, and then prunes the older ones beside it.
type Create struct {
	Settings policy.Backup
	To       string // a folder other than the usual one
	Trigger  string // Interval has it do nothing unless a backup is due
	Sites    []sessions.Site
	Progress Progress
}

// Created is a backup that has been read back and verified.
type Created struct {
	Backup
	Pruned []string
	// Notes say what went amiss after the backup was safe.
	Notes []string
}

// Folder returns where backups go unless another folder is named.
func Folder(j *journal.Journal, s policy.Backup) string {
	if s.Dir != "" {
		return s.Dir
	}
	return j.Path("backups")
}

// Run returns nil and no error if an automatic backup turned out not to be
// needed. However it ends, every older backup that it has not replaced is intact.
func (c Create) Run(j *journal.Journal) (*Created, error) {
	usual := workspace.Resolve(Folder(j, c.Settings))
	dir := usual
	if c.To != "" {
		dir = workspace.Resolve(c.To)
	}
	unlock, err := c.takeTurn(j, dir)
	if err != nil || unlock == nil {
		return nil, err
	}
	defer unlock()
	done, err := c.write(j, dir)
	if err != nil {
		// An automatic backup has no other way to tell. If this fails too, the caller still has the error.
		_ = j.Append(events.New(events.Origin{}, events.BackupFailed{Trigger: c.Trigger, Error: events.Cut(events.Redact(err.Error()), 4096)}))
		return nil, fmt.Errorf("no backup was made: %w", err)
	}
	if dir == usual {
		madeStamp.set(j, done.CreatedAt)
	}
	done.record(j, events.BackupCreated{
		File: events.Redact(done.Path), Trigger: c.Trigger, Through: done.Events, Files: done.Count, Bytes: done.Size, Warnings: len(done.Warnings),
	})
	done.prune(j, c.Settings.Keep, c.Progress)
	return done, nil
}

func (done *Created) record(j *journal.Journal, fact events.Payload) {
	if err := j.Append(events.New(events.Origin{}, fact)); err != nil {
		done.Notes = append(done.Notes, fmt.Sprintf("%s could not be recorded: %v", fact.EventType(), err))
	}
}

// checkFolder refuses a folder whose backups would go into the next one, or would upset a host.
func (c Create) checkFolder(j *journal.Journal, dir string) error {
	const hint = "choose another folder with --to or backup.dir"
	if err := outsideSessions(c.Sites, dir, hint); err != nil {
		return err
	}
	if top := workspace.Resolve(j.Path()); workspace.Within(top, dir) && !workspace.Within(filepath.Join(top, "backups"), dir) {
		return refuse(dir+" is inside the store, where only the folder \"backups\" may hold backups", hint)
	}
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return refuse(dir+" is not a folder", hint)
	}
	return nil
}

// outsideSessions refuses a folder among a host's sessions, where a stranger can keep the host from starting.
func outsideSessions(sites []sessions.Site, dir, hint string) error {
	for _, site := range sites {
		for _, name := range site.SessionData() {
			if workspace.Within(workspace.Resolve(workspace.Abs(site.Dir, name)), dir) {
				return refuse(fmt.Sprintf("%s is among the sessions of %s", dir, site.Name()), hint)
			}
		}
	}
	return nil
}

// write gives the backup its name only once it is on disk and has been verified.
func (c Create) write(j *journal.Journal, dir string) (*Created, error) {
	if err := c.checkFolder(j, dir); err != nil {
		return nil, err
	}
	if err := disk.MakeDir(dir); err != nil {
		return nil, err
	}
	id, err := ensureIdentity(j)
	if err != nil {
		return nil, err
	}
	done := &Created{Backup: Backup{Manifest: &Manifest{SchemaVersion: Version, CreatedAt: time.Now().UTC().Truncate(time.Millisecond), Trigger: c.Trigger, Origin: id.origin}}}
	done.Path = filepath.Join(dir, id.fileName(done.CreatedAt))

	unfinished := filepath.Join(dir, prefix+id.tag)
	disk.RemoveTemps(unfinished)
	f, err := os.CreateTemp(dir, filepath.Base(unfinished)+".*"+disk.TempSuffix)
	if err != nil {
		return nil, err
	}
	defer os.Remove(f.Name()) // unless it has been renamed
	file := &flusher{f: f}
	out := bufio.NewWriterSize(file, 1<<20)
	if err = pack(out, j, done.Manifest, c.Sites, c.Progress); err == nil {
		if err = out.Flush(); err == nil {
			err = f.Sync()
		}
	}
	if err := errors.Join(err, f.Close()); err != nil {
		return nil, err
	}
	done.Size, done.Files = file.size, nil // it is read again, and may be long
	if done.Manifest, err = checkHashes(f.Name(), c.Progress); err != nil {
		return nil, fmt.Errorf("read back %s: %w", f.Name(), err)
	}
	return done, publish(dir, filepath.Base(f.Name()), filepath.Base(done.Path))
}

// ensureIdentity seals a store that has no identity yet.
func ensureIdentity(j *journal.Journal) (identity, error) {
	if id := identify(j); id.tag != "" {
		return id, nil
	}
	_, err := j.Seal()
	return identify(j), err
}

func publish(dir, from, to string) error {
	d, err := workspace.OpenDir(dir)
	if err != nil {
		return err
	}
	defer d.Close()
	if err := d.Rename(from, to); err != nil {
		return err
	}
	return d.Sync()
}

// flusher sends a file to the disk as it grows, so that neither its own sync nor a hook's has it all to wait for.
type flusher struct {
	f    *os.File
	size int64
}

func (w *flusher) Write(b []byte) (int, error) {
	n, err := w.f.Write(b)
	disk.StartFlush(w.f, w.size, int64(n))
	w.size += int64(n)
	return n, err
}
