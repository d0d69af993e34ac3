package workspace

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"wakebook/events"
)

// HeadMove is the files that git rewrote while HEAD went from one commit to another.
type HeadMove struct {
	top   string
	blobs map[string]string // path in the repository to its object afterwards; zeros if removed
	above map[string]bool   // the folders that hold those paths, or held them
}

// Move works out what a checkout, pull, rebase or reset did between two
// commits. A commit moves HEAD too, but rewrites nothing, and is left out.
func (r *Repo) Move(before, after string) *HeadMove {
	if r == nil || before == "" || after == "" || before == after {
		return nil
	}
	m := &HeadMove{top: r.Top, blobs: map[string]string{}, above: map[string]bool{}}
	for _, hop := range r.hops(before, after) {
		out, err := r.output("diff-tree", "-r", "-z", "--no-renames", "--no-abbrev", hop[0], hop[1])
		if err != nil {
			return nil
		}
		// Each change is ":mode mode object object status", then its path.
		for fields := strings.Split(string(out), "\x00"); len(fields) > 1; fields = fields[2:] {
			if change := strings.Fields(fields[0]); len(change) == 5 {
				m.blobs[fields[1]] = change[3]
				for dir := fields[1]; strings.Contains(dir, "/"); m.above[dir] = true {
					dir = dir[:strings.LastIndexByte(dir, '/')]
				}
			}
		}
	}
	return m
}

// hops returns, oldest first, the stretches of HEAD's log between two commits in which no commit was made.
func (r *Repo) hops(before, after string) (hops [][2]string) {
	lines := strings.Split(string(readTail(filepath.Join(r.dir, "logs", "HEAD"), 256<<10)), "\n")
	joined := false
	for _, line := range slices.Backward(lines) {
		who, what, _ := strings.Cut(line, "\t")
		ids := strings.Fields(who)
		if len(ids) < 2 || objectName(ids[0]) == "" || objectName(ids[1]) == "" {
			continue
		}
		switch {
		case strings.HasPrefix(what, "commit"):
			joined = false
		case joined:
			hops[0][0] = ids[0]
		default:
			hops, joined = slices.Insert(hops, 0, [2]string{ids[0], ids[1]}), true
		}
		if ids[0] == before {
			return hops
		}
	}
	return [][2]string{{before, after}}
}

// Explains reports whether the move left the absolute path as it is now, which is of the given kind.
func (m *HeadMove) Explains(path string, kind events.Kind) bool {
	if m == nil {
		return false
	}
	rel, _ := Rel(m.top, path)
	object, moved := m.blobs[rel]
	if m.above[rel] && (kind == events.Dir || kind == "" && !moved) {
		return true
	}
	if removed := strings.Trim(object, "0") == ""; !moved || removed || kind == "" {
		return moved && removed && kind == ""
	}
	if kind == events.Link {
		target, err := os.Readlink(path)
		return err == nil && isBlob([]byte(target), object)
	}
	data := readTail(path, 64<<20)
	return kind == events.File && (isBlob(data, object) || isBlob(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), object))
}

func isBlob(data []byte, object string) bool {
	h := sha1.New()
	if len(object) == 2*sha256.Size {
		h = sha256.New()
	}
	fmt.Fprintf(h, "blob %d\x00", len(data))
	h.Write(data)
	return hex.EncodeToString(h.Sum(nil)) == object
}
