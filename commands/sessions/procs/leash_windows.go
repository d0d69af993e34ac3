package procs

import "os"

// hold has nothing to do: a file cannot be removed while a process has it open.
func hold(*os.File) error { return nil }
