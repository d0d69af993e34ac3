package workspace

import "golang.org/x/sys/unix"

func renameNoReplace(dir int, from, to string) error {
	return unix.RenameatxNp(dir, from, dir, to, unix.RENAME_EXCL)
}

// StampsFolders reports whether d is on a file system that is known to change
// a folder's times whenever it gains or loses a name. Network and FUSE ones may not.
func (d *Dir) StampsFolders() bool {
	var st unix.Statfs_t
	return unix.Fstatfs(d.fd, &st) == nil && unix.ByteSliceToString(st.Fstypename[:]) == "apfs"
}
