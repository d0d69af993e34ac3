// Command weigh runs a program and writes its peak memory, in bytes, to a file:
//
//	weigh FILE PROGRAM [ARGUMENT...]
//
// On Linux a child's peak starts at that of the process that started it. The
// benchmark is large, so it starts what it weighs through this small program.
package main

import (
	"os"
	"strconv"
)

func main() {
	if len(os.Args) < 3 {
		fail("usage: weigh FILE PROGRAM [ARGUMENT...]")
	}
	child, err := os.StartProcess(os.Args[2], os.Args[2:], &os.ProcAttr{Files: []*os.File{os.Stdin, os.Stdout, os.Stderr}})
	if err != nil {
		fail(err.Error())
	}
	state, err := child.Wait()
	if err == nil {
		err = os.WriteFile(os.Args[1], strconv.AppendInt(nil, peak(state), 10), 0o600)
	}
	if err != nil {
		fail(err.Error())
	}
	os.Exit(state.ExitCode())
}

func fail(message string) {
	_, _ = os.Stderr.WriteString("weigh: " + message + "\n")
	os.Exit(1)
}
