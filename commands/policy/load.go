package policy

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// WorkspaceFile is the name of the settings file at the top of a workspace.
const WorkspaceFile = ".wakebook.yaml"

// A workspace's file is parsed on every tool call and anyone may have written
// it, so it gets the smaller limit.
const (
	maxUserBytes      = 1 << 20
	maxWorkspaceBytes = 64 << 10
)

// Path returns the user's settings file, which need not exist: $WAKEBOOK_CONFIG,
// else the first of config.yaml, config.yml and config.json that is in the
// wakebook folder of os.UserConfigDir, else config.yaml there. It returns ""
// if the user has no such folder.
func Path() string {
	if file := os.Getenv("WAKEBOOK_CONFIG"); file != "" {
		return file
	}
	dir, err := os.UserConfigDir()
	if err != nil {
		return ""
	}
	base := filepath.Join(dir, "wakebook", "config")
	for _, ext := range []string{".yaml", ".yml", ".json"} {
		if _, err := os.Lstat(base + ext); err == nil {
			return base + ext
		}
	}
	return base + ".yaml"
}

// Load reads the settings in file, or if that is "" in Path(), which may be
// absent. A file with no sections belongs to feature, a section's name.
// Unless workspace is "", relative paths are taken from it and its
// WorkspaceFile may add protections.
//
// The settings are usable even with an error: from a file with any fault, only
// what protects more than the defaults is taken.
func Load(file, feature, workspace string) (Settings, error) {
	settings := Default()
	userErr := loadUser(&settings, file, feature, workspace)
	if userErr != nil {
		settings = settings.protections()
	}
	if workspace == "" {
		return settings, userErr
	}
	return settings, errors.Join(userErr, loadWorkspace(&settings, workspace))
}

func loadUser(settings *Settings, file, feature, workspace string) error {
	optional := file == ""
	if optional {
		file = Path()
	}
	f, err := os.Open(file)
	if optional && absent(err) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("read settings: %w", err)
	}
	defer f.Close()
	d := decoder{settings: settings, file: file, feature: feature, workspace: workspace}
	return d.read(f, maxUserBytes)
}

func loadWorkspace(settings *Settings, workspace string) error {
	file := filepath.Join(workspace, WorkspaceFile)
	f, err := openRegular(file)
	if absent(err) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("read settings: %w", err)
	}
	defer f.Close()
	d := decoder{settings: settings, file: file, feature: "guard", workspace: workspace, untrusted: true}
	return d.read(f, maxWorkspaceBytes)
}

func absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// openRegular opens a regular file, and refuses links, pipes and devices.
func openRegular(file string) (*os.File, error) {
	named, err := os.Lstat(file)
	if err != nil {
		return nil, err
	}
	if !named.Mode().IsRegular() {
		return nil, fmt.Errorf("%s must be a regular file, not a link, folder, pipe or device", file)
	}
	// The name may have been given to something else since.
	f, err := os.OpenFile(file, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if opened, err := f.Stat(); err != nil || !opened.Mode().IsRegular() || !os.SameFile(named, opened) {
		f.Close()
		return nil, fmt.Errorf("%s was replaced while it was being opened", file)
	}
	return f, nil
}

// read applies the first limit bytes of r and returns the faults found.
func (d *decoder) read(r io.Reader, limit int) error {
	r = transform.NewReader(r, unicode.BOMOverride(transform.Nop))
	text, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if err != nil {
		return fmt.Errorf("read settings: %w", err)
	}
	if len(text) > limit {
		d.salvage(text[:limit])
		return fmt.Errorf("%s: larger than the limit of %d KiB", d.file, limit>>10)
	}
	d.document(text)
	return errors.Join(d.faults...)
}
