package watch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"wakebook/commands/workspace"
)

// errLostTrack ends the watching of a workspace whose next question may start it again.
var errLostTrack = errors.New("changes may have been missed")

// gathering is how long events are left to pile up after the first, so that a busy workspace costs few wake-ups.
const gathering = 2 * time.Millisecond

// tree is the watches on one workspace. It has a queue of its own, so that no other's overflow affects it.
type tree struct {
	ctx   context.Context
	end   context.CancelCauseFunc // after which it answers nothing
	root  string
	view  string
	store string // relative to root, if it is inside
	user  uint32
	quota *quota

	mu      sync.Mutex
	fd      int
	buf     []byte
	mounts  *mounts
	ignores workspace.Ignores
	top     *node
	watches map[int32]*node // the first of each watch's nodes
	blind   map[*node]bool  // not watched, and so in every answer
	record  record
	opened  opened
}

// watchTree watches a workspace until it no longer can, and says why. It calls ready once the tree can answer.
func watchTree(ctx context.Context, root, store string, q *quota, ready func(*tree)) error {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return fmt.Errorf("start inotify: %w; see fs.inotify.max_user_instances", err)
	}
	queue := os.NewFile(uintptr(fd), "inotify")
	defer queue.Close()
	t := &tree{root: root, view: View(root), quota: q, fd: fd, buf: make([]byte, 64<<10), watches: map[int32]*node{}, blind: map[*node]bool{}}
	t.opened = opened{unsifted: map[*node]bool{}, held: map[*node]bool{}, newest: keptNewest, inUse: inodesInUse}
	t.user = uint32(os.Geteuid())
	t.store, _ = workspace.Rel(root, store)
	t.ctx, t.end = context.WithCancelCause(ctx)
	defer t.end(nil)
	if t.mounts, err = openMounts(root); err != nil {
		return err
	}
	defer t.release()
	t.record.restart()
	if t.build(); t.ctx.Err() == nil {
		ready(t)
		t.follow(queue)
	}
	return context.Cause(t.ctx)
}

func (t *tree) release() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.end(errLostTrack)
	t.mounts.close()
	t.quota.give(len(t.watches))
}

func (t *tree) build() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.inside(func(root *workspace.Dir) {
		if !root.ReportsChanges() {
			t.end(errors.New("its file system does not report every change"))
			return
		}
		t.top = new(node)
		t.enter(t.top, root, 0)
	})
	t.opened.wanted = true
	t.opened.schedule(t)
}

// inside calls do with the workspace's folder, if that is still the one at root.
// It is not kept open, which would stop its disk from being unmounted.
func (t *tree) inside(do func(root *workspace.Dir)) {
	root, err := workspace.OpenDir(t.root)
	if err != nil {
		t.end(errLostTrack)
		return
	}
	defer root.Close()
	defer t.ignores.Close()
	if View(root.Path(".")) != t.view {
		t.end(errLostTrack)
		return
	}
	do(root)
}

// follow keeps the queue from filling. It sleeps in the kernel while nothing happens.
func (t *tree) follow(queue *os.File) {
	raw, err := queue.SyscallConn()
	defer context.AfterFunc(t.ctx, func() { _ = queue.SetReadDeadline(time.Now()) })()
	for err == nil && t.ctx.Err() == nil {
		err = raw.Read(func(uintptr) bool { return t.queued() > 0 })
		time.Sleep(gathering)
		t.mu.Lock()
		t.catchUp()
		t.mu.Unlock()
	}
	t.end(err)
}

// queued returns the bytes of events that wait to be read.
func (t *tree) queued() int {
	n, err := unix.IoctlGetUint32(t.fd, unix.TIOCINQ) // FIONREAD
	if err != nil {
		t.end(errLostTrack)
	}
	return int(n)
}

func (t *tree) answer(q question) (a Answer, ok bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if q.view != t.view {
		t.end(errLostTrack)
	}
	t.opened.wanted = true
	if t.catchUp(); t.ctx.Err() != nil {
		return a, false
	}
	t.opened.poll(t)
	if a = t.record.since(q.since); a.Complete {
		for n := range t.blind {
			a.Changed = append(a.Changed, n.path())
		}
	}
	return a, t.ctx.Err() == nil
}

// catchUp takes in every event that was queued before it was called.
func (t *tree) catchUp() {
	if t.ctx.Err() != nil {
		return // the descriptors may have been closed
	}
	if t.mounts.stirred() {
		// Even a mount that has gone again may have been seen by a point.
		if t.record.restart(); t.mounts.moved() {
			t.end(errLostTrack)
		}
	}
	stale := map[entry]bool{}
	for left := t.queued(); left > 0 && t.ctx.Err() == nil; {
		n, err := unix.Read(t.fd, t.buf)
		if err != nil {
			t.end(errLostTrack)
			return
		}
		left -= n
		for e := range decodeEvents(t.buf[:n]) {
			t.hear(e, stale)
		}
	}
	if len(stale) > 0 {
		t.inside(func(root *workspace.Dir) { t.renew(root, stale) })
	}
	t.opened.schedule(t)
}

// hear notes what an event says has changed, and adds the entries that must be watched anew to stale.
func (t *tree) hear(e event, stale map[entry]bool) {
	if e.mask&(unix.IN_Q_OVERFLOW|unix.IN_UNMOUNT) != 0 {
		t.end(errLostTrack)
	}
	whole := func(n *node) {
		if n.parent == nil {
			t.end(errLostTrack)
		} else {
			stale[entry{n.parent, n.name}] = true
		}
	}
	for n := t.watches[e.watch]; n != nil; n = n.alias {
		switch {
		case e.mask&unix.IN_IGNORED != 0:
			whole(n)
		case n.children == nil:
			t.opened.hear(n, e.mask)
			if e.mask&^(unix.IN_OPEN|unix.IN_CLOSE_NOWRITE) != 0 {
				t.record.note(n.path())
			}
		case e.name == "":
			t.record.note(n.path()) // a folder's mode bears on all that is in it
		case e.mask&nameEvents == 0:
			// What is watched speaks for itself. What could not be may have become readable.
			if t.blind[n.children[e.name]] && e.mask&unix.IN_ATTRIB != 0 {
				stale[entry{n, e.name}] = true
			}
		case n.parent != nil && (e.name == gitName || slices.Contains(markers(), e.name)):
			whole(n) // it decides what points hold of the folder
		default:
			stale[entry{n, e.name}] = true
		}
	}
}
