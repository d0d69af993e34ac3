package watch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"wakebook/commands/workspace"
	"wakebook/projections/listing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// rig is a workspace, a folder beside it, and once it is started the workspace's tree.
type rig struct {
	*tree
	t             *testing.T
	root, outside string
	quota         quota
	ended         chan error
	at            Position
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	base := workspace.Resolve(t.TempDir())
	r := &rig{t: t, root: filepath.Join(base, "project"), outside: filepath.Join(base, "outside"), ended: make(chan error, 1)}
	must(t, errors.Join(os.Mkdir(r.root, 0o755), os.Mkdir(r.outside, 0o755)))
	dir, err := workspace.OpenDir(r.root)
	must(t, err)
	defer dir.Close()
	if !dir.ReportsChanges() {
		t.Skip("the temporary folder's file system cannot be watched")
	}
	r.quota.allowed.Store(1000)
	return r
}

func (r *rig) start() {
	ready := make(chan *tree)
	go func() { r.ended <- watchTree(r.t.Context(), r.root, "", &r.quota, func(t *tree) { ready <- t }) }()
	select {
	case r.tree = <-ready:
		r.mu.Lock()
		r.opened.newest = 0 // which would be all of a test's files
		r.mu.Unlock()
		r.ask()
	case err := <-r.ended:
		r.t.Fatal(err)
	}
}

func (r *rig) path(name string) string { return filepath.Join(r.root, name) }

func (r *rig) write(name string) {
	must(r.t, os.MkdirAll(filepath.Dir(r.path(name)), 0o755))
	must(r.t, os.WriteFile(r.path(name), []byte("some content"), 0o644))
}

// ask returns what has changed since it was last called.
func (r *rig) ask() []string {
	r.t.Helper()
	a, ok := r.answer(question{r.root, View(r.root), r.at})
	if !ok {
		r.t.Fatalf("no answer: %v", context.Cause(r.ctx))
	}
	// A mount anywhere on the machine costs one walk.
	if r.at = a.Now; !a.Complete {
		return []string{listing.Root}
	}
	slices.Sort(a.Changed)
	return slices.Compact(a.Changed)
}

func (r *rig) want(paths ...string) {
	r.t.Helper()
	if got := r.ask(); !slices.Equal(got, paths) && !slices.Equal(got, []string{listing.Root}) {
		r.t.Fatalf("changed: %q, want %q", got, paths)
	}
}

// settle waits until the times of the polled files can be trusted.
func (r *rig) settle() {
	for len(r.ask()) > 0 {
		time.Sleep(10 * time.Millisecond)
	}
}

// look describes each path as a walk would, without opening a file.
func (r *rig) look() map[string]unix.Stat_t {
	all := map[string]unix.Stat_t{}
	must(r.t, filepath.WalkDir(r.root, func(path string, _ fs.DirEntry, err error) error {
		var st unix.Stat_t
		err = errors.Join(err, unix.Lstat(path, &st))
		st.Atim, st.Blocks = unix.Timespec{}, 0
		rel, _ := workspace.Rel(r.root, path)
		all[rel] = st
		return err
	}))
	return all
}

// disturb makes one change, or fails to.
func (r *rig) disturb(rng *rand.Rand) {
	place := func() string {
		path := []string{r.root, r.root, r.root, r.outside}[rng.IntN(4)]
		for range 1 + rng.IntN(3) {
			path = filepath.Join(path, string(rune('a'+rng.IntN(3))))
		}
		return path
	}
	a, b := place(), place()
	switch rng.IntN(14) {
	case 0, 1, 2:
		_ = os.MkdirAll(filepath.Dir(a), 0o755)
		_ = os.WriteFile(a, fmt.Append(nil, rng.Int()), 0o644)
	case 3:
		_ = os.MkdirAll(filepath.Join(a, "a", "b"), 0o755)
	case 4, 5:
		_ = unix.Rename(a, b)
	case 6:
		_ = unix.Renameat2(unix.AT_FDCWD, a, unix.AT_FDCWD, b, unix.RENAME_EXCHANGE)
	case 7:
		_ = os.RemoveAll(a)
	case 8, 9:
		_ = os.Link(a, b)
	case 10:
		_ = os.Symlink("nowhere", a)
	case 11:
		_ = os.Chmod(a, 0o700|fs.FileMode(rng.IntN(64)))
	case 12:
		_ = os.Chtimes(a, time.Time{}, time.Unix(rng.Int64N(1e9), 0))
	case 13:
		_ = os.Truncate(a, rng.Int64N(9))
	}
}

func TestEveryChangeIsInTheNextAnswer(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r, rng := newRig(t), rand.New(rand.NewPCG(seed, 9))
			r.start()
			r.opened.inUse = func() map[uint64]bool { return nil } // none is, and looking is slow
			before := r.look()
			for round := range 300 {
				r.opened.sift(r.tree) // so that polling hides no missed event
				for range 1 + rng.IntN(1+round%30) {
					r.disturb(rng)
				}
				changed, after := listing.NewScope(r.ask()...), r.look()
				all := maps.Clone(before)
				maps.Copy(all, after)
				for path, st := range all {
					onTheWay := st.Mode&unix.S_IFMT == unix.S_IFDIR && before[path].Ino == after[path].Ino && changed.Touches(path)
					if before[path] != after[path] && !changed.Covers(path) && !onTheWay {
						t.Fatalf("round %d: %s was %+v and is %+v", round, path, before[path], after[path])
					}
				}
				before = after
			}
			for _, name := range []string{"a", "b", "c", "nowhere"} {
				must(t, os.RemoveAll(r.path(name)))
			}
			if r.ask(); r.quota.used.Load() != 1 {
				t.Errorf("an empty workspace has %d watches", r.quota.used.Load())
			}
		})
	}
}

