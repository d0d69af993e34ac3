package zipfile

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"wakebook/journal/disk"
)

func row(path, content string) Entry {
	return Entry{path, int64(len(content)), fmt.Sprintf("%x", sha256.Sum256([]byte(content)))}
}

func verify(data []byte, listed []Entry) error {
	r, err := NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return err
	}
	return r.Verify(listed)
}

func written(t testing.TB, contents ...string) (data []byte, listed []Entry) {
	var out bytes.Buffer
	w := NewWriter(&out)
	for i, content := range contents {
		write := disk.Bytes([]byte(content))
		if i%2 == 1 {
			write = func(w io.Writer) error {
				_, err := io.Copy(w, io.LimitReader(strings.NewReader(content), int64(len(content))))
				return err
			}
		}
		e, err := w.Add(fmt.Sprintf("dir/é%d", i), time.Unix(1700000001, 0), write)
		if err != nil || e != row(e.Path, content) {
			t.Fatal(e, err)
		}
		listed = append(listed, e)
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes(), listed
}

func TestTheStandardLibraryReadsEntriesOfAnySize(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var text strings.Builder
	for text.Len() < 3*pieceSize {
		fmt.Fprintf(&text, "{\"line\":%d}\n", random.IntN(1000))
	}
	var contents []string
	for _, size := range []int{0, 0, 1, pieceSize - 1, pieceSize, pieceSize, pieceSize + 1, 2*pieceSize + 7} {
		contents = append(contents, text.String()[:size])
	}
	data, listed := written(t, contents...)
	z, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	for i, e := range listed {
		if got, err := fs.ReadFile(z, e.Path); err != nil || string(got) != contents[i] || z.File[i].Modified.Unix() != 1700000001 {
			t.Errorf("%s: %d bytes of %v, %v", e.Path, len(got), z.File[i].Modified, err)
		}
	}
	if err := verify(data, listed); err != nil {
		t.Error(err)
	}
}

type fullAfter int

func (f *fullAfter) Write(b []byte) (int, error) {
	if *f -= fullAfter(len(b)); *f < 0 {
		return 0, io.ErrShortWrite
	}
	return len(b), nil
}

func TestAFailedWriteStopsAnEndlessEntry(t *testing.T) {
	out := fullAfter(5000)
	w := NewWriter(&out)
	_, err := w.Add("a", time.Now(), func(w io.Writer) error {
		_, err := io.Copy(w, rand.NewChaCha8([32]byte{}))
		return err
	})
	if closed := w.Close(); !errors.Is(err, io.ErrShortWrite) || !errors.Is(closed, io.ErrShortWrite) {
		t.Fatal(err, closed)
	}
}

func TestFaultsAreNamed(t *testing.T) {
	type file struct {
		name, content string
		mode          fs.FileMode
		claims        int
	}
	a, b := file{name: "a", content: "one"}, file{name: "d/b", content: "two"}
	both := []Entry{row("a", "one"), row("d/b", "two")}
	for name, c := range map[string]struct {
		files  []file
		listed []Entry
		want   Fault
	}{
		"sound":            {[]file{a, b}, both, ""},
		"with its folder":  {[]file{a, {name: "d/", mode: fs.ModeDir}, b}, both, ""},
		"another folder":   {[]file{a, {name: "e/", mode: fs.ModeDir}, b}, both, Extra},
		"changed":          {[]file{a, {name: "d/b", content: "owt"}}, both, Changed},
		"shorter":          {[]file{a, {name: "d/b", content: "t"}}, both, Changed},
		"longer":           {[]file{a, {name: "d/b", content: "three"}}, both, Oversized},
		"longer in secret": {[]file{a, {name: "d/b", content: "two more", claims: 3}}, both, Oversized},
		"missing":          {[]file{a}, both, Missing},
		"extra":            {[]file{a, b}, both[:1], Extra},
		"twice":            {[]file{a, b, a}, both, Duplicate},
		"listed twice":     {[]file{a}, []Entry{both[0], both[0]}, Duplicate},
		"file and folder":  {[]file{a, {name: "a/b"}}, []Entry{both[0], row("a/b", "")}, Duplicate},
		"climbs":           {[]file{{name: "d/../../a"}}, []Entry{row("d/../../a", "")}, Unsafe},
		"absolute":         {[]file{{name: "/a"}}, []Entry{row("/a", "")}, Unsafe},
		"backslash":        {[]file{{name: `..\a`}}, []Entry{row(`..\a`, "")}, Unsafe},
		"drive":            {[]file{{name: "C:/a"}}, []Entry{row("C:/a", "")}, Unsafe},
		"link":             {[]file{{name: "a", content: "one", mode: fs.ModeSymlink}}, both[:1], Unsafe},
	} {
		var out bytes.Buffer
		z := zip.NewWriter(&out)
		for _, f := range c.files {
			h := &zip.FileHeader{Name: f.name, CRC32: crc32.ChecksumIEEE([]byte(f.content)), CompressedSize64: uint64(len(f.content)), UncompressedSize64: uint64(len(f.content))}
			if h.SetMode(f.mode); f.claims > 0 {
				h.UncompressedSize64 = uint64(f.claims)
			}
			w, _ := z.CreateRaw(h)
			_, _ = io.WriteString(w, f.content)
		}
		_ = z.Close()
		err := verify(out.Bytes(), c.listed)
		if d, _ := errors.AsType[*Damage](err); (err == nil) != (c.want == "") || err != nil && (d == nil || d.Fault != c.want) {
			t.Errorf("%s: got %v, want the fault %q", name, err, c.want)
		}
	}
}

func TestWhatOnlyAStreamingReaderWouldSeeIsRefused(t *testing.T) {
	data, listed := written(t, "one", "two")
	other, _ := written(t, "three")
	for name, spoilt := range map[string][]byte{
		"another name in the entry's header": bytes.Replace(data, []byte("dir/"), []byte("../x"), 1),
		"another file in front":              slices.Concat(other, data),
	} {
		if d, ok := errors.AsType[*Damage](verify(spoilt, listed)); !ok || d.Fault != Malformed {
			t.Errorf("%s: got %v", name, d)
		}
	}
}

// Whatever verifies gives the standard library the same files; whatever does not is called damage.
func FuzzVerify(f *testing.F) {
	contents := []string{"one", strings.Repeat("two", 50)}
	data, listed := written(f, contents...)
	f.Add(data)
	f.Add(data[:len(data)-1])
	f.Fuzz(func(t *testing.T, data []byte) {
		if err := verify(data, listed); err != nil {
			if _, ok := errors.AsType[*Damage](err); !ok {
				t.Fatal(err)
			}
			return
		}
		z, _ := zip.NewReader(bytes.NewReader(data), int64(len(data)))
		for i, e := range listed {
			if got, err := fs.ReadFile(z, e.Path); err != nil || string(got) != contents[i] {
				t.Fatalf("%s: %q, %v", e.Path, got, err)
			}
		}
	})
}
