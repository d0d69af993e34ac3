package backup

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"

	"wakebook/commands/policy"
	"wakebook/commands/sessions"
	"wakebook/journal"
	"wakebook/journal/zipfile"
	"wakebook/receipts/codex"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newStore(t *testing.T) *journal.Journal {
	j, err := journal.Open(t.TempDir())
	must(t, err)
	return j
}

func TestASessionThatItsHostMovesMeanwhileIsFound(t *testing.T) {
	home := t.TempDir()
	for _, name := range []string{"sessions/a.jsonl", "sessions/b.jsonl", "archived_sessions/c.jsonl"} {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(home, name)), 0o700))
		must(t, os.WriteFile(filepath.Join(home, name), []byte(name), 0o600))
	}
	archive := func(string, int64, int64) {
		_ = os.Rename(filepath.Join(home, "sessions", "b.jsonl"), filepath.Join(home, "archived_sessions", "b.jsonl")) // only the first time
	}
	done, err := Create{Settings: policy.Default().Backup, Sites: []sessions.Site{{Layout: codex.Host{}, Dir: home}}, Progress: archive}.Run(newStore(t))
	must(t, err)
	a, err := open(done.Path)
	must(t, err)
	defer a.Close()
	if a.Modified("hosts/codex/archived_sessions/b.jsonl").IsZero() || len(a.Warnings) != 1 {
		t.Errorf("the backup has %v, and warns of %q", a.Files, a.Warnings)
	}
}

func TestWhenABackupIsNextDue(t *testing.T) {
	j, s := newStore(t), policy.Backup{Keep: 5, Interval: 24 * time.Hour, Dir: filepath.Join(t.TempDir(), "backups")}
	want := func(now time.Time, wait time.Duration) {
		t.Helper()
		if got := NextDue(j, s, now).Sub(now).Round(10 * time.Minute); got != wait {
			t.Errorf("due in %s, want %s", got, wait)
		}
	}
	if !NextDue(j, policy.Default().Backup, time.Now()).IsZero() || Due(j, policy.Default().Backup) {
		t.Error("one is due by default")
	}
	want(time.Now(), 0)

	must(t, os.WriteFile(s.Dir, nil, 0o600))
	if _, err := (Create{Settings: s, Trigger: Interval}).Run(j); err == nil {
		t.Fatal("a file passed for the folder")
	}
	want(time.Now(), retryAfter)

	must(t, os.Remove(s.Dir))
	_, err := Create{Settings: s, Trigger: Manual, To: t.TempDir()}.Run(j)
	must(t, err)
	want(time.Now(), retryAfter)
	_, err = Create{Settings: s, Trigger: Manual}.Run(j)
	must(t, err)
	want(time.Now(), s.Interval)
	want(time.Now().Add(25*time.Hour), 0)
	want(time.Now().Add(-365*24*time.Hour), 0) // the clock was wrong when that one was made
}

func FuzzNames(f *testing.F) {
	for _, seed := range []string{"a/b", "%2E%2E/%2F", "..", `C:\x`, "a\xff\ufffd", "%00", "NUL", "%2E"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if local, ok := localName(name); ok && (!filepath.IsLocal(local) || strings.Count(local, string(filepath.Separator)) != strings.Count(name, "/")) {
			t.Errorf("the entry %q is restored to %q", name, local)
		}
		if runtime.GOOS != "windows" && isName(name) && name != "." && name != stagingName {
			if local, ok := localName(entryName(name)); !ok || local != name {
				t.Errorf("%q comes back as %q", name, local)
			}
		}
	})
}

func TestAPaddedManifestIsRefusedEarly(t *testing.T) {
	for blank, refused := range map[int]bool{maxBlank: false, 8 << 20: true} {
		in := strings.NewReader(`{"schemaVersion":1,"files":[{"path":"a"}` + strings.Repeat(" ", blank) + "]}")
		_, err := readManifest(in, 0, func(e zipfile.Entry) (zipfile.Entry, error) { return e, nil })
		if got := err != nil && strings.Contains(err.Error(), "white space"); got != refused || !refused && err != nil {
			t.Errorf("%d spaces: %v", blank, err)
		}
		if read := in.Size() - int64(in.Len()); read > 8*maxBlank {
			t.Errorf("%d spaces: read %d bytes", blank, read)
		}
	}
}

func FuzzManifest(f *testing.F) {
	f.Add([]byte(`{"schemaVersion":1,"createdAt":"2026-01-02T03:04:05Z","forgotten":["s"],"files":[{"path":"a","size":1,"sha256":"00"},{"path":"b"}]}`))
	f.Add([]byte(`{"Files":[{"path":"a"}],"later":{"files":[]},"schemaVersion":1} `))
	f.Add([]byte(`{"schemaVersion":1,"files":[{"path":"a"}]}{}`))
	f.Add([]byte(`{"schemaVersion":1,"files":[{"path":"a"}]`))
	read := func(text []byte) (*Manifest, error) {
		return readManifest(bytes.NewReader(text), 0, func(e zipfile.Entry) (zipfile.Entry, error) { return e, nil })
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		m, err := read(text)
		if err != nil || m.write(io.Discard) != nil {
			return
		}
		if !json.Valid(bytes.TrimPrefix(text, []byte(bom))) {
			t.Errorf("%s passed for JSON", text)
		}
		var again bytes.Buffer
		must(t, m.write(&again))
		if back, err := read(append([]byte(bom), again.Bytes()...)); err != nil || !reflect.DeepEqual(back.Files, m.Files) {
			t.Errorf("%s does not read back: %v", &again, err)
		}
	})
}
