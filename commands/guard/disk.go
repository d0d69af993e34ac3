package guard

import (
	"io/fs"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"

	"wakebook/commands/effects"
	"wakebook/commands/workspace"
)

// real follows the links in a path without wildcards or holes.
func (j *judge) real(path string) string {
	const maxFollowed = 4096 // no system opens a longer path through links
	parent := j.env.Parent(path)
	if j.env.Disk == nil || parent == path || parent == "" || len(path) > maxFollowed {
		return path
	}
	if resolved, ok := j.reals[path]; ok {
		return resolved
	}
	resolved := j.env.Join(j.real(parent), j.env.Base(path))
	if info := j.stat(resolved); info != nil && mayLink(info.Mode()) {
		resolved = j.env.Real(resolved)
	} else if info != nil && j.env.Windows && strings.Contains(j.env.Base(path), "~") {
		resolved = workspace.Resolve(resolved) // a short name, such as temp folders often have
	}
	if j.reals == nil {
		j.reals = map[string]string{}
	}
	const maxCached = 4096
	if len(j.reals) < maxCached {
		j.reals[path] = resolved
	}
	return resolved
}

// mayLink reports whether a kind of file may stand for another, as a junction also does.
func mayLink(kind fs.FileMode) bool { return kind&(fs.ModeSymlink|fs.ModeIrregular) != 0 }

// resolved returns p with the links followed that lead to it, and with last a link that p itself names.
func (j *judge) resolved(p effects.Path, last bool) effects.Path {
	if j.env.Disk == nil {
		return p
	}
	dir, rest := j.env.Fixed(p)
	if len(rest) == 0 && !last && j.env.Parent(dir) != dir {
		dir, rest = j.env.Parent(dir), []string{j.env.Base(dir)}
	}
	dir = j.real(dir)
	// The point knows each path as the disk spells it.
	switch p.Abs = j.env.Join(dir, rest...); {
	case !j.env.Caseless || dir == "":
	case p.Wild(p.Abs):
		p.Abs = j.env.Join(workspace.Resolve(dir), rest...)
	default:
		p.Abs = workspace.ResolveParent(p.Abs)
	}
	return p
}

// stat returns what is at path, or nil if there is nothing or no disk.
func (j *judge) stat(path string) fs.FileInfo {
	if j.env.Disk == nil {
		return nil
	}
	info, err := j.env.Disk.Lstat(path)
	if err != nil {
		return nil
	}
	return info
}

// walk visits what is beneath dir on the disk, the shallowest first, without following links.
// It returns false if the budget ran out.
func (j *judge) walk(dir string, visit func(path string, kind fs.FileMode) (descend bool)) bool {
	const maxBatch = 256
	for queue := []string{dir}; len(queue) > 0; {
		if j.budget <= 0 {
			return false
		}
		batch := queue[:min(len(queue), maxBatch, 1+j.budget/16)]
		queue = queue[len(batch):]
		for i, entries := range j.listAll(batch) {
			j.budget -= 4 + len(entries)
			for _, entry := range entries {
				if path := j.env.Join(batch[i], entry.Name()); visit(path, entry.Type()) && entry.IsDir() {
					queue = append(queue, path)
				}
			}
		}
	}
	return true
}

// listAll lists folders, several at a time: nearly all of a walk's time is spent in the kernel.
func (j *judge) listAll(dirs []string) [][]fs.DirEntry {
	lists := make([][]fs.DirEntry, len(dirs))
	var next atomic.Int64
	list := func() {
		for i := next.Add(1) - 1; i < int64(len(dirs)); i = next.Add(1) - 1 {
			lists[i], _ = j.env.Disk.ReadDir(dirs[i]) // what we cannot list, the call cannot either
		}
	}
	var others sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0)-1, 3, len(dirs)/8) {
		others.Go(list)
	}
	list()
	others.Wait()
	return lists
}

// content returns the bytes of a regular file of modest size.
func (j *judge) content(path string) ([]byte, bool) {
	const maxContent = 1 << 20
	if info := j.stat(j.real(path)); info == nil || !info.Mode().IsRegular() || info.Size() > maxContent {
		return nil, false
	}
	data, err := j.env.Disk.ReadFile(path)
	j.budget -= 4 + len(data)/1024
	return data, err == nil
}
