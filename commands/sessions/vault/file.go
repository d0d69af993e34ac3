// Package vault keeps verified copies in the store: of whole sessions, and of the files retained from them.
//
//	sessions/SHELF/ID/manifest.json   whose session it is, and each file's size and SHA-256
//	sessions/SHELF/ID/data/NAME       the file, named from its host's folder
//	retained/entries/ID.json          where a retained file came from, and its SHA-256
//	retained/objects/XX/SHA256        its content, once however many entries name it
//
// Everything is written under another name, synced, read back and then renamed, so what has its final name is whole.
// Whoever changes any of it holds Lock.
package vault

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"unicode/utf8"

	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/journal"
	"wakebook/journal/disk"
)

// Format is the version of the manifests and entries that this build writes.
const Format = 1

// LockName is the store's lock on the vault, and on the hosts' sessions.
const LockName = "sessions"

// Lock waits until nobody else reads or changes the vault.
func Lock(j *journal.Journal) (disk.Unlock, error) {
	if err := j.Create(); err != nil {
		return nil, err
	}
	return disk.Lock(j.LockPath(LockName))
}

// Why a file could not be read or written.
var (
	ErrLink    = errors.New("it is a link or a special file, or lies behind one")
	ErrChanged = errors.New("it changed meanwhile")
	ErrDamaged = errors.New("its content does not have the recorded hash")
)

// Path is a file's name. In JSON it is a string, or {"base64": ...} if it is not UTF-8.
type Path string

type rawPath struct {
	Bytes []byte `json:"base64"`
}

// MarshalJSON implements json.Marshaler.
func (p Path) MarshalJSON() ([]byte, error) {
	if utf8.ValidString(string(p)) {
		return json.Marshal(string(p))
	}
	return json.Marshal(rawPath{[]byte(p)})
}

// UnmarshalJSON implements json.Unmarshaler.
func (p *Path) UnmarshalJSON(text []byte) error {
	var raw rawPath
	if json.Unmarshal(text, &raw) == nil {
		*p = Path(raw.Bytes)
		return nil
	}
	return json.Unmarshal(text, (*string)(p))
}

// File describes one file's content.
type File struct {
	Path   Path   `json:"path"`
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"`
	Mode   uint32 `json:"mode"`
	Mtime  int64  `json:"mtime"` // nanoseconds
}

// check is for a description that was read from disk.
func (f *File) check() error {
	if sum, err := hex.DecodeString(f.SHA256); err != nil || len(sum) != sha256.Size || f.Size < 0 || !local(string(f.Path)) {
		return fmt.Errorf("its description of %q is not valid", f.Path)
	}
	return nil
}

// local reports whether a slash-separated name stays beneath its folder.
func local(name string) bool {
	return fs.ValidPath(strings.ToValidUTF8(name, "_")) && name != "." && (os.PathSeparator == '/' || !strings.ContainsAny(name, `\:`))
}

// Spot is a slash-separated name beneath a folder. No link beneath that folder is ever followed.
type Spot struct{ Top, Name string }

func (s Spot) String() string { return workspace.Abs(s.Top, s.Name) }

// in runs do in the folder that holds the spot. With a mode, it makes the folders that are missing.
func (s Spot) in(mode uint32, do func(dir *workspace.Dir, name string) error) error {
	if !local(s.Name) {
		return fmt.Errorf("%q leads out of %s", s.Name, s.Top)
	}
	dir, err := workspace.OpenDir(s.Top)
	names := strings.Split(s.Name, "/")
	for _, name := range names[:len(names)-1] {
		if err == nil {
			parent := dir
			dir, err = enter(parent, name, mode)
			parent.Close()
		}
	}
	if err == nil {
		defer dir.Close()
		err = do(dir, names[len(names)-1])
	}
	if err != nil {
		return fmt.Errorf("%s: %w", s, err)
	}
	return nil
}

func enter(parent *workspace.Dir, name string, mode uint32) (*workspace.Dir, error) {
	switch info, err := parent.Lstat(name); {
	case err == nil && info.Kind == events.File:
		return nil, fmt.Errorf("%q is a file, not a folder: %w", name, fs.ErrExist)
	case err == nil && info.Kind != events.Dir:
		return nil, ErrLink
	case mode != 0 && errors.Is(err, fs.ErrNotExist):
		if err := parent.Mkdir(name); err != nil {
			return nil, err
		}
		if err := errors.Join(parent.Chmod(name, mode), parent.Sync()); err != nil {
			return nil, err
		}
	}
	return parent.Sub(name)
}

// Stat describes what is at the spot.
func (s Spot) Stat() (info workspace.Info, err error) {
	err = s.in(0, func(dir *workspace.Dir, name string) (err error) {
		info, err = dir.Lstat(name)
		return err
	})
	return info, err
}

