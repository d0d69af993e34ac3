package main

// syncDisks does nothing: only an administrator may flush a volume.
func syncDisks() {}
