package main

import (
	"errors"
	"os"
	"syscall"

	"golang.org/x/sys/windows"
)

// detached gives a process a hidden console and a group of its own, so that it survives the host's
// clean-up of a hook. With no console at all, each git that it starts would open a window.
func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW | windows.CREATE_NEW_PROCESS_GROUP}
}

// readerLeft reports whether a write failed because the other end of the pipe was closed.
func readerLeft(err error) bool {
	return errors.Is(err, windows.ERROR_NO_DATA) || errors.Is(err, windows.ERROR_BROKEN_PIPE) || errors.Is(err, windows.ERROR_PIPE_NOT_CONNECTED)
}

func exitCodeOf(state *os.ProcessState) int { return state.ExitCode() }

// inForeground is true because a console sends Ctrl+C to all its processes.
func inForeground() bool { return true }
