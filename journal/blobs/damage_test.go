package blobs

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"wakebook/journal/disk"
)

// countLost fails unless each file comes back right or is reported lost.
func countLost(t testing.TB, s *Store, names []Content, files [][]byte) (lost int) {
	t.Helper()
	s.Close()
	for i, c := range names {
		if got, err := get(s, c); errors.Is(err, ErrLost) {
			lost++
		} else if err != nil || !bytes.Equal(got, files[i]) {
			t.Fatalf("file %d: got %d wrong bytes, and %v", i, len(got), err)
		}
	}
	return lost
}

func TestEveryByteAndCutOfAPack(t *testing.T) {
	s, files := newStore(t), [][]byte{noise(1, 40), bytes.Repeat([]byte("text "), 50)}
	names := put(s, files...)
	data := must(os.ReadFile(s.packPath(1)))
	for i := range data {
		flipped := slices.Clone(data)
		flipped[i] ^= 1 << (i % 8)
		for _, spoiled := range [][]byte{flipped, data[:i]} {
			overwrite(s.packPath(1), spoiled)
			// Not every bit of a zstd frame affects the content.
			if inFrame := i >= 40 && i < len(data)-2*rowSize-disk.SumSize-footerSize; countLost(t, s, names, files) == 0 && !inFrame {
				t.Fatalf("damage at byte %d went unnoticed", i)
			}
		}
	}
}

func TestStoringAgainMendsDamage(t *testing.T) {
	files := [][]byte{noise(1, 40), noise(2, 2*maxChunk)}
	flip := func(at func(*table) int64) func(string) {
		return func(path string) {
			data, t := must(os.ReadFile(path)), must(openTable(path))
			t.close()
			data[at(t)] ^= 1
			overwrite(path, data)
		}
	}
	for name, spoil := range map[string]func(path string){
		"missing":    func(path string) { check(os.Remove(path)) },
		"truncated":  func(path string) { check(os.Truncate(path, maxChunk)) },
		"small file": flip(func(*table) int64 { return 0 }),
		"chunk":      flip(func(*table) int64 { return maxChunk }),
		"chunk list": flip(func(t *table) int64 { return t.start - 1 }),
		"table":      flip(func(t *table) int64 { return t.start }),
	} {
		t.Run(name, func(t *testing.T) {
			s := newStore(t)
			names := put(s, files...)
			s.Close()
			spoil(s.packPath(1))
			if countLost(t, s, names, files) == 0 {
				t.Fatal("nothing was reported lost")
			}
			commit(s, "test", false, distrusting, files...)
			if lost := countLost(t, s, names, files); lost > 0 {
				t.Fatalf("%d files are still lost", lost)
			}
		})
	}
}

func TestPresentLooksForEveryChunk(t *testing.T) {
	s, data := newStore(t), noise(1, 3*maxChunk)
	put(s, data)
	longer := put(s, append(data, 'x'))[0]
	s.Close()
	check(os.Remove(s.packPath(1)))
	if err := s.Reader().Present(longer.Hash); !errors.Is(err, ErrLost) {
		t.Errorf("got %v", err)
	}
}

func TestDamagedPageCostsOnlyItsRows(t *testing.T) {
	s := newStore(t)
	var files [][]byte
	for i := range 5 * rowsPerPage {
		files = append(files, noise(i, 10))
	}
	names := put(s, files...)
	data := must(os.ReadFile(s.packPath(1)))
	for page := range 5 {
		spoiled := slices.Clone(data)
		spoiled[10*len(files)+page*pageSize] ^= 1
		overwrite(s.packPath(1), spoiled)
		check(os.RemoveAll(s.j.Path("cache")))
		if lost := countLost(t, s, names, files); lost != rowsPerPage {
			t.Errorf("page %d: lost %d files", page, lost)
		}
	}
}

// manyPacks stores n files, each in a pack of its own.
func manyPacks(s *Store, from, n int) (names []Content, files [][]byte) {
	for i := range n {
		files = append(files, noise(from+i, 30))
		names = append(names, put(s, files[i])...)
	}
	return names, files
}

func TestCacheIsOnlyAHint(t *testing.T) {
	s, foreign := newStore(t), newStore(t)
	names, files := manyPacks(s, 0, 60)
	manyPacks(foreign, 100, 80)
	size := packBytes(s)
	for name, spoil := range map[string]func(path string, data []byte){
		"deleted":   func(string, []byte) { check(os.RemoveAll(s.j.Path("cache"))) },
		"zeroed":    func(path string, data []byte) { overwrite(path, make([]byte, len(data))) },
		"truncated": func(path string, data []byte) { overwrite(path, data[:len(data)/2]) },
		"flipped":   func(path string, data []byte) { data[0] ^= 1; overwrite(path, data) },
		"another store's": func(string, []byte) {
			check(os.RemoveAll(s.j.Path("cache")))
			check(os.CopyFS(s.j.Path("cache"), os.DirFS(foreign.j.Path("cache"))))
		},
	} {
		for _, storeFirst := range []bool{false, name != "another store's"} {
			s.Close()
			runs := must(filepath.Glob(s.j.Path("cache", "blobs", "*")))
			for _, path := range runs {
				data, _ := os.ReadFile(path)
				spoil(path, data)
			}
			if storeFirst {
				put(s, files...)
			}
			if lost := countLost(t, s, names, files); len(runs) == 0 || lost > 0 || packBytes(s) != size {
				t.Fatalf("%s: %d runs, %d files lost, %d bytes added", name, len(runs), lost, packBytes(s)-size)
			}
		}
	}
}

