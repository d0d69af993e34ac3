package procs

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

func read(pid int, name string) string {
	text, _ := os.ReadFile(filepath.Join("/proc", strconv.Itoa(pid), name)) // it may have ended
	return string(text)
}

// List returns the processes that can be seen.
func List() (all []Process, err error) {
	entries, err := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			all = append(all, Process{pid, strings.Split(strings.TrimRight(read(pid, "cmdline"), "\x00"), "\x00")})
		}
	}
	return all, err
}

// Getenv returns a process's environment as it began, or nil on a system that does not tell.
// That of another user's or a container's process is empty.
func Getenv(pid int) func(string) string {
	environ := "\x00" + read(pid, "environ")
	return func(name string) string {
		_, rest, _ := strings.Cut(environ, "\x00"+name+"=")
		value, _, _ := strings.Cut(rest, "\x00")
		return value
	}
}

// Alive reports whether a process is running. If started is a number, that must be when it began, in clock ticks since boot.
func Alive(pid int, started string) bool {
	const startField = 19 // after the program's name, which may hold anything
	stat := read(pid, "stat")
	fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
	_, vague := strconv.ParseUint(started, 10, 64)
	return len(fields) > startField && fields[0] != "Z" && (vague != nil || fields[startField] == started)
}
