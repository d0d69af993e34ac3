//go:build unix

package disk

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAReaderAlwaysFindsACacheThatIsBeingReplaced(t *testing.T) {
	path := filepath.Join(t.TempDir(), "cache")
	replace := func() {
		if err := ReplaceCache(path, Bytes([]byte("whole"))); err != nil {
			t.Error(err)
		}
	}
	replace()
	done := make(chan struct{})
	go func() {
		defer close(done)
		for range 500 {
			replace()
		}
	}()
	for writing := true; writing; {
		select {
		case <-done:
			writing = false
		default:
		}
		if got, err := os.ReadFile(path); string(got) != "whole" && !t.Failed() {
			t.Errorf("read %q, %v", got, err)
		}
	}
	if left, _ := os.ReadDir(filepath.Dir(path)); len(left) != 1 {
		t.Errorf("the folder holds %v", left)
	}
}
