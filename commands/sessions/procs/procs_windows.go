package procs

import (
	"errors"
	"unsafe"

	"golang.org/x/sys/windows"
)

// List returns the processes whose command lines this user may read.
func List() (all []Process, err error) {
	snapshot, err := windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPPROCESS, 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = windows.CloseHandle(snapshot) }()
	entry := windows.ProcessEntry32{Size: uint32(unsafe.Sizeof(windows.ProcessEntry32{}))}
	for err = windows.Process32First(snapshot, &entry); err == nil; err = windows.Process32Next(snapshot, &entry) {
		if args := commandLine(entry.ProcessID); len(args) > 0 {
			all = append(all, Process{int(entry.ProcessID), args})
		}
	}
	if errors.Is(err, windows.ERROR_NO_MORE_FILES) {
		err = nil
	}
	return all, err
}

func commandLine(pid uint32) []string {
	process, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, pid)
	if err != nil {
		return nil
	}
	defer func() { _ = windows.CloseHandle(process) }()
	line := new(struct {
		windows.NTUnicodeString
		_ [1 << 15]uint16 // which it points into
	})
	if windows.NtQueryInformationProcess(process, windows.ProcessCommandLineInformation, unsafe.Pointer(line), uint32(unsafe.Sizeof(*line)), nil) != nil {
		return nil
	}
	args, _ := windows.DecomposeCommandLine(line.String()) // it has no NUL
	return args
}

// Getenv returns nil: this system does not tell a process's environment.
func Getenv(int) func(string) string { return nil }

// Alive reports whether some process has that number.
func Alive(pid int, _ string) bool {
	const stillActive = 259
	process, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(pid))
	if err != nil {
		return errors.Is(err, windows.ERROR_ACCESS_DENIED)
	}
	defer func() { _ = windows.CloseHandle(process) }()
	var code uint32
	return windows.GetExitCodeProcess(process, &code) != nil || code == stillActive
}
