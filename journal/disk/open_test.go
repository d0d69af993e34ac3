package disk

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

// Windows has an Open of its own.
func TestOpenHonoursItsFlags(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	for _, step := range []struct {
		flag       int
		text, want string
		fails      error
	}{
		{flag: os.O_RDWR, fails: fs.ErrNotExist},
		{flag: os.O_WRONLY | os.O_CREATE | os.O_EXCL, text: "first", want: "first"},
		{flag: os.O_WRONLY | os.O_CREATE | os.O_EXCL, want: "first", fails: fs.ErrExist},
		{flag: os.O_RDWR | os.O_CREATE, text: "F", want: "First"},
		{flag: os.O_WRONLY | os.O_CREATE | os.O_APPEND, text: " more", want: "First more"},
		{flag: os.O_WRONLY | os.O_CREATE | os.O_TRUNC, text: "new", want: "new"},
	} {
		f, err := Open(path, step.flag)
		if err == nil {
			_, err = f.WriteString(step.text)
			err = errors.Join(err, f.Sync(), f.Close())
		}
		if got, _ := ReadFile(path); !errors.Is(err, step.fails) || string(got) != step.want {
			t.Errorf("flags %#x left %q (%v), want %q", step.flag, got, err, step.want)
		}
	}
}

// A query may be reading a segment when a hook compresses it.
func TestAFileThatIsBeingReadCanBeRemoved(t *testing.T) {
	path := filepath.Join(t.TempDir(), "segment")
	if err := Replace(path, Bytes([]byte("records"))); err != nil {
		t.Fatal(err)
	}
	f, err := Open(path, os.O_RDONLY)
	if err != nil {
		t.Fatal(err)
	}
	removeErr := os.Remove(path)
	got, readErr := io.ReadAll(f)
	if err := errors.Join(removeErr, readErr, f.Close()); err != nil || string(got) != "records" {
		t.Errorf("the reader got %q (%v)", got, err)
	}
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("afterwards: %v", err)
	}
}
