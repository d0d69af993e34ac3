// Package zipfile writes standard ZIP files on all cores, and reads them
// strictly: as exactly the entries that a manifest lists, or not at all.
// What a manifest is called, and what else it says, is the caller's business.
package zipfile

import (
	"fmt"
	"io"
	"io/fs"
	"runtime"
	"strings"
	"unicode/utf8"
)

// Entry is a manifest's row for one file.
type Entry struct {
	Path   string `json:"path"`
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"` // in lower-case hex
}

// Fault is a way in which a ZIP file is not what it should be.
type Fault string

// The faults. They appear in JSON output, and do not change.
const (
	Malformed Fault = "malformed" // not a ZIP file, or one that tools would read in different ways
	Unsafe    Fault = "unsafe"    // a path that climbs out, or an entry that is no plain file
	Duplicate Fault = "duplicate"
	Missing   Fault = "missing"
	Extra     Fault = "extra"
	Oversized Fault = "oversized"
	Changed   Fault = "changed"
)

// Damage is a fault and its place. Any other error from reading means that the file could not be looked at.
type Damage struct {
	Fault   Fault  `json:"fault"`
	Entry   string `json:"entry,omitempty"`
	Problem string `json:"problem"`
}

func (d *Damage) Error() string {
	if d.Entry == "" {
		return d.Problem
	}
	return fmt.Sprintf("entry %q %s", d.Entry, d.Problem)
}

// SafePath reports whether path stays inside the folder it is unpacked in, on every system.
func SafePath(path string) bool {
	return path != "." && fs.ValidPath(path) && !strings.ContainsFunc(path, UnsafeRune)
}

// UnsafeRune reports whether an entry's path may not hold r.
func UnsafeRune(r rune) bool {
	return r < ' ' || r == 0x7f || r == '\\' || r == ':' || r == utf8.RuneError
}

// WriteSums lists the entries in the form that "sha256sum -c" reads.
func WriteSums(w io.Writer, entries []Entry) error {
	for _, e := range entries {
		if _, err := fmt.Fprintf(w, "%s  %s\n", e.SHA256, e.Path); err != nil {
			return err
		}
	}
	return nil
}

// workers is bounded so that memory does not grow with the machine.
func workers() int { return min(runtime.GOMAXPROCS(0), 12) }
