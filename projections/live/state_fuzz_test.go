package live

import (
	"bytes"
	"slices"
	"testing"

	"wakebook/journal/disk"
)

// FuzzState holds that a file which is accepted can be read, and once written again does not change.
func FuzzState(f *testing.F) {
	sample := New(nil)
	sample.sessions.edit("session", 3)
	sample.workspaces.edit("/project", 4)
	encoded := sample.Encode()
	f.Add(encoded[:len(encoded)-disk.SumSize])
	f.Fuzz(func(t *testing.T, data []byte) {
		first, second := New(nil), New(nil)
		if !first.decode(disk.AppendSum(slices.Clone(data), 0)) {
			return
		}
		for root := range first.workspaces.items {
			first.Workspace(root)
		}
		if once := first.Encode(); !second.decode(once) || !bytes.Equal(second.Encode(), once) {
			t.Errorf("%q is not read back", once)
		}
	})
}
