package journal

import (
	"crypto/sha256"
	"math/bits"

	"golang.org/x/mod/sumdb/tlog"
)

// tree is the right edge of an RFC 6962 Merkle tree: the roots of its perfect
// subtrees, largest first. That is all it takes to extend it or give its root.
type tree struct {
	size uint64
	edge []tlog.Hash
}

func (t *tree) add(leaf tlog.Hash) { t.graft(leaf, 0, nil) }

// graft appends a perfect subtree of 2^level leaves, of which the size so far
// must be a multiple. The nodes that this completes go to cache, if there is one.
func (t *tree) graft(hash tlog.Hash, level int, cache *nodeCache) {
	n := t.size >> level
	for t.size += 1 << level; n&1 == 1; n >>= 1 {
		last := len(t.edge) - 1
		hash, t.edge = tlog.NodeHash(t.edge[last], hash), t.edge[:last]
		if level++; cache != nil {
			cache.put(level, n>>1, hash)
		}
	}
	t.edge = append(t.edge, hash)
}

func (t *tree) root() tlog.Hash {
	if len(t.edge) == 0 {
		return sha256.Sum256(nil) // RFC 6962, section 2.1
	}
	root := t.edge[len(t.edge)-1]
	for i := len(t.edge) - 2; i >= 0; i-- {
		root = tlog.NodeHash(t.edge[i], root)
	}
	return root
}

func (t *tree) encodeEdge() []byte {
	b := make([]byte, 0, len(t.edge)*tlog.HashSize)
	for _, h := range t.edge {
		b = append(b, h[:]...)
	}
	return b
}

func decodeTree(size uint64, edge []byte) (tree, bool) {
	if len(edge) != bits.OnesCount64(size)*tlog.HashSize {
		return tree{}, false
	}
	t := tree{size: size}
	for ; len(edge) > 0; edge = edge[tlog.HashSize:] {
		t.edge = append(t.edge, tlog.Hash(edge))
	}
	return t, true
}
