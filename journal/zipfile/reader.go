package zipfile

import (
	"archive/zip"
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"math"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/klauspost/compress/flate"
	"golang.org/x/sync/errgroup"
)

// Reader is an open ZIP file whose entries are plain files, with safe and distinct paths. It is safe for concurrent use.
type Reader struct {
	src    io.ReaderAt
	closer io.Closer
	files  []file // by name
}

// file is what is kept of a zip.File, which with its copies of the name takes several times the memory.
type file struct {
	name          string
	data          int64 // where the packed bytes start; negative if the entry's own header is bad
	packed, size  uint64
	modified      int64
	crc           uint32
	flags, method uint16
}

// Open opens the ZIP file at name. Here and in every method, a fault of the file is a *Damage.
func Open(name string) (*Reader, error) {
	info, err := os.Stat(name) // first, since opening a pipe would wait
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a file", name)
	}
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	r, err := NewReader(f, info.Size())
	if err != nil {
		_ = f.Close()
		return nil, err
	}
	r.closer = f
	return r, nil
}

// NewReader is Open for bytes that are at hand.
func NewReader(src io.ReaderAt, size int64) (*Reader, error) {
	z, err := zip.NewReader(src, size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, blame(err, &Damage{Fault: Malformed, Problem: "not a ZIP file, or one that is cut short"})
	}
	r := &Reader{src: src, files: make([]file, len(z.File))}
	for i, f := range z.File {
		name, folder := strings.CutSuffix(f.Name, "/")
		switch {
		case !SafePath(name):
			return nil, &Damage{Unsafe, f.Name, "has a path that could lead out of the folder it is unpacked in"}
		case !folder && !f.Mode().IsRegular(), folder && (f.UncompressedSize64 > 0 || f.Mode().Type() != fs.ModeDir):
			return nil, &Damage{Unsafe, f.Name, "is not a plain file"}
		}
		data, err := f.DataOffset()
		if unreadable(err) {
			return nil, err
		} else if err != nil || f.CompressedSize64 > uint64(math.MaxInt64-data) {
			data = -1
		}
		r.files[i] = file{f.Name, data, f.CompressedSize64, f.UncompressedSize64, f.Modified.Unix(), f.CRC32, f.Flags, f.Method}
		z.File[i] = nil
	}
	slices.SortFunc(r.files, func(a, b file) int { return strings.Compare(a.name, b.name) })
	for i := 1; i < len(r.files); i++ {
		if r.files[i].name == r.files[i-1].name {
			return nil, &Damage{Duplicate, r.files[i].name, "is there twice"}
		}
	}
	return r, nil
}

// unreadable reports whether err is the system's, and so says nothing about the file.
func unreadable(err error) bool {
	failed, ok := errors.AsType[*fs.PathError](err)
	return ok && failed.Op == "read"
}

// blame returns d, unless the file could not be read.
func blame(err error, d *Damage) error {
	if unreadable(err) {
		return err
	}
	return d
}

// Close closes the file that Open opened.
func (r *Reader) Close() error {
	if r.closer == nil {
		return nil
	}
	return r.closer.Close()
}

// Len returns the number of entries.
func (r *Reader) Len() int { return len(r.files) }

// lookup returns nil if there is no entry at path.
func (r *Reader) lookup(path string) *file {
	if i, ok := slices.BinarySearchFunc(r.files, path, func(f file, path string) int { return strings.Compare(f.name, path) }); ok {
		return &r.files[i]
	}
	return nil
}

// Modified returns the time that the ZIP file gives an entry. No hash covers it.
func (r *Reader) Modified(path string) time.Time {
	if f := r.lookup(path); f != nil {
		return time.Unix(f.modified, 0)
	}
	return time.Time{}
}

// CopyFile expands an entry that no manifest lists, such as the manifest, unless it is larger than limit.
func (r *Reader) CopyFile(w io.Writer, path string, limit int64) error {
	f := r.lookup(path)
	if f == nil {
		return &Damage{Missing, path, "is missing"}
	}
	if f.size > uint64(limit) {
		return &Damage{Oversized, path, fmt.Sprintf("is larger than the limit of %d bytes", limit)}
	}
	return r.inflate(f, w)
}

// ReadFile is CopyFile into memory.
func (r *Reader) ReadFile(path string, limit int64) ([]byte, error) {
	var b bytes.Buffer
	if err := r.CopyFile(&b, path, limit); err != nil {
		return nil, err
	}
	return b.Bytes(), nil
}

// Find checks one row of a manifest as Match does, and returns it with a path that takes no memory of its own.
func (r *Reader) Find(e Entry) (Entry, error) {
	f, err := r.find(e)
	if err == nil {
		e.Path = f.name
	}
	return e, err
}

