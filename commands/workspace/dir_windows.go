package workspace

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/windows"

	"wakebook/events"
	"wakebook/journal/disk"
)

// Dir is an open folder. Its methods take one name, never a path, and do not
// follow a link or junction of that name. They are safe for concurrent use.
//
// The handle does not share deletion, so while it is open the folder cannot be
// renamed or swapped for a link, and its path stays true.
type Dir struct {
	path   string
	handle windows.Handle
}

// Gone reports whether err means that what was asked for is not there, or is no longer of that kind.
func Gone(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, windows.ERROR_DIRECTORY)
}

const shareAll = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE

func pathError(op, path string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: path, Err: err}
}

// openHandle opens a file or folder, or a link itself.
func openHandle(path string, access, share uint32) (windows.Handle, error) {
	return createFile(path, access, share, windows.FILE_FLAG_BACKUP_SEMANTICS|windows.FILE_FLAG_OPEN_REPARSE_POINT)
}

func createFile(path string, access, share, flags uint32) (h windows.Handle, err error) {
	name, err := windows.UTF16PtrFromString(path)
	if err == nil {
		h, err = windows.CreateFile(name, access, share, nil, windows.OPEN_EXISTING, flags, 0)
	}
	return h, pathError("open", path, err)
}

// OpenDir opens the folder at an absolute path.
func OpenDir(path string) (*Dir, error) {
	// The extended form allows long paths, and names that end in a dot or space.
	if !strings.HasPrefix(path, `\\?\`) {
		path = filepath.Clean(path) // that form takes a slash or ".." as part of a name
		if share, ok := strings.CutPrefix(path, `\\`); ok {
			path = `UNC\` + share
		}
		path = `\\?\` + path
	}
	h, err := openHandle(path, windows.GENERIC_READ, shareAll&^windows.FILE_SHARE_DELETE)
	if err != nil {
		return nil, err
	}
	if info, err := handleInfo(h); err != nil || info.Kind != events.Dir {
		_ = windows.CloseHandle(h)
		return nil, pathError("open", path, cmp.Or(err, error(windows.ERROR_DIRECTORY)))
	}
	return &Dir{path: path, handle: h}, nil
}

func (d *Dir) join(name string) string {
	if name == "." {
		return d.path
	}
	if strings.ContainsAny(name, `\/:`) || name == ".." {
		name = "<" // not a valid name, rather than a way out of the folder
	}
	return strings.TrimSuffix(d.path, `\`) + `\` + name
}

// Sub opens a folder in d.
func (d *Dir) Sub(name string) (*Dir, error) { return OpenDir(d.join(name)) }

// Close releases d.
func (d *Dir) Close() { _ = windows.CloseHandle(d.handle) }

// Names lists d, sorted.
func (d *Dir) Names() ([]string, error) { return readNames(os.Open(d.path)) }

// Lstat describes a name in d, or with "." d itself.
func (d *Dir) Lstat(name string) (Info, error) {
	h, err := openHandle(d.join(name), windows.FILE_READ_ATTRIBUTES, shareAll)
	if err != nil {
		return Info{}, err
	}
	defer func() { _ = windows.CloseHandle(h) }()
	return handleInfo(h)
}

// FileInfo describes an open file.
func FileInfo(f *os.File) (Info, error) { return handleInfo(windows.Handle(f.Fd())) }

// Open opens a file for reading, without keeping anyone from deleting it.
func (d *Dir) Open(name string) (*os.File, error) {
	path := d.join(name)
	h, err := openHandle(path, windows.GENERIC_READ, shareAll)
	if err == nil {
		h, err = throughFilter(h, path)
	}
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(h), path), nil
}

// Create makes a file that did not exist.
func (d *Dir) Create(name string) (*os.File, error) {
	return os.OpenFile(d.join(name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
}

// Readlink returns where a link points.
func (d *Dir) Readlink(name string) (string, error) {
	target, err := os.Readlink(d.join(name))
	return filepath.ToSlash(target), err
}

// Mkdir makes a folder.
func (d *Dir) Mkdir(name string) error { return os.Mkdir(d.join(name), 0o700) }

// Symlink makes a link of the sort that Info.Link gave. Its target need not exist yet.
func (d *Dir) Symlink(target, name string, sort uint32) error {
	err := makeLink(filepath.FromSlash(target), d.join(name), sort)
	if errors.Is(err, windows.ERROR_PRIVILEGE_NOT_HELD) {
		err = errors.New("making a symbolic link needs Developer Mode or an administrator's rights")
	}
	return pathError("symlink", name, err)
}

// Remove removes a file or link, or else an empty folder.
func (d *Dir) Remove(name string, isDir bool) error {
	path, err := windows.UTF16PtrFromString(d.join(name))
	if err != nil {
		return pathError("remove", name, err)
	}
	info, err := d.Lstat(name)
	remove := windows.DeleteFile
	switch {
	case err != nil:
		return err
	case isDir && info.Kind != events.Dir:
		return pathError("remove", name, windows.ERROR_DIRECTORY)
	case !isDir && info.Kind == events.Dir:
		return pathError("remove", name, syscall.EISDIR)
	case isDir || info.Link != 0:
		remove = windows.RemoveDirectory
	}
	return pathError("remove", name, unprotected(path, func() error {
		return disk.Patiently(func() error { return remove(path) })
	}))
}

// unprotected removes or replaces a path, which being read-only would prevent. If that fails, it stays read-only.
func unprotected(path *uint16, step func() error) error {
	was, err := windows.GetFileAttributes(path)
	if err != nil || was&windows.FILE_ATTRIBUTE_READONLY == 0 {
		return step()
	}
	_ = windows.SetFileAttributes(path, was&^windows.FILE_ATTRIBUTE_READONLY|windows.FILE_ATTRIBUTE_NORMAL) // or else the step says why
	if err = step(); err != nil {
		_ = windows.SetFileAttributes(path, was)
	}
	return err
}

// Replace renames from to a name that may exist.
func (d *Dir) Replace(from, to string) error {
	path, err := windows.UTF16PtrFromString(d.join(to))
	if err != nil {
		return pathError("rename", to, err)
	}
	if info, _ := d.Lstat(to); info.Link != 0 { // nothing can be renamed over a link to a folder
		if _, err := d.Lstat(from); err != nil {
			return err
		}
		if err := d.Remove(to, false); err != nil {
			return err
		}
	}
	return unprotected(path, func() error { return disk.Rename(d.join(from), d.join(to)) })
}

// Rename renames from to a name that must not exist.
func (d *Dir) Rename(from, to string) error {
	old, oldErr := windows.UTF16PtrFromString(d.join(from))
	path, err := windows.UTF16PtrFromString(d.join(to))
	if err = cmp.Or(oldErr, err); err == nil {
		err = disk.Patiently(func() error { return windows.MoveFileEx(old, path, 0) })
	}
	return pathError("rename", to, err)
}

// SetMode makes an open file read-only or not, which is all that a mode means here.
func SetMode(f *os.File, mode uint32) error { return f.Chmod(fs.FileMode(mode).Perm()) }

// Chmod is SetMode for a name in d.
func (d *Dir) Chmod(name string, mode uint32) error {
	if info, err := d.Lstat(name); err != nil || info.Kind != events.File {
		return err
	}
	return os.Chmod(d.join(name), fs.FileMode(mode).Perm())
}

// SetMtime sets when a name in d was last modified.
func (d *Dir) SetMtime(name string, mtime int64) error {
	h, err := openHandle(d.join(name), windows.FILE_WRITE_ATTRIBUTES, shareAll)
	if err != nil {
		return err
	}
	defer func() { _ = windows.CloseHandle(h) }()
	t := windows.NsecToFiletime(mtime)
	return os.NewSyscallError("SetFileTime", windows.SetFileTime(h, nil, nil, &t))
}

// Sync makes the names in d durable, where Windows will.
func (d *Dir) Sync() error { return disk.SyncDir(d.path) }

// StampsFolders reports whether a folder's times show that its names are unchanged. Here they are not relied on.
func (d *Dir) StampsFolders() bool { return false }
