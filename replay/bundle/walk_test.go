package bundle

import (
	"bufio"
	"bytes"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"wakebook/events"
	"wakebook/journal"
	"wakebook/journal/zipfile"
	"wakebook/projections"
	"wakebook/replay/export"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// sample returns a sealed journal of n verdicts, every third of the session "a", and a writer for those.
func sample(t testing.TB, n int, preview string) (*Writer, journal.Seal) {
	j := must(journal.Open(filepath.Join(t.TempDir(), "store")))
	var b journal.Batch
	for i := range n {
		origin := events.Origin{Session: "abc"[i%3:][:1], Call: fmt.Sprint(i)}
		if err := b.Add(events.New(origin, events.CallJudged{Decision: events.Blocked, Preview: preview})); err != nil {
			t.Fatal(err)
		}
	}
	must(j.AppendBatch(&b))
	seal := must(j.Seal())
	return &Writer{
		Voice: export.Voice{Describe: func(*events.Event) string { return "" }, Escape: strings.Clone, Count: func(n int, noun string) string { return fmt.Sprint(n, " ", noun) }},
		Sources: []*export.Source{{
			Journal: j, Views: projections.Open(j), Seal: seal, Query: projections.LogQuery{Filter: projections.Filter{Session: "a"}},
		}},
		Key: must(j.SignerOf(seal)),
		Sign: func(text string) (string, error) {
			signed, _, err := j.Sign(text)
			return signed, err
		},
	}, seal
}

func written(w *Writer) *zipfile.Reader {
	var out bytes.Buffer
	must(w.Write(&out))
	return must(zipfile.NewReader(bytes.NewReader(out.Bytes()), int64(out.Len())))
}

func TestASelectionTooLargeToKeepOrShowWhole(t *testing.T) {
	const chosen = maxRows + 7
	w, _ := sample(t, 3*chosen, strings.Repeat("x", keepBytes/maxRows))
	z, v := written(w), verifier{found: new(Checked)}
	if err := v.run(z); err != nil || v.found.Parts[0].Events != chosen {
		t.Fatalf("verified %+v: %v", v.found.Parts, err)
	}
	if page := must(z.ReadFile(reportFile, 64<<20)); !bytes.Contains(page, []byte("The last 7 row")) || !bytes.Contains(page, fmt.Append(nil, chosen, " flagged verdict")) {
		t.Error("the report does not say what it leaves out")
	}
}

func TestOnePartThatAgreesWithASealDoesNotSpeakForAnother(t *testing.T) {
	w, older := sample(t, 5, "ls")
	first := w.Sources[0]
	for range 3 {
		if err := first.Journal.Append(events.New(events.Origin{}, events.SessionEnded{})); err != nil {
			t.Fatal(err)
		}
	}
	second := *first
	second.Machine, second.Seal, second.Query.Session, second.After = "copy", must(first.Journal.Seal()), "", 7
	w.Sources = append(w.Sources, &second)
	v := verifier{Check: Check{Against: &older}, found: &Checked{Against: &older}}
	if err := v.run(written(w)); err != nil || len(v.found.Parts) != 2 || !v.found.Parts[0].Compared || !v.found.Unsettled() {
		t.Errorf("verified %+v: %v", v.found.Parts, err)
	}
}

// FuzzWalk holds that whatever passes shows only sealed records, or says that it does not.
func FuzzWalk(f *testing.F) {
	w, seal := sample(f, 11, "ls")
	z := written(w)
	good := must(z.ReadFile(recordsFile, 1<<20))
	f.Add(good, must(z.ReadFile(viewFile, 1<<20)), must(z.ReadFile(proofFile, 1<<20)))
	f.Add([]byte{}, []byte{}, []byte("1 18446744073709551615 AAAA\n"))
	f.Fuzz(func(t *testing.T, records, view, proof []byte) {
		reader := func(b []byte) *bufio.Reader { return bufio.NewReader(bytes.NewReader(b)) }
		w := walk{verifier: &verifier{found: new(Checked)}, records: reader(records), view: reader(view), subtrees: reader(proof)}
		w.Seal, w.Events = seal, 4
		same := bytes.Equal(records, good)
		if err := w.run(); err == nil && !same && w.Erased.Count+w.Excerpts.Count == 0 {
			t.Fatalf("other records pass: %q", records)
		} else if err == nil && bytes.Count(view, []byte("\n")) != w.Events {
			t.Fatalf("another view passes: %q", view)
		}
	})
}
