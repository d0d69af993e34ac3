package journal

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"wakebook/events"
	"wakebook/journal/disk"
)

// By the time of each copy, its last event lies inside a segment that has been closed, or has later events and seals behind it.
func TestACopyEndsAtAnyEvent(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	j, err := Open(t.TempDir())
	check(err)
	j.segmentLimit = 600
	const total = 14
	for i := range total {
		check(j.Append(events.New(events.Origin{}, events.RecordingFailed{Error: strings.Repeat("x", 100)})))
		if i%3 == 0 {
			_, err := j.Seal()
			check(err)
		}
	}
	for last := range uint64(total + 1) {
		dir := t.TempDir()
		check(j.CopyThrough(last, func(name string, write func(io.Writer) error) error {
			var content strings.Builder
			check(write(&content))
			check(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), disk.DirMode))
			return os.WriteFile(filepath.Join(dir, name), []byte(content.String()), disk.FileMode)
		}))
		copied, err := Open(dir)
		check(err)
		for more := range uint64(2) {
			report, err := copied.Verify(VerifyOptions{})
			if check(err); len(report.Problems) > 0 || report.TornBytes > 0 || report.Events != last+more || report.Sealed+2 < last {
				t.Fatalf("through %d, with %d more: %+v", last, more, report)
			}
			check(copied.Append(events.New(events.Origin{}, events.RecordingFailed{})))
			_, err = copied.Seal()
			check(err)
		}
	}
}
