//go:build unix

package procs

import (
	"os"
	"syscall"
)

// hold takes a lock that lasts until every process that has the file has closed it.
func hold(f *os.File) error { return syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) }
