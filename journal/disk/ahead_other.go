//go:build !darwin

package disk

import (
	"errors"
	"os"
)

// CanSyncAhead says whether SyncAhead is any quicker than Sync on this system.
const CanSyncAhead = false

// SyncDirAhead is for macOS; here each folder must be synced by itself.
func SyncDirAhead(*os.File) error { return errors.ErrUnsupported }

// SyncAhead is Sync for one of many files, if a real sync on the same disk will follow. Only macOS has a cheaper way.
func SyncAhead(f *os.File) error { return f.Sync() }
