// Package procs looks at the processes that are running, to tell whether a host is.
package procs

// Process is one of the running programs.
type Process struct {
	PID  int
	Args []string
}
