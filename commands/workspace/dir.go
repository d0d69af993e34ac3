// Package workspace knows where a workspace is, what git says of it, and how
// to walk and change it without ever following a link.
package workspace

import (
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"wakebook/events"
)

// Info is what the file system says of a path. Times are in nanoseconds since the Unix epoch.
type Info struct {
	Kind   events.Kind
	Mode   uint32
	Size   int64
	Mtime  int64
	Ctime  int64
	Inode  uint64
	Device uint64
	Owner  uint32 // 0 on Windows
	Shared bool   // it has other names too, if that is known
	Link   uint32 // for a link on Windows, FolderLink or Junction if it is one
}

// The sorts of link that Windows tells from a link to a file. A point keeps them as the link's mode, so the values are fixed.
const (
	FolderLink = 1
	Junction   = 2
)

// Settled reports whether any later change must move Ctime, given that the file system was asked after
// the given time. A change within the same tick of its clock would not show.
func (i Info) Settled(asked int64) bool {
	tick := 20 * time.Millisecond
	if i.Ctime%int64(10*time.Millisecond) == 0 {
		tick = 2 * time.Second
	}
	return i.Ctime < asked-int64(tick)
}

// readNames lists and closes a folder that has just been opened.
func readNames(f *os.File, err error) ([]string, error) {
	if err != nil {
		return nil, err
	}
	defer f.Close()
	names, err := f.Readdirnames(-1)
	slices.Sort(names)
	return slices.Compact(names), err
}

// RemoveAll removes a name in d and everything beneath it.
func (d *Dir) RemoveAll(name string) error {
	sub, err := d.Sub(name)
	if err == nil {
		var names []string
		names, err = sub.Names()
		for _, child := range names {
			err = errors.Join(err, sub.RemoveAll(child))
		}
		sub.Close() // Windows does not remove a folder that is open
		if err != nil {
			return err
		}
	}
	if err := d.Remove(name, sub != nil); !Gone(err) {
		return err
	}
	return nil
}

// Cursor opens folders beneath a root, one name at a time, and keeps the way to
// the last one open. Visiting paths in order therefore opens each folder once.
type Cursor struct {
	root  *Dir
	path  string
	names []string
	dirs  []*Dir
}

// NewCursor returns a Cursor beneath root, which stays the caller's to close.
func NewCursor(root *Dir) *Cursor { return &Cursor{root: root, path: "."} }

// At returns the folder at a relative, slash-separated path. It is good until
// the next call. If a link or file is in the way, the error satisfies Gone.
func (c *Cursor) At(path string) (*Dir, error) {
	if path != c.path {
		var names []string
		if path != "." {
			names = strings.Split(path, "/")
		}
		shared := 0
		for shared < min(len(names), len(c.names)) && names[shared] == c.names[shared] {
			shared++
		}
		c.keep(shared)
		for _, name := range names[shared:] {
			dir, err := c.top().Sub(name)
			if err != nil {
				return nil, err
			}
			c.names, c.dirs = append(c.names, name), append(c.dirs, dir)
		}
		c.path = path
	}
	return c.top(), nil
}

func (c *Cursor) top() *Dir {
	if len(c.dirs) == 0 {
		return c.root
	}
	return c.dirs[len(c.dirs)-1]
}

func (c *Cursor) keep(n int) {
	for _, dir := range c.dirs[n:] {
		dir.Close()
	}
	c.path, c.names, c.dirs = "", c.names[:n], c.dirs[:n]
}

// Close releases the folders that c opened. It may be used again.
func (c *Cursor) Close() { c.keep(0) }
