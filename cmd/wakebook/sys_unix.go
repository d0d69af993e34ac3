//go:build unix

package main

import (
	"errors"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// detached puts a process in a session of its own, so that it survives the host's clean-up of a hook.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// readerLeft reports whether a write failed because the other end of the pipe was closed.
func readerLeft(err error) bool { return errors.Is(err, syscall.EPIPE) }

// exitCodeOf returns the code that a shell would give for a process that has ended.
func exitCodeOf(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}

// inForeground reports whether this process is in the group that its terminal sends signals to.
func inForeground() bool {
	tty, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer tty.Close()
	group, err := unix.IoctlGetInt(int(tty.Fd()), unix.TIOCGPGRP)
	return err == nil && group == syscall.Getpgrp()
}
