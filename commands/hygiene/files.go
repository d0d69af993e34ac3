package hygiene

import (
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"wakebook/commands/points"
	"wakebook/commands/workspace"
	"wakebook/events"
)

// rejectLink fails if an absolute path is itself a link.
func rejectLink(abs string) error {
	if info, err := os.Lstat(abs); err == nil && info.Mode()&fs.ModeSymlink != 0 {
		return refuse(SymlinkRejected, "%s is a link, and links are never followed", abs)
	}
	return nil
}

// descend opens a folder beneath root, following no link. With create it makes what is missing, in its parent's mode.
func descend(root *workspace.Dir, rel string, create bool) (*workspace.Dir, error) {
	dir, err := root.Sub(".")
	for name := range strings.SplitSeq(rel, "/") {
		if err != nil || name == "." {
			break
		}
		parent := dir
		dir, err = enterOne(parent, name, create)
		parent.Close()
	}
	return dir, err
}

func enterOne(parent *workspace.Dir, name string, create bool) (*workspace.Dir, error) {
	info, err := parent.Lstat(name)
	switch {
	case name == ".." || name == "":
		return nil, refuse(PathEscape, "the path leads out of its folder")
	case err == nil && info.Kind == events.Link:
		return nil, refuse(SymlinkRejected, "the folder %q is a link, and links are never followed", name)
	case create && errors.Is(err, fs.ErrNotExist):
		if info, err = parent.Lstat("."); err == nil {
			err = parent.Mkdir(name)
		}
		if err == nil {
			err = errors.Join(parent.Chmod(name, info.Mode&0o2777|0o700), parent.Sync())
		}
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
	}
	return parent.Sub(name)
}

// spot is a file's path beneath an open folder.
type spot struct {
	root *workspace.Dir
	path string
}

// in runs do in the folder that holds the spot.
func (s spot) in(create bool, do func(dir *workspace.Dir, name string) error) error {
	if s.root == nil {
		return fs.ErrNotExist
	}
	dir, err := descend(s.root, path.Dir(s.path), create)
	if err != nil {
		return err
	}
	defer dir.Close()
	return do(dir, path.Base(s.path))
}

func (s spot) stat() (info workspace.Info, err error) {
	err = s.in(false, func(dir *workspace.Dir, name string) (err error) {
		info, err = dir.Lstat(name)
		return err
	})
	return info, err
}

// read copies the file to w, and returns its description and hash.
func (s spot) read(w io.Writer) (info workspace.Info, hash events.Hash, err error) {
	err = s.in(false, func(dir *workspace.Dir, name string) (err error) {
		info, hash, err = readWhole(dir, name, w)
		return err
	})
	return info, hash, err
}

// holds reports whether the spot has a step's content.
func (s spot) holds(step *events.HygieneStep) bool {
	_, hash, err := s.read(io.Discard)
	return err == nil && hash == step.Hash
}

var errChanged = &Error{SourceChanged, "it has changed since it was planned"}

// readWhole copies a regular file to w. It fails if the file changes meanwhile.
func readWhole(dir *workspace.Dir, name string, w io.Writer) (info workspace.Info, hash events.Hash, err error) {
	switch info, err = dir.Lstat(name); {
	case err != nil:
		return info, hash, err
	case info.Kind == events.Link:
		return info, hash, refuse(SymlinkRejected, "%q is a link, and links are never followed", name)
	case info.Kind != events.File:
		return info, hash, errChanged
	}
	f, err := dir.Open(name)
	if err != nil {
		return info, hash, err
	}
	defer f.Close()
	h := sha256.New()
	n, err := io.CopyBuffer(io.MultiWriter(h, w), io.LimitReader(f, info.Size+1), make([]byte, min(info.Size+1, 256<<10)))
	if err != nil {
		return info, hash, err
	}
	if after, err := workspace.FileInfo(f); err != nil || n != info.Size || after.Kind != events.File || after.Size != n || after.Mtime != info.Mtime {
		return info, hash, errChanged
	}
	return info, events.Hash(h.Sum(nil)), nil
}

// verify copies the spot's file to w, and fails unless it has the step's content.
func (s spot) verify(step *events.HygieneStep, w io.Writer) (workspace.Info, error) {
	info, hash, err := s.read(w)
	if err == nil && hash != step.Hash {
		err = errChanged
	}
	return info, err
}

