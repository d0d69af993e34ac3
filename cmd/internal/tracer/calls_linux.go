//go:build amd64 || arm64

package tracer

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// A Call is a system call that is about to be made.
type Call struct {
	Name    string
	Path    string // what it acts on; for a rename or link, the new name
	Changes bool   // it alters the disk, or makes a change durable
	Grows   bool   // it can fail for lack of space

	length uint64 // of a write
}

const none = -1

// A shape says what a call does, and which of its arguments are the descriptor and the name.
type shape struct {
	name           string
	fd, path       int
	changes, grows bool
}

// shapes has the file-system calls that Go programs make. close is left out: to fail it would leak its locks.
func shapes() map[int32]shape {
	return map[int32]shape{
		unix.SYS_OPENAT:          {"open", 0, 1, false, false},
		unix.SYS_OPENAT2:         {"open", 0, 1, false, false},
		unix.SYS_READ:            {"read", 0, none, false, false},
		unix.SYS_PREAD64:         {"read", 0, none, false, false},
		unix.SYS_GETDENTS64:      {"list", 0, none, false, false},
		unix.SYS_NEWFSTATAT:      {"stat", 0, 1, false, false},
		unix.SYS_STATX:           {"stat", 0, 1, false, false},
		unix.SYS_FSTAT:           {"fstat", 0, none, false, false},
		unix.SYS_STATFS:          {"statfs", none, 0, false, false},
		unix.SYS_FSTATFS:         {"statfs", 0, none, false, false},
		unix.SYS_READLINKAT:      {"readlink", 0, 1, false, false},
		unix.SYS_FACCESSAT:       {"access", 0, 1, false, false},
		unix.SYS_FACCESSAT2:      {"access", 0, 1, false, false},
		unix.SYS_FLOCK:           {"lock", 0, none, false, false},
		unix.SYS_MMAP:            {"map", 4, none, false, false},
		unix.SYS_WRITE:           {"write", 0, none, true, true},
		unix.SYS_PWRITE64:        {"write", 0, none, true, true},
		unix.SYS_COPY_FILE_RANGE: {"copy", 2, none, true, true},
		unix.SYS_FTRUNCATE:       {"truncate", 0, none, true, false},
		unix.SYS_FALLOCATE:       {"allocate", 0, none, true, true},
		unix.SYS_FSYNC:           {"sync", 0, none, true, true},
		unix.SYS_FDATASYNC:       {"sync", 0, none, true, true},
		unix.SYS_SYNCFS:          {"sync", 0, none, true, true},
		unix.SYS_SYNC_FILE_RANGE: {"writeback", 0, none, false, false},
		unix.SYS_MKDIRAT:         {"mkdir", 0, 1, true, true},
		unix.SYS_UNLINKAT:        {"remove", 0, 1, true, false},
		unix.SYS_RENAMEAT:        {"rename", 2, 3, true, true},
		unix.SYS_RENAMEAT2:       {"rename", 2, 3, true, true},
		unix.SYS_LINKAT:          {"link", 2, 3, true, true},
		unix.SYS_SYMLINKAT:       {"symlink", 1, 2, true, true},
		unix.SYS_FCHMOD:          {"chmod", 0, none, true, false},
		unix.SYS_FCHMODAT:        {"chmod", 0, 1, true, false},
		unix.SYS_FCHMODAT2:       {"chmod", 0, 1, true, false},
		unix.SYS_FCHOWN:          {"chown", 0, none, true, false},
		unix.SYS_FCHOWNAT:        {"chown", 0, 1, true, false},
		unix.SYS_UTIMENSAT:       {"touch", 0, 1, true, false},
	}
}

// describe reads a waiting call's arguments out of its process. The path is empty if there is none.
func describe(n *notification, s shape) Call {
	c := Call{Name: s.name, Changes: s.changes, Grows: s.grows}
	switch {
	case n.number == unix.SYS_OPENAT && n.args[2]&unix.O_CREAT != 0:
		c.Name, c.Changes, c.Grows = "create", true, true
	case n.number == unix.SYS_FLOCK && n.args[1]&unix.LOCK_UN != 0:
		c.Name = "unlock"
	case s.name == "write":
		c.length = n.args[2]
	}
	if s.path != none && n.args[s.path] != 0 {
		name := make([]byte, unix.PathMax)
		_ = transfer(unix.ProcessVMReadv, n.thread, n.args[s.path], name) // it stops short at the end of a mapping
		name, _, _ = bytes.Cut(name, []byte{0})
		c.Path = string(name)
	}
	if !filepath.IsAbs(c.Path) {
		link := "cwd"
		if s.fd != none && int32(n.args[s.fd]) != unix.AT_FDCWD {
			link = fmt.Sprint("fd/", int32(n.args[s.fd]))
		}
		dir, _ := os.Readlink(fmt.Sprintf("/proc/%d/%s", n.thread, link)) // a mapping may have no file
		c.Path = filepath.Join(strings.TrimSuffix(dir, " (deleted)"), c.Path)
	}
	return c
}

// transfer moves data to or from an address in the traced process.
func transfer(move func(int, []unix.Iovec, []unix.RemoteIovec, uint) (int, error), thread int32, address uint64, data []byte) error {
	local := []unix.Iovec{{Base: &data[0], Len: uint64(len(data))}}
	_, err := move(int(thread), local, []unix.RemoteIovec{{Base: uintptr(address), Len: len(data)}}, 0)
	return err
}
