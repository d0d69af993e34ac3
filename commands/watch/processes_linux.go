package watch

import (
	"bytes"
	"iter"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"wakebook/commands/workspace"
)

func listed(path string) []string {
	dir, err := workspace.OpenDir(path)
	if err != nil {
		return nil // the process has ended, or is not ours to inspect
	}
	defer dir.Close()
	all, _ := dir.Names()
	return all
}

// processes yields each process's folder in /proc. It then looks again
// for new ones, since a process may hand its files to a child and end.
func processes() iter.Seq[string] {
	return func(yield func(string) bool) {
		seen := map[string]bool{}
		for range 3 {
			for _, pid := range listed("/proc") {
				if pid[0] < '0' || pid[0] > '9' || seen[pid] {
					continue
				}
				if seen[pid] = true; !yield("/proc/" + pid) {
					return
				}
			}
		}
	}
}

// inodesInUse returns the files that a process which we may inspect has open for writing or in a shared map,
// and those that any process has locked, as databases do. Devices are left out: /proc and stat do not always
// agree on them, and a file too many is only polled.
func inodesInUse() map[uint64]bool {
	inodes := map[uint64]bool{}
	add := func(number string) {
		if inode, err := strconv.ParseUint(number, 10, 64); err == nil {
			inodes[inode] = true
		}
	}
	for process := range processes() {
		// Descriptors come first, because one can turn into a map, and a map never into one.
		for _, fd := range listed(process + "/fd") {
			var link unix.Stat_t
			var file unix.Statx_t
			path := process + "/fd/" + fd
			if unix.Lstat(path, &link) == nil && link.Mode&unix.S_IWUSR != 0 &&
				unix.Statx(unix.AT_FDCWD, path, unix.AT_STATX_DONT_SYNC, unix.STATX_INO|unix.STATX_TYPE, &file) == nil && // no server is asked
				file.Mode&unix.S_IFMT == unix.S_IFREG {
				inodes[file.Ino] = true
			}
		}
		table, _ := os.ReadFile(process + "/maps")
		for line := range bytes.Lines(table) { // addresses, rights, offset, device, inode, path
			if _, rest, _ := bytes.Cut(line, []byte(" ")); len(rest) > 3 && rest[3] == 's' {
				if fields := bytes.Fields(rest); len(fields) > 3 {
					add(string(fields[3]))
				}
			}
		}
	}
	locks, _ := os.ReadFile("/proc/locks")
	for field := range strings.FieldsSeq(string(locks)) {
		if parts := strings.Split(field, ":"); len(parts) == 3 { // major, minor, inode
			add(parts[2])
		}
	}
	return inodes
}

// othersWatches counts the inotify watches of the other processes that we may inspect.
func othersWatches() (n int64) {
	self := "/proc/" + strconv.Itoa(os.Getpid())
	for process := range processes() {
		if process == self {
			continue
		}
		for _, fd := range listed(process + "/fd") {
			// A child of ours has our descriptors until its program starts. They are then counted once too often, which is safe.
			if target, _ := os.Readlink(process + "/fd/" + fd); target == "anon_inode:inotify" {
				about, _ := os.ReadFile(process + "/fdinfo/" + fd)
				n += int64(bytes.Count(about, []byte("inotify wd:")))
			}
		}
	}
	return n
}

// suspended reports whether the process at the other end of a socket is stopped, as by Ctrl-Z.
func suspended(socket int) bool {
	peer, err := unix.GetsockoptUcred(socket, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return false
	}
	status, _ := os.ReadFile("/proc/" + strconv.Itoa(int(peer.Pid)) + "/status")
	return bytes.Contains(status, []byte("\nState:\tT"))
}
