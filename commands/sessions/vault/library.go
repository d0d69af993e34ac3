package vault

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"wakebook/commands/workspace"
	"wakebook/journal"
	"wakebook/journal/disk"
)

// Entry is one retained file.
type Entry struct {
	Format int `json:"format"`
	File
	Workspace Path      `json:"workspace"`
	Host      string    `json:"host"`
	Session   string    `json:"session"`
	Time      time.Time `json:"time"`
	Reason    string    `json:"reason,omitempty"`

	ID string `json:"-"`
}

// Library is the retained files of one store.
type Library struct{ Journal *journal.Journal }

func (l Library) object(sum string) Spot {
	return Spot{l.Journal.Path(), "retained/objects/" + sum[:2] + "/" + sum}
}

func (l Library) record(id string) string { return l.Journal.Path("retained", "entries", id+".json") }

// Entries returns the retained files, oldest first, and an error for each entry that cannot be read.
func (l Library) Entries() (entries []*Entry, problems []error) {
	names, err := os.ReadDir(l.Journal.Path("retained", "entries"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		problems = append(problems, err)
	}
	for _, name := range names {
		id, isEntry := strings.CutSuffix(name.Name(), ".json")
		if !isEntry {
			continue
		}
		e := &Entry{ID: id}
		if err = readRecord(l.record(id), e); err == nil {
			err = e.check()
		}
		if err == nil {
			entries = append(entries, e)
		} else if !errors.Is(err, fs.ErrNotExist) {
			problems = append(problems, fmt.Errorf("%s: %w", l.record(id), err))
		}
	}
	slices.SortFunc(entries, func(a, b *Entry) int { return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.Path, b.Path)) })
	return entries, problems
}

// Copied is the files whose content has been verified in the library, while Lock has been held.
type Copied map[version]File

type version struct {
	Spot
	size, mtime int64
}

// Add retains the file that e names, if it still has e's size and time, and completes e. It does not read
// again one that is among copied. It reports whether the entry is new: the same session's same file is retained once.
func (l Library) Add(e *Entry, copied Copied) (added bool, err error) {
	from := version{Spot{string(e.Workspace), string(e.Path)}, e.Size, e.Mtime}
	file, known := copied[from]
	if known {
		_, err = l.object(file.SHA256).Stat() // an interrupted forget is finished without the lock
	} else {
		file, err = l.store(from)
	}
	if err != nil {
		return false, err
	}
	copied[from] = file
	e.Format, e.SHA256, e.Mode = Format, file.SHA256, file.Mode
	e.ID = fmt.Sprintf("%.10x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %s", e.Host, e.Session, e.Workspace, e.Path, e.SHA256)))
	if readRecord(l.record(e.ID), new(Entry)) == nil {
		return false, nil
	}
	if err := disk.MakeDir(filepath.Dir(l.record(e.ID))); err != nil {
		return false, err
	}
	return true, writeRecord(l.record(e.ID), e)
}

// store gives the library a file's content, unless it has a sound copy.
func (l Library) store(from version) (File, error) {
	changed := fmt.Errorf("%s: %w", from.Spot, workspace.ErrChanged)
	file, err := from.Read(io.Discard, workspace.Whole)
	if err != nil {
		return file, err
	} else if file.Size != from.size || file.Mtime != from.mtime {
		return file, changed
	}
	object, temp := l.object(file.SHA256), Spot{l.Journal.Path(), "retained/" + string(staging) + "/" + file.SHA256}
	if object.Verify(&file) == nil {
		return file, nil
	}
	defer func() { _ = Tidy(l.Journal) }() // or else the next command does
	if got, err := transfer(from.Spot, temp, nil, workspace.Private); err != nil {
		return file, err
	} else if got.SHA256 != file.SHA256 {
		return file, changed
	}
	dir := filepath.Dir(object.String())
	if err := disk.MakeDir(dir); err != nil {
		return file, err
	}
	return file, errors.Join(disk.Rename(temp.String(), object.String()), disk.SyncDir(dir))
}

// Verify checks an entry's content.
func (l Library) Verify(e *Entry) error { return l.object(e.SHA256).Verify(&e.File) }

// Restore writes an entry's file at a spot that must be free. New folders get their parent's mode.
func (l Library) Restore(e *Entry, to Spot) error {
	_, err := transfer(l.object(e.SHA256), to, &e.File, workspace.LikeParent)
	return err
}

// Erase destroys some entries, and first their content unless one of the others names it. So if it is
// interrupted, the entries that are left say what is still to do. It can do without Lock.
func (l Library) Erase(gone, others []*Entry) error {
	named := sums(others)
	for _, e := range gone {
		if !named[e.SHA256] {
			if err := l.object(e.SHA256).Remove(false); err != nil {
				return err
			}
		}
	}
	return l.unlist(gone)
}

func sums(entries []*Entry) map[string]bool {
	named := map[string]bool{}
	for _, e := range entries {
		named[e.SHA256] = true
	}
	return named
}

func (l Library) unlist(gone []*Entry) error {
	for _, e := range gone {
		if err := os.Remove(l.record(e.ID)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if len(gone) == 0 {
		return nil
	}
	return disk.SyncDir(l.Journal.Path("retained", "entries"))
}

// Remove destroys some entries, and then all content that no entry names. While one cannot be read, any content may be its, and all stays.
func (l Library) Remove(gone []*Entry) error {
	if err := l.unlist(gone); err != nil {
		return err
	}
	entries, problems := l.Entries()
	if len(problems) > 0 {
		return nil
	}
	named := sums(entries)
	files, _, err := Spot{l.Journal.Path(), "retained"}.Walk()
	for _, name := range files {
		if strings.HasPrefix(name, "retained/objects/") && !named[filepath.Base(name)] || strings.HasSuffix(name, disk.TempSuffix) {
			err = errors.Join(err, Spot{l.Journal.Path(), name}.Remove(false))
		}
	}
	return err
}
