//go:build !linux && !windows

package disk

import "os"

func renameUnflushed(from, to string) error { return os.Rename(from, to) }
