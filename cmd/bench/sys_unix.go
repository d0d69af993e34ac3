//go:build unix

package main

import "golang.org/x/sys/unix"

func syncDisks() { unix.Sync() }