func TestStrayNameOverwritesNothing(t *testing.T) {
	s := newStore(t)
	names, files := manyPacks(s, 0, 3)
	overwrite(s.j.Path("blobs", "1.pack"), nil) // which sorts last
	p := s.NewPack("late", 0)
	must(must(p.Writer()).Put(bytes.NewReader(noise(9, 10)), 10, false))
	put(s, noise(10, 10)) // drops the index, so that the next commit lists the folder
	check(p.Commit())
	if lost := countLost(t, s, names, files); lost > 0 {
		t.Errorf("lost %d files", lost)
	}
}

func TestMissingPackCostsOnlyItsContent(t *testing.T) {
	for _, missing := range []uint32{1, 5, 17, 19, 22} {
		s := newStore(t)
		names, files := manyPacks(s, 0, 22)
		s.Close()
		check(os.Remove(s.packPath(missing)))
		for round := range 2 {
			moreNames, moreFiles := manyPacks(s, 100+10*round, 3)
			names, files = append(names, moreNames...), append(files, moreFiles...)
			if lost := countLost(t, s, names, files); lost != 1 {
				t.Errorf("without pack %d: lost %d files", missing, lost)
			}
			s.Close()
			check(os.RemoveAll(s.j.Path("cache")))
		}
	}
}

// addSmallPacks writes packs from+1 to to without syncs, indexing them as writers would.
func addSmallPacks(s *Store, from, to int) {
	check(s.j.Create())
	for n := from + 1; n <= to; n++ {
		data := noise(n, 20)
		pack := bytes.NewBuffer(data)
		check(writeTable(pack, []object{{hash: sha256.Sum256(data), length: 20, size: 20}}))
		overwrite(s.packPath(uint32(n)), pack.Bytes())
		if n%(maxUnindexed+1) == 0 {
			must(s.loadIndex(false)).close()
		}
	}
}

func TestLookupCostHardlyGrows(t *testing.T) {
	const packs = 10_000
	s := newStore(t)
	addSmallPacks(s, 0, packs)
	for _, n := range []int{1, packs / 2, packs} {
		s.Close()
		wantContent(t, s, Content{Hash: sha256.Sum256(noise(n, 20))}, noise(n, 20))
		pages := 0
		for _, r := range s.index.runs {
			for i := range r.pages {
				if r.pages[i].Load() != nil {
					pages++
				}
			}
		}
		cached := len(must(os.ReadDir(s.j.Path("cache", "blobs"))))
		if opened := len(s.index.runs) + len(s.index.recent) + len(s.packs); s.rebuilt || opened > 16 || pages > 30 || cached != len(s.index.runs) {
			t.Errorf("pack %d: opened %d files, read %d pages, %d in the cache, rebuilt %v", n, opened, pages, cached, s.rebuilt)
		}
	}
}

func BenchmarkFirstLookup(b *testing.B) {
	s, have := newStore(b), 0
	for _, size := range []struct {
		name  string
		packs int
	}{{"100 packs", 100}, {"10000 packs", 10_000}} {
		addSmallPacks(s, have, size.packs)
		have = size.packs
		b.Run(size.name, func(b *testing.B) {
			h := sha256.Sum256(noise(1, 20))
			for b.Loop() {
				s.Close()
				check(s.Reader().Present(h))
			}
		})
	}
}

func FuzzPack(f *testing.F) {
	s, files := newStore(f), [][]byte{noise(1, 40), bytes.Repeat([]byte("text "), 50), make([]byte, maxChunk+1)}
	names := put(s, files...)
	f.Add(must(os.ReadFile(s.packPath(1))), true)
	const page = 5*rowSize + disk.SumSize
	f.Fuzz(func(t *testing.T, data []byte, mend bool) {
		if end := len(data) - footerSize; mend && end >= page {
			data = slices.Clone(data)
			disk.AppendSum(data[:end-disk.SumSize], end-page)
			disk.AppendSum(data[:len(data)-disk.SumSize], end)
		}
		s.Close()
		overwrite(s.packPath(1), data)
		check(os.RemoveAll(s.j.Path("cache")))
		countLost(t, s, names, files)
	})
}

func TestEitherGoodCopyOfAChunkWillDo(t *testing.T) {
	for spoiled := range uint32(2) {
		s, data := newStore(t), noise(1, 3*maxChunk)
		c := put(s, data)[0]
		s.Close()
		check(os.WriteFile(s.packPath(2), must(os.ReadFile(s.packPath(1))), 0o600))
		spoil(s, spoiled+1, maxChunk)
		wantContent(t, s, c, data)
	}
}
