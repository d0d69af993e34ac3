package disk

import (
	"os"

	"golang.org/x/sys/unix"
)

// SyncAhead is Sync for one of many files, if a real sync on the same disk will follow. It orders f before
// later writes. Sync is F_FULLFSYNC here, which waits for the drive's whole queue, so that one covers them all.
func SyncAhead(f *os.File) error {
	if _, err := unix.FcntlInt(f.Fd(), unix.F_BARRIERFSYNC, 0); err == nil {
		return nil
	}
	return f.Sync() // not every file system has barriers
}
