package points

import (
	"errors"
	"slices"

	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/journal/blobs"
	"wakebook/journal/disk"
	"wakebook/projections/listing"
	"wakebook/replay"
)

var errMovedOn = errors.New("it was changed while the restore ran")

// committer puts staged content in place. Every step can be repeated, and none
// destroys anything but what the undo point holds.
type committer struct {
	*job
	cursor, reading *workspace.Cursor
	hasher          *blobs.Writer
	failed          *listing.Scope // paths at and beneath which the plan was not carried out
	stuck           map[string]bool
}

func (j *job) commit() error {
	hasher, err := j.store.Hasher()
	if err != nil {
		return err
	}
	c := committer{
		job: j, hasher: hasher, failed: listing.NewScope(), stuck: map[string]bool{},
		cursor: workspace.NewCursor(j.root), reading: workspace.NewCursor(j.root),
	}
	defer c.cursor.Close()
	defer c.reading.Close()

	for _, change := range slices.Backward(j.plan.Changes) {
		// A rename replaces a file or link in one step; a folder on either side needs two.
		if change.From != nil && change.Action != replay.Adjust && (change.To == nil || change.From.Kind == events.Dir || change.To.Kind == events.Dir) {
			c.leave(change.Path, c.remove(change))
		}
	}
	j.staged(func(change replay.Change, at string, top bool) {
		if !top {
			return
		}
		if !c.stuck[change.Path] {
			c.leave(change.Path, c.place(change))
		}
		if c.stuck[change.Path] {
			c.failed.Add(change.Path)
			_ = in(c.cursor, at, (*workspace.Dir).RemoveAll) // points ignore what is left
		}
	})
	for _, change := range j.plan.Changes {
		if change.Action == replay.Adjust && change.To.Kind != events.Dir {
			c.leave(change.Path, c.adjust(change))
		}
	}
	var folders []string
	for _, f := range slices.Backward(j.plan.Folders) {
		if folders = append(folders, f.Path); !c.failed.Covers(f.Path) {
			c.leave(f.Path, c.finishFolder(f))
		}
	}
	j.plan.Changes = slices.DeleteFunc(j.plan.Changes, func(change replay.Change) bool {
		return c.stuck[change.Path] || writes(change) && c.failed.Covers(change.Path)
	})
	return j.sync(c.cursor, folders, disk.CanSyncAll && len(folders) > syncEach)
}

// leave notes a path that could not be restored, if err says so.
func (c *committer) leave(path string, err error) {
	if err != nil && !c.stuck[path] {
		c.stuck[path] = true
		c.plan.Left = append(c.plan.Left, replay.Left{Path: events.Text(path), Reason: cause(err).Error()})
	}
}

// check returns errMovedOn unless what is at a change's path is what the undo point holds.
func (c *committer) check(dir *workspace.Dir, name string, change replay.Change) error {
	info, err := dir.Lstat(name)
	switch was := change.From; {
	case err != nil:
		return err
	case info.Kind != was.Kind:
	case info.Kind == events.Dir, unchanged(was, info):
		return nil
	case info.Kind == events.Link:
		if target, err := dir.Readlink(name); err != nil || target == was.Target {
			return err
		}
	default:
		defer c.reading.Close()
		if holds(c.reading, c.hasher, file{change.Path, was}) {
			return nil
		}
	}
	return errMovedOn
}

// placed reports whether an earlier attempt has moved a change's staged content into place.
func (c *committer) placed(dir *workspace.Dir, change replay.Change) bool {
	if !c.recovered || change.To == nil {
		return false
	}
	_, err := dir.Lstat(c.tempName(change.Path))
	return workspace.Gone(err)
}

func (c *committer) remove(change replay.Change) error {
	err := in(c.cursor, change.Path, func(dir *workspace.Dir, name string) error {
		if c.placed(dir, change) {
			return nil
		}
		if err := c.check(dir, name, change); err != nil {
			return err
		}
		return dir.Remove(name, change.From.Kind == events.Dir)
	})
	if workspace.Gone(err) {
		return nil
	}
	return err
}

func (c *committer) place(change replay.Change) error {
	return in(c.cursor, change.Path, func(dir *workspace.Dir, name string) error {
		if c.placed(dir, change) {
			return nil
		}
		temp := c.tempName(change.Path)
		if change.From != nil && change.From.Kind != events.Dir && change.To.Kind != events.Dir {
			if err := c.check(dir, name, change); err == nil {
				return dir.Replace(temp, name)
			} else if !workspace.Gone(err) {
				return err
			}
		}
		return dir.Rename(temp, name)
	})
}

func (c *committer) adjust(change replay.Change) error {
	return in(c.cursor, change.Path, func(dir *workspace.Dir, name string) error {
		if err := c.check(dir, name, change); err != nil {
			return err
		}
		if change.To.Mode != change.From.Mode {
			if err := dir.Chmod(name, change.To.Mode); err != nil {
				return err
			}
		}
		return dir.SetMtime(name, change.To.Mtime)
	})
}

// finishFolder gives a folder its mode and time, or else the mode that it had before it was opened to us.
func (c *committer) finishFolder(f replay.Folder) error {
	if f.To == nil && (c.locked == nil || f.From.Mode&ownerAccess == ownerAccess) {
		return nil
	}
	err := in(c.cursor, f.Path, func(dir *workspace.Dir, name string) error {
		info, err := dir.Lstat(name)
		switch {
		case err != nil || info.Kind != events.Dir:
			return err
		case f.To == nil:
			return dir.Chmod(name, f.From.Mode)
		}
		// Only its owner may set a folder's time, and nothing depends on it.
		if _ = dir.SetMtime(name, f.To.Mtime); info.Mode == f.To.Mode {
			return nil
		}
		return dir.Chmod(name, f.To.Mode)
	})
	if workspace.Gone(err) {
		return nil
	}
	return err
}
