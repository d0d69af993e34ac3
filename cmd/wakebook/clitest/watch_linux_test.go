package clitest

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/journal"
	"wakebook/projections/listing"
	"wakebook/projections/live"
	"wakebook/replay"
)

// watchRig is a rig with serve running, and a second store in which every point of the same workspace walks.
type watchRig struct {
	*rig
	server *exec.Cmd
	walker *rig
}

func newWatchRig(t *testing.T) *watchRig {
	r := newRig(t)
	dir, err := workspace.OpenDir(r.workspace)
	must(t, err)
	defer dir.Close()
	if !dir.ReportsChanges() {
		t.Skip("the temporary folder's file system cannot be watched")
	}
	walker := *r
	walker.store = filepath.Join(r.home, "walker")
	walker.env = append(slices.Clone(r.env), "WAKEBOOK_HOME="+walker.store)
	return &watchRig{rig: r, walker: &walker}
}

// latestPoint returns the workspace's last point, and each path's state as the journal alone gives it.
func (r *rig) latestPoint() (events.PointInfo, map[string]events.State) {
	j, err := journal.Open(r.store)
	must(r.t, err)
	state, err := live.Load(j)
	must(r.t, err)
	w := state.Workspace(r.workspace)
	tree, err := replay.Tree(j.Reader(), w.PointSeq)
	must(r.t, err)
	paths := map[string]events.State{}
	tree.Walk(listing.Root, func(path string, n *listing.Node) bool {
		s := n.State
		s.Author, s.Base, s.Created = "", events.Hash{}, false // only one store has an agent
		paths[path] = s
		return true
	})
	return w.Latest, paths
}

// watch starts serve if need be, and takes points until one uses the watcher.
func (r *watchRig) watch() {
	if r.server == nil {
		r.server = r.startServe()
	}
	r.until("a point uses the watcher", func() bool { r.snapshot(); p, _ := r.latestPoint(); return p.Watched })
}

// wantWalked checks the last point against a walk, and reports whether it used the watcher.
func (r *watchRig) wantWalked(what string) bool {
	r.t.Helper()
	r.walker.snapshot()
	p, got := r.latestPoint()
	q, want := r.walker.latestPoint()
	all := maps.Clone(got)
	maps.Copy(all, want)
	for path := range all {
		if got[path] != want[path] {
			r.t.Fatalf("%s: %q is %+v, and a walk finds %+v", what, path, got[path], want[path])
		}
	}
	if !p.Whole || q.Watched || !reflect.DeepEqual([]any{p.Files, p.Bytes, p.Skipped}, []any{q.Files, q.Bytes, q.Skipped}) {
		r.t.Fatalf("%s: the point is %+v, and a walk's %+v", what, p, q)
	}
	return p.Watched
}

func (r *watchRig) step(what string, change func()) (watched bool) {
	r.t.Helper()
	r.watch()
	change()
	r.snapshot()
	return r.wantWalked(what)
}

func (r *watchRig) signal(s syscall.Signal) { must(r.t, r.server.Process.Signal(s)) }

// pause stops serve, and returns when every thread of it has stopped.
func (r *watchRig) pause() {
	r.signal(syscall.SIGSTOP)
	_, err := syscall.Wait4(r.server.Process.Pid, nil, syscall.WUNTRACED, nil)
	must(r.t, err)
}

// burst makes changes in the workspace and beside it. Many of them fail, and that is as good.
func (r *watchRig) burst(rng *rand.Rand) {
	names := []string{"a", "b", "c", "a", "b", "c", "dist", "node_modules", "CACHEDIR.TAG", "odd \xff\n"}
	place := func() string {
		path := []string{r.workspace, r.workspace, r.workspace, filepath.Join(r.home, "beside")}[rng.IntN(4)]
		for range 1 + rng.IntN(3) {
			path = filepath.Join(path, names[rng.IntN(len(names))])
		}
		return path
	}
	for range 1 + rng.IntN(80) {
		switch a, b := place(), place(); rng.IntN(12) {
		case 0, 1, 2, 3:
			_ = os.MkdirAll(filepath.Dir(a), 0o755)
			_ = os.WriteFile(a, fmt.Append(nil, rng.Int()), 0o644)
		case 4, 5:
			_ = syscall.Rename(a, b)
		case 6:
			_ = os.RemoveAll(a)
		case 7, 8:
			_ = os.Link(a, b)
		case 9:
			_ = os.Symlink("nowhere", a)
		case 10:
			_ = os.Chmod(a, 0o700|fs.FileMode(rng.IntN(64)))
		case 11:
			_ = os.Chtimes(a, time.Time{}, time.Unix(rng.Int64N(1e9), 0))
		}
	}
}

// overflow has the kernel drop the events of a change.
func (r *watchRig) overflow(change func()) {
	limit, err := strconv.Atoi(strings.TrimSpace(r.read("/proc/sys/fs/inotify/max_queued_events")))
	must(r.t, err)
	r.pause()
	for range limit {
		must(r.t, os.Chmod(r.path("noisy"), 0o644)) // the file and its folder each hear of it
	}
	change()
	r.signal(syscall.SIGCONT)
}

