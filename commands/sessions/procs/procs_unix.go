//go:build unix && !linux

package procs

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
)

// List returns this user's processes. An argument with a space in it comes in parts.
func List() (all []Process, err error) {
	out, err := exec.Command("/bin/ps", "-xww", "-U", strconv.Itoa(os.Getuid()), "-o", "pid=", "-o", "args=").Output()
	for line := range strings.Lines(string(out)) {
		if fields := strings.Fields(line); len(fields) > 1 {
			pid, _ := strconv.Atoi(fields[0])
			all = append(all, Process{pid, fields[1:]})
		}
	}
	return all, err
}

// Getenv returns nil: this system does not tell a process's environment.
func Getenv(int) func(string) string { return nil }

// Alive reports whether some process has that number.
func Alive(pid int, _ string) bool { return pid > 0 && !errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) }
