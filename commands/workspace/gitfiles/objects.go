package gitfiles

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"path/filepath"
	"sort"
	"strings"
)

func damagedObject() error { return errors.New("one of git's objects is damaged") }

// object returns the content of an object, and whether it is a tree.
func (r *Repo) object(id ID) (isTree bool, data []byte, err error) {
	name := hex.EncodeToString([]byte(id))
	if loose, err := readFile(filepath.Join(r.common, "objects", name[:2], name[2:])); err == nil {
		data, err := inflate(bytes.NewReader(loose))
		header, content, _ := bytes.Cut(data, []byte{0})
		return bytes.HasPrefix(header, []byte("tree ")), content, err
	}
	if r.packs == nil {
		r.openPacks()
	}
	for _, p := range r.packs {
		if offset, ok := p.find(id); ok {
			return p.read(offset, 0)
		}
	}
	return false, nil, errors.New("one of git's objects is missing")
}

func inflate(from io.Reader) ([]byte, error) {
	z, err := zlib.NewReader(from)
	if err != nil {
		return nil, damagedObject()
	}
	data, err := io.ReadAll(io.LimitReader(z, maxFile+1))
	if err != nil || len(data) > maxFile {
		return nil, damagedObject()
	}
	return data, nil
}

// A pack is a file of objects with its index, as gitformat-pack(5) describes them.
type pack struct {
	index, data *os.File
	idSize      int64
}

func (r *Repo) openPacks() {
	r.packs = []*pack{}
	dir := filepath.Join(r.common, "objects", "pack")
	entries, _ := os.ReadDir(dir) // without packs, an object that is not loose is reported as missing
	for _, entry := range entries {
		stem, ok := strings.CutSuffix(filepath.Join(dir, entry.Name()), ".idx")
		if info, err := os.Stat(stem + ".pack"); !ok || err != nil || !info.Mode().IsRegular() || !entry.Type().IsRegular() {
			continue
		}
		index, err := os.Open(stem + ".idx")
		if err != nil {
			continue
		}
		data, err := os.Open(stem + ".pack")
		if err != nil {
			index.Close()
			continue
		}
		r.packs = append(r.packs, &pack{index, data, int64(r.idSize)})
	}
}

// Close closes the files that reading commits has opened. The Repo can still be used.
func (r *Repo) Close() {
	for _, p := range r.packs {
		p.index.Close()
		p.data.Close()
	}
	r.packs = nil
}

// at returns bytes of the index. Past its end they are zero, which finds nothing.
func (p *pack) at(offset, size int64) []byte {
	data := make([]byte, size)
	_, _ = p.index.ReadAt(data, offset)
	return data
}

// find returns where an object is in the pack.
func (p *pack) find(id ID) (int64, bool) {
	const names, large = 8 + 256*4, 1 << 31
	if string(p.at(0, 8)) != "\xfftOc\x00\x00\x00\x02" {
		return 0, false
	}
	count := int64(binary.BigEndian.Uint32(p.at(names-4, 4)))
	i, found := sort.Find(int(count), func(i int) int { return bytes.Compare([]byte(id), p.at(names+int64(i)*p.idSize, p.idSize)) })
	offsets := names + count*(p.idSize+4)
	offset := int64(binary.BigEndian.Uint32(p.at(offsets+4*int64(i), 4)))
	if offset >= large {
		offset = int64(binary.BigEndian.Uint64(p.at(offsets+4*count+8*(offset-large), 8)))
	}
	return offset, found
}

// read returns the object at an offset, which is depth deltas away from the one that is wanted.
func (p *pack) read(offset int64, depth int) (isTree bool, data []byte, err error) {
	const tree, offsetDelta, nameDelta, maxDepth = 2, 6, 7, 256
	header := make([]byte, 64)
	if n, _ := p.data.ReadAt(header, offset); n == 0 || depth > maxDepth {
		return false, nil, damagedObject()
	}
	kind, n := header[0]>>4&7, 1
	for ; header[n-1] >= 0x80 && n < 16; n++ { // the size, which inflating tells too
	}
	var base []byte
	switch kind {
	case offsetDelta:
		back, size := offsetVarint(header[n:])
		n += size
		isTree, base, err = p.read(offset-back, depth+1)
	case nameDelta:
		at, ok := p.find(ID(header[n : n+int(p.idSize)]))
		if n += int(p.idSize); !ok {
			return false, nil, damagedObject()
		}
		isTree, base, err = p.read(at, depth+1)
	}
	if err != nil {
		return false, nil, err
	}
	data, err = inflate(bufio.NewReader(io.NewSectionReader(p.data, offset+int64(n), maxFile)))
	if err != nil || kind < offsetDelta {
		return kind == tree, data, err
	}
	data, err = applyDelta(base, data)
	return isTree, data, err
}

func applyDelta(base, delta []byte) (out []byte, err error) {
	var size uint64
	for range 2 { // the sizes of the base and of the result
		var n int
		if size, n = binary.Uvarint(delta); n <= 0 || size > maxFile {
			return nil, damagedObject()
		}
		delta = delta[n:]
	}
	for len(delta) > 0 && uint64(len(out)) <= size {
		op := delta[0]
		if delta = delta[1:]; op < 0x80 {
			if op == 0 || int(op) > len(delta) {
				return nil, damagedObject()
			}
			out, delta = append(out, delta[:op]...), delta[op:]
			continue
		}
		var fields uint64 // four bytes of offset, then three of length
		for bit := range 7 {
			if op&(1<<bit) != 0 && len(delta) > 0 {
				fields, delta = fields|uint64(delta[0])<<(8*bit), delta[1:]
			}
		}
		start, length := fields&0xffffffff, fields>>32
		if length == 0 {
			length = 0x10000
		}
		if start+length > uint64(len(base)) {
			return nil, damagedObject()
		}
		out = append(out, base[start:start+length]...)
	}
	if uint64(len(out)) != size {
		return nil, damagedObject()
	}
	return out, nil
}
