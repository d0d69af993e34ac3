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
	"time"

	"github.com/klauspost/compress/flate"
	"golang.org/x/sync/errgroup"
)

// Reader is an open ZIP file whose entries are plain files, with safe and distinct paths. It is safe for concurrent use.
type Reader struct {
	src    io.ReaderAt
	closer io.Closer
	files  []*zip.File
	byPath map[string]*zip.File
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
	r := &Reader{src: src, files: z.File, byPath: make(map[string]*zip.File, len(z.File))}
	for _, f := range z.File {
		name, folder := strings.CutSuffix(f.Name, "/")
		switch {
		case !SafePath(name):
			return nil, &Damage{Unsafe, f.Name, "has a path that could lead out of the folder it is unpacked in"}
		case !folder && !f.Mode().IsRegular(), folder && (f.UncompressedSize64 > 0 || f.Mode().Type() != fs.ModeDir):
			return nil, &Damage{Unsafe, f.Name, "is not a plain file"}
		case r.byPath[f.Name] != nil:
			return nil, &Damage{Duplicate, f.Name, "is there twice"}
		}
		r.byPath[f.Name] = f
	}
	return r, nil
}

// blame returns d, unless err is the system's and so says nothing about the file.
func blame(err error, d *Damage) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok && failed.Op == "read" {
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

// Has reports whether there is an entry at path.
func (r *Reader) Has(path string) bool { return r.byPath[path] != nil }

// Modified returns the time that the ZIP file gives an entry. No hash covers it.
func (r *Reader) Modified(path string) time.Time {
	if f := r.byPath[path]; f != nil {
		return f.Modified
	}
	return time.Time{}
}

// ReadFile returns an entry that no manifest lists, such as the manifest, unless it is larger than limit.
func (r *Reader) ReadFile(path string, limit int64) ([]byte, error) {
	f := r.byPath[path]
	if f == nil {
		return nil, &Damage{Missing, path, "is missing"}
	}
	if f.UncompressedSize64 > uint64(limit) {
		return nil, &Damage{Oversized, path, fmt.Sprintf("is larger than the limit of %d bytes", limit)}
	}
	var b bytes.Buffer
	if err := r.inflate(f, &b); err != nil {
		return nil, err
	}
	return b.Bytes(), nil
}

// Match checks, without expanding anything, that the file holds the listed
// entries with their sizes, and besides them only the unlisted paths. Entries
// for their folders, which other tools add, are let be.
func (r *Reader) Match(listed []Entry, unlisted ...string) error {
	expected := make(map[string]bool, len(listed))
	for _, name := range unlisted {
		expected[name] = true
	}
	for _, e := range listed {
		if expected[e.Path] {
			return &Damage{Duplicate, e.Path, "is in the manifest twice"}
		}
		if _, err := r.find(e); err != nil {
			return err
		}
		expected[e.Path] = true
	}
	for _, e := range listed {
		for dir := path.Dir(e.Path); dir != "." && !expected[dir+"/"]; dir = path.Dir(dir) {
			if expected[dir] {
				return &Damage{Duplicate, dir, "is both a file and a folder"}
			}
			expected[dir+"/"] = true
		}
	}
	for _, f := range r.files {
		if !expected[f.Name] {
			return &Damage{Extra, f.Name, "is not in the manifest"}
		}
	}
	return r.checkLayout()
}

func (r *Reader) find(e Entry) (*zip.File, error) {
	f := r.byPath[e.Path]
	switch {
	case !SafePath(e.Path):
		return nil, &Damage{Unsafe, e.Path, "has a path that could lead out of the folder it is unpacked in"}
	case f == nil:
		return nil, &Damage{Missing, e.Path, "is in the manifest, and missing"}
	case e.Size < 0 || f.UncompressedSize64 > uint64(e.Size):
		return nil, &Damage{Oversized, e.Path, fmt.Sprintf("has %d bytes, more than the %d declared", f.UncompressedSize64, e.Size)}
	case f.UncompressedSize64 < uint64(e.Size):
		return nil, &Damage{Changed, e.Path, fmt.Sprintf("has %d bytes, fewer than the %d declared", f.UncompressedSize64, e.Size)}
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
	todo := slices.SortedStableFunc(slices.Values(entries), func(a, b Entry) int { return cmp.Compare(b.Size, a.Size) })
	next := make(chan Entry, len(todo))
	for _, e := range todo {
		next <- e
	}
	close(next)
	group, failed := errgroup.WithContext(context.Background())
	for range workers() {
		group.Go(func() error {
			for e := range next {
				if err := do(e); err != nil || failed.Err() != nil {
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
func (r *Reader) inflate(f *zip.File, w io.Writer) error {
	raw, err := f.OpenRaw()
	if err != nil || f.CompressedSize64 > math.MaxInt64 {
		return blame(err, &Damage{Malformed, f.Name, "has a bad header"})
	}
	in := inflaters.Get().(*inflater)
	defer inflaters.Put(in)
	in.packed.Reset(raw)
	src := in.plain
	switch f.Method {
	case zip.Store:
		src = in.packed
	case zip.Deflate:
		_ = in.plain.(flate.Resetter).Reset(in.packed, nil) // it reads nothing yet
	default:
		return &Damage{Malformed, f.Name, fmt.Sprintf("is compressed with method %d, not deflate", f.Method)}
	}
	var crc uint32
	for left := f.UncompressedSize64; ; {
		n, readErr := src.Read(in.buffer)
		if uint64(n) > left {
			return &Damage{Oversized, f.Name, fmt.Sprintf("expands to more than the %d bytes declared", f.UncompressedSize64)}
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
			return blame(readErr, &Damage{Changed, f.Name, "cannot be expanded"})
		case left > 0 || crc != f.CRC32:
			return &Damage{Changed, f.Name, "does not match its checksum"}
		}
		if _, err := in.packed.Peek(1); err == nil {
			return &Damage{Malformed, f.Name, "has bytes after its end"}
		}
		return nil
	}
}
