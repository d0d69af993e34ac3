package journal

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"

	"wakebook/journal/disk"
)

// Format is the version of the store's layout that this build writes.
const Format = 1

const (
	formatPrefix = "wakebook store format "
	mirrorPrefix = "wakebook mirror format "
)

// ErrNewerFormat reports a store that a later release wrote.
var ErrNewerFormat = errors.New("written by a newer wakebook")

// Journal is a store's log. It holds no open files and is safe for concurrent use.
type Journal struct {
	dir          string
	mirror       bool
	segmentLimit int64
	sync         func(*os.File) error // replaced to simulate power failures

	mu      sync.Mutex
	created bool
	hashKey []byte
}

// Home returns the folder of this user's store.
func Home() (string, error) {
	if dir := os.Getenv("WAKEBOOK_HOME"); dir != "" {
		return filepath.Abs(dir)
	}
	base := os.Getenv("XDG_STATE_HOME")
	var err error
	switch {
	case runtime.GOOS == "windows":
		base, err = os.UserCacheDir() // %LocalAppData%, which does not roam
	case runtime.GOOS == "darwin":
		base, err = os.UserConfigDir() // ~/Library/Application Support
	case !filepath.IsAbs(base):
		base, err = os.UserHomeDir()
		base = filepath.Join(base, ".local", "state")
	}
	if err != nil {
		return "", fmt.Errorf("find the store: %w; set WAKEBOOK_HOME", err)
	}
	return filepath.Join(base, "wakebook"), nil
}

// Open returns the journal of the store in dir. A store that does not exist
// yet reads as empty, and is created by the first write.
func Open(dir string) (*Journal, error) {
	j := &Journal{dir: dir, segmentLimit: 4 << 20, sync: (*os.File).Sync}
	text, err := disk.ReadFile(j.Path("format"))
	if errors.Is(err, fs.ErrNotExist) {
		return j, nil
	}
	if err != nil {
		return nil, fmt.Errorf("open the store: %w", err)
	}
	number, mirror := strings.CutPrefix(strings.TrimSpace(string(text)), mirrorPrefix)
	version, err := strconv.Atoi(strings.TrimPrefix(number, formatPrefix))
	switch {
	case err != nil || version < 1:
		return nil, fmt.Errorf("open the store: %s should read %q", j.Path("format"), formatPrefix+strconv.Itoa(Format))
	case version > Format:
		return nil, fmt.Errorf("the store %s was %w: it has format %d and this build reads format %d; upgrade wakebook", dir, ErrNewerFormat, version, Format)
	}
	j.created, j.mirror = true, mirror
	return j, nil
}

// Path returns the place of a file or folder in the store.
func (j *Journal) Path(elem ...string) string {
	return filepath.Join(append([]string{j.dir}, elem...)...)
}

// LockPath returns the place of the named lock.
func (j *Journal) LockPath(name string) string { return j.Path("locks", name) }

// Share waits for the named lock, as one of its readers. They go on without it
// where it cannot be had: the store is then missing or read-only, and nothing moves.
func (j *Journal) Share(name string) (release func()) {
	if j.Exists() {
		if unlock, err := disk.Share(j.LockPath(name)); err == nil {
			return unlock
		}
	}
	return func() {}
}

// Exists reports whether anything was ever written to the store.
func (j *Journal) Exists() bool {
	_, err := os.Stat(j.Path("journal"))
	return !errors.Is(err, fs.ErrNotExist) // one that cannot be looked at is not empty
}

// Create makes the store if it does not exist. The format file is written
// last, so a store that has one is whole.
func (j *Journal) Create() error {
	if j.mirror {
		return ErrMirror
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.created {
		return nil
	}
	if err := j.create(); err != nil {
		return fmt.Errorf("create the store: %w", err)
	}
	j.created = true
	return nil
}

func (j *Journal) create() error {
	if entries, err := os.ReadDir(j.dir); err == nil && len(entries) == 0 {
		_ = os.Chmod(j.dir, disk.DirMode) // the folders inside are private in any case
	}
	for _, name := range []string{"locks", "keys", "seals", "blobs", "journal"} {
		if err := disk.MakeDir(j.Path(name)); err != nil {
			return err
		}
	}
	unlock, err := disk.Lock(j.LockPath("journal"))
	if err != nil {
		return err
	}
	defer unlock()
	if _, err := os.Stat(j.Path("format")); err == nil {
		return nil
	}
	if segments, err := j.readSegmentNames(); err == nil && len(segments) == 0 {
		// Without a head, a hole in the first writes would pass for damage.
		if err := disk.Replace(j.headPath(), disk.Bytes(mark{}.encode())); err != nil {
			return err
		}
	}
	return disk.Replace(j.Path("format"), disk.Bytes(fmt.Appendf(nil, "%s%d\n", formatPrefix, Format)))
}
