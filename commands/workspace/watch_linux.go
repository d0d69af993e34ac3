package workspace

import (
	"strconv"

	"golang.org/x/sys/unix"
)

// Path returns a path that leads to a name in d for as long as d is open, wherever d is moved.
func (d *Dir) Path(name string) string { return "/proc/self/fd/" + strconv.Itoa(d.fd) + "/" + name }

// ReportsChanges reports whether d is on a file system whose every change passes through this kernel's
// inotify, under the name that a listing gives. That rules out networks, FUSE, overlays, ZFS with its
// rollbacks, and folders that ignore case.
func (d *Dir) ReportsChanges() bool {
	const casefold = 0x40000000 // FS_CASEFOLD_FL
	var st unix.Statfs_t
	if flags, _ := unix.IoctlGetUint32(d.fd, unix.FS_IOC_GETFLAGS); flags&casefold != 0 || unix.Fstatfs(d.fd, &st) != nil {
		return false
	}
	switch uint32(st.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC, unix.TMPFS_MAGIC:
		return true
	}
	return false
}
