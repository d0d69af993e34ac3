package hygiene

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestAWideFolderIsJudgedAsANarrowOneIs(t *testing.T) {
	s := newScene(t, "a.log", "b.log", "c.tmp", "c.tmp-wal", "c.tmp-", "sub/d.log")
	for i := range wideFolder + 1 {
		s.write(fmt.Sprintf("record%d.txt", i), "")
	}
	s.write("z.txt", strings.Repeat("text ", 10_000)+"a.log\n")
	s.write("z.bin", "\x00 b.log\n")
	scan, err := s.Scan()
	must(t, err)
	if scan.Files != wideFolder+9 || scan.Counts.Candidate != 4 || scan.Counts.Protected != 2 {
		t.Errorf("%d files: %+v", scan.Files, scan.Counts)
	}
	for name, want := range map[string]bool{"a.log": true, "b.log": false} {
		if signals := s.advice(name).Signals; slices.Contains(signals, referenced) != want {
			t.Errorf("%s has the signals %v", name, signals)
		}
	}
}
