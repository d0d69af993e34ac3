package zipfile

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
)

// emptyFiles returns a ZIP file of n files, of which the first has passed through edit.
func emptyFiles(t testing.TB, n int, edit func(*zip.Writer, *zip.FileHeader)) []byte {
	var out bytes.Buffer
	z := zip.NewWriter(&out)
	for i := range n {
		h := &zip.FileHeader{Name: fmt.Sprint(i)}
		if i == 0 && edit != nil {
			edit(z, h)
		}
		if _, err := z.CreateHeader(h); err != nil {
			t.Fatal(err)
		}
	}
	if err := z.Close(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// plainness returns what CheckPlain says of a file, and whether the earlier checks let it get that far.
func plainness(b []byte) (reached bool, _ error) {
	r, err := NewReader(bytes.NewReader(b), int64(len(b)))
	if err != nil || r.checkLayout() != nil {
		return false, nil
	}
	return true, r.CheckPlain()
}

func TestAFileThatToolsCouldReadDifferentlyIsNotPlain(t *testing.T) {
	good := emptyFiles(t, 2, nil)
	body, end := good[:len(good)-endSize], good[len(good)-endSize:]
	renamed := emptyFiles(t, 2, func(_ *zip.Writer, h *zip.FileHeader) { h.Extra = []byte("\x75\x70\x06\x00\x01\x21\xdf\xdb\xf41") })
	field, times := []byte("\x75\x70\x06\x00"), []byte("\x55\x54\x06\x00")
	local := bytes.Replace(renamed, field, times, 1)
	central := slices.Clone(renamed)
	copy(central[bytes.LastIndex(central, field):], times)
	for name, b := range map[string][]byte{
		// archive/zip goes by the directory's offset, and unzip and Python by its size.
		"a second archive before the end": slices.Concat(body, bytes.ReplaceAll(body, []byte("1"), []byte("2")), end),
		"bytes after the end":             slices.Concat(good, []byte("more")),
		"another name in the directory":   local,
		"another name in the entry":       central,
		"a comment":                       emptyFiles(t, 2, func(z *zip.Writer, _ *zip.FileHeader) { _ = z.SetComment("read me") }),
		"an entry's comment":              emptyFiles(t, 2, func(_ *zip.Writer, h *zip.FileHeader) { h.Comment = "read me" }),
		"a link of another system":        emptyFiles(t, 2, func(_ *zip.Writer, h *zip.FileHeader) { h.CreatorVersion, h.ExternalAttrs = 16<<8, 0o120777<<16 }),
	} {
		reached, err := plainness(b)
		if _, ok := errors.AsType[*Damage](err); !ok {
			t.Errorf("%s: reached %v, and got %v", name, reached, err)
		}
	}
	many := emptyFiles(t, math.MaxUint16+1, nil)
	for name, b := range map[string][]byte{"two files": good, "ZIP64": many} {
		if reached, err := plainness(b); !reached || err != nil {
			t.Errorf("%s: reached %v, and got %v", name, reached, err)
		}
	}
	binary.LittleEndian.PutUint32(many[len(many)-6:], 0)
	if _, err := plainness(many); err == nil || !strings.Contains(err.Error(), "another tool") {
		t.Errorf("with end records that disagree: %v", err)
	}
}

// FuzzPlain holds that nothing can be added to a plain file.
func FuzzPlain(f *testing.F) {
	f.Add(emptyFiles(f, 2, nil))
	f.Fuzz(func(t *testing.T, b []byte) {
		if reached, err := plainness(b); reached && err == nil {
			if reached, err := plainness(append(slices.Clip(b), 0)); reached && err == nil {
				t.Fatal("it is still plain with a byte after it")
			}
		}
	})
}
