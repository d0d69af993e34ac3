//go:build unix

package policy

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func TestWorkspaceFileMustBeRegular(t *testing.T) {
	target := write(t, scratchHome(t), "elsewhere", "strict: true")
	for kind, create := range map[string]func(string) error{
		"pipe":   func(file string) error { return unix.Mkfifo(file, 0o600) },
		"link":   func(file string) error { return os.Symlink(target, file) },
		"folder": func(file string) error { return os.Mkdir(file, 0o700) },
	} {
		dir := t.TempDir()
		if err := create(filepath.Join(dir, WorkspaceFile)); err != nil {
			t.Fatal(err)
		}
		got, err := Load("", "guard", dir)
		if err == nil || !strings.Contains(err.Error(), "must be a regular file") || got.Guard.Strict || !got.Guard.Enabled {
			t.Errorf("%s: %+v, %v", kind, got, err)
		}
	}
}
