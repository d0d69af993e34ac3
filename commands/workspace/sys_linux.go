package workspace

import "golang.org/x/sys/unix"

func renameNoReplace(dir int, from, to string) error {
	return unix.Renameat2(dir, from, dir, to, unix.RENAME_NOREPLACE)
}

const zfsMagic = 0x2fc12fc1

// StampsFolders reports whether d is on a file system that is known to change
// a folder's times whenever it gains or loses a name. Network and FUSE ones may not.
func (d *Dir) StampsFolders() bool {
	var st unix.Statfs_t
	if unix.Fstatfs(d.fd, &st) != nil {
		return false
	}
	switch uint32(st.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC, unix.TMPFS_MAGIC, zfsMagic:
		return true
	}
	return false
}
