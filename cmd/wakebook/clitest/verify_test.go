package clitest

import (
	"bytes"
	endian "encoding/binary"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// segment returns the only segment of a short journal, and its frames.
func (r *rig) segment() (path string, frames [][]byte) {
	paths, err := filepath.Glob(filepath.Join(r.store, "journal", "*.log"))
	if must(r.t, err); len(paths) != 1 {
		r.t.Fatalf("segments: %v", paths)
	}
	for data := []byte(r.read(paths[0])); len(data) > 0; {
		size := 8 + endian.LittleEndian.Uint32(data)
		frames, data = append(frames, data[:size]), data[size:]
	}
	return paths[0], frames
}

func TestVerifySaysWhereHistoryWasChanged(t *testing.T) {
	r := newRig(t)
	r.work()
	r.run("seal")
	path, good := r.segment()
	edit := func(frames [][]byte, mendChecksum bool) [][]byte {
		frames[4] = bytes.Replace(frames[4], []byte("notes"), []byte("motes"), 1)
		if mendChecksum {
			endian.LittleEndian.PutUint32(frames[4][4:], crc32.ChecksumIEEE(frames[4][8:]))
		}
		return frames
	}
	for want, spoil := range map[string]func([][]byte) [][]byte{
		"event 5 was changed":     func(f [][]byte) [][]byte { return edit(f, true) },
		"fail their checksum":     func(f [][]byte) [][]byte { return edit(f, false) },
		"event 3 is missing":      func(f [][]byte) [][]byte { return slices.Delete(f, 2, 3) },
		"event 3 is out of order": func(f [][]byte) [][]byte { f[2], f[3] = f[3], f[2]; return f },
		"ends early":              func(f [][]byte) [][]byte { return f[:len(f)-1] },
	} {
		r.write(path, string(bytes.Join(spoil(slices.Clone(good)), nil)))
		wantIn(t, r.exits(3, "verify").stdout, "DAMAGED", filepath.Base(path)+", byte ", want)
		wantIn(t, r.exits(3, "verify", "--json").stdout, `"ok":false`)
	}

	r.write(path, string(bytes.Join(edit(slices.Clone(good), false), nil)))
	r.exits(3, "rebuild")
	wantIn(t, r.exits(0, "log").stderr, "damaged")
	wantIn(t, r.run("audit", "summary", "--json"), `"truncated":true`)
	wantIn(t, r.exits(3, "export", "--format", "jsonl").stdout, `"seq":6,`)
}

func TestASealKeptElsewhereExposesARewrite(t *testing.T) {
	r := newRig(t)
	r.work()
	sealed := r.exits(0, "seal")
	key := decode[struct{ PublicKey string }](t, r.run("seal", "--json")).PublicKey
	wantIn(t, sealed.stderr, key)
	kept := map[string]string{"plain": sealed.stdout, "json": r.run("seal", "--json"), "notepad": "\ufeff" + strings.ReplaceAll(sealed.stdout, "\n", "\r\n")}
	r.snapshot()
	for name, text := range kept {
		r.write(filepath.Join(r.home, name), text)
		wantIn(t, r.run("verify", "--against", filepath.Join(r.home, name), "--key", key), "OK", "not sealed yet")
	}
	wantIn(t, r.exits(1, "verify", "--against", "notes.txt").stderr, "not a seal")

	// Someone with the user's rights writes another history and signs it with the same key.
	for _, dir := range []string{"journal", "seals", "cache", "projections", "format"} {
		r.remove(filepath.Join(r.store, dir))
	}
	r.work()
	r.work()
	wantIn(t, r.run("verify", "--key", key), "OK", "signed again")
	wantIn(t, r.exits(3, "verify", "--against", filepath.Join(r.home, "plain")).stdout, "history was rewritten")

	stranger := scratchRig(t)
	stranger.work()
	wantIn(t, stranger.exits(3, "verify", "--key", filepath.Join(r.home, "json")).stdout, "not signed by the given key")
}

func TestVerifyFindsLostContent(t *testing.T) {
	r := newRig(t)
	r.write("only.txt", "the only copy")
	r.snapshot()
	packs, err := filepath.Glob(filepath.Join(r.store, "blobs", "*.pack"))
	must(t, err)
	r.write(packs[0], strings.Replace(r.read(packs[0]), "only", "ugly", 1))
	wantIn(t, r.run("verify"), "looked up but not read")
	wantIn(t, r.exits(3, "verify", "--content").stdout, "only.txt")
	must(t, os.Remove(packs[0]))
	wantIn(t, r.exits(3, "verify").stdout, "only.txt", "missing")
}
