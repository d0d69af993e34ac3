package workspace

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"syscall"

	"wakebook/events"
)

// Why a Spot could not be reached, read or written.
var (
	ErrEscape   = errors.New("the path leads out of its folder")
	ErrLink     = errors.New("links are never followed")
	ErrChanged  = errors.New("it changed meanwhile")
	ErrReadBack = errors.New("the copy did not read back as it was written")
)

// Folders says what becomes of the folders that are missing on the way to a Spot.
type Folders int

// The values of Folders.
const (
	Existing   Folders = iota // none is made
	Private                   // they are made for their owner alone
	LikeParent                // each is made in its parent's mode
)

// Descend opens a slash-separated folder beneath d, following no link.
func (d *Dir) Descend(rel string, folders Folders) (*Dir, error) {
	dir, err := d.Sub(".")
	for name := range strings.SplitSeq(rel, "/") {
		if err != nil || name == "." {
			break
		}
		parent := dir
		dir, err = parent.enter(name, folders)
		parent.Close()
	}
	return dir, err
}

func (d *Dir) enter(name string, folders Folders) (*Dir, error) {
	info, err := d.Lstat(name)
	switch {
	case name == ".." || name == "":
		return nil, ErrEscape
	case err == nil && info.Kind == events.Link:
		return nil, fmt.Errorf("the folder %q is a link, and %w", name, ErrLink)
	case folders != Existing && errors.Is(err, fs.ErrNotExist):
		if info, err = d.Lstat("."); err == nil {
			err = d.Mkdir(name)
		}
		if err == nil && folders == LikeParent {
			_ = d.Chmod(name, info.Mode&0o2777|0o700) // not every file system has modes
		}
		if err == nil {
			err = d.Sync()
		}
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
	}
	return d.Sub(name)
}

// Whole is the limit that reads all of a file.
const Whole = 1 << 62

// Read copies up to limit bytes of a regular file in d to w. It returns the file's
// description and the hash of those bytes, and fails if the file changes meanwhile.
func (d *Dir) Read(name string, w io.Writer, limit int64) (info Info, hash events.Hash, err error) {
	switch info, err = d.Lstat(name); {
	case err != nil:
		return info, hash, err
	case info.Kind == events.Link:
		return info, hash, fmt.Errorf("%q is a link, and %w", name, ErrLink)
	case info.Kind != events.File:
		return info, hash, fmt.Errorf("it is not a regular file, or %w", ErrChanged)
	}
	f, err := d.Open(name)
	if err != nil {
		return info, hash, err
	}
	defer f.Close()
	sum, size := sha256.New(), min(info.Size, limit)
	n, err := io.CopyBuffer(io.MultiWriter(sum, w), io.LimitReader(f, size), make([]byte, min(size+1, 256<<10)))
	if err != nil {
		return info, hash, err
	}
	if after, err := FileInfo(f); err != nil || n != size || after.Kind != events.File || after.Size != info.Size || after.Mtime != info.Mtime {
		return info, hash, ErrChanged
	}
	return info, events.Hash(sum.Sum(nil)), nil
}

// Spot is a file's slash-separated path beneath an open folder. No link on the way is ever followed.
type Spot struct {
	Root *Dir // nil if there is no such folder
	Path string
}

// In runs do in the folder that holds the spot.
func (s Spot) In(folders Folders, do func(dir *Dir, name string) error) error {
	if s.Root == nil {
		return fs.ErrNotExist
	}
	dir, err := s.Root.Descend(path.Dir(s.Path), folders)
	if err != nil {
		return err
	}
	defer dir.Close()
	return do(dir, path.Base(s.Path))
}

// Stat describes what is at the spot.
func (s Spot) Stat() (info Info, err error) {
	err = s.In(Existing, func(dir *Dir, name string) (err error) {
		info, err = dir.Lstat(name)
		return err
	})
	return info, err
}

// Read is Dir.Read for the spot's file.
func (s Spot) Read(w io.Writer, limit int64) (info Info, hash events.Hash, err error) {
	err = s.In(Existing, func(dir *Dir, name string) (err error) {
		info, hash, err = dir.Read(name, w, limit)
		return err
	})
	return info, hash, err
}

// Place gives the spot, which must be free, the content that fill writes, whose hash fill returns. The file is
// called temp until it is whole, read back and on disk. With like it gets that mode and time, and otherwise is private.
func (s Spot) Place(folders Folders, temp string, like *Info, fill func(io.Writer) (events.Hash, error)) error {
	return s.In(folders, func(dir *Dir, name string) error {
		_ = dir.Remove(temp, false) // a killed command may have left it
		f, err := dir.Create(temp)
		if err != nil {
			return err
		}
		defer func() { _ = dir.Remove(temp, false) }() // it has gone, if all went well
		want, err := fill(f)
		if err == nil {
			if _, hash, failure := dir.Read(temp, io.Discard, Whole); failure != nil || hash != want {
				err = ErrReadBack
			}
		}
		if err == nil && like != nil {
			err = diskFailure(SetMode(f, like.Mode)) // not every file system has modes
		}
		if err == nil {
			err = f.Sync()
		}
		if err = errors.Join(err, f.Close()); err != nil {
			return err
		}
		if like != nil {
			_ = dir.SetMtime(temp, like.Mtime) // likewise
		}
		if err := dir.Rename(temp, name); err != nil {
			return err
		}
		return dir.Sync()
	})
}

// diskFailure returns err if the disk has failed or is full, and nil for what a file system merely cannot do.
func diskFailure(err error) error {
	if errors.Is(err, syscall.EIO) || errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return err
	}
	return nil
}
