package listing

import (
	"cmp"
	"slices"
)

// Copy returns a tree equal to n in which the paths of a scope can be changed without changing n.
func (n *Node) Copy(scope *Scope) *Node {
	copied := *n
	nodes := slices.Clone(n.block())
	var named [][]string
	if Wide(nodes) && !scope.All() {
		named = ByPage(nodes, scope.Names())
	}
	for i := range nodes {
		if nodes[i].Kind == page {
			if scope.All() || len(named[i]) > 0 {
				nodes[i] = *nodes[i].Copy(scope)
			}
		} else if part := scope.Child(nodes[i].Name); part != nil {
			nodes[i] = *nodes[i].Copy(part)
		}
	}
	copied.Dir = dirOf(nodes)
	return &copied
}

// Compare orders paths as Walk visits them.
func Compare(a, b string) int {
	rank := func(path string, i int) int {
		switch {
		case path == Root:
			return -2
		case i == len(path):
			return -1
		case path[i] == '/':
			return 0
		}
		return int(path[i]) + 1
	}
	i := 0
	for i < len(a) && i < len(b) && a[i] == b[i] {
		i++
	}
	return cmp.Compare(rank(a, i), rank(b, i))
}
