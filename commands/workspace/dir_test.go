package workspace

import (
	"errors"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func open(t *testing.T, dir string) *Dir {
	t.Helper()
	d, err := OpenDir(dir)
	must(t, err)
	t.Cleanup(d.Close)
	return d
}

func wantNames(t *testing.T, dir string, want ...string) {
	t.Helper()
	if got, err := open(t, dir).Names(); err != nil || !slices.Equal(got, want) {
		t.Errorf("the folder holds %q (%v), want %q", got, err, want)
	}
}

func TestRemoveAllTakesFoldersAndReadOnlyFiles(t *testing.T) {
	dir := scratch(t, "tree/a/b/file", "tree/locked", "kept")
	must(t, os.Chmod(Abs(dir, "tree/locked"), 0o444))
	must(t, open(t, dir).RemoveAll("tree"))
	wantNames(t, dir, "kept")
}

func TestRemoveTakesOnlyTheKindThatItIsTold(t *testing.T) {
	dir := scratch(t, "file")
	d := open(t, dir)
	must(t, d.Mkdir("folder"))
	if d.Remove("file", true) == nil || d.Remove("folder", false) == nil {
		t.Error("something of the other kind was removed")
	}
	wantNames(t, dir, "file", "folder")
}

func TestOnlyReplaceTakesANameThatIsInUse(t *testing.T) {
	dir := scratch(t, "new", "old")
	must(t, os.Chmod(Abs(dir, "old"), 0o444))
	d := open(t, dir)
	if err := d.Rename("new", "old"); !errors.Is(err, fs.ErrExist) {
		t.Errorf("renaming onto a file gave %v", err)
	}
	if err := d.Replace("missing", "old"); !Gone(err) {
		t.Errorf("renaming nothing gave %v", err)
	}
	if info, err := d.Lstat("old"); err != nil || info.Mode != 0o444 {
		t.Errorf("a replacement that failed left mode %o (%v)", info.Mode, err)
	}
	must(t, d.Replace("new", "old"))
	if content, _ := os.ReadFile(Abs(dir, "old")); string(content) != "new" {
		t.Errorf("the file holds %q", content)
	}
}

func TestAHardLinkIsKnownToBeShared(t *testing.T) {
	dir := scratch(t, "first", "alone")
	must(t, os.Link(Abs(dir, "first"), Abs(dir, "second")))
	for name, want := range map[string]bool{"first": true, "second": true, "alone": false} {
		if info, err := open(t, dir).Lstat(name); err != nil || info.Shared != want {
			t.Errorf("%s: %+v (%v)", name, info, err)
		}
	}
}

// Windows keeps such names only through an extended path.
func TestOddNamesAndLongPaths(t *testing.T) {
	root := open(t, scratch(t))
	deep, err := root.Descend(strings.Repeat(strings.Repeat("d", 49)+"/", 7)+"end", Private)
	must(t, err)
	defer deep.Close()
	names := []string{"dot", "dot.", "nul", "space "}
	for _, name := range names {
		f, err := deep.Create(name)
		must(t, err)
		_, err = f.WriteString(name)
		must(t, errors.Join(err, f.Close()))
	}
	if got, err := deep.Names(); err != nil || !slices.Equal(got, names) {
		t.Errorf("the folder holds %q (%v)", got, err)
	}
	for _, name := range names {
		var content strings.Builder
		if _, _, err := deep.Read(name, &content, Whole); err != nil || content.String() != name {
			t.Errorf("%q holds %q (%v)", name, content.String(), err)
		}
		must(t, deep.Remove(name, false))
	}
}

func TestSpellingIsTheDisks(t *testing.T) {
	const composed, decomposed = "caf\u00e9.txt", "cafe\u0301.txt"
	dir := scratch(t, "README.md", decomposed, "\u03a3\u039f\u03a3")
	for asked, want := range map[string]string{
		"readme.MD": "README.md", composed: decomposed, "CAF\u00c9.TXT": decomposed, "\u03c3\u03bf\u03c2": "\u03a3\u039f\u03a3", "cafe.txt": "cafe.txt",
	} {
		if got := spelling(dir, asked); got != want {
			t.Errorf("%+q is spelt %+q, want %+q", asked, got, want)
		}
	}
	if _, err := os.Stat(Abs(dir, "readme.MD")); err == nil && runtime.GOOS != "linux" {
		if got := ResolveParent(Abs(dir, "readme.MD")); got != Abs(dir, "README.md") {
			t.Errorf("it resolves to %s", got)
		}
	}
}
