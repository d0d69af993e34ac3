package setup

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Runnable returns the path of a program, or "" if it cannot be run.
func Runnable(program string) string {
	path, err := exec.LookPath(program)
	if err != nil {
		return ""
	}
	return path
}

// SameFile reports whether two paths lead to one file.
func SameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// Temporary reports whether a program is one that "go run" built, in a work folder or in Go's cache, and will delete.
func Temporary(program string) bool {
	const hashLength = 64
	dir := filepath.Dir(program)
	hash, cached := strings.CutSuffix(filepath.Base(dir), "-d")
	return cached && len(hash) == hashLength ||
		filepath.Base(dir) == "exe" && strings.HasPrefix(filepath.Base(filepath.Dir(filepath.Dir(dir))), "go-build")
}
