package blobs

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"sync"
	"testing"
	"testing/iotest"

	"wakebook/journal"
)

func TestRoundTrip(t *testing.T) {
	files := [][]byte{nil, {0}, bytes.Repeat([]byte("text "), 9000), make([]byte, 3*maxChunk)}
	for _, size := range []int{minChunk, maxChunk, maxChunk + 1, 2 * maxChunk, 2*maxChunk + 1} {
		files = append(files, noise(size, size))
	}
	for _, secret := range []bool{false, true} {
		s := newStore(t)
		hasher := must(s.Hasher())
		for i, c := range commit(s, "test", secret, trusting, files...) {
			data := files[i]
			keyed := secret && len(data) > 0
			if c.Size != int64(len(data)) || c.Secret != keyed || (c.Hash == sha256.Sum256(data)) == keyed {
				t.Errorf("%d bytes, secret %v: named %+v", len(data), secret, c)
			}
			wantContent(t, s, c, data)
			if again := must(hasher.Put(bytes.NewReader(data), c.Size, false)); again != c {
				t.Errorf("under another name, %+v became %+v", c, again)
			}
		}
		size := packBytes(s)
		if put(s, files...); packBytes(s) != size {
			t.Error("the same content was stored twice")
		}
	}
}

func TestSmallChangeStoresLittle(t *testing.T) {
	s, data := newStore(t), noise(1, 16<<20)
	put(s, data)
	page := slices.Clone(data)
	copy(page[5<<20:], noise(2, 4096))
	for name, changed := range map[string][]byte{"a page": page, "an insertion": slices.Insert(slices.Clone(data), 1000, 'x')} {
		before := packBytes(s)
		wantContent(t, s, put(s, changed)[0], changed)
		if grew := packBytes(s) - before; grew > maxChunk {
			t.Errorf("%s took %d bytes", name, grew)
		}
	}
}

func TestFileThatChangesSizeWhileRead(t *testing.T) {
	s, data := newStore(t), noise(1, maxChunk)
	for _, size := range []int{0, 100, maxChunk} {
		for _, claimed := range []int64{50, 5 * maxChunk} {
			put(s, data[:size])
			p := s.NewPack("test", 0)
			w := must(p.Writer())
			w.Distrust = true
			c := must(w.Put(bytes.NewReader(data[:size]), claimed, false))
			check(p.Commit())
			wantContent(t, s, c, data[:min(int64(size), claimed)])
		}
	}
}

func TestFailuresLeaveNothingBehind(t *testing.T) {
	s := newStore(t)
	p := s.NewPack("test", 0)
	w := must(p.Writer())
	c := must(w.Put(bytes.NewReader(noise(1, maxChunk)), maxChunk, false))
	for _, size := range []int64{10, 3 * maxChunk} {
		if _, err := w.Put(iotest.ErrReader(io.ErrClosedPipe), size, false); !errors.As(err, new(*SourceError)) {
			t.Errorf("an unreadable file gave %v", err)
		}
	}
	p.room = 10
	if _, err := w.Put(bytes.NewReader(noise(2, 11)), 11, false); !errors.Is(err, ErrNoSpace) {
		t.Errorf("no room gave %v", err)
	}
	p.room = maxChunk
	must(w.Put(bytes.NewReader(noise(2, 11)), 11, false))
	p.file.Close() // from here on, writes fail
	if err := p.Commit(); err == nil || packBytes(s) != 0 || !errors.Is(s.Reader().Present(c.Hash), ErrLost) {
		t.Errorf("a failed write gave %v, and left %d bytes", err, packBytes(s))
	}
}

func TestLongLivedStoreSeesNewPacks(t *testing.T) {
	s := newStore(t)
	other := Open(s.j)
	defer other.Close()
	for i := range 3 {
		if err := s.Reader().Present([32]byte{1}); !errors.Is(err, ErrLost) {
			t.Fatalf("content that was never stored gave %v", err)
		}
		wantContent(t, s, put(other, noise(i, 50))[0], noise(i, 50))
	}
	secret := commit(other, "test", true, trusting, noise(9, 50))[0]
	if copied := put(s, noise(9, 50))[0]; copied != secret {
		t.Errorf("a copy of a secret was named %+v", copied)
	}
}

func TestWritersShareAPack(t *testing.T) {
	s := newStore(t)
	p := s.NewPack("test", 0)
	var names [4][40]Content
	var writers sync.WaitGroup
	for i := range names {
		writers.Go(func() {
			w := must(p.Writer())
			for n := range names[i] {
				names[i][n] = must(w.Put(bytes.NewReader(noise(n+10*i, 100_000)), 100_000, false))
			}
		})
	}
	writers.Wait()
	check(p.Commit())
	for i := range names {
		for n, c := range names[i] {
			wantContent(t, s, c, noise(n+10*i, 100_000))
		}
	}
	if size := packBytes(s); size/100_000 != 70 {
		t.Errorf("70 distinct files took %d bytes", size)
	}
}

const (
	childVariable = "WAKEBOOK_TEST_WRITER"
	packsPerChild = 25
)

func TestMain(m *testing.M) {
	name := os.Getenv(childVariable)
	if name == "" {
		os.Exit(m.Run())
	}
	for i := range packsPerChild {
		s := Open(must(journal.Open(os.Args[1])))
		seed := must(strconv.Atoi(name))*1000 + i
		commit(s, name, false, trusting, noise(seed, 300), noise(i, 200))
		s.Close()
		fmt.Println(seed)
	}
}

func TestEightProcessesWithSomeKilled(t *testing.T) {
	s := newStore(t)
	var acknowledged [8][]int
	var writers sync.WaitGroup
	for w := range acknowledged {
		writers.Go(func() {
			for _, kill := range []bool{true, false} {
				cmd := exec.Command(must(os.Executable()), s.j.Path())
				cmd.Env = append(os.Environ(), fmt.Sprint(childVariable, "=", w), "GORACE=atexit_sleep_ms=0")
				cmd.Stderr = os.Stderr
				lines := bufio.NewScanner(must(cmd.StdoutPipe()))
				check(cmd.Start())
				for lines.Scan() {
					if acknowledged[w] = append(acknowledged[w], must(strconv.Atoi(lines.Text()))); kill && len(acknowledged[w]) > 2*w {
						_ = cmd.Process.Kill()
					}
				}
				if err := cmd.Wait(); err != nil && !kill {
					t.Errorf("a writer failed: %v", err)
				}
			}
		})
	}
	writers.Wait()
	for _, seed := range slices.Concat(acknowledged[:]...) {
		for _, data := range [][]byte{noise(seed, 300), noise(seed%1000, 200)} {
			wantContent(t, s, Content{Hash: sha256.Sum256(data)}, data)
		}
	}
	if s.rebuilt {
		t.Error("the writers left an index that lacks something")
	}
}
