package main

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// layers gives each package that the architecture page names the number of its row.
type layers map[string]int

func readLayers(t *testing.T, root fs.FS) layers {
	t.Helper()
	page, err := fs.ReadFile(root, "docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	_, table, _ := strings.Cut(string(page), "## Packages")
	table, _, _ = strings.Cut(table, "\n## ")
	rows := layers{}
	for i, cell := range regexp.MustCompile("(?m)^\\| `(.+?)` \\|").FindAllStringSubmatch(table, -1) {
		for name := range strings.SplitSeq(cell[1], "`, `") {
			rows[name] = i
		}
	}
	return rows
}

// of returns the row of a package, or of the nearest one above it that has a row.
func (l layers) of(pkg string) (row int, listed bool) {
	for ; pkg != "."; pkg = path.Dir(pkg) {
		if row, listed = l[pkg]; listed {
			break
		}
	}
	return row, listed
}

// kin names a package's family, which is its top folder. In commands, each job is a family of its own.
func kin(pkg string) string {
	top, rest, _ := strings.Cut(pkg, "/")
	if top == "commands" {
		job, _, _ := strings.Cut(rest, "/")
		return top + "/" + job
	}
	return top
}

func TestImportsOnlyGoDown(t *testing.T) {
	top := filepath.Join("..", "..")
	root := os.DirFS(top)
	rows, checked := readLayers(t, root), 0
	err := fs.WalkDir(root, ".", func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case file == "cmd", file == "testdata", entry.IsDir() && file != "." && strings.HasPrefix(file, "."):
			return fs.SkipDir
		case !strings.HasSuffix(file, ".go"), strings.HasSuffix(file, "_test.go"):
			return nil
		}
		pkg := path.Dir(file)
		own, listed := rows.of(pkg)
		if !listed {
			t.Errorf("docs/architecture.md has no row for %s", pkg)
		}
		source, err := parser.ParseFile(token.NewFileSet(), filepath.Join(top, file), nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range source.Imports {
			used, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), "wakebook/")
			if !ours || kin(used) == kin(pkg) {
				continue
			}
			checked++
			if row, _ := rows.of(used); row <= own {
				t.Errorf("%s imports %s, which is not below it in docs/architecture.md", file, used)
			}
		}
		return nil
	})
	if err != nil || checked == 0 {
		t.Fatalf("checked %d imports: %v", checked, err)
	}
}
