//go:build unix

package setup

import (
	"fmt"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
	"mvdan.cc/sh/v3/syntax"
)

// keepOwner gives f the owner and group of like, as far as this user may.
func keepOwner(f *os.File, like fs.FileInfo) {
	if stat, ok := like.Sys().(*syscall.Stat_t); ok {
		_ = f.Chown(int(stat.Uid), int(stat.Gid))
	}
}

func writable(path string) error { return unix.Access(path, unix.W_OK) }

// exposure says who else has access to a file or folder, and how to end that. It does not open it.
func exposure(path string, info fs.FileInfo) (who, fix string, err error) {
	quoted, _ := syntax.Quote(path, syntax.LangBash) // a path has no NUL
	if stat, ok := info.Sys().(*syscall.Stat_t); ok && int(stat.Uid) != os.Geteuid() {
		return fmt.Sprintf("it belongs to the user %d", stat.Uid), fmt.Sprintf("sudo chown -R %d %s", os.Geteuid(), quoted), nil
	}
	if mode := info.Mode().Perm(); mode&0o077 != 0 {
		return fmt.Sprintf("its mode is %04o", mode), "chmod go-rwx " + quoted, nil
	}
	return "", "", nil
}
