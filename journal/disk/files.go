// Package disk holds the delicate file steps that every writer shares: durable
// replacement, folder syncs, locks between processes, and checksums.
package disk

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Modes of everything in the store.
const (
	DirMode  = 0o700
	FileMode = 0o600
)

// TempSuffix ends the name of a file that is still being written.
const TempSuffix = ".tmp"

// Replace gives path the content that write produces. Readers see the old file
// or the new one, and once it returns the new one survives a power failure.
func Replace(path string, write func(io.Writer) error) error {
	err := replace(path, func(f *os.File) error {
		if err := write(f); err != nil {
			return err
		}
		return f.Sync()
	}, Rename)
	if err != nil {
		return err
	}
	return SyncDir(filepath.Dir(path))
}

// ReplaceCache is Replace without the syncs, for files that can be rebuilt and
// that carry their own checksum. It makes the folder if it is missing.
func ReplaceCache(path string, write func(io.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(path), DirMode); err != nil {
		return err
	}
	return replace(path, func(f *os.File) error { return write(f) }, renameUnflushed)
}

// Bytes adapts data for Replace.
func Bytes(data []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}

func replace(path string, write func(*os.File) error, rename func(from, to string) error) error {
	f, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*"+TempSuffix)
	if err != nil {
		return err
	}
	if err = errors.Join(write(f), f.Close()); err == nil {
		err = rename(f.Name(), path)
	}
	if err != nil {
		_ = os.Remove(f.Name())
	}
	return err
}

// RemoveTemps removes what killed calls of Replace left beside path. The
// caller holds a lock that keeps others from replacing it.
func RemoveTemps(path string) {
	dir, name := filepath.Split(path)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), name+".") && strings.HasSuffix(entry.Name(), TempSuffix) {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

// RemoveAll removes a file or folder for good: a power failure does not bring it back.
func RemoveAll(path string) error {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err := os.RemoveAll(path); err != nil {
		return err
	}
	return SyncDir(filepath.Dir(path))
}

// MakeDir creates a private folder and any missing parents, durably.
func MakeDir(path string) error {
	err := os.Mkdir(path, DirMode)
	if parent := filepath.Dir(path); errors.Is(err, fs.ErrNotExist) && parent != path {
		if err = MakeDir(parent); err == nil {
			err = os.Mkdir(path, DirMode)
		}
	}
	switch {
	case errors.Is(err, fs.ErrExist):
		return nil
	case err != nil:
		return err
	}
	return SyncDir(filepath.Dir(path))
}

// ReadFile is os.ReadFile for a file that another process may replace or remove meanwhile, which on Windows that would prevent.
func ReadFile(path string) ([]byte, error) {
	f, err := Open(path, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, _, err := ReadFrom(f, 0)
	return data, err
}

// ReadFrom returns the bytes of f from offset to its present end, and its size.
func ReadFrom(f *os.File, offset int64) (data []byte, size int64, err error) {
	info, err := f.Stat()
	if err != nil || info.Size() <= offset {
		if err == nil {
			size = info.Size()
		}
		return nil, size, err
	}
	data = make([]byte, info.Size()-offset)
	n, err := f.ReadAt(data, offset)
	if errors.Is(err, io.EOF) { // cut short meanwhile
		err = nil
	}
	return data[:n], offset + int64(n), err
}
