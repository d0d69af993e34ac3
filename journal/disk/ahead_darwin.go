package disk

import (
	"os"

	"golang.org/x/sys/unix"
)

// CanSyncAhead says whether SyncAhead is any quicker than Sync on this system.
const CanSyncAhead = true

// SyncAhead is Sync for one of many files, if a real sync on the same disk will follow. It orders f before
// later writes. Sync is F_FULLFSYNC here, which waits for the drive's whole queue, so that one covers them all.
func SyncAhead(f *os.File) error {
	if barrier(f) {
		return nil
	}
	return f.Sync() // not every file system has barriers
}

// SyncDirAhead is SyncAhead for a folder that is open.
func SyncDirAhead(f *os.File) error {
	if barrier(f) {
		return nil
	}
	return SyncOpenDir(f)
}

func barrier(f *os.File) bool {
	_, err := unix.FcntlInt(f.Fd(), unix.F_BARRIERFSYNC, 0)
	return err == nil
}
