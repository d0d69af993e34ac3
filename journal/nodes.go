package journal

import (
	"os"

	"golang.org/x/mod/sumdb/tlog"

	"wakebook/journal/disk"
)

// cachedLevel is the height of the lowest nodes that are cached. A proof hashes
// what lies below them again, which is a few hundred events near each that it proves.
const cachedLevel = 8

// nodeCache is the file cache/tree: the upper nodes of the seals' tree, each at
// its place in tlog's order, with zeros where one is not known. Sealing fills
// it. It is only a hint, because a proof is checked before it is given out.
type nodeCache struct {
	j      *Journal
	file   *os.File
	opened bool
}

// place returns the offset of node n of a level, if such a node can be cached.
func (c *nodeCache) place(level int, n uint64) (int64, bool) {
	if level < cachedLevel {
		return 0, false
	}
	if path := c.j.Path("cache", "tree"); !c.opened {
		c.opened = true
		_ = os.MkdirAll(c.j.Path("cache"), disk.DirMode) // then the file cannot be opened either
		if c.file, _ = disk.Open(path, os.O_RDWR|os.O_CREATE); c.file == nil {
			c.file, _ = disk.Open(path, os.O_RDONLY)
		}
	}
	return tlog.StoredHashIndex(level-cachedLevel, int64(n)) * tlog.HashSize, c.file != nil
}

func (c *nodeCache) get(level int, n uint64) (hash tlog.Hash, ok bool) {
	at, ok := c.place(level, n)
	if !ok {
		return hash, false
	}
	_, err := c.file.ReadAt(hash[:], at)
	return hash, err == nil && hash != tlog.Hash{}
}

func (c *nodeCache) put(level int, n uint64, hash tlog.Hash) {
	if at, ok := c.place(level, n); ok {
		stored := hash                       // so that only a hash that is written goes to the heap
		_, _ = c.file.WriteAt(stored[:], at) // the next proof works it out again
	}
}

func (c *nodeCache) close() {
	if c.file != nil {
		c.file.Close()
	}
}

// The landmark is the place of the last sealed record that ends a cached node.
// Seals and proofs start reading there, rather than at the top of the open segment.
const landmarkEvery = 1 << cachedLevel

// landmark returns the landmark for a tree of the given size, if it is known. The record may have moved since.
func (j *Journal) landmark(size uint64) (Cursor, bool) {
	data, _ := disk.ReadFile(j.Path("cache", "landmark")) // without it, more is read
	data, ok := disk.Checked(data)
	c := ReadCursor(&disk.Fields{Rest: data})
	return c, ok && c.Seq != 0 && c.Seq == size-size%landmarkEvery
}

func (j *Journal) setLandmark(c Cursor) {
	_ = disk.ReplaceCache(j.Path("cache", "landmark"), disk.Bytes(disk.AppendSum(c.Append(nil), 0))) // it is only a hint
}