// Read copies up to limit bytes of the file to w, and describes those. It fails if the file changes meanwhile.
func (s Spot) Read(w io.Writer, limit int64) (file File, err error) {
	err = s.in(0, func(dir *workspace.Dir, name string) (err error) {
		file, err = read(dir, name, w, limit)
		return err
	})
	return file, err
}

// Whole is the limit that reads all of a file.
const Whole = 1 << 62

func read(dir *workspace.Dir, name string, w io.Writer, limit int64) (File, error) {
	info, err := dir.Lstat(name)
	if err != nil {
		return File{}, err
	} else if info.Kind != events.File {
		return File{}, ErrLink
	}
	f, err := dir.Open(name)
	if err != nil {
		return File{}, err
	}
	defer f.Close()
	sum, size := sha256.New(), min(info.Size, limit)
	n, err := io.CopyBuffer(io.MultiWriter(sum, w), io.LimitReader(f, size), make([]byte, min(size+1, 256<<10)))
	if err != nil {
		return File{}, err
	}
	if after, err := workspace.FileInfo(f); err != nil || n != size || after.Size != info.Size || after.Mtime != info.Mtime {
		return File{}, ErrChanged
	}
	return File{Size: n, SHA256: hex.EncodeToString(sum.Sum(nil)), Mode: info.Mode & 0o777, Mtime: info.Mtime}, nil
}

// Verify fails with ErrDamaged unless the spot has exactly that content.
func (s Spot) Verify(want *File) error {
	got, err := s.Read(io.Discard, want.Size+1)
	if errors.Is(err, fs.ErrNotExist) || err == nil && got.SHA256 != want.SHA256 {
		return fmt.Errorf("%s: %w", s, ErrDamaged)
	}
	return err
}

// Remove removes the file, or the folder if it is empty. It is no error that nothing is there.
func (s Spot) Remove(isDir bool) error {
	err := s.in(0, func(dir *workspace.Dir, name string) error {
		if err := dir.Remove(name, isDir); err != nil {
			return err
		}
		return dir.Sync()
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// Walk returns the names of the files and of the folders at or beneath the spot, each folder after those in it.
func (s Spot) Walk() (files, folders []string, err error) {
	var inside []string
	err = s.in(0, func(dir *workspace.Dir, name string) error {
		switch info, err := dir.Lstat(name); {
		case err != nil:
			return err
		case info.Kind == events.File:
			files = []string{s.Name}
			return nil
		case info.Kind != events.Dir:
			return ErrLink
		}
		sub, err := dir.Sub(name)
		if err != nil {
			return err
		}
		defer sub.Close()
		inside, err = sub.Names()
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, nil
	} else if err != nil || files != nil {
		return files, nil, err
	}
	for _, name := range inside {
		more, below, err := Spot{s.Top, path.Join(s.Name, name)}.Walk()
		if err != nil {
			return nil, nil, err
		}
		files, folders = append(files, more...), append(folders, below...)
	}
	return files, append(folders, s.Name), nil
}

// transfer copies a file to a spot that must be free, and returns once the copy is durable and has been read back.
// With like, the content must be that one's, and the copy gets its mode and time. Otherwise it is private.
func transfer(from, to Spot, like *File, folderMode uint32) (file File, err error) {
	err = to.in(folderMode, func(dir *workspace.Dir, name string) error {
		// A second attempt finds what a killed one left.
		temp := fmt.Sprintf(".wakebook-%.6x%s", sha256.Sum256([]byte(name)), disk.TempSuffix)
		_ = dir.Remove(temp, false)
		f, err := dir.Create(temp)
		if err != nil {
			return err
		}
		defer func() { _ = dir.Remove(temp, false) }()
		if file, err = from.Read(f, Whole); err == nil {
			err = f.Sync()
		}
		if err := errors.Join(err, f.Close()); err != nil {
			return err
		}
		if back, err := read(dir, temp, io.Discard, Whole); err != nil {
			return err
		} else if back.SHA256 != file.SHA256 || like != nil && like.SHA256 != file.SHA256 {
			return ErrDamaged
		}
		if like != nil {
			if err := errors.Join(dir.SetMtime(temp, like.Mtime), dir.Chmod(temp, like.Mode&0o777)); err != nil {
				return err
			}
		}
		if err := dir.Rename(temp, name); err != nil {
			return err
		}
		return dir.Sync()
	})
	return file, err
}

// readRecord reads a manifest or an entry.
func readRecord(file string, into any) error {
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	var version struct{ Format int }
	switch err := json.Unmarshal(text, &version); {
	case err != nil:
		return err
	case version.Format > Format:
		return fmt.Errorf("format %d: %w", version.Format, journal.ErrNewerFormat)
	}
	return json.Unmarshal(text, into)
}

func writeRecord(file string, record any) error {
	return disk.Replace(file, func(w io.Writer) error { return json.NewEncoder(w).Encode(record) })
}
