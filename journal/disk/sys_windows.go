package disk

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/windows"
)

const shareAll = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE

// patience is about how long a step waits for a file that another program has open.
// Virus scanners and indexers open each new file for a moment.
const patience = time.Second

// Patiently repeats step for as long as another program's open file may be what makes it fail.
// Windows calls that a sharing violation or, for a rename, denied access.
func Patiently(step func() error) error {
	return repeat(step, windows.ERROR_SHARING_VIOLATION, windows.ERROR_ACCESS_DENIED)
}

func repeat(step func() error, passing ...windows.Errno) error {
	for pause := time.Millisecond; ; pause *= 2 {
		err := step()
		if errno, _ := errors.AsType[windows.Errno](err); !slices.Contains(passing, errno) || pause > patience {
			return err
		}
		time.Sleep(pause)
	}
}

// Open is os.OpenFile for a regular file of the store. Unlike that, it lets
// other processes remove or replace the file while it is open.
func Open(path string, flag int) (*os.File, error) {
	access := uint32(windows.GENERIC_READ)
	switch flag & (os.O_WRONLY | os.O_RDWR) {
	case os.O_WRONLY:
		access = windows.FILE_GENERIC_WRITE | windows.FILE_READ_ATTRIBUTES
	case os.O_RDWR:
		access |= windows.FILE_GENERIC_WRITE
	}
	if flag&os.O_APPEND != 0 {
		access &^= windows.FILE_WRITE_DATA // what is left writes only at the end
	}
	disposition := uint32(windows.OPEN_EXISTING)
	switch flag & (os.O_CREATE | os.O_EXCL | os.O_TRUNC) {
	case os.O_CREATE:
		disposition = windows.OPEN_ALWAYS
	case os.O_CREATE | os.O_EXCL, os.O_CREATE | os.O_EXCL | os.O_TRUNC:
		disposition = windows.CREATE_NEW
	case os.O_CREATE | os.O_TRUNC:
		disposition = windows.CREATE_ALWAYS
	case os.O_TRUNC:
		disposition = windows.TRUNCATE_EXISTING
	}
	var h windows.Handle
	name, err := windows.UTF16PtrFromString(path)
	if err == nil {
		err = repeat(func() (err error) {
			h, err = windows.CreateFile(name, access, shareAll, nil, disposition, windows.FILE_ATTRIBUTE_NORMAL, 0)
			return err
		}, windows.ERROR_SHARING_VIOLATION)
	}
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(h), path), nil
}

// Rename is os.Rename that outlasts a brief reader, and on NTFS replaces a file that Open has open.
func Rename(from, to string) error { return Patiently(func() error { return renameOver(from, to) }) }

// RenameOverMapped is Rename for a target that this process may still have mapped. Such
// a file can be moved but not replaced, so it is left for a later RemoveTemps.
func RenameOverMapped(from, to string) error {
	if renameOver(from, to) == nil {
		return nil
	}
	_ = os.Rename(to, to+"."+rand.Text()+TempSuffix) // or else the next step says why
	return Rename(from, to)
}

// renameOver falls back on the rename of os.Root, which asks for POSIX semantics. MoveFileEx replaces no open file.
func renameOver(from, to string) error {
	err := os.Rename(from, to)
	plain := strings.TrimRight(from, ". ") == from && strings.TrimRight(to, ". ") == to // or a Root would take it for another name
	if dir := filepath.Dir(to); errors.Is(err, windows.ERROR_ACCESS_DENIED) && plain && dir == filepath.Dir(from) {
		if root, failure := os.OpenRoot(dir); failure == nil {
			defer root.Close()
			if root.Rename(filepath.Base(from), filepath.Base(to)) == nil {
				return nil
			}
		}
	}
	return err
}

// renameUnflushed is for caches, which are not worth waiting for.
func renameUnflushed(from, to string) error {
	err := renameOver(from, to)
	if err != nil && os.Remove(to) == nil { // other file systems may remove an open file that they will not replace
		return os.Rename(from, to)
	}
	return err
}

// SyncDir asks for the names in a folder to be made durable. Windows does not
// promise that a folder can be flushed, so a refusal is no error.
func SyncDir(path string) error {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return err
	}
	if h, err := windows.CreateFile(name, windows.GENERIC_WRITE, shareAll, nil, windows.OPEN_EXISTING, windows.FILE_FLAG_BACKUP_SEMANTICS, 0); err == nil {
		_ = windows.FlushFileBuffers(h)
		_ = windows.CloseHandle(h)
	}
	return nil
}

// Space returns the bytes that this user may still write on the disk that holds path, and its size.
func Space(path string) (free, total int64, err error) {
	name, err := windows.UTF16PtrFromString(path + `\`) // a share must end in one
	if err != nil {
		return 0, 0, err
	}
	var available, size uint64
	if err := windows.GetDiskFreeSpaceEx(name, &available, &size, nil); err != nil {
		return 0, 0, &os.PathError{Op: "GetDiskFreeSpaceEx", Path: path, Err: err}
	}
	return int64(available), int64(size), nil
}
