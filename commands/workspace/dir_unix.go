//go:build unix

package workspace

import (
	"errors"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"wakebook/events"
	"wakebook/journal/disk"
)

// Dir is an open folder. Its methods take one name, never a path, and do not
// follow a link of that name. They are safe for concurrent use, except Names.
type Dir struct{ fd int }

// Gone reports whether err means that what was asked for is not there, or is no longer of that kind.
func Gone(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP)
}

// call retries a system call that a signal interrupted, and names what failed.
func call(op, name string, try func() error) error {
	for {
		switch err := try(); {
		case err == nil:
			return nil
		case !errors.Is(err, unix.EINTR):
			return &fs.PathError{Op: op, Path: name, Err: err}
		}
	}
}

func openAt(dir int, name string, flags int, mode uint32) (fd int, err error) {
	err = call("open", name, func() (err error) {
		fd, err = unix.Openat(dir, name, flags|unix.O_CLOEXEC, mode)
		return err
	})
	return fd, err
}

func openDir(parent int, name string, flags int) (*Dir, error) {
	fd, err := openAt(parent, name, flags|unix.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	return &Dir{fd}, nil
}

// OpenDir opens the folder at an absolute path.
func OpenDir(path string) (*Dir, error) { return openDir(unix.AT_FDCWD, path, unix.O_NOFOLLOW) }

// Sub opens a folder in d.
func (d *Dir) Sub(name string) (*Dir, error) { return openDir(d.fd, name, unix.O_NOFOLLOW) }

// Close releases d.
func (d *Dir) Close() { _ = unix.Close(d.fd) }

var direntBuffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

// Names lists d, sorted. It works once for each time that d is opened.
func (d *Dir) Names() ([]string, error) {
	if runtime.GOOS == "darwin" { // where each call of ReadDirent reads the folder from its start
		return readNames(d.Open("."))
	}
	buf := direntBuffers.Get().(*[32 << 10]byte)
	defer direntBuffers.Put(buf)
	var names []string
	for {
		var n int
		err := call("readdir", ".", func() (err error) {
			n, err = unix.ReadDirent(d.fd, buf[:])
			return err
		})
		if err != nil || n == 0 {
			slices.Sort(names)
			return slices.Compact(names), err
		}
		_, _, names = unix.ParseDirent(buf[:n], -1, names)
	}
}

func infoOf(st *unix.Stat_t) Info {
	mode := uint32(st.Mode) //nolint:unconvert,nolintlint // 16 bits on macOS
	info := Info{Kind: events.Special, Mode: mode & 0o7777, Size: st.Size, Mtime: st.Mtim.Nano(), Ctime: st.Ctim.Nano(), Inode: st.Ino, Owner: st.Uid}
	info.Device = uint64(st.Dev) //nolint:unconvert,nolintlint // signed on macOS
	switch mode & unix.S_IFMT {
	case unix.S_IFREG:
		info.Kind, info.Shared = events.File, st.Nlink > 1
	case unix.S_IFDIR:
		info.Kind = events.Dir
	case unix.S_IFLNK:
		info.Kind = events.Link
	}
	return info
}

// Lstat describes a name in d, or with "." d itself.
func (d *Dir) Lstat(name string) (Info, error) {
	var st unix.Stat_t
	err := call("stat", name, func() error { return unix.Fstatat(d.fd, name, &st, unix.AT_SYMLINK_NOFOLLOW) })
	return infoOf(&st), err
}

// FileInfo describes an open file.
func FileInfo(f *os.File) (Info, error) {
	var st unix.Stat_t
	err := call("stat", f.Name(), func() error { return unix.Fstat(int(f.Fd()), &st) })
	return infoOf(&st), err
}

func (d *Dir) openFile(name string, flags int, mode uint32) (*os.File, error) {
	fd, err := openAt(d.fd, name, flags|unix.O_NOFOLLOW, mode)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), name), nil
}

// Open opens a file for reading. It does not wait if a pipe has taken the file's place.
func (d *Dir) Open(name string) (*os.File, error) {
	return d.openFile(name, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_NOCTTY, 0)
}

// Create makes a private file that did not exist.
func (d *Dir) Create(name string) (*os.File, error) {
	return d.openFile(name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, 0o600)
}

// Readlink returns where a link points.
func (d *Dir) Readlink(name string) (string, error) {
	for size := 256; ; size *= 4 {
		buf := make([]byte, size)
		var n int
		err := call("readlink", name, func() (err error) {
			n, err = unix.Readlinkat(d.fd, name, buf)
			return err
		})
		if err != nil || n < size {
			return string(buf[:max(n, 0)]), err
		}
	}
}

// Mkdir makes a private folder.
func (d *Dir) Mkdir(name string) error {
	return call("mkdir", name, func() error { return unix.Mkdirat(d.fd, name, 0o700) })
}

// Symlink makes a link. Only Windows has more than one sort.
func (d *Dir) Symlink(target, name string, _ uint32) error {
	return call("symlink", name, func() error { return unix.Symlinkat(target, d.fd, name) })
}

// Remove removes a file or link, or else an empty folder.
func (d *Dir) Remove(name string, isDir bool) error {
	flags := 0
	if isDir {
		flags = unix.AT_REMOVEDIR
	}
	return call("remove", name, func() error { return unix.Unlinkat(d.fd, name, flags) })
}

// Replace renames from to a name that may exist.
func (d *Dir) Replace(from, to string) error {
	return call("rename", to, func() error { return unix.Renameat(d.fd, from, d.fd, to) })
}

// Rename renames from to a name that must not exist.
func (d *Dir) Rename(from, to string) error {
	err := call("rename", to, func() error { return renameNoReplace(d.fd, from, to) })
	if errors.Is(err, unix.EINVAL) || errors.Is(err, errors.ErrUnsupported) { // not every file system can
		if _, err := d.Lstat(to); err == nil {
			return &fs.PathError{Op: "rename", Path: to, Err: fs.ErrExist}
		}
		return d.Replace(from, to)
	}
	return err
}

// SetMode sets the mode of an open file.
func SetMode(f *os.File, mode uint32) error {
	return call("chmod", f.Name(), func() error { return unix.Fchmod(int(f.Fd()), mode) })
}

// Chmod sets the mode of a file or folder in d, or with "." of d itself.
func (d *Dir) Chmod(name string, mode uint32) error {
	f, err := d.Open(name)
	if err != nil {
		return err
	}
	defer f.Close()
	return SetMode(f, mode)
}

// SetMtime sets when a name in d was last modified and read.
func (d *Dir) SetMtime(name string, mtime int64) error {
	t := unix.NsecToTimespec(mtime)
	return call("utimes", name, func() error {
		return unix.UtimesNanoAt(d.fd, name, []unix.Timespec{t, t}, unix.AT_SYMLINK_NOFOLLOW)
	})
}

// Sync makes the names in d durable.
func (d *Dir) Sync() error {
	f, err := d.Open(".")
	if err != nil {
		return err
	}
	defer f.Close()
	return disk.SyncOpenDir(f)
}
