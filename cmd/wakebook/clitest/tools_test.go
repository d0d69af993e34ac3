package clitest

import (
	"os/exec"
	"runtime"
)

// needsUnixTools skips a test on a Windows that lacks the programs, which Git for Windows brings.
func (r *rig) needsUnixTools(programs ...string) {
	r.t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil && runtime.GOOS == "windows" {
			r.t.Skip(err)
		}
	}
}
