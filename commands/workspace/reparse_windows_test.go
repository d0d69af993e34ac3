package workspace

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"unsafe"

	"golang.org/x/sys/windows"

	"wakebook/events"
)

func TestReparsePointsAreToldApart(t *testing.T) {
	const file, folder = windows.FILE_ATTRIBUTE_ARCHIVE, windows.FILE_ATTRIBUTE_DIRECTORY
	for _, c := range []struct {
		what            string
		attributes, tag uint32
		kind            events.Kind
		link            uint32
	}{
		{"a junction", folder, 0xa0000003, events.Link, Junction},
		{"a link to a folder", folder, 0xa000000c, events.Link, FolderLink},
		{"a link to a file", file, 0xa000000c, events.Link, 0},
		{"a link that WSL made", file, 0xa000001d, events.Special, 0},
		{"a socket", file, 0x80000023, events.Special, 0},
		{"a deduplicated file", file, 0x80000013, events.File, 0},
		{"a cloud file", file, 0x9000601a, events.File, 0},
		{"a cloud folder", folder, 0x9000601a, events.Dir, 0},
	} {
		if got := classify(c.attributes, c.tag); got.Kind != c.kind || got.Link != c.link {
			t.Errorf("%s is %+v", c.what, got)
		}
	}
}

// Wine takes any address, and so does not show a mistake here.
func TestBasicInfoIsLaidOutAsWindowsWants(t *testing.T) {
	var info basicInfo
	if size, align := unsafe.Sizeof(info), unsafe.Alignof(info); size != 40 || align != unsafe.Alignof(uint64(0)) {
		t.Errorf("it has %d bytes, on a boundary of %d", size, align)
	}
}

func TestAJunctionIsALink(t *testing.T) {
	dir := scratch(t, "Real/File")
	d := open(t, dir)
	err := d.Symlink(filepath.ToSlash(Abs(dir, "Real")), "junction", Junction)
	if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, windows.ERROR_INVALID_FUNCTION) {
		t.Skipf("this file system has no junctions: %v", err)
	}
	must(t, err)
	if info, err := d.Lstat("junction"); err != nil || info.Kind != events.Link || info.Link != Junction {
		t.Errorf("it is %+v (%v)", info, err)
	}
	if target, err := d.Readlink("junction"); err != nil || filepath.FromSlash(target) != Abs(dir, "Real") {
		t.Errorf("it leads to %q (%v)", target, err)
	}
	if !IsLink(Abs(dir, "junction")) || IsLink(Abs(dir, "Real")) {
		t.Error("IsLink does not tell it from a folder")
	}
	if _, err := d.Sub("junction"); !Gone(err) {
		t.Errorf("entering it gave %v", err)
	}
	for path, want := range map[string]string{"junction": "Real", "junction/file": "Real/File", "junction/new": "Real/new"} {
		if got := Resolve(Abs(dir, path)); got != Abs(dir, want) {
			t.Errorf("%s resolves to %s", path, got)
		}
	}
	must(t, d.RemoveAll("junction"))
	wantNames(t, Abs(dir, "Real"), "File")
}

func TestANameCannotLeadElsewhere(t *testing.T) {
	d := open(t, Abs(scratch(t, "inside/file", "outside"), "inside"))
	for _, name := range []string{`..\outside`, "../outside", "..", "file:stream", "file::$DATA"} {
		if _, err := d.Lstat(name); err == nil {
			t.Errorf("%q was found", name)
		}
	}
}

func TestTheSystemsFoldersAreBroad(t *testing.T) {
	system := Resolve(os.Getenv("SystemRoot"))
	for dir, want := range map[string]bool{
		`C:\`: true, `\\server\share\`: true, system: true, Abs(system, "System32"): true, os.Getenv("ProgramFiles"): true, `C:\src`: false, `\\server\share\project`: false,
	} {
		if Broad(dir) != want {
			t.Errorf("Broad(%s) is %t", dir, !want)
		}
	}
}
