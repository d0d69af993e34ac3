package main

import (
	"fmt"
	"os"
	"runtime"
	"strings"
)

// machine describes this computer, and how busy it is, as far as the system tells.
func machine() string {
	text := fmt.Sprintf("%s/%s, %d cores", runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	cpus, _ := os.ReadFile("/proc/cpuinfo")
	for line := range strings.Lines(string(cpus)) {
		if key, model, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == "model name" {
			text += ", " + strings.TrimSpace(model)
			break
		}
	}
	if loads, err := os.ReadFile("/proc/loadavg"); err == nil {
		load, _, _ := strings.Cut(string(loads), " ")
		text += ", load " + load + " at the start"
	}
	return text
}
