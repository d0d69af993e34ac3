package blobs

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"wakebook/journal"
)

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func newStore(t testing.TB) *Store {
	s := Open(must(journal.Open(t.TempDir())))
	t.Cleanup(s.Close)
	return s
}

// noise returns seeded bytes that do not compress.
func noise(seed, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8), byte(seed >> 16)}).Read(data)
	return data
}

// commit stores files in one pack, through a writer that setup may change.
func commit(s *Store, owner string, secret bool, setup func(*Writer), files ...[]byte) (names []Content) {
	p := s.NewPack(owner, 0)
	w := must(p.Writer())
	setup(w)
	for _, data := range files {
		names = append(names, must(w.Put(bytes.NewReader(data), int64(len(data)), secret)))
	}
	check(p.Commit())
	return names
}

func trusting(*Writer)      {}
func distrusting(w *Writer) { w.Distrust = true }

func put(s *Store, files ...[]byte) []Content { return commit(s, "test", false, trusting, files...) }

func get(s *Store, c Content) ([]byte, error) {
	var out bytes.Buffer
	err := s.Reader().Copy(&out, c)
	return out.Bytes(), err
}

func wantContent(t testing.TB, s *Store, c Content, want []byte) {
	t.Helper()
	got, err := get(s, c)
	if err != nil || !bytes.Equal(got, want) || s.Reader().Present(c.Hash) != nil {
		t.Fatalf("%v: got %d bytes and %v, want the %d that were stored", c.Hash, len(got), err, len(want))
	}
}

func packBytes(s *Store) (size int64) {
	for _, path := range must(filepath.Glob(s.j.Path("blobs", "*"))) {
		size += must(os.Stat(path)).Size()
	}
	return size
}

// overwrite changes a file in place, which unlike truncating it does not make ext4 flush.
func overwrite(path string, data []byte) {
	f := must(os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600))
	defer f.Close()
	must(f.Write(data))
	check(f.Truncate(int64(len(data))))
}
