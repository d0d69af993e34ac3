package listing

import (
	"encoding/binary"
	"slices"

	"wakebook/events"
	"wakebook/journal/disk"
)

// A node in the cache is its name, a fixed part, and the optional parts that its flags announce.
const (
	hasDir = 1 << iota
	hasHash
	hasRare // target, reason skipped, author, base and rules
	isSecret
	isCreated
	isTrusted

	fixedSize = 2 + 2 + 4*8
	usualSize = fixedSize + 33 + 27 // with a hash and a name
)

var kinds = [...]events.Kind{"", events.File, events.Dir, events.Link, events.Special, page}

func flag(set bool, bit byte) byte {
	if set {
		return bit
	}
	return 0
}

// encode appends a folder's block. below has an extent for each node with a Dir.
func encode(b []byte, nodes []Node, below []extent) []byte {
	le := binary.LittleEndian
	b = binary.AppendUvarint(b, uint64(len(nodes)))
	for i := range nodes {
		n := &nodes[i]
		rare := n.Target != "" || n.Skipped != "" || n.Author != "" || !n.Base.IsZero() || n.Stamp.Rules != 0
		flags := flag(n.Dir != nil, hasDir) | flag(!n.Hash.IsZero(), hasHash) | flag(rare, hasRare) |
			flag(n.Secret, isSecret) | flag(n.Created, isCreated) | flag(n.Stamp.Trusted, isTrusted)
		b = append(disk.AppendText(b, n.Name), flags, byte(max(slices.Index(kinds[:], n.Kind), 0)))
		b = le.AppendUint16(b, uint16(n.Mode))
		for _, v := range [...]uint64{uint64(n.Size), uint64(n.Mtime), uint64(n.Stamp.Ctime), n.Stamp.Inode} {
			b = le.AppendUint64(b, v)
		}
		if flags&hasHash != 0 {
			b = disk.AppendText(b, n.Hash[:])
		}
		if rare {
			b = disk.AppendText(disk.AppendText(disk.AppendText(b, n.Target), n.Skipped), n.Author)
			b = binary.AppendUvarint(disk.AppendText(b, n.Base[:]), uint64(n.Stamp.Rules))
		}
		if n.Dir != nil {
			b = binary.AppendUvarint(binary.AppendUvarint(b, uint64(below[0].offset)), uint64(below[0].length))
			b, below = append(b, byte(below[0].marks)), below[1:]
		}
	}
	return b
}

// decode reads the block that was at offset, reusing nodes.
func (c *Cache) decode(block []byte, offset int64, nodes []Node) ([]Node, bool) {
	le := binary.LittleEndian
	f := disk.Fields{Rest: block}
	count := f.Count()
	if count > len(block)/fixedSize {
		return nil, false
	}
	nodes = slices.Grow(nodes[:0], count)[:count]
	for i := range nodes {
		n := &nodes[i]
		*n = Node{Name: string(f.Text())}
		// Only the workspace itself, alone in its block, has no name.
		if !validName(n.Name) && (n.Name != "" || count > 1) || i > 0 && nodes[i-1].Name >= n.Name {
			return nil, false
		}
		if len(f.Rest) < fixedSize || int(f.Rest[1]) >= len(kinds) {
			return nil, false
		}
		b, flags := f.Rest, f.Rest[0]
		f.Rest = b[fixedSize:]
		n.Kind, n.Mode = kinds[b[1]], uint32(le.Uint16(b[2:]))
		if (n.Kind == page) != (nodes[0].Kind == page) {
			return nil, false
		}
		n.Size, n.Mtime = int64(le.Uint64(b[4:])), int64(le.Uint64(b[12:]))
		n.Stamp = Stamp{Ctime: int64(le.Uint64(b[20:])), Inode: le.Uint64(b[28:]), Trusted: flags&isTrusted != 0}
		n.Secret, n.Created = flags&isSecret != 0, flags&isCreated != 0
		if flags&hasHash != 0 {
			copy(n.Hash[:], f.Text())
		}
		if flags&hasRare != 0 {
			n.Target, n.Skipped, n.Author = string(f.Text()), events.Skip(f.Text()), string(f.Text())
			copy(n.Base[:], f.Text())
			n.Stamp.Rules = uint32(f.Uint())
		}
		if flags&hasDir != 0 {
			n.Dir = &Dir{cache: c, saved: extent{int64(f.Uint()), int64(f.Uint()), Marks(f.Uint())}}
			if n.Dir.saved.offset >= offset { // subfolders come first, so there is no loop
				return nil, false
			}
		}
	}
	return nodes, !f.Failed && len(f.Rest) == 0
}
