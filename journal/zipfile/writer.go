package zipfile

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/klauspost/compress/flate"

	"wakebook/journal/disk"
)

// An entry is cut into pieces that are deflated apart. Each but the last ends
// on a byte boundary, so that end to end they are one ordinary deflate stream.
const (
	pieceSize = 1 << 20
	level     = 4
)

// From the ZIP application note, sections 4.4.3, 4.4.4 and 4.6.1.
const (
	versionDeflate = 20
	versionZip64   = 45
	flagDescriptor = 1 << 3 // the checksum and sizes follow the data
	flagUTF8       = 1 << 11
	extraTimestamp = 0x5455
)

// Writer writes a ZIP file. Its caller reads and hashes, other goroutines
// compress, and one more writes. It is not safe for concurrent use.
type Writer struct {
	zip                *zip.Writer
	names              map[string]bool
	free, todo, inTurn chan *piece
	running            sync.WaitGroup
	failure            atomic.Pointer[error]
}

type piece struct {
	header      *zip.FileHeader
	first, last bool
	crc         uint32 // of the whole entry, in its last piece
	plain       []byte
	packed      bytes.Buffer
	ready       chan struct{}
}

// NewWriter starts a ZIP file. The caller must Close it, even after an error.
func NewWriter(out io.Writer) *Writer {
	depth := 2*workers() + 2
	w := &Writer{zip: zip.NewWriter(out), names: map[string]bool{},
		free: make(chan *piece, depth), todo: make(chan *piece, depth), inTurn: make(chan *piece, depth)}
	for range depth {
		w.free <- &piece{ready: make(chan struct{}, 1)}
	}
	for range workers() {
		w.running.Go(w.compress)
	}
	w.running.Go(w.emit)
	return w
}

// Add appends a file with what write produces, and returns its row for the
// manifest. After an error the ZIP file is of no use.
func (w *Writer) Add(path string, modified time.Time, write func(io.Writer) error) (Entry, error) {
	switch {
	case !SafePath(path):
		return Entry{}, w.fail(fmt.Errorf("%q cannot be a path in a ZIP file", path))
	case w.names[path]:
		return Entry{}, w.fail(fmt.Errorf("%q is in the ZIP file already", path))
	}
	w.names[path] = true
	e := &entryWriter{w: w, header: newHeader(path, modified), sha: sha256.New()}
	e.take()
	err := write(e)
	e.send(true)
	if err := w.fail(err); err != nil {
		return Entry{}, err
	}
	return Entry{Path: path, Size: e.size, SHA256: hex.EncodeToString(e.sha.Sum(nil))}, nil
}

// Has reports whether a file has been added at path.
func (w *Writer) Has(path string) bool { return w.names[path] }

// Close finishes the ZIP file, and returns the first error that it met. It does not close the underlying writer.
func (w *Writer) Close() error {
	close(w.todo)
	close(w.inTurn)
	w.running.Wait()
	if err := w.fail(nil); err != nil {
		return err
	}
	return w.zip.Close()
}

// fail notes err, if there is one, and returns the first error so far.
func (w *Writer) fail(err error) error {
	if err != nil {
		w.failure.CompareAndSwap(nil, &err)
	}
	if first := w.failure.Load(); first != nil {
		return *first
	}
	return nil
}

// newHeader fills in what zip.Writer leaves to the caller of CreateRaw.
func newHeader(path string, modified time.Time) *zip.FileHeader {
	h := &zip.FileHeader{Name: path, Method: zip.Deflate, Flags: flagUTF8, CreatorVersion: versionDeflate, ReaderVersion: versionDeflate}
	h.SetMode(disk.FileMode)
	const year1980 = 315532800 // nothing earlier has an MS-DOS date
	seconds := min(max(modified.Unix(), year1980), math.MaxUint32)
	h.SetModTime(time.Unix(seconds, 0)) //nolint:staticcheck // CreateRaw writes only the MS-DOS fields
	h.Extra = binary.LittleEndian.AppendUint32([]byte{extraTimestamp & 0xff, extraTimestamp >> 8, 5, 0, 1}, uint32(seconds))
	return h
}

