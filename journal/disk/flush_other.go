//go:build !linux

package disk

import (
	"errors"
	"os"
)

// CanSyncAll says whether SyncAll works on this system.
const CanSyncAll = false

// SyncAll is for Linux; here each file must be synced by itself.
func SyncAll(*os.File) error { return errors.ErrUnsupported }

// StartFlush is a hint that only Linux takes.
func StartFlush(*os.File, int64, int64) {}
