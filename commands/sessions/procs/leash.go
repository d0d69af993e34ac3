package procs

import (
	"errors"
	"io/fs"
	"os"

	"wakebook/journal/disk"
)

// Leash is the path of an empty file that shows whether a child still runs, even if its parent was killed.
type Leash string

// Open returns the file, to be the child's standard input. The caller closes it.
func (l Leash) Open() (*os.File, error) {
	f, err := os.OpenFile(string(l), os.O_RDWR|os.O_CREATE, disk.FileMode) // on Windows, disk.Open would let Free remove it
	if err != nil {
		return nil, err
	}
	if err := hold(f); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// Free reports whether no process has the file any more.
func (l Leash) Free() bool {
	if disk.Held(string(l)) {
		return false
	}
	err := os.Remove(string(l))
	return err == nil || errors.Is(err, fs.ErrNotExist)
}
