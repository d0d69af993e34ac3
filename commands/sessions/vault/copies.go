package vault

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/journal"
	"wakebook/journal/disk"
)

// Shelf is a folder of sessions' copies. One rename moves a copy from one to another.
type Shelf string

// The shelves.
const (
	Archived Shelf = "archived"
	Recycled Shelf = "recycled"
	Pending  Shelf = "pending" // on its way from its host or to it; if that is interrupted, it goes back to the host
	staging  Shelf = "staging" // being written or removed, and of no use to anyone
)

// Copy is all of a session's files, as they were at one moment.
type Copy struct {
	Format    int       `json:"format"`
	Host      string    `json:"host"`
	Session   string    `json:"session"`
	Workspace Path      `json:"workspace"`
	Started   time.Time `json:"started"`
	Updated   time.Time `json:"updated"`
	Archived  bool      `json:"archived,omitempty"`
	Title     string    `json:"title,omitempty"` // if the host keeps it outside the files
	ForkOf    string    `json:"forkOf,omitempty"`
	Needs     []string  `json:"needs,omitempty"` // sessions without which the host cannot resume it
	// Standing is what the host's own registry had of it.
	Standing json.RawMessage `json:"standing,omitempty"`
	Logs     []Path          `json:"logs"`  // the session's own first, then its subagents'
	Files    []File          `json:"files"` // in the order in which they go back

	ID    string `json:"-"` // they sort by age
	Shelf Shelf  `json:"-"`
	j     *journal.Journal
}

func (c *Copy) dir() string { return c.j.Path("sessions", string(c.Shelf), c.ID) }

// At returns where the copy has a file.
func (c *Copy) At(name Path) Spot { return Spot{c.dir(), "data/" + string(name)} }

// Bytes returns the size of all its files.
func (c *Copy) Bytes() (n int64) {
	for _, f := range c.Files {
		n += f.Size
	}
	return n
}

// InHost returns the spot of a name in a host's folder. People move a whole top folder to another disk, so that may be a link.
func InHost(home, name string) Spot {
	top, rest, _ := strings.Cut(name, "/")
	return Spot{workspace.Resolve(filepath.Join(home, top)), rest}
}

// Copies returns the copies on some shelves, oldest first, and an error for each that cannot be read.
func Copies(j *journal.Journal, shelves ...Shelf) (copies []*Copy, problems []error) {
	for _, shelf := range shelves {
		entries, err := os.ReadDir(j.Path("sessions", string(shelf)))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			problems = append(problems, err)
		}
		for _, entry := range entries {
			if c := (&Copy{ID: entry.Name(), Shelf: shelf, j: j}); entry.IsDir() {
				if err := c.load(); err == nil {
					copies = append(copies, c)
				} else if _, moved := os.Lstat(c.dir()); moved == nil {
					problems = append(problems, fmt.Errorf("%s: %w", c.dir(), err))
				}
			}
		}
	}
	slices.SortFunc(copies, func(a, b *Copy) int { return strings.Compare(a.ID, b.ID) })
	return copies, problems
}

func (c *Copy) load() error {
	err := readRecord(filepath.Join(c.dir(), "manifest.json"), c)
	for i := range c.Files {
		err = errors.Join(err, c.Files[i].check())
	}
	if err == nil && (c.Session == "" || len(c.Logs) == 0 || slices.ContainsFunc(c.Logs, func(name Path) bool { return !local(string(name)) })) {
		return errors.New("its manifest names no session or no log")
	}
	return err
}

// Take copies the named files of a host's folder, verifies them, and puts the copy on a shelf.
func (c *Copy) Take(j *journal.Journal, shelf Shelf, home string, names []string) (err error) {
	c.Format, c.ID, c.Shelf, c.j = Format, events.NewID().String(), staging, j
	defer func() {
		if err != nil {
			_ = Tidy(j) // or else the next command does
		}
	}()
	if err := disk.MakeDir(c.dir()); err != nil {
		return err
	}
	for _, name := range names {
		file, err := transfer(InHost(home, name), c.At(Path(name)), nil, workspace.Private)
		if err != nil {
			return err
		}
		file.Path = Path(name)
		c.Files = append(c.Files, file)
	}
	if err := writeRecord(filepath.Join(c.dir(), "manifest.json"), c); err != nil {
		return err
	}
	return c.Move(shelf)
}

// Move puts the copy on another shelf.
func (c *Copy) Move(to Shelf) error {
	from, shelf := c.dir(), c.j.Path("sessions", string(to))
	if err := disk.MakeDir(shelf); err != nil {
		return err
	}
	if err := disk.Rename(from, filepath.Join(shelf, c.ID)); err != nil {
		return err
	}
	c.Shelf = to
	return errors.Join(disk.SyncDir(shelf), disk.SyncDir(filepath.Dir(from)))
}

// Drop destroys the copy.
func (c *Copy) Drop() error {
	if err := c.Move(staging); err != nil {
		return err
	}
	return disk.RemoveAll(c.dir())
}

// Tidy removes what was being written or removed when a command was killed.
func Tidy(j *journal.Journal) error {
	var err error
	entries, _ := os.ReadDir(j.Path("sessions", string(staging)))
	for _, entry := range entries {
		err = errors.Join(err, disk.RemoveAll(j.Path("sessions", string(staging), entry.Name())))
	}
	return errors.Join(err, disk.RemoveAll(j.Path("retained", string(staging))))
}

// Verify checks some of the copy's files.
func (c *Copy) Verify(files []File) error {
	for i := range files {
		if err := c.At(files[i].Path).Verify(&files[i]); err != nil {
			return err
		}
	}
	return nil
}

// Difference is how a host's folder stands to a copy.
type Difference struct {
	Missing []File   // the host lacks them
	Other   []string // the host's file does not begin with the copy's content
	Grown   bool     // the host has added to one
}

// Compare reads the host's files.
func (c *Copy) Compare(home string) (d Difference, err error) {
	for _, f := range c.Files {
		spot := InHost(home, string(f.Path))
		switch got, err := spot.Read(io.Discard, f.Size); {
		case errors.Is(err, fs.ErrNotExist):
			d.Missing = append(d.Missing, f)
		case err != nil:
			return d, err
		case got.SHA256 != f.SHA256:
			d.Other = append(d.Other, spot.String())
		default:
			info, err := spot.Stat()
			d.Grown = d.Grown || err != nil || info.Size > f.Size
		}
	}
	return d, nil
}

// PutBack copies some of the files to a host's folder, once all of those have verified. It overwrites nothing.
func (c *Copy) PutBack(home string, files []File) error {
	if err := c.Verify(files); err != nil {
		return err
	}
	for _, f := range files {
		to := InHost(home, string(f.Path))
		if err := disk.MakeDir(to.Top); err != nil {
			return err
		}
		if _, err := transfer(c.At(f.Path), to, &f, workspace.Private); err != nil {
			return err
		}
	}
	return nil
}
