package points

import (
	"errors"
	"maps"
	"slices"

	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/journal/blobs"
	"wakebook/journal/disk"
	"wakebook/projections/listing"
	"wakebook/replay"
)

var (
	errMovedOn  = errors.New("it was changed while the restore ran")
	errUnstaged = errors.New("it was changed, or its staged copy removed, after the restore was interrupted")
	errDatabase = errors.New("it is part of a database that was changed while the restore ran")
)

// committer puts staged content in place. Every step can be repeated, and none
// destroys anything but what the undo point holds.
type committer struct {
	*job
	cursor, reading *workspace.Cursor
	hasher          *blobs.Writer
	reader          *blobs.Reader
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

	c.spareDatabases()
	respelled := c.respelled()
	for _, change := range slices.Backward(j.plan.Changes) {
		if respelled.Covers(change.Path) {
			continue
		}
		// A rename replaces a file or link in one step; a folder on either side needs two.
		if change.From != nil && !c.stuck[change.Path] && change.Action != replay.Adjust && (change.To == nil || change.From.Kind == events.Dir || change.To.Kind == events.Dir) {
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

// spareDatabases leaves every file of a database as it is if one of them has been written to since the undo point.
func (c *committer) spareDatabases() {
	sidecars := map[string]bool{} // by the database's path
	for _, change := range c.plan.Changes {
		if main := replay.Database(change.Path)[0]; main != change.Path {
			sidecars[main] = true
		}
	}
	members := map[string][]replay.Change{}
	for _, change := range c.plan.Changes {
		if main := replay.Database(change.Path)[0]; sidecars[main] && change.Action != replay.Adjust {
			members[main] = append(members[main], change)
		}
	}
	for _, main := range slices.Sorted(maps.Keys(members)) {
		if slices.ContainsFunc(members[main], c.movedOn) {
			for _, change := range members[main] {
				c.leave(change.Path, errDatabase)
			}
		}
	}
}

// movedOn reports whether a file that has yet to be restored is no longer as the undo point holds it.
func (c *committer) movedOn(change replay.Change) bool {
	return errors.Is(in(c.cursor, change.Path, func(dir *workspace.Dir, name string) error {
		if c.placed(dir, change) {
			return nil
		}
		if change.From != nil {
			_, err := c.check(dir, name, change)
			return err
		}
		if _, err := dir.Lstat(name); err != nil {
			return err
		}
		return errMovedOn
	}), errMovedOn)
}

// leave notes a path that could not be restored, if err says so.
func (c *committer) leave(path string, err error) {
	if err != nil && !c.stuck[path] {
		c.stuck[path] = true
		c.plan.Left = append(c.plan.Left, replay.Left{Path: events.Text(path), Reason: cause(err).Error()})
	}
}

// check returns errMovedOn unless what is at a change's path is what the undo point holds.
func (c *committer) check(dir *workspace.Dir, name string, change replay.Change) (workspace.Info, error) {
	info, err := dir.Lstat(name)
	switch was := change.From; {
	case err != nil:
		return info, err
	case info.Kind != was.Kind:
	case info.Kind == events.Dir, unchanged(was, info):
		return info, nil
	case info.Kind == events.Link:
		if target, err := dir.Readlink(name); err != nil || target == was.Target {
			return info, err
		}
	default:
		defer c.reading.Close()
		if holds(c.reading, c.hasher, file{change.Path, was}) {
			return info, nil
		}
	}
	return info, errMovedOn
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
		if _, err := c.check(dir, name, change); err != nil {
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
			// Staged content also goes when somebody cleans the folder.
			info, err := dir.Lstat(name)
			if err != nil || info.Kind != change.To.Kind || info.Kind != events.Dir && !c.resembles(dir, name, change) {
				return errUnstaged
			}
			return nil
		}
		temp := c.tempName(change.Path)
		if change.From != nil && change.From.Kind != events.Dir && change.To.Kind != events.Dir {
			if _, err := c.check(dir, name, change); err == nil {
				return dir.Replace(temp, name)
			} else if !workspace.Gone(err) {
				return err
			}
		}
		return dir.Rename(temp, name)
	})
}

// resembles reports whether a file or link has the content that a change puts there.
func (c *committer) resembles(dir *workspace.Dir, name string, change replay.Change) bool {
	_, err := c.check(dir, name, replay.Change{Path: change.Path, From: change.To})
	return err == nil
}

func (c *committer) adjust(change replay.Change) error {
	return in(c.cursor, change.Path, func(dir *workspace.Dir, name string) error {
		info, err := c.check(dir, name, change)
		if err != nil {
			return err
		}
		if info.Kind == events.File && info.Shared {
			return c.separate(dir, name, change)
		}
		if change.To.Mode != change.From.Mode {
			if err := dir.Chmod(name, change.To.Mode); err != nil {
				return err
			}
		}
		return dir.SetMtime(name, change.To.Mtime)
	})
}

// separate adjusts a hard link by replacing it, because its other names, which may lie outside, share its mode and time.
func (c *committer) separate(dir *workspace.Dir, name string, change replay.Change) error {
	if c.reader == nil {
		c.reader = c.store.Reader()
	}
	temp := c.tempName(change.Path)
	_ = dir.Remove(temp, false) // an earlier attempt may have left it
	err := writeFile(dir, temp, &change.To.State, c.reader, true)
	if err == nil {
		err = dir.Replace(temp, name)
	}
	if err != nil {
		_ = dir.Remove(temp, false) // points ignore what is left
	}
	return err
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
