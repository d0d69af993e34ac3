package hygiene

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"wakebook/commands/workspace"
	"wakebook/projections"
)

func TestNamesAndPlaces(t *testing.T) {
	want := map[string]string{
		"nohup.out": "archive", "debug.log": "archive", "server.log.2": "archive", "src/main.go.orig": "archive", "src/main.go.rej": "archive",
		"src/main.go~": "archive", "tmp/try.py": "archive", "scratch/deep/test/notes.md": "archive", "web/tmp/page.html": "archive",
		"tests/debug.log": "archive", "tests/parse.py.bak": "archive",
		"notes.txt": "no-signal", "plan-draft.txt": "draft-name", "reports/final/q3.md": "deliverable",
		"src/main.go": "source", "tool.py": "source", "docs/guide.txt": "source", "CHANGE.LOG": "source", "tests/parse.py": "source",
		"tests/apache.log": "source", "demo/expected-output.log": "source", "tests/lone.bak": "source", "src/tmp/clock.go": "source", "util/tmp/__init__.py": "source",
		"pkg/testdata/in.log": "test-fixture", "tests/data/debug.log": "test-fixture", "spec/fixtures/tmp/a.orig": "test-fixture",
		"tmp/.env.bak": "credential", "tmp/server.PEM.orig": "credential", "tmp/api-token.txt": "credential", "tmp/id_rsa": "credential",
		"tmp/yarn.lock": "lockfile", "tmp/.notes.tmp": "hidden", ".cache/a.log": "hidden",
		"node_modules/x/debug.log": "dependency-tree", "env/pyvenv.cfg": "dependency-tree", "env/a.log": "dependency-tree",
		"db/CURRENT": "database", "db/MANIFEST-000001": "database", "db/000003.log": "database", "tmp/a.db": "database", "tmp/a.db-wal": "database",
		"tmp/pg/PG_VERSION": "database", "tmp/pg/base/1/1259": "database", "topic/000.log": "database", "topic/000.index": "no-signal",
		"tmp/clientSecret.json": "credential", "tmp/accessToken.txt": "credential", "tmp/tokenizer.log": "archive",
		"a.go.bak2": "archive", "a.go.bak-20260902": "archive", "server.log.2026-09-02.gz": "archive", "#a.go#": "archive", "counts.log2": "no-signal",
		"hg/.hg/store": "repository-metadata", "hg/a.log": "tracking-unknown", "broken/.git": "tracking-unknown", "broken/a.log": "tracking-unknown",
	}
	s := newScene(t, slices.Collect(maps.Keys(want))...)
	for name, rule := range want {
		if got := s.advice(name); got.Rule != rule && got.Recommendation != rule {
			t.Errorf("%s: %s by %s, want %s", name, got.Recommendation, got.Rule, rule)
		}
	}
}

func TestEvidenceAndPrecedence(t *testing.T) {
	s := newScene(t, "run.log", "data/run.log", "tmp/seed.csv", "tmp/young.log", "keep.log", "main.go", ".env")
	s.write("main.go.bak", "content of main.go")
	s.write("tmp/vars.txt", "content of .env")
	s.write("Makefile", "all:\n\tload < tmp/seed.csv; cat data/run.log.\n")
	s.write("web/app.js", "run.log('x'); open('run.log')")
	must(t, os.Chtimes(workspace.Abs(s.Root, "tmp/young.log"), time.Now(), time.Now()))
	check := func(want map[string]string) {
		t.Helper()
		for name, advice := range want {
			if got := s.advice(name); got.Recommendation+" "+got.Rule != advice {
				t.Errorf("%s: %s %s, want %s", name, got.Recommendation, got.Rule, advice)
			}
		}
	}
	check(map[string]string{
		"main.go.bak": "delete duplicate", "tmp/vars.txt": "retain credential", "tmp/young.log": "review too-young",
		"tmp/seed.csv": "review referenced", "data/run.log": "review referenced", "run.log": "archive litter-name",
	})
	v := &s.Settings.Hygiene.Value
	v.DeleteThreshold, v.DefaultAction = 35, "delete"
	check(map[string]string{"run.log": "archive litter-name"})
	v.Discard.Patterns, v.Retain.Names = []string{"**"}, []string{"KEEP.*"}
	check(map[string]string{"run.log": "delete discard-rule", "keep.log": "retain retain-rule", "main.go": "retain source"})
	v.Enabled = false
	check(map[string]string{"run.log": "review value-policy-off", "main.go": "retain source"})
}

func TestManagedRootsAndHiddenNames(t *testing.T) {
	s := newScene(t, ".dsh/ephemeral/a.log", ".dsh/other.log", ".dsh/ephemeral/.env", ".dsh/ephemeral/.b.tmp", "c.log", "node_modules/d.log")
	h := &s.Settings.Hygiene
	h.ManagedRoots = []string{".dsh/ephemeral", "node_modules"}
	for _, want := range [][2]int{{1, 2}, {2, 4}} {
		scan, err := s.Scan()
		must(t, err)
		if got := [2]int{scan.CandidateCount, scan.Counts.Candidate}; got != want {
			t.Errorf("allowHiddenCandidates %v: %v actionable and in all, want %v", h.AllowHiddenCandidates, got, want)
		}
		h.AllowHiddenCandidates = true
	}
}

