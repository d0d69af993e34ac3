package backup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"wakebook/commands/sessions"
	"wakebook/commands/store"
	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/journal"
	"wakebook/journal/disk"
)

// stagingName is the folder, inside the destination, in which a restore is put together.
const stagingName = ".wakebook-restoring"

// Restore unpacks a backup into an empty folder.
type Restore struct {
	File, To string
	Confirm  bool // without it, the backup is only verified

	Store    string // the store in use, which like the hosts' folders is no place to restore to
	Sites    []sessions.Site
	Progress Progress
}

// Restored is what a restore did, or would do.
type Restored struct {
	*Manifest
	To, Store   string
	Hosts       map[string]string // each host's folder, by its name
	Unavailable int               // points whose content a backup does not hold; not known in a preview
}

// Run writes nothing until every entry has matched the manifest. If it fails, the folder is as it was.
func (r Restore) Run() (*Restored, error) {
	r.To = workspace.Resolve(r.To)
	if err := r.checkDestination(); err != nil {
		return nil, err
	}
	a, err := open(r.File)
	if err != nil {
		return nil, err
	}
	defer a.Close()
	if err := r.checkSpace(a.Bytes); err != nil {
		return nil, err
	}
	if err := a.checkHashes(r.Progress); err != nil {
		return nil, err
	}
	done := &Restored{Manifest: a.Manifest, To: r.To, Store: filepath.Join(r.To, storeFolder), Hosts: map[string]string{}}
	for _, host := range a.Hosts {
		done.Hosts[host] = filepath.Join(r.To, hostsFolder, host)
	}
	if !r.Confirm {
		return done, a.checkJournalAside()
	}
	existing := r.nearestFolder()
	if err := r.restore(a, done); err != nil {
		for dir := r.To; dir != existing && workspace.Within(existing, dir); dir = filepath.Dir(dir) {
			_ = os.Remove(dir) // only if it is empty
		}
		return nil, fmt.Errorf("nothing was restored: %w", err)
	}
	return done, nil
}

func (r Restore) checkDestination() error {
	const hint = "--to takes an empty or new folder"
	if workspace.Within(workspace.Resolve(r.Store), r.To) {
		return refuse(r.To+" is inside the store", "restore elsewhere, and then set WAKEBOOK_HOME to the restored store or move that into place")
	}
	if slices.Contains(strings.Split(r.To, string(os.PathSeparator)), ".git") {
		return refuse(r.To+" is inside a .git folder", hint)
	}
	if err := outsideSessions(r.Sites, r.To, hint); err != nil {
		return err
	}
	if info, err := os.Stat(r.To); err == nil && !info.IsDir() {
		return refuse(r.To+" is not a folder", hint)
	}
	entries, err := os.ReadDir(r.To)
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() != stagingName || !e.IsDir() }) {
		return refuse(r.To+" is not empty", hint)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (r Restore) nearestFolder() string {
	return workspace.Nearest(r.To, func(dir string) bool { _, err := os.Stat(dir); return err == nil })
}

func (r Restore) checkSpace(need int64) error {
	if free, total, err := disk.Space(r.nearestFolder()); err == nil && total > 0 && free < need {
		return refuse(fmt.Sprintf("the backup unpacks to %d bytes, and the disk of %s has %d free", need, r.To, free), "choose another disk")
	}
	return nil
}

func (r Restore) restore(a *archive, done *Restored) error {
	staging := filepath.Join(r.To, stagingName)
	if err := disk.MakeDir(staging); err != nil {
		return err
	}
	unlock, err := disk.TryLock(filepath.Join(staging, "lock"))
	if errors.Is(err, disk.ErrBusy) {
		return refuse("another restore into "+r.To+" is under way", "")
	}
	defer os.RemoveAll(staging)
	if err != nil {
		return err
	}
	defer unlock()
	tree := filepath.Join(staging, "tree")
	if err := os.RemoveAll(tree); err != nil { // which a killed restore has left
		return err
	}
	if err := a.unpack(tree, a.Files, &meter{step: "restoring", tell: r.Progress, total: a.Bytes}, !disk.CanSyncAll); err != nil {
		return err
	}
	j, err := a.checkJournal(tree)
	if err != nil {
		return err
	}
	if done.Unavailable, err = r.adopt(j, a.Manifest); err != nil {
		return err
	}
	if err := syncTree(tree); err != nil {
		return err
	}
	if err := r.checkDestination(); err != nil { // it has been a while
		return err
	}
	return moveUp(tree, r.To)
}

// adopt makes a working store of an unpacked one, and returns how many of its points can no longer be restored.
func (r Restore) adopt(j *journal.Journal, m *Manifest) (unavailable int, err error) {
	for _, name := range []string{"locks", "keys", "seals", "blobs"} {
		if err := disk.MakeDir(j.Path(name)); err != nil {
			return 0, err
		}
	}
	keyed, err := j.Keyed()
	if err != nil {
		return 0, err
	}
	facts := []*events.Event{events.New(events.Origin{}, events.BackupRestored{File: events.Redact(workspace.Resolve(r.File)), Through: m.Events})}
	for _, session := range m.Forgotten {
		tombstone := events.New(events.Origin{}, events.ForgetStarted{Session: keyed.Session(session)})
		facts = append(facts, tombstone, events.New(events.Origin{}, events.ForgetFinished{}).CausedBy(tombstone.ID))
	}
	if err := j.Append(facts...); err != nil {
		return 0, err
	}
	loss, err := store.Disown(j)
	return loss.Points, err
}

// syncTree makes all that was unpacked durable. Where that cannot be done at once, the files have been synced already.
func syncTree(dir string) error {
	if disk.CanSyncAll {
		f, err := os.Open(dir)
		if err != nil {
			return err
		}
		defer f.Close()
		return disk.SyncAll(f)
	}
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		return disk.SyncDir(path)
	})
}

// moveUp moves the few names in from, each whole, or else none of them. The store sorts last.
func moveUp(from, to string) error {
	// The sums were of the journal before it grew.
	if err := os.RemoveAll(filepath.Join(from, sumsName)); err != nil {
		return err
	}
	entries, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	moved := 0
	for ; moved < len(entries); moved++ {
		if err = disk.Rename(filepath.Join(from, entries[moved].Name()), filepath.Join(to, entries[moved].Name())); err != nil {
			break
		}
	}
	if err == nil {
		err = disk.SyncDir(to)
	}
	for i := 0; err != nil && i < moved; i++ {
		err = errors.Join(err, disk.Rename(filepath.Join(to, entries[i].Name()), filepath.Join(from, entries[i].Name())))
	}
	return err
}
