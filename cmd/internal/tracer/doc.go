// Package tracer lets a test decide the outcome of each file-system call that
// an unmodified program makes. It uses seccomp's user notifications, so it
// needs Linux 5.19 on amd64 or arm64, and no privileges.
package tracer
