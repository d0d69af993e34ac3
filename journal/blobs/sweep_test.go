package blobs

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"wakebook/events"
)

// sweep keeps the given contents. between is called with the number of each recheck, and returns more to keep.
func sweep(s *Store, how Sweep, keep []Content, between func(n int) []Content, erase ...events.Hash) {
	v := must(Survey(s.j))
	defer v.Close()
	for _, h := range erase {
		v.Erase(h)
	}
	n := 0
	how.Recheck = func() error {
		if n++; between != nil {
			keep = append(keep, between(n)...)
		}
		for _, c := range keep {
			v.Keep(c.Hash)
		}
		return nil
	}
	check(how.Run(v))
	s.Close()
}

func spoil(s *Store, pack uint32, offset int) {
	data := must(os.ReadFile(s.packPath(pack)))
	data[(offset+len(data))%len(data)] ^= 1
	overwrite(s.packPath(pack), data)
}

func TestSweepMergesAndLookupsFindLaterPacks(t *testing.T) {
	s := newStore(t)
	var keep []Content
	for i := range 3 * maxUnindexed {
		keep = append(keep, put(s, noise(i, 100), noise(1000+i, 100))[0])
	}
	sweep(s, Sweep{}, keep, nil)
	if packs := must(filepath.Glob(s.j.Path("blobs", "*"))); len(packs) != 1 || bytes.Contains(must(os.ReadFile(packs[0])), noise(1000, 100)) {
		t.Fatalf("packs: %v", packs)
	}
	size := packBytes(s)
	for i, c := range keep {
		wantContent(t, s, c, noise(i, 100))
		put(s, noise(i, 100))
	}
	if packBytes(s) != size {
		t.Error("content that was kept was stored again")
	}
	wantContent(t, s, put(s, noise(1000, 100))[0], noise(1000, 100))
}

func TestSweepSparesWhatIsNamedAtTheLastMoment(t *testing.T) {
	s := newStore(t)
	large := noise(1, 3<<20)
	old := put(s, noise(2, 100), large, noise(3, 100))
	edited := slices.Concat(large, []byte("more"))
	var later Content
	sweep(s, Sweep{Thorough: true}, nil, func(n int) []Content {
		if n != 2 { // the first under the lock
			return nil
		}
		later = put(s, edited)[0]
		return []Content{old[0], later}
	})
	wantContent(t, s, old[0], noise(2, 100))
	wantContent(t, s, later, edited)
	if _, err := get(s, old[2]); err == nil {
		t.Error("content that nothing names has stayed")
	}
}

func TestSweepKeepsTheGoodCopy(t *testing.T) {
	for _, size := range []int{100, 3 << 20} {
		for _, secret := range []bool{false, true} {
			for spoiled := range uint32(2) {
				s := newStore(t)
				c := commit(s, "test", secret, trusting, noise(1, size))[0]
				check(os.WriteFile(s.packPath(2), must(os.ReadFile(s.packPath(1))), 0o600))
				t1 := must(openTable(s.packPath(1)))
				t1.close()
				spoil(s, spoiled+1, 0)
				spoil(s, spoiled+1, int(t1.start)-1) // of a large file, in its list
				sweep(s, Sweep{Thorough: true}, []Content{c}, nil)
				if wantContent(t, s, c, noise(1, size)); packBytes(s) > int64(size+1000) {
					t.Errorf("both copies of %d bytes have stayed", size)
				}
			}
		}
	}
}

func TestSweepKeepsASecondCopyThatIsNamedAfterTheFirstHasGone(t *testing.T) {
	s := newStore(t)
	first := put(s, noise(1, 100), noise(2, 100), noise(3, 100))
	other := newStore(t)
	put(other, noise(1, 100))
	check(os.Rename(other.packPath(1), s.packPath(2)))
	sweep(s, Sweep{}, nil, func(n int) []Content {
		switch n {
		case 2: // which puts off deleting the older pack
			return first[1:2]
		case 3:
			return first[:1]
		}
		return nil
	})
	wantContent(t, s, first[0], noise(1, 100))
}

func TestAPackWithADamagedTableIsRewrittenOnlyToErase(t *testing.T) {
	s := newStore(t)
	var files [][]byte
	for i := range 2 * rowsPerPage {
		files = append(files, noise(i, 100))
	}
	all := put(s, files...)
	spoil(s, 1, -footerSize-10)
	s.Close()
	var readable []Content
	for _, c := range all {
		if _, err := get(s, c); err == nil {
			readable = append(readable, c)
		}
	}
	size := packBytes(s)
	if sweep(s, Sweep{Thorough: true}, readable[1:], nil); packBytes(s) != size {
		t.Fatal("the pack was rewritten")
	}
	sweep(s, Sweep{}, readable[1:], nil, readable[0].Hash)
	for i, c := range readable {
		if _, err := get(s, c); (err == nil) != (i > 0) {
			t.Fatalf("content %d: %v", i, err)
		}
	}
}

func TestAPackFullOfTinyObjectsIsEndedAndNotMergedAgain(t *testing.T) {
	s := newStore(t)
	files := make([][]byte, fullRows+1)
	for i := range files {
		files[i] = noise(i, 8)
	}
	keep := append(put(s, files[:10]...), put(s, files[10:]...)...)
	packs := func() []string {
		sweep(s, Sweep{}, keep, nil)
		return must(filepath.Glob(s.j.Path("blobs", "*")))
	}
	if first, second := packs(), packs(); len(first) != 2 || !slices.Equal(first, second) {
		t.Errorf("the packs were %v, and then %v", first, second)
	}
	wantContent(t, s, keep[fullRows], files[fullRows])
}
