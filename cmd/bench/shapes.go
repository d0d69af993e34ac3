package main

import (
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The shapes of tree that are generated. Any other name is a folder.
const (
	flatShape  = "flat"
	largeShape = "large"
)

// shaped returns a tree of the given shape, and what to call it.
func (b *bench) shaped(shape string) (t *tree, name string) {
	t = &tree{root: folder(b.scratch, "tree")}
	switch shape {
	case flatShape:
		t.fillFlat(b.scaled(100_000))
		return t, "One flat folder"
	case largeShape:
		t.fillLarge(b.scaled(200_000_000))
		return t, "Large files"
	}
	t.copyOf(shape)
	return t, filepath.Base(shape)
}

func (t *tree) add(rel string, mode fs.FileMode, content io.Reader) {
	must(os.MkdirAll(filepath.Dir(t.path(rel)), 0o755))
	f, err := os.OpenFile(t.path(rel), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	must(err)
	_, err = io.Copy(f, content)
	must(err)
	must(f.Close())
	t.files, t.sources = t.files+1, append(t.sources, rel)
}

// fillFlat writes small records side by side.
func (t *tree) fillFlat(files int) {
	r := rand.New(rand.NewPCG(1, 2))
	for i := range files {
		text := fmt.Sprintf(`{"id":%d,"value":"%x","tags":%q}`+"\n", i, r.Uint64(), strings.Repeat("tag ", r.IntN(40)))
		t.add(fmt.Sprintf("record-%08x-%d.json", r.Uint32(), i), 0o644, strings.NewReader(text))
	}
}

// fillLarge writes a file that does not compress, and a table that does. Only the table is edited.
func (t *tree) fillLarge(size int) {
	t.add("noise.bin", 0o644, io.LimitReader(rand.NewChaCha8([32]byte{}), int64(size)))
	r := rand.New(rand.NewPCG(1, 2))
	var table strings.Builder
	for row := 0; table.Len() < size; row++ {
		fmt.Fprintf(&table, "%d,sensor-%d,%.2f,ok\n", row, r.IntN(64), 20+r.NormFloat64())
	}
	t.add("table.csv", 0o644, strings.NewReader(table.String()))
	t.sources = t.sources[1:]
}

// copyOf copies a folder's regular files, apart from git's own.
func (t *tree) copyOf(dir string) {
	dir, err := filepath.EvalSymlinks(dir)
	must(err)
	walkFiles(dir, func(rel string, info fs.FileInfo) {
		if !slices.Contains(strings.Split(rel, string(filepath.Separator)), ".git") {
			f, err := os.Open(filepath.Join(dir, rel))
			must(err)
			defer f.Close()
			t.add(filepath.ToSlash(rel), info.Mode().Perm()|0o600, f)
		}
	})
}

// leaveOut takes from t's counts the paths that points do not hold, so that the peers can be told to skip them too.
func (t *tree) leaveOut(paths []string) {
	t.leftOut = paths
	before := len(t.sources)
	t.sources = slices.DeleteFunc(t.sources, t.isLeftOut)
	t.files -= before - len(t.sources)
	expect(len(t.sources) > 0, "a point holds none of the files")
}

func (t *tree) isLeftOut(rel string) bool {
	return slices.ContainsFunc(t.leftOut, func(top string) bool { return rel == top || strings.HasPrefix(rel, top+"/") })
}
