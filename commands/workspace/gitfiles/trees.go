package gitfiles

import (
	"bytes"
	"slices"
	"strings"
)

type commit struct {
	tree, parent ID
	merged       []ID // its other parents
}

// Committed returns the blob that HEAD has at a path of the index, or "" if it has none.
func (r *Repo) Committed(path string) (ID, error) { return r.blobAt(0, path) }

// Versions returns the blobs that a path of the index has had in HEAD and the commits before it, looking at
// no more than so many commits. It stops at one that cannot be read.
func (r *Repo) Versions(path string, commits int) (ids []ID) {
	for back := range commits {
		id, err := r.blobAt(back, path)
		if err != nil || id == "" {
			break
		}
		ids = append(ids, id)
	}
	return slices.Compact(ids)
}

func (r *Repo) blobAt(back int, path string) (ID, error) {
	id, err := r.treeAt(back)
	for name := range strings.SplitSeq(path, "/") {
		if err != nil || id == "" {
			return "", err
		}
		var tree map[string]ID
		tree, err = r.tree(id)
		id = tree[name]
	}
	return id, err
}

// treeAt returns the tree of the commit that lies so many first parents back from HEAD, or "".
func (r *Repo) treeAt(back int) (ID, error) {
	for len(r.commits) <= back {
		var id ID
		var err error
		if n := len(r.commits); n > 0 {
			id = r.commits[n-1].parent
		} else if id, err = r.head(); err != nil {
			return "", err
		}
		var c commit
		if id != "" {
			if c, err = r.commit(id); err != nil {
				return "", err
			}
		}
		r.commits = append(r.commits, c)
	}
	return r.commits[back].tree, nil
}

func (r *Repo) commit(id ID) (c commit, err error) {
	_, data, err := r.object(id)
	if err != nil {
		return c, err
	}
	first, rest, _ := strings.Cut(string(data), "\n")
	c.tree, err = r.parseID(strings.TrimPrefix(first, "tree "))
	for err == nil && strings.HasPrefix(rest, "parent ") {
		var line string
		var parent ID
		line, rest, _ = strings.Cut(rest[len("parent "):], "\n")
		if parent, err = r.parseID(line); c.parent == "" {
			c.parent = parent
		} else {
			c.merged = append(c.merged, parent)
		}
	}
	return c, err
}

// tree returns the entries of a tree by name. Any other kind of object has none.
func (r *Repo) tree(id ID) (map[string]ID, error) {
	if tree, ok := r.trees[id]; ok {
		return tree, nil
	}
	isTree, data, err := r.object(id)
	if err != nil || !isTree {
		return nil, err
	}
	tree := map[string]ID{}
	for len(data) > 0 {
		head, rest, _ := bytes.Cut(data, []byte{0})
		_, name, ok := bytes.Cut(head, []byte(" "))
		if !ok || len(rest) < r.idSize {
			return nil, damagedObject()
		}
		tree[string(name)], data = ID(rest[:r.idSize]), rest[r.idSize:]
	}
	if r.trees == nil {
		r.trees = map[ID]map[string]ID{}
	}
	r.trees[id] = tree
	return tree, nil
}
