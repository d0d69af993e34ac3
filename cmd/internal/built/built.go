// Package built makes the real binary for the tests and the benchmark that drive it.
package built

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

// Binary builds wakebook into dir, as it is released, and returns its path.
func Binary(dir string) (string, error) {
	path := filepath.Join(dir, "wakebook")
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	cmd := exec.Command("go", "build", "-buildvcs=false", "-tags", "urfave_cli_no_docs", "-o", path, "wakebook/cmd/wakebook")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build wakebook: %w\n%s", err, out)
	}
	return path, nil
}

// DependOn makes a cached test result depend on the sources beneath root. The
// cache cannot see what go build read, but it does see the folders that a test lists.
func DependOn(root string) error {
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != root && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		return err
	})
}