func TestAnAnswerNamesLittleElse(t *testing.T) {
	r := newRig(t)
	for _, name := range []string{"src/a", "src/b", "node_modules/x/y", ".git/HEAD", "env/pyvenv.cfg", "env/lib/z"} {
		r.write(name)
	}
	r.start()
	r.opened.sift(r.tree)
	if r.want("env"); r.quota.used.Load() != 4 {
		t.Errorf("%d watches, want one each for the top, src and its files", r.quota.used.Load())
	}
	for _, name := range []string{"src/a", "node_modules/x/y", ".git/HEAD"} {
		r.write(name)
	}
	r.want("env", "src/a")
	r.opened.sift(r.tree)
	must(t, os.Remove(r.path("env/pyvenv.cfg")))
	r.want("env")
}

func TestAWriteThroughALinkMadeOutside(t *testing.T) {
	r := newRig(t)
	r.write("dir/file")
	r.start()
	link := filepath.Join(r.outside, "link")
	for _, change := range []func() error{
		func() error { return os.Link(r.path("dir/file"), link) },
		func() error { return os.WriteFile(link, []byte("other"), 0) },
	} {
		r.opened.sift(r.tree)
		r.want()
		must(t, change())
		r.want("dir/file")
	}
}

func TestAFileWithVeryManyNames(t *testing.T) {
	r := newRig(t)
	r.write("0")
	for i := range 2 * maxAliases {
		must(t, os.Link(r.path("0"), r.path(strconv.Itoa(i+1))))
	}
	r.start()
	r.opened.sift(r.tree)
	r.write("99")
	changed := listing.NewScope(r.ask()...)
	for path := range r.look() {
		if path != listing.Root && !changed.Covers(path) {
			t.Errorf("%s was missed", path)
		}
	}
}

func TestAWriteThroughAMemoryMap(t *testing.T) {
	r := newRig(t)
	mapped := func(name string) []byte {
		f, err := os.OpenFile(r.path(name), os.O_RDWR, 0)
		must(t, err)
		defer f.Close()
		memory, err := unix.Mmap(int(f.Fd()), 0, 4, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
		must(t, err)
		t.Cleanup(func() { must(t, unix.Munmap(memory)) })
		return memory
	}
	r.write("early")
	r.write("late")
	early := mapped("early")
	r.start()
	r.opened.sift(r.tree)
	late := mapped("late")
	r.ask()
	r.opened.sift(r.tree)
	r.settle()
	before := r.look()
	early[0], late[0] = 1, 1
	if maps.Equal(r.look(), before) {
		t.Skip("a walk would not see it on this file system either")
	}
	r.want("early", "late")
}

func TestAnAnswerThatWasLostIsGivenAgain(t *testing.T) {
	var r record
	r.restart()
	first := r.since(Position{}).Now
	r.note("a")
	r.since(first)
	again := r.since(first)
	if !again.Complete || !slices.Equal(again.Changed, []string{"a"}) {
		t.Errorf("got %+v", again)
	}
	if next := r.since(again.Now); !next.Complete || len(next.Changed) > 0 || r.since(first).Complete {
		t.Errorf("got %+v, or an answer for what was forgotten", next)
	}
	for i := range maxRecorded + 1 {
		r.note(strconv.Itoa(i))
	}
	if r.since(again.Now).Complete || len(r.changed) > maxRecorded {
		t.Error("a full record went on")
	}
}

func TestWhatEndsTheWatching(t *testing.T) {
	for name, c := range map[string]struct {
		cause func(r *rig)
		want  error
	}{
		"too few watches": {func(r *rig) { r.quota.allowed.Store(3); r.write("new/file") }, errQuota},
		"another folder at the root": {func(r *rig) {
			must(r.t, errors.Join(os.Rename(r.root, r.root+"2"), os.Mkdir(r.root, 0o755)))
		}, errLostTrack},
		"an overflow": {func(r *rig) {
			text, err := os.ReadFile("/proc/sys/fs/inotify/max_queued_events")
			must(r.t, err)
			limit, _ := strconv.Atoi(strings.TrimSpace(string(text)))
			r.mu.Lock()
			defer r.mu.Unlock()
			for range limit {
				must(r.t, os.Chmod(r.path("file"), 0o644)) // the file and its folder each hear of it
			}
		}, errLostTrack},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.write("file")
			r.start()
			c.cause(r)
			if a, ok := r.answer(question{r.root, View(r.root), r.at}); ok {
				t.Fatalf("it answered %+v", a)
			}
			if err := <-r.ended; !errors.Is(err, c.want) || r.quota.used.Load() != 0 {
				t.Errorf("it ended with %v and %d watches", err, r.quota.used.Load())
			}
		})
	}
}

// FuzzMessages holds that a message is refused, or means the same after another round, and that no part of one passes for it.
func FuzzMessages(f *testing.F) {
	f.Add(question{"/root", "view", Position{1, 2}}.encode())
	f.Add(Answer{Position{1, 2}, true, []string{"a", "b/c"}}.encode())
	f.Fuzz(func(t *testing.T, message []byte) {
		if q, ok := decodeQuestion(message); ok {
			if again, _ := decodeQuestion(q.encode()); again != q {
				t.Fatalf("%v became %v", q, again)
			}
		}
		if a, ok := decodeAnswer(message); ok {
			if again, _ := decodeAnswer(a.encode()); fmt.Sprint(again) != fmt.Sprint(a) {
				t.Fatalf("%v became %v", a, again)
			}
			for n := range message {
				if _, ok := decodeAnswer(message[:n]); ok {
					t.Fatalf("its first %d bytes were accepted", n)
				}
			}
		}
	})
}
