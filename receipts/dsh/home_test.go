package dsh

import (
	"path/filepath"
	"testing"
)

func TestLogsAreFoundWhereTheHostPutsThem(t *testing.T) {
	for set, want := range map[string]string{"": "/h/.dsh", "~": "/h", "~/work/dsh": "/h/work/dsh", "/opt/dsh/": "/opt/dsh", "~other": "~other"} {
		got := Host{}.LogFolders(func(string) string { return set }, "/h")
		if len(got) != 1 || got[0] != filepath.Join(want, "sessions") {
			t.Errorf("with DSH_HOME=%q they are in %q", set, got)
		}
	}
}
