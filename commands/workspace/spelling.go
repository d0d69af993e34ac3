package workspace

import (
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Fold returns one form for all the spellings that Windows or macOS may take for the same name:
// both ignore case by default, and macOS ignores whether an accent is a character of its own.
func Fold(name string) string {
	return strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, norm.NFD.String(name))
}

// trueCase spells an existing path as the disk does, or a point would list
// one file under two names. EvalSymlinks has done so on Windows.
func trueCase(path string) string {
	parent := filepath.Dir(path)
	if runtime.GOOS != "darwin" || parent == path {
		return path
	}
	parent = trueCase(parent)
	return filepath.Join(parent, spelling(parent, filepath.Base(path)))
}

// spelling returns the name under which dir lists something that exists in it.
func spelling(dir, name string) string {
	d, err := OpenDir(dir)
	if err != nil {
		return name
	}
	defer d.Close()
	names, _ := d.Names()
	if _, listed := slices.BinarySearch(names, name); listed {
		return name
	}
	folded := Fold(name)
	if i := slices.IndexFunc(names, func(s string) bool { return Fold(s) == folded }); i >= 0 {
		return names[i]
	}
	return name
}