// remove removes the spot's file if, read afresh, it has the step's content.
func (s spot) remove(step *events.HygieneStep) error {
	return s.in(false, func(dir *workspace.Dir, name string) error {
		before, hash, err := readWhole(dir, name, io.Discard)
		if err != nil {
			return err
		}
		if now, err := dir.Lstat(name); err != nil || now != before || hash != step.Hash {
			return errChanged
		}
		if err := dir.Remove(name, false); err != nil {
			return err
		}
		_ = dir.Sync() // if the removal is lost, the file is only in two places
		return nil
	})
}

// place gives the spot, which must be free, the content that fill writes, with the step's mode and time.
// The file has its name only once it is whole, read back and on disk.
func (s spot) place(step *events.HygieneStep, temp string, fill func(io.Writer) error) error {
	return s.in(true, func(dir *workspace.Dir, name string) error {
		f, err := dir.Create(temp)
		if err != nil {
			return err
		}
		defer func() { _ = dir.Remove(temp, false) }() // it has gone, if all went well
		if err = fill(f); err == nil {
			if _, hash, failure := readWhole(dir, temp, io.Discard); failure != nil || hash != step.Hash {
				err = refuse(IOError, "the copy did not read back as it was written")
			}
		}
		if err == nil {
			_ = workspace.SetMode(f, step.Mode) // not every file system has modes, and the journal has this one
			err = f.Sync()
		}
		if err = errors.Join(err, f.Close()); err != nil {
			return err
		}
		_ = dir.SetMtime(temp, step.Mtime) // likewise
		if err := dir.Rename(temp, name); err != nil {
			return err
		}
		return dir.Sync()
	})
}

// codeOf returns the code of whatever kept a step from being carried out.
func codeOf(err error) string {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal.Code
	}
	switch {
	case workspace.Gone(err):
		return SourceMissing
	case errors.Is(err, fs.ErrExist):
		return DestinationExists
	}
	return IOError
}

// claim opens a folder of our own in the workspace, making it if need be. It marks the folder so that
// git and restore points leave it out, and so refuses one that already holds anything but the given names.
func claim(root *workspace.Dir, rel string, ours func(name string) bool) (*workspace.Dir, error) {
	dir, err := descend(root, rel, true)
	if err != nil {
		return nil, err
	}
	if _, err = dir.Lstat(workspace.OwnMarker); err != nil {
		var names []string
		names, err = dir.Names()
		for _, name := range names {
			if name != ".gitignore" && name != points.TempName("entry") && (!ours(name) || holdsOthers(dir, name)) {
				err = refuse(RootsOverlap, "%s already holds %q, which is not wakebook's; choose another folder in the settings", rel, name)
			}
		}
	}
	for _, f := range [...][2]string{{".gitignore", "*\n"}, {workspace.OwnMarker, "This folder is wakebook's. Restore points leave it out.\n"}} {
		if _, missing := dir.Lstat(f[0]); missing != nil && err == nil {
			err = writeSmall(dir, f[0], []byte(f[1]))
		}
	}
	if err != nil {
		dir.Close()
		return nil, err
	}
	return dir, nil
}

// holdsOthers reports whether a name in dir is a folder with anything but catalog entries in it.
func holdsOthers(dir *workspace.Dir, name string) bool {
	sub, err := dir.Sub(name)
	if err != nil {
		return false
	}
	defer sub.Close()
	names, err := sub.Names()
	return err != nil || slices.ContainsFunc(names, func(name string) bool { return !isEntryName(name) && name != points.TempName("entry") })
}

// writeSmall replaces a file that can be made again, so that no reader sees half of it.
func writeSmall(dir *workspace.Dir, name string, content []byte) error {
	temp := points.TempName("entry")
	_ = dir.Remove(temp, false) // a killed command may have left it
	f, err := dir.Create(temp)
	if err != nil {
		return err
	}
	_, err = f.Write(content)
	_ = workspace.SetMode(f, 0o644) // not every file system has modes
	if err = errors.Join(err, f.Close()); err != nil {
		return err
	}
	return dir.Replace(temp, name)
}
