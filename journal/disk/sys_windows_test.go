package disk

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestARenameOutlastsAnotherProgramsReading(t *testing.T) {
	dir := t.TempDir()
	from, to := filepath.Join(dir, "new"), filepath.Join(dir, "old")
	reader, err := os.Create(to) // which shares no deletion
	if err = errors.Join(err, os.WriteFile(from, []byte("new"), FileMode)); err != nil {
		t.Fatal(err)
	}
	tries := 0
	err = Patiently(func() error {
		if tries++; tries == 3 {
			reader.Close()
		}
		return renameOver(from, to)
	})
	if got, _ := ReadFile(to); err != nil || tries < 3 || string(got) != "new" {
		t.Errorf("after %d tries the file holds %q (%v)", tries, got, err)
	}
}
