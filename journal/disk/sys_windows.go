package disk

import (
	"os"

	"golang.org/x/sys/windows"
)

// Open is os.OpenFile for a regular file of the store.
func Open(path string, flag int) (*os.File, error) { return os.OpenFile(path, flag, FileMode) }

// SyncDir does nothing: Windows cannot sync a folder, and NTFS journals names itself.
func SyncDir(string) error { return nil }

// Space returns the bytes that this user may still write on the disk that holds path, and its size.
func Space(path string) (free, total int64, err error) {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return 0, 0, err
	}
	var available, size uint64
	if err := windows.GetDiskFreeSpaceEx(name, &available, &size, nil); err != nil {
		return 0, 0, &os.PathError{Op: "GetDiskFreeSpaceEx", Path: path, Err: err}
	}
	return int64(available), int64(size), nil
}
