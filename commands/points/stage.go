package points

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/journal/blobs"
	"wakebook/journal/disk"
	"wakebook/projections/listing"
	"wakebook/replay"
)

// Staged content sits beside its place under such a name, which points leave out.
const (
	tempPrefix = ".wakebook-"
	tempSuffix = ".tmp"
)

// syncEach is how many files or folders are synced one by one. Beyond it, one
// sync of their whole file system is quicker where there is such a call.
const syncEach = 32

// ownerAccess is what we need of a folder in order to change what it holds.
const ownerAccess = 0o700

// tempName returns where the new content of path is staged in its folder.
func (j *job) tempName(path string) string {
	return tempPrefix + key(string(j.intent.ID[:])+path) + tempSuffix
}

// writes reports whether a change puts something new at its path.
func writes(c replay.Change) bool { return c.To != nil && c.Action != replay.Adjust }

// staged visits each change that writes, with the path that it is staged at and
// whether that has a temporary name of its own rather than lying in a staged folder.
func (j *job) staged(visit func(c replay.Change, at string, top bool)) {
	var top, topAt string
	for _, c := range j.plan.Changes {
		switch {
		case !writes(c):
		case top != "" && listing.Under(c.Path, top):
			visit(c, topAt+c.Path[len(top):], false)
		default:
			dir, _ := listing.Split(c.Path)
			top, topAt = c.Path, listing.Join(dir, j.tempName(c.Path))
			visit(c, topAt, true)
		}
	}
}

// in calls do with the folder that holds path, and the name in it.
func in(cursor *workspace.Cursor, path string, do func(dir *workspace.Dir, name string) error) error {
	parent, name := listing.Split(path)
	dir, err := cursor.At(parent)
	if err != nil {
		return err
	}
	return do(dir, name)
}

// closedFolders returns the existing folders in the plan that their owner may not write to.
func (j *job) closedFolders() []replay.Folder {
	return slices.DeleteFunc(slices.Clone(j.plan.Folders), func(f replay.Folder) bool {
		return j.locked == nil || !f.From.Lists() || f.From.Mode&ownerAccess == ownerAccess
	})
}

func (j *job) stage() (err error) {
	cursor := workspace.NewCursor(j.root)
	defer cursor.Close()
	for _, f := range j.closedFolders() {
		// If this fails, so will the write that needed it, with a better message.
		_ = in(cursor, f.Path, func(dir *workspace.Dir, name string) error { return dir.Chmod(name, f.From.Mode|ownerAccess) })
	}
	var files []file
	var places, folders []string
	var bytes int64
	j.staged(func(c replay.Change, at string, top bool) {
		if parent, _ := listing.Split(at); len(folders) == 0 || folders[len(folders)-1] != parent {
			folders = append(folders, parent)
		}
		if c.To.Kind == events.File {
			files, places, bytes = append(files, file{c.Path, c.To}), append(places, at), bytes+c.To.Size
		} else if err == nil {
			err = blameFile(c.Path, in(cursor, at, func(dir *workspace.Dir, name string) error {
				if c.To.Kind == events.Dir {
					return dir.Mkdir(name)
				}
				if err := dir.Symlink(c.To.Target, name, c.To.Mode); err != nil {
					return err
				}
				return dir.SetMtime(name, c.To.Mtime)
			}))
		}
	})
	if err != nil {
		return err
	}

	// A copy in another folder replaces nothing, so like cp it is left to the system to flush.
	inBulk := disk.CanSyncAll && len(files)+len(folders) > syncEach
	meter := j.meter("writing", bytes)
	err = inParallel(len(files), func(i int) int64 { return files[i].node.Size }, func() (worker, error) {
		reader, cursor := j.store.Reader(), workspace.NewCursor(j.root)
		return worker{close: cursor.Close, do: func(i int) error {
			defer meter.add(files[i].node.Size)
			return blameFile(files[i].path, in(cursor, places[i], func(dir *workspace.Dir, name string) error {
				return writeFile(dir, name, &files[i].node.State, reader, j.locked != nil && !inBulk)
			}))
		}}, nil
	})
	if err != nil {
		return err
	}
	return j.sync(cursor, folders, inBulk)
}

func blameFile(path string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%q: %w", path, cause(err))
}

// cause drops the temporary name from a file system error.
func cause(err error) error {
	if inner := errors.Unwrap(err); inner != nil {
		return inner
	}
	return err
}

func writeFile(dir *workspace.Dir, name string, state *events.State, reader *blobs.Reader, sync bool) error {
	f, err := dir.Create(name)
	if err != nil {
		return err
	}
	if err = reader.Copy(f, blobs.Of(state)); err == nil {
		err = workspace.SetMode(f, state.Mode)
	}
	if err == nil && sync {
		err = disk.SyncAhead(f) // its folder is synced afterwards
	}
	if closeErr := f.Close(); err == nil {
		err = closeErr
	}
	if err != nil {
		return err
	}
	return dir.SetMtime(name, state.Mtime)
}

// sync makes the names in the folders durable, and inBulk all else on their file systems.
func (j *job) sync(cursor *workspace.Cursor, folders []string, inBulk bool) error {
	if j.locked == nil {
		return nil
	}
	slices.Sort(folders)
	folders = slices.Compact(folders)
	switch {
	case inBulk:
		return inFolders(cursor, folders, oncePerDisk(opened(disk.SyncAll)))
	case disk.CanSyncAhead:
		if err := inFolders(cursor, folders, opened(disk.SyncDirAhead)); err != nil {
			return err
		}
		return inFolders(cursor, folders, oncePerDisk((*workspace.Dir).Sync))
	}
	return inFolders(cursor, folders, (*workspace.Dir).Sync)
}

// inFolders calls do with each folder that has been neither removed nor closed to us.
func inFolders(cursor *workspace.Cursor, folders []string, do func(*workspace.Dir) error) error {
	for _, path := range folders {
		if dir, err := cursor.At(path); err == nil {
			if err := do(dir); err != nil {
				return err
			}
		}
	}
	return nil
}

func oncePerDisk(do func(*workspace.Dir) error) func(*workspace.Dir) error {
	done := map[uint64]bool{}
	return func(dir *workspace.Dir) error {
		info, _ := dir.Lstat(".")
		if done[info.Device] {
			return nil
		}
		done[info.Device] = true
		return do(dir)
	}
}

// opened adapts a step that takes a folder as a file.
func opened(do func(*os.File) error) func(*workspace.Dir) error {
	return func(dir *workspace.Dir) error {
		f, err := dir.Open(".")
		if err != nil {
			return err
		}
		defer f.Close()
		return do(f)
	}
}

// unstage removes whatever stage made, and closes the folders that it opened.
func (j *job) unstage() {
	cursor := workspace.NewCursor(j.root)
	defer cursor.Close()
	j.staged(func(_ replay.Change, at string, top bool) {
		if top {
			_ = in(cursor, at, (*workspace.Dir).RemoveAll) // points ignore what is left
		}
	})
	for _, f := range slices.Backward(j.closedFolders()) {
		_ = in(cursor, f.Path, func(dir *workspace.Dir, name string) error { return dir.Chmod(name, f.From.Mode) })
	}
}