// Match checks, without expanding anything, that the file holds the listed
// entries with their sizes, and besides them only the unlisted paths. Entries
// for their folders, which other tools add, are let be.
func (r *Reader) Match(listed []Entry, unlisted ...string) error {
	expected := make(map[*file]bool, len(listed))
	for _, name := range unlisted {
		expected[r.lookup(name)] = true
	}
	for _, e := range listed {
		f, err := r.find(e)
		if err != nil {
			return err
		}
		if expected[f] {
			return &Damage{Duplicate, e.Path, "is in the manifest twice"}
		}
		expected[f] = true
	}
	folders := map[string]bool{}
	for _, e := range listed {
		for dir, ok := parent(e.Path); ok && !folders[dir]; dir, ok = parent(dir) {
			if f := r.lookup(dir); f != nil && expected[f] {
				return &Damage{Duplicate, dir, "is both a file and a folder"}
			}
			folders[dir] = true
		}
	}
	for i, f := range r.files {
		if dir, isFolder := strings.CutSuffix(f.name, "/"); !expected[&r.files[i]] && (!isFolder || !folders[dir]) {
			return &Damage{Extra, f.name, "is not in the manifest"}
		}
	}
	return r.checkLayout()
}

func parent(name string) (string, bool) {
	dir, _ := path.Split(name)
	return strings.CutSuffix(dir, "/")
}

func (r *Reader) find(e Entry) (*file, error) {
	f := r.lookup(e.Path)
	switch {
	case !SafePath(e.Path):
		return nil, &Damage{Unsafe, e.Path, "has a path that could lead out of the folder it is unpacked in"}
	case f == nil:
		return nil, &Damage{Missing, e.Path, "is in the manifest, and missing"}
	case e.Size < 0 || f.size > uint64(e.Size):
		return nil, &Damage{Oversized, e.Path, fmt.Sprintf("has %d bytes, more than the %d declared", f.size, e.Size)}
	case f.size < uint64(e.Size):
		return nil, &Damage{Changed, e.Path, fmt.Sprintf("has %d bytes, fewer than the %d declared", f.size, e.Size)}
	}
	return f, nil
}

// Verify is Match, and then checks every listed entry against its hash.
func (r *Reader) Verify(listed []Entry, unlisted ...string) error {
	if err := r.Match(listed, unlisted...); err != nil {
		return err
	}
	return Each(listed, func(e Entry) error { return r.Copy(io.Discard, e) })
}

// Each calls do for the entries on all cores, largest first, and stops at an error.
func Each(entries []Entry, do func(Entry) error) error {
	todo := make([]int, len(entries))
	for i := range todo {
		todo[i] = i
	}
	slices.SortFunc(todo, func(a, b int) int { return cmp.Or(cmp.Compare(entries[b].Size, entries[a].Size), a-b) })
	var taken atomic.Int64
	group, failed := errgroup.WithContext(context.Background())
	for range workers() {
		group.Go(func() error {
			for n := taken.Add(1); n <= int64(len(todo)); n = taken.Add(1) {
				if err := do(entries[todo[n-1]]); err != nil || failed.Err() != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// Copy expands an entry into w, never past its declared size. Its hash is known only at the end: after an error, discard what was written.
func (r *Reader) Copy(w io.Writer, e Entry) error {
	f, err := r.find(e)
	if err != nil {
		return err
	}
	sum := sha256.New()
	if err := r.inflate(f, io.MultiWriter(sum, w)); err != nil {
		return err
	}
	if hex.EncodeToString(sum.Sum(nil)) != e.SHA256 {
		return &Damage{Changed, e.Path, "does not match its SHA-256 in the manifest"}
	}
	return nil
}

type inflater struct {
	packed *bufio.Reader
	plain  io.Reader
	buffer []byte
}

var inflaters = sync.Pool{New: func() any {
	packed := bufio.NewReaderSize(nil, 128<<10)
	return &inflater{packed, flate.NewReader(packed), make([]byte, 128<<10)}
}}

// inflate expands f, and checks it against its own size and checksum.
func (r *Reader) inflate(f *file, w io.Writer) error {
	if f.data < 0 {
		return &Damage{Malformed, f.name, "has a bad header"}
	}
	in := inflaters.Get().(*inflater)
	defer inflaters.Put(in)
	in.packed.Reset(io.NewSectionReader(r.src, f.data, int64(f.packed)))
	src := in.plain
	switch f.method {
	case zip.Store:
		src = in.packed
	case zip.Deflate:
		_ = in.plain.(flate.Resetter).Reset(in.packed, nil) // it reads nothing yet
	default:
		return &Damage{Malformed, f.name, fmt.Sprintf("is compressed with method %d, not deflate", f.method)}
	}
	var crc uint32
	for left := f.size; ; {
		n, readErr := src.Read(in.buffer)
		if uint64(n) > left {
			return &Damage{Oversized, f.name, fmt.Sprintf("expands to more than the %d bytes declared", f.size)}
		}
		left -= uint64(n)
		crc = crc32.Update(crc, crc32.IEEETable, in.buffer[:n])
		if _, err := w.Write(in.buffer[:n]); err != nil {
			return err
		}
		switch {
		case readErr == nil:
			continue
		case !errors.Is(readErr, io.EOF):
			return blame(readErr, &Damage{Changed, f.name, "cannot be expanded"})
		case left > 0 || crc != f.crc:
			return &Damage{Changed, f.name, "does not match its checksum"}
		}
		if _, err := in.packed.Peek(1); err == nil {
			return &Damage{Malformed, f.name, "has bytes after its end"}
		}
		return nil
	}
}
