package blobs

import (
	"os"
	"path/filepath"
	"testing"
)

// FuzzIndex holds that the index is only a cache: whatever is in it, all content is found.
func FuzzIndex(f *testing.F) {
	s := newStore(f)
	var names []Content
	for i := range maxUnindexed + 2 {
		names = append(names, put(s, noise(i, 20))...)
	}
	s.Close()
	wantContent(f, s, names[0], noise(0, 20))
	runs := must(filepath.Glob(filepath.Join(filepath.Dir(s.runPath(1, 1)), "*")))
	f.Add(must(os.ReadFile(runs[0])))
	f.Fuzz(func(t *testing.T, data []byte) {
		s.Close()
		check(os.RemoveAll(filepath.Dir(runs[0])))
		check(os.MkdirAll(filepath.Dir(runs[0]), 0o700))
		overwrite(runs[0], data)
		for i, name := range names {
			wantContent(t, s, name, noise(i, 20))
		}
	})
}
