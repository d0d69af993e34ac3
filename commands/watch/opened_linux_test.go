package watch

import (
	"errors"
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

func (r *rig) polled(name string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	n := r.top.children[name]
	return r.opened.held[n] || r.opened.unsifted[n]
}

func (r *rig) open(name string, flags int) int {
	fd, err := unix.Open(r.path(name), flags|unix.O_CLOEXEC, 0)
	must(r.t, err)
	r.t.Cleanup(func() { must(r.t, unix.Close(fd)) })
	return fd
}

func TestEachSignOfAWriterKeepsAFilePolled(t *testing.T) {
	r := newRig(t)
	for _, name := range []string{"writable", "locked", "unclosed", "foreign", "merged", "read"} {
		r.write(name)
	}
	r.open("writable", unix.O_WRONLY)
	must(t, unix.Flock(r.open("locked", unix.O_RDONLY), unix.LOCK_SH))
	foreign := os.Chown(r.path("foreign"), os.Geteuid()+1, -1) == nil
	r.start()
	r.opened.sift(r.tree)

	r.open("unclosed", unix.O_RDONLY) // only its event tells, as of a program that cannot be inspected
	r.mu.Lock()                       // so that the kernel merges the two opens
	r.open("merged", unix.O_RDWR)
	_, err := os.ReadFile(r.path("merged"))
	r.mu.Unlock()
	_, other := os.ReadFile(r.path("read"))
	must(t, errors.Join(err, other))
	r.opened.sift(r.tree)
	for name, want := range map[string]bool{"writable": true, "locked": true, "unclosed": true, "foreign": foreign, "merged": true, "read": false} {
		if r.polled(name) != want {
			t.Errorf("%s: polled is %v", name, !want)
		}
	}
}

func TestTheNewestFilesStayPolled(t *testing.T) {
	r := newRig(t)
	r.write("old")
	r.start()
	r.settle()
	r.write("new")
	r.mu.Lock()
	r.opened.newest = 1
	r.mu.Unlock()
	if r.opened.sift(r.tree); r.polled("old") || !r.polled("new") {
		t.Errorf("polled: old %v, new %v", r.polled("old"), r.polled("new"))
	}
}

// What is never opened is never leased or locked, so no other program can be held up.
func TestTheWatcherOpensNoFile(t *testing.T) {
	r := newRig(t)
	r.write("file")
	spy, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	must(t, err)
	defer unix.Close(spy)
	_, err = unix.InotifyAddWatch(spy, r.path("file"), unix.IN_ALL_EVENTS)
	must(t, err)
	r.start()
	r.opened.sift(r.tree)
	r.ask()
	if n, err := unix.Read(spy, make([]byte, 4096)); !errors.Is(err, unix.EAGAIN) {
		t.Errorf("%d bytes of events, %v", n, err)
	}
}
