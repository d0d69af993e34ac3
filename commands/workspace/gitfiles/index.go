package gitfiles

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"wakebook/commands/workspace"
)

// Entry is one path in the index.
type Entry struct {
	Path       string // from the top, with forward slashes
	ID         ID
	Conflicted bool

	mode, size uint32
	mtime      time.Time
	racy       bool // changed in the tick in which the index was written, so its time proves nothing
}

// Submodule reports whether the entry is another repository.
func (e *Entry) Submodule() bool { return e.mode>>12 == 0o16 }

// Fresh reports whether a file's size and time show that it has not changed since git read it.
func (e *Entry) Fresh(info fs.FileInfo) bool {
	return !e.racy && !e.Conflicted && int64(e.size) == info.Size() && e.mtime.Equal(info.ModTime())
}

// Index returns the entries of the index, sorted by path, each path once.
func (r *Repo) Index() ([]Entry, error) {
	if !r.indexed {
		r.indexed = true
		r.index, r.indexErr = r.readIndex()
	}
	return r.index, r.indexErr
}

func (r *Repo) readIndex() ([]Entry, error) {
	path := filepath.Join(r.dir, "index")
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	data, err := readFile(path)
	if err != nil {
		return nil, err
	}
	return parseIndex(data, r.idSize, info.ModTime())
}

func damagedIndex() error { return errors.New("git's index is damaged") }

// parseIndex reads versions 2 to 4 of the format that gitformat-index(5) describes.
func parseIndex(data []byte, idSize int, written time.Time) (entries []Entry, err error) {
	const header, stat, extended, stageBits = 12, 40, 0x4000, 0x3000
	be := binary.BigEndian
	if len(data) < header+idSize || string(data[:4]) != "DIRC" || be.Uint32(data[4:]) < 2 || be.Uint32(data[4:]) > 4 {
		return nil, damagedIndex()
	}
	version, count, rest := be.Uint32(data[4:]), be.Uint32(data[8:]), data[header:len(data)-idSize]
	previous, spelt := "", 0
	entries = slices.Grow(entries, int(min(int64(count), int64(len(rest)/(stat+idSize)))))
	for range count {
		fixed := stat + idSize + 2
		if len(rest) < fixed+2 {
			return nil, damagedIndex()
		}
		flags := be.Uint16(rest[fixed-2:])
		e := Entry{
			ID: ID(rest[stat : stat+idSize]), Conflicted: flags&stageBits != 0,
			mtime: time.Unix(int64(be.Uint32(rest[8:])), int64(be.Uint32(rest[12:]))), mode: be.Uint32(rest[24:]), size: be.Uint32(rest[36:]),
		}
		if e.racy = !e.mtime.Before(written); flags&extended != 0 {
			fixed += 2
		}
		if version == 4 {
			drop, n := offsetVarint(rest[fixed:])
			if n == 0 || drop > int64(len(previous)) {
				return nil, damagedIndex()
			}
			e.Path, fixed = previous[:len(previous)-int(drop)], fixed+n
		}
		length := bytes.IndexByte(rest[fixed:], 0)
		end := fixed + length + 1
		if version < 4 {
			end = (end + 7) &^ 7
		}
		if spelt += len(e.Path) + length; length < 0 || end > len(rest) || spelt > maxFile {
			return nil, damagedIndex()
		}
		e.Path, rest = e.Path+string(rest[fixed:fixed+length]), rest[end:]
		if e.Path != previous {
			entries = append(entries, e)
		}
		previous = e.Path
	}
	// An extension whose name begins in lower case changes what the entries mean.
	for len(rest) >= 8 {
		if rest[0] < 'A' || rest[0] > 'Z' {
			return nil, errors.New("git's index is split or sparse")
		}
		rest = rest[min(int64(len(rest)), 8+int64(be.Uint32(rest[4:]))):]
	}
	return entries, nil
}

// offsetVarint reads git's offset encoding, and returns how many bytes it took, or 0.
func offsetVarint(data []byte) (value int64, n int) {
	for i, b := range data[:min(len(data), 8)] {
		if value |= int64(b & 0x7f); b < 0x80 {
			return value, i + 1
		}
		value = (value + 1) << 7
	}
	return 0, 0
}

// seek returns the first entry at or after a path of the index, or nil.
func (r *Repo) seek(path string) *Entry {
	index, _ := r.Index()
	if i, _ := slices.BinarySearchFunc(index, path, func(e Entry, path string) int { return strings.Compare(e.Path, path) }); i < len(index) {
		return &index[i]
	}
	return nil
}

// Tracks reports whether the index has the path or anything beneath it. If the index cannot be read, it may.
func (r *Repo) Tracks(path string) bool {
	rel, ok := workspace.Rel(r.Top, path)
	if _, err := r.Index(); err != nil || !ok {
		return ok
	}
	file, beneath := r.seek(rel), r.seek(rel+"/")
	return file != nil && file.Path == rel || beneath != nil && strings.HasPrefix(beneath.Path, rel+"/")
}

// InSubmodule reports whether a path lies in a submodule.
func (r *Repo) InSubmodule(path string) bool {
	rel, _ := workspace.Rel(r.Top, path)
	for ; rel != ""; rel = parent(rel) {
		if e := r.seek(rel); e != nil && e.Path == rel {
			return e.Submodule()
		}
	}
	return false
}

// parent returns the folder of a path of the index; the top is "".
func parent(path string) string { return path[:max(0, strings.LastIndexByte(path, '/'))] }
