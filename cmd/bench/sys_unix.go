//go:build unix

package main

import "golang.org/x/sys/unix"

func syncDisks() { unix.Sync() } //nolint:errcheck,nolintlint // it returns an error only on macOS, and never fails
