package disk

import (
	"os"

	"golang.org/x/sys/windows"
)

// SyncDir does nothing: Windows cannot sync a folder, and NTFS journals names itself.
func SyncDir(string) error { return nil }

// Free returns the bytes that this user may still write on the disk that holds path.
func Free(path string) (int64, error) {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return 0, err
	}
	var free uint64
	if err := windows.GetDiskFreeSpaceEx(name, &free, nil, nil); err != nil {
		return 0, &os.PathError{Op: "GetDiskFreeSpaceEx", Path: path, Err: err}
	}
	return int64(free), nil
}
