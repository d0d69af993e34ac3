package main

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
)

// A tree is the workspace of the rows: a copy of GOROOT. Rows may edit its files, but add and remove none.
type tree struct {
	root    string
	files   int
	sources []string // those to edit, from root and with slashes
	leftOut []string // what points do not hold, which is not among files
	edits   int
}

// tree copies GOROOT on first use. At other scales it takes evenly spread files, or several copies.
func (b *bench) tree() *tree {
	if b.madeTree != nil {
		return b.madeTree
	}
	from, err := filepath.EvalSymlinks(b.goTool("env", "GOROOT"))
	must(err)
	t := &tree{root: folder(b.shared, "tree")}
	copies, seen := math.Ceil(b.scale), 0.0
	for n := range int(copies) {
		walkFiles(from, func(rel string, info fs.FileInfo) {
			if seen++; float64(t.files) >= seen*b.scale/copies {
				return
			}
			content, err := os.ReadFile(filepath.Join(from, rel))
			must(err)
			if n > 0 {
				rel = filepath.Join(fmt.Sprint("copy", n), rel)
			}
			path := t.path(rel)
			must(os.MkdirAll(filepath.Dir(path), 0o755))
			must(os.WriteFile(path, content, info.Mode().Perm()|0o200))
			must(os.Chtimes(path, info.ModTime(), info.ModTime()))
			if t.files++; strings.HasSuffix(rel, ".go") {
				t.sources = append(t.sources, filepath.ToSlash(rel))
			}
		})
	}
	expect(len(t.sources) > 0, "no Go files were found in %s", from)
	b.report.Inputs = append(b.report.Inputs, fmt.Sprintf("Tree: %d files, %s", t.files, amount(sizeOf(t.root), inBytes)))
	b.madeTree = t
	return t
}

func (t *tree) path(rel string) string { return filepath.Join(t.root, filepath.FromSlash(rel)) }

// source returns the nth of a series of Go files from all over the tree.
func (t *tree) source(n int) string { return t.sources[n*7919%len(t.sources)] }

// edit adds a new line to a file.
func (t *tree) edit(rel string) {
	content, err := os.ReadFile(t.path(rel))
	must(err)
	t.edits++
	must(os.WriteFile(t.path(rel), fmt.Appendf(content, "// edit %d\n", t.edits), 0o644))
}

// fingerprint maps each file beneath root to its hash and whether it is executable, which all peers keep.
func fingerprint(root string) map[string]string {
	files := map[string]string{}
	walkFiles(root, func(rel string, info fs.FileInfo) {
		content, err := os.ReadFile(filepath.Join(root, rel))
		must(err)
		files[rel] = fmt.Sprintf("%x %v", sha256.Sum256(content), info.Mode()&0o100)
	})
	return files
}

// expectSame fails, naming one difference, unless two maps are equal.
func expectSame[V comparable](what string, got, want map[string]V) {
	for _, keys := range []map[string]V{want, got} {
		for key := range keys {
			expect(got[key] == want[key], "%s: %q is %#v, want %#v", what, key, got[key], want[key])
		}
	}
}
