package record

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/journal"
	"wakebook/receipts"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A call's age cannot be faked through the binary.
func TestACallOfWhichNothingIsHeardTimesOut(t *testing.T) {
	home := workspace.Resolve(t.TempDir())
	root := filepath.Join(home, "project")
	t.Setenv("WAKEBOOK_HOME", filepath.Join(home, "store"))
	t.Setenv("WAKEBOOK_CONFIG", filepath.Join(home, "config.yaml"))
	must(t, os.WriteFile(filepath.Join(home, "config.yaml"), nil, 0o600))
	must(t, os.Mkdir(root, 0o755))
	j, err := journal.Open(filepath.Join(home, "store"))
	must(t, err)
	pointAfterWriting := func(name string) {
		must(t, os.WriteFile(filepath.Join(root, name), nil, 0o644))
		rec := new(Recorder)
		rec.Hook(&receipts.Report{Origin: events.Origin{Host: "host", Session: "other"}, Project: root, Fact: events.SessionStarted{}})
		if notices := rec.Answer().Notices; len(notices) > 0 {
			t.Fatal(notices)
		}
	}
	pointAfterWriting("first")
	judged := events.New(events.Origin{Workspace: root, Host: "host", Session: "silent", Call: "call"},
		events.CallJudged{Decision: events.Allowed, Claims: []events.Claim{{Root: root}}})
	judged.Time = events.TimeOf(time.Now().Add(-time.Hour))
	must(t, j.Append(judged))
	pointAfterWriting("during")
	pointAfterWriting("after")

	blamed, closedBy := map[string]events.Attribution{}, ""
	must(t, j.Reader().After(journal.Cursor{}, func(e *events.Event, _ *journal.Record) error {
		entries, _ := events.EntriesOf(e)
		for _, entry := range entries {
			blamed[entry.Path] = entry.Attribution
		}
		if end, ok := events.As[events.CallFinished](e); ok && e.Cause == judged.ID {
			closedBy += end.ClosedBy
		}
		return nil
	}))
	if closedBy != "time-out" || blamed["during"] != events.Ambiguous || blamed["after"] != events.Outside {
		t.Errorf("closed by %q; blamed: %v", closedBy, blamed)
	}
}

func TestSecretsOfACommandAreLearnt(t *testing.T) {
	rec := new(Recorder)
	rec.learn(`TOKEN="first-value" deploy --password second-value`)
	if got := rec.redact("out/first-value/second-value/deploy"); got != "out/[redacted]/[redacted]/deploy" {
		t.Errorf("got %q", got)
	}
}
