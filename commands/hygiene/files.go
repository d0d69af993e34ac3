package hygiene

import (
	"errors"
	"io"
	"io/fs"
	"slices"

	"wakebook/commands/points"
	"wakebook/commands/workspace"
	"wakebook/events"
)

// rejectLink fails if an absolute path is itself a link.
func rejectLink(abs string) error {
	if workspace.IsLink(abs) {
		return refuse(SymlinkRejected, "%s is a link, and links are never followed", abs)
	}
	return nil
}

// coded gives a failure of a workspace.Spot its code.
func coded(err error) error {
	switch {
	case errors.Is(err, workspace.ErrLink):
		return refuse(SymlinkRejected, "%v", err)
	case errors.Is(err, workspace.ErrEscape):
		return refuse(PathEscape, "%v", err)
	case errors.Is(err, workspace.ErrChanged):
		return errChanged
	}
	return err
}

// descend opens a folder beneath root, following no link.
func descend(root *workspace.Dir, rel string, folders workspace.Folders) (*workspace.Dir, error) {
	dir, err := root.Descend(rel, folders)
	return dir, coded(err)
}

// spot is a workspace.Spot that takes part in a plan's steps, and whose failures have codes.
type spot workspace.Spot

// in runs do in the folder that holds the spot.
func (s spot) in(do func(dir *workspace.Dir, name string) error) error {
	return coded(workspace.Spot(s).In(workspace.Existing, do))
}

func (s spot) stat() (workspace.Info, error) {
	info, err := workspace.Spot(s).Stat()
	return info, coded(err)
}

// read copies the file to w, and returns its description and hash.
func (s spot) read(w io.Writer) (workspace.Info, events.Hash, error) {
	info, hash, err := workspace.Spot(s).Read(w, workspace.Whole)
	return info, hash, coded(err)
}

// holds reports whether the spot has a step's content.
func (s spot) holds(step *events.HygieneStep) bool {
	_, hash, err := s.read(io.Discard)
	return err == nil && hash == step.Hash
}

var errChanged = &Error{SourceChanged, "it has changed since it was planned"}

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
	return s.in(func(dir *workspace.Dir, name string) error {
		before, hash, err := dir.Read(name, io.Discard, workspace.Whole)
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
func (s spot) place(step *events.HygieneStep, temp string, fill func(io.Writer) error) error {
	like := &workspace.Info{Mode: step.Mode, Mtime: step.Mtime}
	return coded(workspace.Spot(s).Place(workspace.LikeParent, temp, like, func(w io.Writer) (events.Hash, error) { return step.Hash, fill(w) }))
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
	dir, err := descend(root, rel, workspace.LikeParent)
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
