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
