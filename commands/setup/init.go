package setup

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/journal"
	"wakebook/journal/disk"
)

// Hosts returns every host that can be set up.
func Hosts() []Host { return []Host{ClaudeCode{}, Codex{}, DSH{}} }

// CopySuffix ends the name of the copy that is saved beside a file before we first add to it.
const CopySuffix = ".before-wakebook"

// maxSettings bounds the size of a host's settings file.
const maxSettings = 64 << 20

const byteOrderMark = "\uFEFF"

// Actions of a Change.
const (
	Created   = "created"
	Updated   = "updated"
	Deleted   = "deleted"
	Unchanged = "unchanged"
)

// Change is what init does to one file.
type Change struct {
	Path   string `json:"path"`
	What   string `json:"what"`
	Action string `json:"action"`
	Copy   string `json:"copy,omitempty"` // holds the file as it was before wakebook was added

	before, after []byte // nil for a missing file
	saves, drops  bool   // the copy
	top           string
}

// Plan works out what registers wakebook with a host, or removes it. It changes
// nothing, and fails if any of the host's files could not be edited safely.
func Plan(m Machine, host Host, remove bool) ([]Change, error) {
	files, err := host.Files(m)
	if err != nil {
		return nil, err
	}
	if remove {
		slices.Reverse(files)
	}
	changes := make([]Change, len(files))
	for i, f := range files {
		c := &changes[i]
		*c = Change{Path: f.Path, What: f.What, Action: Updated, top: f.Top}
		c.before, err = readSettings(f.Path)
		switch {
		case err != nil, f.Add == nil && remove:
		case f.Add == nil:
			c.after = f.Content
		case remove:
			err = c.planRemoval(f)
		default:
			err = c.planAddition(f)
		}
		switch {
		case err != nil:
			return nil, fmt.Errorf("%s: %w", f.Path, err)
		case same(c.before, c.after):
			c.Action, c.Copy = Unchanged, ""
		case c.before == nil:
			c.Action = Created
		case c.after == nil:
			c.Action = Deleted
		}
	}
	return changes, nil
}

func same(a, b []byte) bool { return (a == nil) == (b == nil) && bytes.Equal(a, b) }

func (c *Change) planAddition(f File) (err error) {
	if c.after, err = edit(c.before, f.Add); err != nil {
		return err
	}
	// An upgrade keeps the copy from before the first init.
	bare, err := edit(c.before, f.Remove)
	if c.before != nil {
		c.Copy = c.Path + CopySuffix
		c.saves = bytes.Equal(bare, c.before) || !exists(c.Copy)
	}
	c.drops = c.before == nil // of a file that has since been deleted
	return err
}

func (c *Change) planRemoval(f File) (err error) {
	if c.after, err = edit(c.before, f.Remove); err != nil || bytes.Equal(c.before, c.after) {
		c.after = c.before
		return err
	}
	// Removal cannot tell an empty list or a last newline that was there from one that we
	// added. If nothing else has changed since, the copy can. Otherwise it is left for the person.
	if saved, _ := readSettings(c.Path + CopySuffix); saved != nil {
		added, addErr := edit(saved, f.Add)
		bare, removeErr := edit(added, f.Remove)
		if c.drops = addErr == nil && removeErr == nil && bytes.Equal(bare, c.after); !c.drops {
			c.Copy = c.Path + CopySuffix
		} else if without, _ := edit(saved, f.Remove); bytes.Equal(without, saved) {
			c.after = saved
			return nil
		}
	}
	if len(bytes.TrimPrefix(c.after, []byte(byteOrderMark))) == 0 {
		c.after = nil
	}
	return nil
}

// edit applies a change to the text after any byte order mark.
func edit(text []byte, change func([]byte) ([]byte, error)) ([]byte, error) {
	body := bytes.TrimPrefix(text, []byte(byteOrderMark))
	edited, err := change(body)
	return slices.Concat(text[:len(text)-len(body)], edited), err
}

// readSettings returns a file's bytes, or nil if it is missing.
func readSettings(path string) ([]byte, error) {
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, errors.Unwrap(err)
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file")
	case info.Size() > maxSettings:
		return nil, errors.New("it is over the limit of 64 MiB")
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	if bytes.IndexByte(text, 0) >= 0 {
		return nil, errors.New("it is UTF-16 or not text; save it as UTF-8")
	}
	return text, nil
}

// Apply makes the planned changes, in order. Each file is replaced in one step.
func Apply(changes []Change) error {
	for _, c := range changes {
		if c.Action == Unchanged {
			continue
		}
		if err := c.apply(); err != nil {
			return fmt.Errorf("%s: %w", c.Path, err)
		}
	}
	return nil
}

func (c Change) apply() error {
	target := behindLinks(c.Path)
	old, _ := os.Stat(target) // nil for a new file
	if c.saves {
		if err := replace(c.Copy, c.before, old, func() error { return nil }); err != nil {
			return fmt.Errorf("save a copy: %w", err)
		}
	}
	// A running host writes its own settings too.
	untouched := func() error {
		now, err := readSettings(c.Path)
		if err == nil && !same(now, c.before) {
			err = errors.New("another program has just changed it; run init again")
		}
		return err
	}
	var err error
	if c.after != nil {
		err = replace(target, c.after, old, untouched)
	} else if err = untouched(); err == nil {
		err = os.Remove(target)
		for dir := filepath.Dir(c.Path); c.top != "" && workspace.Within(c.top, dir) && os.Remove(dir) == nil; {
			dir = filepath.Dir(dir)
		}
	}
	if err == nil && c.drops && exists(c.Path+CopySuffix) {
		err = os.Remove(c.Path + CopySuffix)
	}
	return err
}

// behindLinks returns the file that a path leads to, which need not exist.
func behindLinks(path string) string {
	const maxLinks = 40
	for range maxLinks {
		next, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(next) {
			next = filepath.Join(workspace.Resolve(filepath.Dir(path)), next)
		}
		path = next
	}
	return path
}

// replace writes a file with the mode and owner of like, or as a private one if that is nil.
// ready has the last word before the file takes the old one's place.
func replace(path string, text []byte, like fs.FileInfo, ready func() error) error {
	if err := disk.MakeDir(filepath.Dir(path)); err != nil {
		return err
	}
	return disk.Replace(path, func(w io.Writer) error {
		_, err := w.Write(text)
		if f, ok := w.(*os.File); ok && err == nil && like != nil {
			keepOwner(f, like)
			err = f.Chmod(like.Mode().Perm())
		}
		return errors.Join(err, ready())
	})
}

// Record journals that a host's registration has changed.
func Record(j *journal.Journal, m Machine, host Host, removed bool) error {
	return j.Append(events.New(events.Origin{Host: host.Name()}, events.HostRegistered{Program: m.Binary, Removed: removed}))
}
