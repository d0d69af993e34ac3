package gitfiles

import (
	"bytes"
	"compress/zlib"
	"encoding/hex"
	"os"
	"path/filepath"
	"testing"
)

// FuzzObjects holds that a damaged pack, index, loose object or list of refs gives an error or whole IDs, and that sound ones give git's answer.
func FuzzObjects(f *testing.F) {
	const path = "src/changing.txt"
	repo := newFixture(f)
	repo.history(3)
	repo.git("gc", "-q")
	want, tree := repo.git("rev-parse", "HEAD:"+path), repo.git("rev-parse", "HEAD^{tree}")
	files, _ := filepath.Glob(filepath.Join(repo.top, ".git", "objects", "pack", "*.[ip][da]*"))
	files = append(files, filepath.Join(repo.top, ".git", "packed-refs"))
	var sound [][]byte
	for i, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			f.Fatal(err)
		}
		sound = append(sound, data)
		f.Add(uint8(i), data)
	}
	f.Add(uint8(len(files)), []byte("tree 30\x0040000 src\x00aaaaaaaaaaaaaaaaaaaa"))
	f.Fuzz(func(t *testing.T, which uint8, data []byte) {
		here := fixture{t, repo.top}
		put := func(file string, data []byte) {
			_ = os.Remove(file) // git makes them read-only
			here.write(file[len(repo.top):], string(data))
		}
		at := int(which) % (len(files) + 1)
		if at < len(files) {
			put(files[at], data)
			defer put(files[at], sound[at])
		} else {
			var packed bytes.Buffer
			z := zlib.NewWriter(&packed)
			_, _ = z.Write(data)
			z.Close()
			loose := filepath.Join(repo.top, ".git", "objects", tree[:2], tree[2:])
			put(loose, packed.Bytes())
			defer os.Remove(loose)
		}
		r := Open(repo.top)
		defer r.Close()
		id, err := r.Committed(path)
		if at < len(files) && bytes.Equal(data, sound[at]) && hex.EncodeToString([]byte(id)) != want {
			t.Errorf("got %x and %v, want %s", id, err, want)
		}
		for _, id := range append(r.Versions(path, 5), id) {
			if len(id) != r.idSize && id != "" {
				t.Errorf("%x is no ID", id)
			}
		}
		if strands, err := r.Strands("no-such-branch-of-any-input", "HEAD"); strands && !bytes.Contains(data, []byte("no-such")) {
			t.Errorf("a branch that is not there strands commits: %v", err)
		}
	})
}