func (w *Writer) compress() {
	var deflater *flate.Writer
	for p := range w.todo {
		if deflater == nil {
			deflater, _ = flate.NewWriter(nil, level) // only a bad level fails
		}
		p.packed.Reset()
		deflater.Reset(&p.packed)
		_, _ = deflater.Write(p.plain) // a buffer takes everything
		if p.last {
			_ = deflater.Close()
		} else {
			_ = deflater.Flush()
		}
		p.ready <- struct{}{}
	}
}

func (w *Writer) emit() {
	var body io.Writer
	for p := range w.inTurn {
		<-p.ready
		h := p.header
		h.UncompressedSize64 += uint64(len(p.plain))
		h.CompressedSize64 += uint64(p.packed.Len())
		if p.last {
			finishHeader(h, p.crc)
		} else {
			h.Flags |= flagDescriptor // zip.Writer keeps h, and takes the descriptor from it when the next entry starts
		}
		err := w.fail(nil)
		if err == nil && p.first {
			body, err = w.zip.CreateRaw(h)
		}
		if err == nil {
			_, err = body.Write(p.packed.Bytes())
		}
		_ = w.fail(err)
		w.free <- p
	}
}

func finishHeader(h *zip.FileHeader, crc uint32) {
	h.CRC32 = crc
	h.CompressedSize = uint32(min(h.CompressedSize64, math.MaxUint32))     //nolint:staticcheck // zip.Writer writes this field
	h.UncompressedSize = uint32(min(h.UncompressedSize64, math.MaxUint32)) //nolint:staticcheck // and this one
	if needsZip64(h) {
		h.ReaderVersion = versionZip64
	}
}

func needsZip64(h *zip.FileHeader) bool {
	return max(h.CompressedSize64, h.UncompressedSize64) >= math.MaxUint32
}

// entryWriter cuts one entry into pieces.
type entryWriter struct {
	w      *Writer
	header *zip.FileHeader
	piece  *piece
	sha    hash.Hash
	crc    uint32
	size   int64
}

func (e *entryWriter) take() {
	p := <-e.w.free
	if p.plain == nil {
		p.plain = make([]byte, 0, pieceSize)
	}
	p.header, p.first, p.plain = e.header, e.piece == nil, p.plain[:0]
	e.piece = p
}

func (e *entryWriter) send(last bool) {
	p := e.piece
	e.sha.Write(p.plain)
	e.crc = crc32.Update(e.crc, crc32.IEEETable, p.plain)
	e.size += int64(len(p.plain))
	p.last, p.crc = last, e.crc
	e.w.inTurn <- p
	e.w.todo <- p
}

// room returns the unused part of the present piece, after starting another if that is full.
func (e *entryWriter) room() ([]byte, error) {
	if len(e.piece.plain) == pieceSize {
		e.send(false)
		e.take()
	}
	return e.piece.plain[len(e.piece.plain):pieceSize], e.w.fail(nil)
}

func (e *entryWriter) grow(n int) { e.piece.plain = e.piece.plain[:len(e.piece.plain)+n] }

func (e *entryWriter) Write(b []byte) (done int, err error) {
	for done < len(b) {
		room, err := e.room()
		if err != nil {
			return done, err
		}
		n := copy(room, b[done:])
		e.grow(n)
		done += n
	}
	return done, nil
}

// ReadFrom lets io.Copy read straight into the pieces.
func (e *entryWriter) ReadFrom(r io.Reader) (done int64, err error) {
	for {
		room, err := e.room()
		if err != nil {
			return done, err
		}
		n, err := r.Read(room)
		e.grow(n)
		done += int64(n)
		if errors.Is(err, io.EOF) {
			return done, nil
		} else if err != nil {
			return done, err
		}
	}
}
