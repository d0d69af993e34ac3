package clitest

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
)

// mountSmallDisk puts a disk of 4 MiB on a folder, for the test's goroutine and the programs that it starts.
func mountSmallDisk(t *testing.T, dir string) {
	t.Helper()
	runtime.LockOSThread() // for good: the thread ends with the test, and its mounts with it
	if err := syscall.Unshare(syscall.CLONE_NEWNS); err != nil {
		t.Skip("no private mounts here: ", err)
	}
	must(t, syscall.Mount("", "/", "", syscall.MS_REC|syscall.MS_PRIVATE, ""))
	must(t, os.MkdirAll(dir, 0o700))
	must(t, syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=4m,mode=700"))
	t.Cleanup(func() { must(t, syscall.Unmount(dir, syscall.MNT_DETACH)) })
}

// fill uses up the disk that dir is on, and returns the file that does so.
func fill(t *testing.T, dir string) string {
	t.Helper()
	path := filepath.Join(dir, "filler")
	if err := os.WriteFile(path, make([]byte, 8<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("filling the disk gave %v", err)
	}
	return path
}

// wantWorkToGoOn checks that calls run, that the person is told why they are not recorded, and that files can still be had.
func (r *rig) wantWorkToGoOn(point, why string) {
	r.t.Helper()
	a, told := r.agent("one"), ""
	for range 20 { // the journal's last page has room for a few
		got := a.beginBash("make").answer
		if told = got.message; got.decision != "" {
			r.t.Errorf("the hook said %+v", got)
		}
	}
	wantIn(r.t, told, "recording failed", why)
	if got := a.beginBash("rm -rf ~"); got.decision != "deny" {
		r.t.Errorf("the guard said %+v", got.answer)
	}
	wantIn(r.t, r.exits(1, "restore", point, "--confirm").stderr, why)
	r.wantFile("file", "second file")
	to := filepath.Join(r.base, "copy")
	r.restore(0, point, "--to", to)
	r.wantFile(filepath.Join(to, "file"), "first file")
}

func TestAFullStore(t *testing.T) {
	r := newRig(t)
	mountSmallDisk(t, r.store)
	point := r.versions("file")
	filler := fill(t, r.store)
	r.wantWorkToGoOn(point, "no space left")
	r.remove(filler)
	r.run("verify")
	r.restore(0, point)
	r.wantFile("file", "first file")
}

func TestAReadOnlyStore(t *testing.T) {
	r := newRig(t)
	mountSmallDisk(t, r.store)
	point := r.versions("file")
	must(t, syscall.Mount("", r.store, "", syscall.MS_REMOUNT|syscall.MS_RDONLY, ""))
	r.wantWorkToGoOn(point, "read-only file system")
	r.run("verify")
}

func TestAFullWorkspaceIsNotHalfRestored(t *testing.T) {
	r := newRig(t)
	mountSmallDisk(t, r.workspace)
	r.write("large", strings.Repeat("x", 1<<20))
	point := r.versions("file")
	r.remove("large")
	fill(t, r.workspace)
	before := r.tree(r.workspace)
	wantIn(t, r.exits(1, "restore", point, "--confirm").stderr, "nothing was restored", "no space left")
	r.wantTree(r.workspace, before)
}

func TestAStoreThatTheUserMayNotWrite(t *testing.T) {
	r := newRig(t)
	r.snapshot()
	must(t, filepath.WalkDir(r.store, func(path string, _ fs.DirEntry, err error) error { r.chmod(0o500, path); return err }))
	wantTold(t, r.unprivileged(hookRead, "hook", "claude-code"), "permission denied")
}
