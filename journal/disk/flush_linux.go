package disk

import (
	"os"

	"golang.org/x/sys/unix"
)

// CanSyncAll says whether SyncAll works on this system.
const CanSyncAll = true

// SyncAll makes everything on the file system that holds f durable, which for
// many small files is far quicker than syncing each.
func SyncAll(f *os.File) error { return os.NewSyscallError("syncfs", unix.Syncfs(int(f.Fd()))) }

// StartFlush begins writing part of f to disk, so that a later Sync has less to wait for.
func StartFlush(f *os.File, offset, length int64) {
	_ = unix.SyncFileRange(int(f.Fd()), offset, length, unix.SYNC_FILE_RANGE_WRITE)
}

// renameUnflushed is os.Rename for a file that need not be durable. A rename over an existing
// file makes ext4 flush the new one, which the next sync of the journal would have to wait for.
// Removing the old one first would leave a moment with neither, and send a reader to rebuild it.
func renameUnflushed(from, to string) error {
	if unix.Renameat2(unix.AT_FDCWD, from, unix.AT_FDCWD, to, unix.RENAME_EXCHANGE) != nil {
		return os.Rename(from, to) // there is no old one, or the file system cannot exchange
	}
	_ = os.Remove(from) // it is now a temporary file like any that a kill leaves
	return nil
}
