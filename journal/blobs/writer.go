package blobs

import (
	"crypto/sha256"
	"errors"
	"io"
	"os"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"

	"wakebook/events"
	"wakebook/journal"
)

const (
	flushSize = 1 << 20
	// A pack of so few bytes takes one block of the disk however they are stored, and setting
	// up an encoder takes longer than all else that a point does with them.
	tinyPack = 4096 - 2*rowSize - footerSize
)

// Content names what a file held.
type Content struct {
	Hash   events.Hash
	Secret bool // Hash is keyed
	Size   int64
}

// SourceError is a failure to read the file being stored, as opposed to one of the store.
type SourceError struct{ Err error }

func (e *SourceError) Error() string { return e.Err.Error() }
func (e *SourceError) Unwrap() error { return e.Err }

// Writer hashes files and adds the new ones to a pack. Each goroutine needs its own.
type Writer struct {
	// Distrust has stored copies read back, and replaced if they are damaged.
	Distrust bool

	store   *Store
	pack    *Pack // nil if it only hashes
	keyed   *journal.Keyed
	reader  *Reader
	encoder *zstd.Encoder
	in, out []byte
	objects []object
}

// Hasher returns a Writer that names content and stores none.
func (s *Store) Hasher() (*Writer, error) {
	s.refresh()
	keyed, err := s.j.Keyed()
	return &Writer{store: s, keyed: keyed}, err
}

// Writer returns a Writer that adds to p.
func (p *Pack) Writer() (*Writer, error) {
	w, err := p.store.Hasher()
	if err != nil {
		return nil, err
	}
	w.pack = p
	p.mu.Lock()
	defer p.mu.Unlock()
	p.writers = append(p.writers, w)
	return w, nil
}

// Put stores the next size bytes of r, or all of them if there are fewer.
// Content that was ever stored as a secret is one under any name.
func (w *Writer) Put(r io.Reader, size int64, secret bool) (Content, error) {
	if size > maxChunk {
		return w.putChunks(io.LimitReader(r, size), secret)
	}
	size = max(size, 0)
	w.in = slices.Grow(w.in[:0], int(size))[:size]
	n, _, err := fill(r, w.in)
	if err != nil {
		return Content{}, err
	}
	return w.putWhole(w.in[:n], secret)
}

func (w *Writer) putWhole(data []byte, secret bool) (Content, error) {
	c, err := w.name(sha256.Sum256(data), int64(len(data)), secret)
	if err == nil {
		err = w.add(c, data, compressed)
	}
	return c, err
}

func fill(r io.Reader, buf []byte) (n int, atEnd bool, err error) {
	n, err = io.ReadFull(r, buf)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return n, true, nil
	}
	if err != nil {
		return n, false, &SourceError{err}
	}
	return n, false, nil
}

func (w *Writer) putChunks(r io.Reader, secret bool) (Content, error) {
	buf := slices.Grow(w.in[:0], 2*maxChunk)[:2*maxChunk]
	w.in = buf
	whole := sha256.New()
	var list, unread []byte
	var size int64
	for atEnd := false; !atEnd || len(unread) > 0; {
		if !atEnd && len(unread) < maxChunk {
			kept := copy(buf, unread)
			n, end, err := fill(r, buf[kept:])
			if err != nil {
				return Content{}, err
			}
			unread, atEnd = buf[:kept+n], end
		}
		if size == 0 && len(unread) <= maxChunk {
			// The file has shrunk. A list must never have the name that a chunk could.
			return w.putWhole(unread, secret)
		}
		if w.pack == nil {
			whole.Write(unread)
			unread, size = nil, size+int64(len(unread))
			continue
		}
		chunk := unread[:cut(unread)]
		unread, size = unread[len(chunk):], size+int64(len(chunk))
		// The file's hash cannot be shared among cores, but it can have one to itself.
		var hashing sync.WaitGroup
		hashing.Go(func() { whole.Write(chunk) })
		c := Content{Hash: sha256.Sum256(chunk)}
		err := w.add(c, chunk, compressed)
		if hashing.Wait(); err != nil {
			return Content{}, err
		}
		list = append(list, c.Hash[:]...)
	}
	c, err := w.name(events.Hash(whole.Sum(nil)), size, secret)
	if err == nil {
		err = w.add(c, list, chunkList)
	}
	return c, err
}

// name decides whether content with the given SHA-256 goes by it or by its keyed form.
func (w *Writer) name(sum events.Hash, size int64, secret bool) (Content, error) {
	if size == 0 { // or one empty .env would make every empty file a secret
		return Content{Hash: sum}, nil
	}
	keyed := w.keyed.Sum(sum)
	var err error
	if secret = secret || w.pack != nil && w.pack.has(keyed); !secret {
		secret, err = w.store.find(keyed, false, func(*os.File, object) error { return nil })
	}
	if secret {
		sum = keyed
	}
	return Content{Hash: sum, Secret: secret, Size: size}, err
}

// add stores data as the object named c.Hash, unless there is one.
func (w *Writer) add(c Content, data []byte, encoding byte) error {
	if w.pack == nil {
		return nil
	}
	if held, err := w.held(c, data, encoding); held || err != nil {
		return err
	}
	if mine, err := w.pack.claim(c.Hash, len(data)); !mine {
		return err
	}
	o := object{hash: c.Hash, offset: int64(len(w.out)), size: uint32(len(data)), encoding: encoding}
	if encoding == compressed && w.encoder == nil && len(w.out)+len(data) <= tinyPack {
		o.encoding = stored
	}
	if o.encoding == compressed {
		if w.encoder == nil {
			// The options are constant and valid.
			w.encoder, _ = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
				zstd.WithWindowSize(maxChunk), zstd.WithLowerEncoderMem(true), zstd.WithEncoderCRC(false))
		}
		if w.out = w.encoder.EncodeAll(data, w.out); len(w.out)-int(o.offset) >= len(data) {
			w.out, o.encoding = w.out[:o.offset], stored
		}
	}
	if o.encoding != compressed {
		w.out = append(w.out, data...)
	}
	o.length = uint32(len(w.out) - int(o.offset))
	w.objects = append(w.objects, o)
	if len(w.out) >= flushSize {
		return w.flush()
	}
	return nil
}

func (w *Writer) held(c Content, data []byte, encoding byte) (bool, error) {
	held, err := w.store.find(c.Hash, false, func(f *os.File, o object) error {
		if !w.Distrust {
			return nil
		}
		if w.reader == nil {
			w.reader = w.store.Reader()
		}
		got, err := w.reader.expand(f, o)
		if err == nil && ((o.encoding == chunkList) != (encoding == chunkList) || string(got) != string(data)) {
			return errNotHere
		}
		return err
	})
	if held {
		w.pack.mu.Lock()
		w.pack.reused = true
		w.pack.mu.Unlock()
	}
	return held, err
}

func (w *Writer) flush() error {
	if len(w.objects) == 0 {
		return nil
	}
	err := w.pack.write(w.out, w.objects)
	w.out, w.objects = w.out[:0], w.objects[:0]
	return err
}
