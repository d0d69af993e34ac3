package main

import (
	"os"
	"os/exec"
)

// ownCommand gives a verb a process of its own. Its locks and memory go with it, it outlives
// this one, and Ctrl-Z does not stop it while it holds them.
func ownCommand(config string, args ...string) (*exec.Cmd, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(self, args...)
	if config != "" {
		cmd.Args = append(cmd.Args, "--config", config)
	}
	cmd.SysProcAttr = detached()
	return cmd, nil
}
