package disk

import (
	"encoding/binary"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestFailedReplaceKeepsTheOldFile(t *testing.T) {
	for _, replace := range []func(string, func(io.Writer) error) error{Replace, ReplaceCache} {
		dir := filepath.Join(t.TempDir(), "a", "b")
		path := filepath.Join(dir, "file")
		if err := errors.Join(MakeDir(dir), replace(path, Bytes([]byte("first"))), replace(path, Bytes([]byte("old")))); err != nil {
			t.Fatal(err)
		}
		err := replace(path, func(w io.Writer) error { return errors.Join(Bytes([]byte("half"))(w), io.ErrShortWrite) })
		data, _ := os.ReadFile(path)
		entries, _ := os.ReadDir(dir)
		if !errors.Is(err, io.ErrShortWrite) || string(data) != "old" || len(entries) != 1 {
			t.Errorf("got %v, content %q, files %v", err, data, entries)
		}
	}
}

func TestLocks(t *testing.T) {
	path := filepath.Join(t.TempDir(), "locks", "one")
	had := func(unlock Unlock, err error) Unlock {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return unlock
	}
	first, second := had(Share(path)), had(Share(path))
	if _, err := TryLock(path); !errors.Is(err, ErrBusy) || !Held(path) {
		t.Errorf("beside shared locks, got %v", err)
	}
	first()
	second()
	if Held(path) {
		t.Error("a released lock is held")
	}
	unlock := had(LockWithin(path, 0))
	if _, err := LockWithin(path, time.Millisecond); !errors.Is(err, ErrBusy) {
		t.Errorf("waiting for a held lock gave %v", err)
	}
	unlock()
	had(LockWithin(path, time.Minute))() // the waiter that gave up does not keep it
}

func FuzzFields(f *testing.F) {
	f.Add(uint64(math.MaxUint64), int64(math.MinInt64), []byte("text"))
	f.Add(uint64(0), int64(-1), []byte{0xff, 0xff, 0xff})
	f.Fuzz(func(t *testing.T, u uint64, i int64, text []byte) {
		b := AppendText(binary.AppendVarint(binary.AppendUvarint(nil, u), i), text)
		for _, size := range []int{0, len(b) / 2, len(b) - 1, len(b)} {
			r := Fields{Rest: b[:size]}
			gotU, gotI, gotText := r.Uint(), r.Int(), r.Text()
			if r.Failed != (size < len(b)) || !r.Failed && (gotU != u || gotI != i || string(gotText) != string(text)) {
				t.Fatalf("%d of %d bytes gave %d, %d, %q, failed %v", size, len(b), gotU, gotI, gotText, r.Failed)
			}
		}
		if r := (Fields{Rest: text}); len(r.Text()) > len(text) {
			t.Fatal("read past the end")
		}
		if _, ok := Checked(make([]byte, len(text))); ok {
			t.Fatalf("%d zeroes pass their checksum", len(text))
		}
	})
}
