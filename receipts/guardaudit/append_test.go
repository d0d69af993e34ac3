package guardaudit

import (
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
)

func contents(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestAppendWritesThePluginsFormat(t *testing.T) {
	path := filepath.Join(t.TempDir(), "logs", "guard.jsonl")
	if err := Append(path, fullRow); err != nil {
		t.Fatal(err)
	}
	if got := contents(t, path); got != fullLine+"\n" {
		t.Errorf("wrote %s", got)
	}
	if info, err := os.Stat(path); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("stat: %v, %v", info, err)
	}
}

func TestAppendFromManyWriters(t *testing.T) {
	fresh, torn := filepath.Join(t.TempDir(), "fresh"), filepath.Join(t.TempDir(), "torn")
	if err := os.WriteFile(torn, []byte(`{"id":"cut`), 0o600); err != nil {
		t.Fatal(err)
	}
	for malformed, path := range []string{fresh, torn} {
		var writers sync.WaitGroup
		for range 50 {
			writers.Go(func() {
				if err := Append(path, Row{Decision: "allowed"}); err != nil {
					t.Error(err)
				}
			})
		}
		writers.Wait()
		if _, report := readAll(t, contents(t, path)); report.Rows != 50 || report.Malformed != malformed {
			t.Errorf("%s: %+v", path, report)
		}
	}
}

func TestAppendRefusesALink(t *testing.T) {
	dir := t.TempDir()
	link, target := filepath.Join(dir, "link"), filepath.Join(dir, "target")
	if err := os.Symlink(target, link); err != nil {
		t.Skip(err)
	}
	if err := Append(link, fullRow); err == nil {
		t.Error("no error")
	}
	if _, err := os.Stat(target); err == nil {
		t.Error("wrote through the link")
	}
}
