package main

import (
	"os"
	"syscall"

	"golang.org/x/sys/windows"
)

// detached gives a process no console and a group of its own, so that it survives the host's clean-up of a hook.
func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS | windows.CREATE_NEW_PROCESS_GROUP}
}

func exitCodeOf(state *os.ProcessState) int { return state.ExitCode() }

// inForeground is true because a console sends Ctrl+C to all its processes.
func inForeground() bool { return true }
