package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/windows"

	"wakebook/events"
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

func openHandle(path string, access, share uint32) (windows.Handle, error) {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return 0, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	h, err := windows.CreateFile(name, access, share, nil, windows.OPEN_EXISTING,
		windows.FILE_FLAG_BACKUP_SEMANTICS|windows.FILE_FLAG_OPEN_REPARSE_POINT, 0)
	if err != nil {
		return 0, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return h, nil
}

// OpenDir opens the folder at an absolute path.
func OpenDir(path string) (*Dir, error) {
	// The extended form allows long paths, and names that end in a dot or space.
	if !strings.HasPrefix(path, `\\?\`) {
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
		return nil, &fs.PathError{Op: "open", Path: path, Err: errors.Join(err, windows.ERROR_DIRECTORY)}
	}
	return &Dir{path: path, handle: h}, nil
}

func (d *Dir) join(name string) string {
	if name == "." {
		return d.path
	}
	if strings.ContainsAny(name, `\:`) {
		name = "<" // not a valid name, rather than a way out of the folder
	}
	return strings.TrimSuffix(d.path, `\`) + `\` + name
}

// Sub opens a folder in d.
func (d *Dir) Sub(name string) (*Dir, error) { return OpenDir(d.join(name)) }

// Close releases d.
func (d *Dir) Close() { _ = windows.CloseHandle(d.handle) }

// Names lists d, sorted.
func (d *Dir) Names() ([]string, error) {
	f, err := os.Open(d.path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	names, err := f.Readdirnames(-1)
	slices.Sort(names)
	return names, err
}

func handleInfo(h windows.Handle) (Info, error) {
	var file windows.ByHandleFileInformation
	var basic struct { // FILE_BASIC_INFO
		created, read, written, changed windows.Filetime
		attributes, _                   uint32
	}
	var tag struct{ attributes, reparse uint32 } // FILE_ATTRIBUTE_TAG_INFO
	err := errors.Join(
		windows.GetFileInformationByHandle(h, &file),
		windows.GetFileInformationByHandleEx(h, windows.FileBasicInfo, (*byte)(unsafe.Pointer(&basic)), uint32(unsafe.Sizeof(basic))),
	)
	if err == nil && file.FileAttributes&windows.FILE_ATTRIBUTE_REPARSE_POINT != 0 {
		err = windows.GetFileInformationByHandleEx(h, windows.FileAttributeTagInfo, (*byte)(unsafe.Pointer(&tag)), uint32(unsafe.Sizeof(tag)))
	}
	info := Info{
		Kind: events.File, Mode: 0o666,
		Size:  int64(file.FileSizeHigh)<<32 | int64(file.FileSizeLow),
		Mtime: basic.written.Nanoseconds(), Ctime: basic.changed.Nanoseconds(),
		Inode: uint64(file.FileIndexHigh)<<32 | uint64(file.FileIndexLow), Device: uint64(file.VolumeSerialNumber),
	}
	if basic.changed == (windows.Filetime{}) { // FAT keeps no such time
		info.Ctime = info.Mtime
	}
	switch {
	case tag.reparse == windows.IO_REPARSE_TAG_SYMLINK || tag.reparse == windows.IO_REPARSE_TAG_MOUNT_POINT:
		info.Kind = events.Link
	case file.FileAttributes&windows.FILE_ATTRIBUTE_DIRECTORY != 0:
		info.Kind, info.Mode = events.Dir, 0o777
	case file.FileAttributes&windows.FILE_ATTRIBUTE_READONLY != 0:
		info.Mode = 0o444
	}
	return info, err
}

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
	h, err := openHandle(d.join(name), windows.GENERIC_READ, shareAll)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(h), d.join(name)), nil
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

// Symlink makes a link.
func (d *Dir) Symlink(target, name string) error { return os.Symlink(target, d.join(name)) }

// Remove removes a file or link, or else an empty folder.
func (d *Dir) Remove(name string, _ bool) error { return os.Remove(d.join(name)) }

// Replace renames from to a name that may exist.
func (d *Dir) Replace(from, to string) error {
	if info, err := d.Lstat(to); err == nil && info.Kind == events.File && info.Mode&0o200 == 0 {
		_ = d.Chmod(to, 0o666) // a read-only file cannot be replaced
	} else if err == nil && info.Kind == events.Link {
		_ = d.Remove(to, false) // nor can a link to a folder
	}
	return os.Rename(d.join(from), d.join(to))
}

// Rename renames from to a name that must not exist.
func (d *Dir) Rename(from, to string) error { return renameIfAbsent(d, from, to) }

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

// Sync does nothing: Windows cannot sync a folder.
func (d *Dir) Sync() error { return nil }

// StampsFolders reports whether a folder's times show that its names are unchanged. Here they are not relied on.
func (d *Dir) StampsFolders() bool { return false }
