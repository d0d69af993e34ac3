package main

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func tiny() options { return options{scale: 0.002, progress: io.Discard} }

func TestEveryRowWithoutPeers(t *testing.T) {
	rep, err := run(t.Context(), tiny(), rows())
	if err != nil {
		t.Fatal(err)
	}
	var ran []string
	for _, r := range rep.Results {
		if ran = append(ran, r.Row); r.Ours.Value <= 0 && !strings.Contains(r.Row+r.Job, "team") { // which needs a server
			t.Errorf("%s has no figure", r.Job)
		}
		againstOurselves := slices.Contains([]string{"hook-concurrent", "watched-point", "many-points", "receipts", "export-session", "page", "history"}, r.Row)
		if !againstOurselves && (r.Verdict != notRun || r.Ratio != 0) {
			t.Errorf("%s has the verdict %q and the ratio %v with no peer", r.Job, r.Verdict, r.Ratio)
		}
		if !strings.Contains(rep.markdown(), "| "+r.Job+" |") {
			t.Errorf("%s is not in the table", r.Job)
		}
	}
	if ran = slices.Compact(ran); !slices.Equal(ran, names(rows())) {
		t.Errorf("the rows that ran are %v", ran)
	}
}

func TestWrongResultsFailAndMemoryIsTheChilds(t *testing.T) {
	rep, err := run(t.Context(), tiny(), []row{
		{"unrecorded", func(b *bench) []result {
			s := b.newSession(b.newStore())
			s.readingHook(0) // never run
			s.expectRecorded()
			return nil
		}},
		{"miscounted", func(b *bench) []result {
			b.expectSummary(b.newStore())
			return nil
		}},
		{"altered", func(b *bench) []result {
			want := fingerprint(b.tree().root)
			must(os.WriteFile(filepath.Join(b.tree().root, "extra"), nil, 0o600))
			expectSame("the tree", fingerprint(b.tree().root), want)
			return nil
		}},
		{"memory", func(b *bench) []result {
			ballast := bytes.Repeat([]byte{1}, 100<<20)
			_, peak := b.weighed(call(wakebook, "--version"))
			if runtime.GOOS != "windows" && (peak < 1<<20 || peak >= int64(len(ballast))) {
				t.Errorf("the child's peak is %d bytes, beside a parent of over %d", peak, len(ballast))
			}
			runtime.KeepAlive(ballast)
			return nil
		}},
	})
	if err == nil || len(rep.Results) != 3 || strings.Count(rep.markdown(), failed) != 3 {
		t.Fatalf("got the error %v and the table\n%s", err, rep.markdown())
	}
	for i, cause := range []string{"calls in the journal", "wakebook's summary", `"extra"`} {
		if !strings.Contains(rep.Results[i].Error, cause) {
			t.Errorf("%s failed with %q, want %s", rep.Results[i].Row, rep.Results[i].Error, cause)
		}
	}
}

func TestVerdicts(t *testing.T) {
	figures := []figure{{Name: wakebook, Value: 2}, {Name: git, Value: 8}, {Name: restic, Value: 4}, {Name: duckDB}}
	for _, c := range []struct {
		target  target
		ratio   float64
		verdict string
	}{
		{faster(4, git), 4, met},
		{faster(3, git, restic), 2, missed},
		{faster(3, git, duckDB), 0, notRun},
		{atMost(0.5, restic), 0.5, met},
		{atMost(0.4, restic), 0.5, missed},
		{atMost(9, duckDB), 0, notRun},
		{beside(git), 4, noTarget},
	} {
		if r := timed("job", c.target, verbMemory, figures); r.Ratio != c.ratio || r.Verdict != c.verdict {
			t.Errorf("%+v: got %v and %q, want %v and %q", c.target, r.Ratio, r.Verdict, c.ratio, c.verdict)
		}
	}
}

func TestGeneratorIsSeeded(t *testing.T) {
	var first, second bytes.Buffer
	generate(&first, 500)
	generate(&second, 500)
	if !bytes.Equal(first.Bytes(), second.Bytes()) || bytes.Count(first.Bytes(), []byte{'\n'}) != 500 {
		t.Error("two runs did not write the same 500 lines")
	}
}

func TestChoose(t *testing.T) {
	if got, err := choose("size,hook"); err != nil || !slices.Equal(names(got), []string{"hook", "size"}) {
		t.Errorf("got %v, %v", names(got), err)
	}
	if _, err := choose("hook,sizes"); err == nil || !strings.Contains(err.Error(), `"sizes"`) {
		t.Errorf("got the error %v for an unknown row", err)
	}
}
