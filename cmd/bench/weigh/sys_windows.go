package main

import "os"

// peak returns 0, for unknown: a process's state holds no memory figures on Windows.
func peak(*os.ProcessState) int64 { return 0 }
