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

// ErrDamaged reports a copy that has been spoilt.
var ErrDamaged = errors.New("its content does not have the recorded hash")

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

// Spot is a workspace.Spot whose folder is opened for each use, and whose failures name it.
type Spot struct{ Top, Name string }

func (s Spot) String() string { return workspace.Abs(s.Top, s.Name) }

func (s Spot) with(do func(workspace.Spot) error) error {
	if !local(s.Name) {
		return fmt.Errorf("%q leads out of %s", s.Name, s.Top)
	}
	top, err := workspace.OpenDir(s.Top)
	if err == nil {
		defer top.Close()
		if err = do(workspace.Spot{Root: top, Path: s.Name}); workspace.Gone(err) && !errors.Is(err, fs.ErrNotExist) {
			err = fmt.Errorf("where a folder above it should be, a %w", fs.ErrExist)
		}
	}
	if err != nil {
		return fmt.Errorf("%s: %w", s, err)
	}
	return nil
}

// in runs do in the folder that holds the spot.
func (s Spot) in(do func(dir *workspace.Dir, name string) error) error {
	return s.with(func(at workspace.Spot) error { return at.In(workspace.Existing, do) })
}

// Stat describes what is at the spot.
func (s Spot) Stat() (info workspace.Info, err error) {
	err = s.with(func(at workspace.Spot) (err error) {
		info, err = at.Stat()
		return err
	})
	return info, err
}

// Read copies up to limit bytes of the file to w, and describes those. It fails if the file changes meanwhile.
func (s Spot) Read(w io.Writer, limit int64) (file File, err error) {
	err = s.with(func(at workspace.Spot) error {
		info, hash, err := at.Read(w, limit)
		file = File{Size: min(info.Size, limit), SHA256: hex.EncodeToString(hash[:]), Mode: info.Mode & 0o777, Mtime: info.Mtime}
		return err
	})
	return file, err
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
	err := s.in(func(dir *workspace.Dir, name string) error {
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
	err = s.in(func(dir *workspace.Dir, name string) error {
		switch info, err := dir.Lstat(name); {
		case err != nil:
			return err
		case info.Kind == events.File:
			files = []string{s.Name}
			return nil
		case info.Kind != events.Dir:
			return fmt.Errorf("it is a link or a special file, and %w", workspace.ErrLink)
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
func transfer(from, to Spot, like *File, folders workspace.Folders) (file File, err error) {
	var looks *workspace.Info
	if like != nil {
		looks = &workspace.Info{Mode: like.Mode & 0o777, Mtime: like.Mtime}
	}
	// A second attempt finds what a killed one left.
	temp := fmt.Sprintf(".wakebook-%.6x%s", sha256.Sum256([]byte(path.Base(to.Name))), disk.TempSuffix)
	err = to.with(func(at workspace.Spot) error {
		return at.Place(folders, temp, looks, func(w io.Writer) (hash events.Hash, err error) {
			if file, err = from.Read(w, workspace.Whole); err != nil {
				return hash, err
			} else if like != nil && like.SHA256 != file.SHA256 {
				return hash, ErrDamaged
			}
			_, err = hex.Decode(hash[:], []byte(file.SHA256))
			return hash, err
		})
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
