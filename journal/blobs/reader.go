package blobs

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/klauspost/compress/zstd"

	"wakebook/events"
	"wakebook/journal"
)

// maxObject bounds what a table can make us allocate. It allows the chunk list of a 100 GiB file.
const maxObject = 16 << 20

// ErrLost reports content that is missing from the store or fails its hash.
var ErrLost = errors.New("its stored content is missing or damaged")

// Reader returns stored content. Each goroutine needs its own.
type Reader struct {
	store       *Store
	keyed       *journal.Keyed
	decoder     *zstd.Decoder
	packed, raw []byte
}

// Reader returns a new Reader.
func (s *Store) Reader() *Reader { return &Reader{store: s} }

// expand returns the bytes of o, which are good until the next call.
func (r *Reader) expand(f *os.File, o object) ([]byte, error) {
	if o.length > maxObject || o.size > maxObject || o.offset < 0 {
		return nil, errNotHere
	}
	r.packed = slices.Grow(r.packed[:0], int(o.length))[:o.length]
	if _, err := f.ReadAt(r.packed, o.offset); errors.Is(err, io.EOF) {
		return nil, errNotHere
	} else if err != nil || o.encoding != compressed {
		return r.packed, err
	}
	if r.decoder == nil {
		// The options are constant and valid.
		r.decoder, _ = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxObject), zstd.WithDecoderLowmem(false))
	}
	raw, err := r.decoder.DecodeAll(r.packed, slices.Grow(r.raw[:0], int(o.size)+64))
	if err != nil {
		return nil, errNotHere
	}
	r.raw = raw
	return raw, nil
}

// matches reports whether content with the given SHA-256 is c.
func (r *Reader) matches(c Content, sum events.Hash) (bool, error) {
	if !c.Secret {
		return sum == c.Hash, nil
	}
	if r.keyed == nil {
		keyed, err := r.store.j.Keyed()
		if err != nil {
			return false, err
		}
		r.keyed = keyed
	}
	return r.keyed.Sum(sum) == c.Hash, nil
}

// load returns a copy of c, or the unchecked list of its chunks. The copy is checked if the caller asks.
func (r *Reader) load(c Content, check bool) (data []byte, isList bool, err error) {
	found, err := r.store.find(c.Hash, true, func(f *os.File, o object) error {
		var err error
		data, err = r.expand(f, o)
		if isList = o.encoding == chunkList; err != nil || isList || !check {
			check = true // if another is tried
			return err
		}
		ok, err := r.matches(c, sha256.Sum256(data))
		if err == nil && !ok {
			return errNotHere
		}
		return err
	})
	if err == nil && !found {
		err = ErrLost
	}
	return data, isList, err
}

// Copy writes c to w and checks it against its hash. After ErrLost, discard
// what was written: part of a large file may be there, damage and all.
func (r *Reader) Copy(w io.Writer, c Content) error {
	data, isList, err := r.load(c, true)
	if err != nil {
		return err
	}
	if !isList {
		_, err = w.Write(data)
		return err
	}
	r.store.refresh()
	whole := sha256.New()
	for _, h := range chunkHashes(data) {
		// The file's hash covers every chunk. A chunk's own only serves to choose between copies.
		copies, _, err := r.store.candidates(h, false)
		if err != nil {
			return err
		}
		chunk, nested, err := r.load(Content{Hash: h}, len(copies) != 1)
		if err != nil {
			return err
		}
		if nested {
			return ErrLost
		}
		whole.Write(chunk)
		if _, err := w.Write(chunk); err != nil {
			return err
		}
	}
	ok, err := r.matches(c, events.Hash(whole.Sum(nil)))
	if err == nil && !ok {
		return ErrLost
	}
	return err
}

func chunkHashes(list []byte) []events.Hash {
	hashes := make([]events.Hash, 0, len(list)/len(events.Hash{}))
	for ; len(list) >= len(events.Hash{}); list = list[len(events.Hash{}):] {
		hashes = append(hashes, events.Hash(list))
	}
	return hashes
}

// Present returns ErrLost unless the packs list h and all its chunks. It does not read the content.
func (r *Reader) Present(h events.Hash) error {
	need := []events.Hash{h}
	for i := 0; i < len(need); i++ {
		found, err := r.store.find(need[i], true, func(f *os.File, o object) error {
			if o.encoding != chunkList || i > 0 {
				return nil
			}
			list, err := r.expand(f, o)
			need = append(need, chunkHashes(list)...)
			return err
		})
		if err != nil {
			return fmt.Errorf("read the content store: %w", err)
		}
		if !found {
			return ErrLost
		}
	}
	return nil
}

// Of returns the content that a point holds for a file.
func Of(s *events.State) Content { return Content{Hash: s.Hash, Secret: s.Secret, Size: s.Size} }
