package listing

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"slices"
	"sync/atomic"

	"wakebook/events"
	"wakebook/journal/disk"
)

// The cache file is checksummed blocks, one for each folder or page, and a trailer.
// A folder's block says where those of its subfolders are. Saving appends the
// folders that changed and a new trailer, so it costs what changed.
const (
	cacheVersion = 3
	trailerSize  = 1 + 16 + 6*8 + disk.SumSize // version, point, root extent, compact size, bookmark
)

// ErrDamaged reports a cache that has to be rebuilt from the journal.
var ErrDamaged = errors.New("the listing cache is damaged")

// extent is where a folder's block is, with the marks of all that the folder holds.
type extent struct {
	offset, length int64
	marks          Marks
}

// Bookmark is a place in a watcher's record of changes. The tree that has it is
// true of every path that the watcher has not seen change since. The zero Bookmark promises nothing.
type Bookmark struct {
	Record, Seq uint64
	Terms       uint64 // fingerprint of whatever else the tree depends on
}

// Cache is the saved tree of one workspace. The zero Cache holds nothing.
type Cache struct {
	Bookmark Bookmark // read by Open and written by Save

	file    *os.File
	size    int64
	compact int64 // its size when it was last written whole
	damaged atomic.Bool
}

// Open returns the cached tree if it is that of the given point, and otherwise nil.
// Folders are read as they are needed.
func Open(path string, point events.ID) (*Cache, *Node) {
	f, err := disk.Open(path, os.O_RDONLY)
	if err != nil {
		return new(Cache), nil
	}
	c := &Cache{file: f}
	if root := c.readTrailer(point); root != nil {
		return c, root
	}
	f.Close()
	return new(Cache), nil
}

func (c *Cache) readTrailer(point events.ID) *Node {
	info, err := c.file.Stat()
	if err != nil {
		return nil
	}
	c.size = info.Size()
	var buf [trailerSize]byte
	if _, err := c.file.ReadAt(buf[:], c.size-trailerSize); err != nil {
		return nil
	}
	b, ok := disk.Checked(buf[:])
	if !ok || b[0] != cacheVersion || events.ID(b[1:]) != point {
		return nil
	}
	number := func(i int) int64 { return int64(binary.LittleEndian.Uint64(b[17+8*i:])) }
	c.compact = number(2)
	c.Bookmark = Bookmark{uint64(number(3)), uint64(number(4)), uint64(number(5))}
	if top := c.read(extent{offset: number(0), length: number(1)}, new(Scratch)); len(top) == 1 {
		return &top[0]
	}
	return nil
}

// Close releases the file. Folders that were not read can no longer be.
func (c *Cache) Close() {
	if c.file != nil {
		c.file.Close()
	}
}

// Err returns ErrDamaged if any folder could not be read. Whatever was
// concluded from the tree is then worthless.
func (c *Cache) Err() error {
	if c.damaged.Load() {
		return ErrDamaged
	}
	return nil
}

func (c *Cache) read(at extent, s *Scratch) []Node {
	if at.length > 0 && at.offset >= 0 && at.length <= c.size-at.offset {
		s.bytes = slices.Grow(s.bytes[:0], int(at.length))[:at.length]
		if _, err := c.file.ReadAt(s.bytes, at.offset); err == nil {
			if block, ok := disk.Checked(s.bytes); ok {
				if s.nodes, ok = c.decode(block, at.offset, s.nodes); ok {
					return s.nodes
				}
			}
		}
	}
	c.damaged.Store(true)
	return nil
}

// Save makes root the cached tree, as of the given point. The caller holds the workspace's lock.
func (c *Cache) Save(path string, point events.ID, root *Node) error {
	if c.file != nil && c.size < 2*c.compact+1<<20 {
		f, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		defer f.Close()
		s := saver{out: bufio.NewWriterSize(io.NewOffsetWriter(f, c.size), 32<<10), at: c.size, keep: c}
		return s.finish(point, root, c.compact, c.Bookmark)
	}
	disk.RemoveTemps(path)
	return disk.ReplaceCache(path, func(w io.Writer) error {
		s := saver{out: bufio.NewWriterSize(w, 64<<10)}
		err := errors.Join(s.finish(point, root, 0, c.Bookmark), c.Err())
		c.Close() // Windows does not replace an open file
		return err
	})
}

type saver struct {
	out  *bufio.Writer
	at   int64
	keep *Cache // folders that this cache holds are not written again
	buf  []byte
}

func (s *saver) finish(point events.ID, root *Node, compact int64, mark Bookmark) error {
	top := s.block([]Node{*root})
	if compact == 0 {
		compact = s.at
	}
	b := append([]byte{cacheVersion}, point[:]...)
	for _, v := range []int64{top.offset, top.length, compact, int64(mark.Record), int64(mark.Seq), int64(mark.Terms)} {
		b = binary.LittleEndian.AppendUint64(b, uint64(v))
	}
	_, _ = s.out.Write(disk.AppendSum(b, 0)) // Flush reports any error
	return s.out.Flush()
}

func (s *saver) block(nodes []Node) extent {
	var below []extent
	var marks Marks
	for i := range nodes {
		marks |= nodes[i].marks()
		switch dir := nodes[i].Dir; {
		case dir == nil:
		case dir.cache != nil && dir.cache == s.keep:
			below = append(below, dir.saved)
		default:
			below = append(below, s.block(nodes[i].block()))
		}
	}
	for _, at := range below {
		marks |= at.marks
	}
	s.buf = disk.AppendSum(encode(slices.Grow(s.buf[:0], usualSize*len(nodes)), nodes, below), 0)
	at := extent{s.at, int64(len(s.buf)), marks}
	_, _ = s.out.Write(s.buf) // Flush reports any error
	s.at += at.length
	return at
}
