//go:build !darwin

package disk

import "os"

// SyncAhead is Sync for one of many files, if a real sync on the same disk will follow. Only macOS has a cheaper way.
func SyncAhead(f *os.File) error { return f.Sync() }