func TestBurstsGiveTheSamePointWithTheWatcher(t *testing.T) {
	for seed := range uint64(2) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r, rng := newWatchRig(t), rand.New(rand.NewPCG(seed, 9))
			r.write("noisy", "")
			a, watched := r.agent("one"), 0
			r.watch()
			for round := range 24 {
				switch round % 8 {
				case 2: // a file tool's points, which do not ask the watcher, come in between
					r.burst(rng)
					a.put(fmt.Sprint("notes/", round), "text")
					r.snapshot()
				case 3: // changes that race with the answers and the points
					var changing sync.WaitGroup
					var over atomic.Bool
					changing.Go(func() {
						for racing := rand.New(rand.NewPCG(seed, uint64(round))); !over.Load(); time.Sleep(time.Millisecond) {
							r.burst(racing)
						}
					})
					for range 5 {
						if got := r.feed("", "snapshot"); got.code != 0 {
							t.Errorf("got %+v", got)
						}
					}
					over.Store(true)
					changing.Wait()
					r.snapshot()
				case 4:
					a.bash("make", func() { r.burst(rng) })
				case 6:
					if r.step("overflow", func() { r.overflow(func() { r.burst(rng) }) }) {
						t.Fatal("a point used the watcher across an overflow")
					}
					r.watch()
				default:
					r.burst(rng)
					r.snapshot()
				}
				if r.wantWalked(fmt.Sprint("round ", round)) {
					watched++
				}
			}
			if watched < 8 { // on a loaded machine, a point may not wait for an answer
				t.Errorf("only %d points used the watcher", watched)
			}
		})
	}
}

func TestTheWatcherFollowsRulesAndSettings(t *testing.T) {
	r := newWatchRig(t)
	for _, name := range []string{"app/dist/x", "app/build/y", "lib/out/z", "env/lib/m", "deep/private/p"} {
		r.write(name, "content of "+name)
	}
	r.write("deep/large", strings.Repeat("x", 5000))
	r.write(".gitignore", "dist\n")
	r.write("lib/.gitignore", "out\n")
	both := func(args ...string) func() { return func() { r.run(args...); r.walker.run(args...) } }
	for _, s := range []struct {
		what   string
		change func()
	}{
		{"a repository inside", func() { r.git("init", "-q", "lib") }},
		{"a repository at the top", func() { r.git("init", "-q") }},
		{"a rule outside the tree", func() { r.write(".git/info/exclude", "build\n") }},
		{"a rule removed", func() { r.write(".gitignore", "") }},
		{"a change in what was ignored", func() { r.write("app/dist/x", "new") }},
		{"an ignored file tracked", func() { r.git("add", "-f", "app/build/y") }},
		{"a marker", func() { r.write("env/pyvenv.cfg", "") }},
		{"a marker removed", func() { r.remove("env/pyvenv.cfg") }},
		{"a lower limit", func() { r.settings("points: {maxFileBytes: 2048}") }},
		{"a higher limit", func() { r.settings("") }},
		{"a lower limit for one call", func() {
			r.settings("points: {maxFileBytes: 2048}")
			r.agent("one").begin("Edit", object{"file_path": r.path("deep/large"), "old_string": "x", "new_string": "y"})
			r.settings("")
		}},
		{"a path forgotten", both("forget", "--path", "deep/private", "--confirm")},
		{"a restore", func() { point := r.snapshot(); r.remove("app"); r.restore(0, point) }},
		{"the cache deleted", func() { r.write("app/dist/x", "newer"); r.remove(filepath.Join(r.store, "cache")) }},
		{"the workspace replaced", func() {
			must(t, os.Rename(r.workspace, r.workspace+"2"))
			r.write("app/other", "other")
		}},
	} {
		r.step(s.what, s.change)
	}
	r.watch()
	r.write("second", "")
	r.settings("points: {maxFiles: 1}")
	wantIn(t, r.exits(4, "snapshot").stderr, "too many files")
}

func TestTheWatcherNoticesMounts(t *testing.T) {
	r := newWatchRig(t)
	mountSmallDisk(t, filepath.Join(r.base, "first")) // from here on, programs see the test's own mounts
	r.write("deep/mount point/under", "under")
	at := r.path("deep/mount point")
	r.step("mounted", func() { must(t, syscall.Mount("tmpfs", at, "tmpfs", 0, "")) })
	r.step("written", func() { r.write("deep/mount point/over", "over") })
	r.step("unmounted", func() { must(t, syscall.Unmount(at, 0)) })

	// A change beneath an overlay has no event, like one on another machine.
	lower := filepath.Join(r.base, "lower")
	r.write(filepath.Join(lower, "file"), "one")
	if err := syscall.Mount("overlay", at, "overlay", 0, "lowerdir="+lower+":"+filepath.Join(r.base, "first")); err != nil {
		t.Skip("no overlays here: ", err)
	}
	defer func() { must(t, syscall.Unmount(at, syscall.MNT_DETACH)) }()
	r.step("changed from below", func() { r.write(filepath.Join(lower, "file"), "another") })
}