func TestBoundsAreSaidAndFallOnTheSameFiles(t *testing.T) {
	s := newScene(t, "z/managed.log", "a/b/c/deep.log")
	for i := range 60 {
		s.write(fmt.Sprintf("d%d/%d.log", i%20, i), fmt.Sprint(i))
	}
	h := &s.Settings.Hygiene
	h.MaxScanFiles, h.ManagedRoots = 20, []string{"z"}
	for i := range 4 {
		scan, err := s.Scan()
		must(t, err)
		if scan.Files != 20 || !scan.Truncated || scan.CandidateCount != 1 || (scan.Changed == 0) != (i > 0) {
			t.Fatalf("scan %d: %d files, %d candidates, %d changed, bounds %v", i, scan.Files, scan.CandidateCount, scan.Changed, scan.Bounds)
		}
	}
	h.MaxScanFiles, h.MaxScanDepth, h.MaxScanResults = 100, 2, 30
	scan, err := s.Scan()
	if must(t, err); !slices.Equal(scan.Bounds, []string{"maxScanDepth", "maxScanResults"}) {
		t.Errorf("bounds %v", scan.Bounds)
	}
	h.ManagedRoots, h.MaxArchiveFiles = nil, 7
	plan, err := s.Plan(Selection{Actions: Actions[:]})
	if must(t, err); len(plan.Actions) != 7 || plan.Deferred != 23 {
		t.Errorf("%d actions, %d deferred", len(plan.Actions), plan.Deferred)
	}
}

func TestMemoChangesNoAnswer(t *testing.T) {
	s := newScene(t, "a.log", "b.log", "main.go")
	s.write("main.go.bak", "content of main.go")
	s.write("tool.py", "open('a.log')")
	time.Sleep(2100 * time.Millisecond) // newer files are not remembered
	first, err := s.Scan()
	must(t, err)
	if m := s.readMemo(time.Now()); len(m.searched) != 2 || len(m.named) != 1 || len(m.hashes) == 0 {
		t.Fatalf("the memo holds %+v", m)
	}
	second, err := s.Scan()
	if must(t, err); !reflect.DeepEqual(first.Entries, second.Entries) {
		t.Errorf("with the memo %+v, without %+v", second.Entries, first.Entries)
	}
	s.write("tool.py", "open('b.log')")
	if a, b := s.advice("a.log"), s.advice("b.log"); a.Rule != "litter-name" || b.Rule != referenced {
		t.Errorf("after an edit a.log is %s and b.log %s", a.Rule, b.Rule)
	}
}

func TestPatterns(t *testing.T) {
	for line, want := range map[string]bool{
		"*.log": true, "tmp/": true, "keep": true, "/tmp/keep/": true, `tmp\keep\`: true, "tmp/**": true, "**/keep/*.LOG": true, "./tmp": true,
		"tmp/keep/[id].log": true, "tmp/*": true, "/keep": false, "tmp/*.log": false, "tm": false, "!*.log": false, "# *.log": false,
	} {
		lines, _ := parseIgnore(line + "\r\n")
		if p := compile(lines); (p.match("tmp/keep/[id].log") != "") != want {
			t.Errorf("%q: want a match to be %v", line, want)
		}
	}
}

func FuzzIgnoreAndDecisions(f *testing.F) {
	f.Add("tmp/\r\n!a\n[x\n**/*.log", `{"tmp\\a.log":"delete"}`)
	f.Fuzz(func(t *testing.T, ignore, decisions string) {
		lines, _ := parseIgnore(ignore)
		p := compile(lines)
		if p.match("a/b") != "" && p.match("a/b/c") == "" {
			t.Errorf("%q covers a folder and not what is in it", lines)
		}
		parsed, _ := ParseDecisions(decisions)
		for rel, action := range parsed {
			if rel[0] == '/' || slices.Contains(strings.Split(rel, "/"), "..") || !slices.Contains(Actions[:], action) {
				t.Errorf("accepted %q: %q", rel, action)
			}
		}
	})
}

// The Go installation is a real source tree that is always at hand. A survey only reads it.
func TestNothingOfARealTreeIsTaken(t *testing.T) {
	out, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		t.Skip(err)
	}
	j := newScene(t).Janitor
	j.Root, j.Settings.Hygiene.MinAgeHours = workspace.Resolve(strings.TrimSpace(string(out))), 0
	r, err := j.rules()
	if err != nil {
		t.Skip(err)
	}
	s, err := j.survey(r, new(projections.Catalog))
	must(t, err)
	if s.close(); s.files < 1000 {
		t.Errorf("only %d files were seen", s.files)
	}
	for _, it := range s.items {
		if takesAway(it.Recommendation) {
			t.Errorf("%s: %s by %s", it.Path, it.Recommendation, it.Rule)
		}
	}
}