func TestAStuckOrKilledServerLosesNothing(t *testing.T) {
	r := newWatchRig(t)
	a := r.agent("one")
	for round, delay := range []time.Duration{0, 2, 4, 8, 16, 100} {
		r.watch()
		name := fmt.Sprint("made/", round)
		c := a.beginBash("make")
		r.write(name, name)
		if round%2 == 1 {
			r.pause() // so that the hook is waiting when it dies
		}
		killed := make(chan error)
		time.AfterFunc(delay*time.Millisecond, func() { killed <- r.server.Process.Kill() })
		c.end()
		must(t, <-killed)
		_, r.server = r.server.Wait(), nil
		r.wantWalked(name)
		if _, paths := r.latestPoint(); paths[name].Size != int64(len(name)) {
			t.Fatalf("%s is %+v", name, paths[name])
		}
		r.write("unseen", name) // by any watcher
	}
	if r.step("stuck", func() { r.pause(); r.write("late", "late") }) {
		t.Error("a stuck watcher was used")
	}
	r.signal(syscall.SIGCONT)
	r.step("woken", func() { r.write("later", "later") })
	r.run("verify")
}

// Were serve to push by itself, Ctrl-Z could stop it with the lock that forget and gc wait for.
func TestASuspendedServerHoldsNoLock(t *testing.T) {
	r := newWatchRig(t)
	r.write("file", "content")
	r.snapshot()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(t, err)
	defer listener.Close()
	must(t, listener.SetDeadline(time.Now().Add(time.Minute)))
	r.settings(toJSON(object{"team": object{"server": "nats://" + listener.Addr().String()}}))
	r.server = r.startServe()
	for _, then := range []func(){r.pause, func() {}} { // the push tries again while serve is stopped
		conn, err := listener.Accept()
		must(t, err)
		then()
		conn.Close()
	}
	r.run("gc")
	r.signal(syscall.SIGKILL)
	r.until("the push has ended with serve", func() bool {
		all, _ := filepath.Glob("/proc/[0-9]*/cwd")
		return !slices.ContainsFunc(all, func(path string) bool {
			dir, _ := os.Readlink(path)
			return dir == r.workspace
		})
	})
}

func TestATurnEndsOnAWalk(t *testing.T) {
	r := newWatchRig(t)
	a := r.agent("one")
	r.watch()
	r.until("a call's point uses the watcher", func() bool {
		a.bash("make", func() { r.write("made", time.Now().String()) })
		p, _ := r.latestPoint()
		return p.Watched
	})
	a.hook("Stop", nil)
	if p, _ := r.latestPoint(); p.Reason != events.TurnEnd || p.Watched || !p.Whole {
		t.Errorf("the turn's last point is %+v", p)
	}
}

// asOrdinaryUser has the test's goroutine, and the programs that it starts, give up root's rights.
func (r *rig) asOrdinaryUser() {
	const nobody = 65534
	if os.Getuid() != 0 {
		return
	}
	must(r.t, os.Chmod(filepath.Dir(r.base), 0o755))
	if err := filepath.WalkDir(r.base, func(path string, _ fs.DirEntry, _ error) error { return os.Lchown(path, nobody, nobody) }); err != nil {
		r.t.Skip("there is no other user to be: ", err)
	}
	runtime.LockOSThread() // for good: the thread ends with the test
	become := func(uid uintptr) {
		if _, _, errno := syscall.RawSyscall(syscall.SYS_SETRESUID, uid, uid, 0); errno != 0 {
			r.t.Skip("there is no other user to be: ", errno)
		}
	}
	become(nobody)
	r.t.Cleanup(func() { become(0) })
}

func TestTheWatcherFollowsPermissions(t *testing.T) {
	r := newWatchRig(t)
	r.asOrdinaryUser()
	for _, name := range []string{"a/closed/file", "a/listed/file", "a/open/file", "a/secret"} {
		r.write(name, name)
	}
	r.chmod(0, "a/closed", "a/secret")
	r.chmod(0o400, "a/listed")
	r.step("opened", func() { r.chmod(0o700, "a/closed", "a/listed", "a/secret") })
	r.step("written", func() {
		for _, name := range []string{"a/closed/file", "a/listed/file", "a/secret"} {
			r.write(name, "second "+name)
		}
	})
	r.step("closed", func() { r.chmod(0o300, "a/open") })
	r.step("written blind", func() { r.write("a/open/new/file", "new") })
	r.step("opened again", func() { r.chmod(0o700, "a/open") })
	r.step("written again", func() { r.write("a/open/new/file", "newer") })
}
