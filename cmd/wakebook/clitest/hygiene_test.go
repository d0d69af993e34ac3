package clitest

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

type hygieneEntry struct {
	RelativePath, Recommendation, Rule, Status, Code, Session string
	Signals                                                   []string
}

type hygienePlan struct {
	PlanID, Token, TokenHint string
	Actions                  []struct{ RelativePath, Action string }
}

type hygieneRun struct {
	RunID   string
	Results []hygieneEntry
}

func (p hygienePlan) apply(flags ...string) []string {
	return append([]string{"hygiene", "apply", "--json", "--plan", p.PlanID, "--token", p.Token}, flags...)
}

// hygieneAged makes files a month old, writing the ones that do not exist.
func (r *rig) hygieneAged(names ...string) {
	r.t.Helper()
	old := time.Date(2026, 9, 2, 12, 0, 0, 0, time.UTC)
	if month := time.Now().AddDate(0, -1, 0); month.Before(old) {
		old = month
	}
	for _, name := range names {
		if _, err := os.Stat(r.path(name)); err != nil {
			r.write(name, "content of "+name+"\n")
		}
		must(r.t, os.Chtimes(r.path(name), old, old))
	}
}

func (r *rig) hygienePlan(flags ...string) hygienePlan {
	r.t.Helper()
	return decode[hygienePlan](r.t, r.run(append([]string{"hygiene", "plan", "--json"}, flags...)...))
}

// hygieneEntries runs a verb that lists entries, and returns them by path.
func (r *rig) hygieneEntries(args ...string) map[string]hygieneEntry {
	r.t.Helper()
	entries := map[string]hygieneEntry{}
	for _, e := range decode[struct{ Entries []hygieneEntry }](r.t, r.run(append([]string{"hygiene", "--json"}, args...)...)).Entries {
		entries[e.RelativePath] = e
	}
	return entries
}

func (r *rig) hygieneSources() map[string]string {
	tree := r.tree(r.workspace)
	maps.DeleteFunc(tree, func(name, _ string) bool { return strings.HasPrefix(name, "workspace-artifacts") })
	return tree
}

// hygieneRefuses fails the test unless a verb gives the code and changes no source.
func (r *rig) hygieneRefuses(code string, args ...string) {
	r.t.Helper()
	before := r.hygieneSources()
	wantIn(r.t, r.exits(4, append(args, "--json")...).stdout, `"code":"`+code+`"`)
	if !maps.Equal(before, r.hygieneSources()) {
		r.t.Errorf("%q changed the workspace", args)
	}
}

const hygieneProfile = `{
  "catalogRoot": "workspace-artifacts", "stateDir": ".dsh-hygiene", "archiveRoot": "~/quarantine",
  "managedRoots": ["tmp", "scratch", "outputs", "artifacts/staging"],
  "valuePolicy": {
    "retainPatterns": ["reports/final/**"], "discardPatterns": ["tmp/**"], "allowDelete": true,
    "organization": {"namingTemplate": "{date}-{stem}{ext}", "fileRoot": ""}
  }
}`

func TestHygieneThereAndBack(t *testing.T) {
	r := newRig(t)
	r.write("outputs/export.csv", "1,2\n")
	r.write("outputs/export-draft-copy.csv", "1,2\n")
	r.hygieneAged("src/main.py", "tests/test_main.py", "reports/final/benchmark.md", "outputs/export-draft-copy.csv",
		"tmp/run-001.log", "tmp/model-output-final-2.txt", "scratch/patch-attempt-07.diff")
	r.git("init", "-q")
	r.git("add", "src", "tests")
	profile := filepath.Join(r.home, "profile.json")
	r.write(profile, hygieneProfile)
	before, changes := r.hygieneSources(), r.git("status", "--porcelain")
	r.snapshot()
	r.run("hygiene", "scan", "--config", profile)
	if !maps.Equal(before, r.hygieneSources()) || r.git("status", "--porcelain") != changes {
		t.Error("the scan changed a source, or git sees the catalog")
	}
	catalog := func() string { return toJSON(r.tree(r.path("workspace-artifacts"))) }
	wantIn(t, catalog(), "retained/reports-final-benchmark--", "intermediate/scratch-patch-attempt-07--", "to-delete/outputs-export-draft-copy--", `"review"`)
	events := len(r.log())
	if r.run("hygiene", "scan", "--config", profile); len(r.log()) != events+1 || strings.Contains(catalog(), "content of") {
		t.Error("an unchanged scan appended more than one event, or the catalog holds content")
	}
	wantIn(t, r.run("hygiene", "report"), "Plans would take 4 files", "| disposable | 3 |")

	plan := r.hygienePlan("--config", profile)
	r.run(plan.apply("--config", profile, "--dry-run")...)
	run := decode[hygieneRun](t, r.run(plan.apply("--config", profile, "--confirm")...))
	if len(run.Results) != 4 || len(r.hygieneSources()) != len(before)-4 || strings.Contains(catalog(), "to-delete/") {
		t.Fatalf("%+v left %v", run, r.tree(r.workspace))
	}
	wantIn(t, r.read(filepath.Join(r.home, "quarantine", "manifest.jsonl")), `"source":"scratch/patch-attempt-07.diff"`, `"status":"deleted"`)
	wantIn(t, r.run("why", "tmp/run-001.log"), "by hygiene run "+run.RunID)
	wantIn(t, r.run("status", "--json"), `"latestRun":{"runId":"`+run.RunID, `"quarantined":{"files":1`)
	wantIn(t, r.run("snapshot", "--json"), `"changed":0`)
	if strings.Contains(r.run("log", "--json"), plan.Token) {
		t.Error("the token is in the journal")
	}

	applied := catalog()
	r.remove("workspace-artifacts")
	r.remove(filepath.Join(r.store, "projections"))
	r.remove(filepath.Join(r.store, "cache"))
	if r.run("rebuild"); catalog() != applied {
		t.Errorf("rebuilt as\n%s, want\n%s", catalog(), applied)
	}

	r.run("gc")
	r.hygieneRefuses("CONFIRMATION_REQUIRED", "hygiene", "restore", "--run", run.RunID)
	r.write("tmp/run-001.log", "a newer log")
	r.exits(4, "hygiene", "restore", "--run", run.RunID, "--confirm")
	r.hygieneRefuses("DESTINATION_EXISTS", "hygiene", "restore", "--run", run.RunID, "--confirm")
	r.remove("tmp/run-001.log")
	if r.run("hygiene", "restore", "--run", run.RunID, "--confirm"); !maps.Equal(before, r.hygieneSources()) {
		t.Errorf("restored to %v, want %v", r.hygieneSources(), before)
	}
	r.run("verify", "--content")
}

func TestHygieneRefusals(t *testing.T) {
	r := newRig(t)
	r.hygieneAged("tmp/a.log", "main.go")
	plan := r.hygienePlan()
	r.hygieneRefuses("CONFIRMATION_REQUIRED", plan.apply()...)
	r.hygieneRefuses("CONFIRMATION_REQUIRED", hygienePlan{PlanID: plan.PlanID, Token: plan.TokenHint}.apply("--confirm")...)
	r.write(".hygieneignore", "*.csv\n")
	r.hygieneRefuses("PLAN_STALE_POLICY", plan.apply("--confirm")...)
	r.write(".hygieneignore", strings.Repeat("#", 256<<10+1))
	r.hygieneRefuses("IGNORE_FILE_TOO_LARGE", "hygiene", "scan")
	r.remove(".hygieneignore")
	r.settings("hygiene: {planTtlSeconds: 0}")
	r.hygieneRefuses("PLAN_STALE_POLICY", plan.apply("--confirm")...)
	r.hygieneRefuses("PLAN_EXPIRED", r.hygienePlan().apply("--confirm")...)
	for settings, code := range map[string]string{
		"archiveRoot: ../out": "PATH_ESCAPE", "archiveRoot: '~'": "PATH_ESCAPE", "managedRoots: [..]": "PATH_ESCAPE", "catalogRoot: .git/x": "PATH_ESCAPE",
		"archiveRoot: tmp/q, managedRoots: [tmp]": "ROOTS_OVERLAP", "archiveRoot: workspace-artifacts/q": "ROOTS_OVERLAP", "catalogRoot: tmp": "ROOTS_OVERLAP",
		"enabled: false": "DISABLED",
	} {
		r.settings("hygiene: {" + settings + "}")
		r.hygieneRefuses(code, "hygiene", "scan")
	}
	r.settings("")
	r.hygieneRefuses("PATH_ESCAPE", "hygiene", "plan", "--decisions", `{"../a.log":"delete"}`)
	for _, decisions := range []string{`{"main.go":"delete"}`, `{"tmp/a.log":"purge"}`, `{"none":"retain"}`, `[]`, `{"tmp/a.log":"retain","tmp//a.log":"delete"}`} {
		r.hygieneRefuses("INVALID_DECISION", "hygiene", "plan", "--decisions", decisions)
	}
	r.write("tmp/a.log", "CONTENT of tmp/a.log\n")
	r.hygieneAged("tmp/a.log")
	r.hygieneRefuses("SOURCE_CHANGED", plan.apply("--confirm")...)
	if e := r.hygieneEntries("catalog")["tmp/a.log"]; e.Status != "stale" || e.Code != "SOURCE_CHANGED" {
		t.Errorf("the entry is %+v", e)
	}
	r.hygieneRefuses("PLAN_ALREADY_APPLIED", plan.apply("--confirm")...)

	plan = r.hygienePlan()
	outside := filepath.Join(r.home, "outside")
	must(t, os.Rename(r.path("tmp"), outside))
	if err := os.Symlink(outside, r.path("tmp")); err != nil {
		t.Skip(err)
	}
	r.hygieneRefuses("SYMLINK_REJECTED", plan.apply("--confirm")...)
	r.remove("workspace-artifacts")
	must(t, os.Symlink(outside, r.path("workspace-artifacts")))
	r.hygieneRefuses("SYMLINK_REJECTED", "hygiene", "scan")
	must(t, os.Symlink(filepath.Join(outside, "a.log"), r.path(".hygieneignore")))
	if r.hygieneRefuses("IGNORE_FILE_REJECTED", "hygiene", "scan"); len(r.tree(outside)) != 1 {
		t.Errorf("the folder outside holds %v", r.tree(outside))
	}
}

func TestHygieneTwoAppliesAtOnce(t *testing.T) {
	r := newRig(t)
	r.hygieneAged("a.log", "b.log", "c.log")
	before, one, other := r.hygieneSources(), r.hygienePlan(), r.hygienePlan()
	var running []*exec.Cmd
	outputs := make([]strings.Builder, 3)
	for i, plan := range []hygienePlan{one, one, other} {
		running = append(running, r.command(binary, plan.apply("--confirm")...))
		running[i].Stdout = &outputs[i]
		must(t, running[i].Start())
	}
	var won []string
	for i, cmd := range running {
		if cmd.Wait() == nil {
			won = append(won, decode[hygieneRun](t, outputs[i].String()).RunID)
		}
	}
	if len(won) != 1 {
		t.Fatalf("%d applies succeeded", len(won))
	}
	if r.run("hygiene", "restore", "--run", won[0], "--confirm"); !maps.Equal(before, r.hygieneSources()) {
		t.Errorf("restored to %v", r.hygieneSources())
	}
}

func TestHygieneProtectsWhatAnyRepositoryTracks(t *testing.T) {
	r := newRig(t)
	r.hygieneAged("top.log", "loose.log", "nested/own.log", "nested/loose.log", "split/own.log", "split/loose.log", "torn/own.log")
	for _, dir := range []string{"nested", "split", "torn"} {
		r.git("init", "-q", dir)
		r.git("-C", dir, "add", "own.log")
		r.git("-C", dir, "commit", "-qm", "first")
	}
	r.git("-C", "split", "update-index", "--split-index")
	r.write("torn/.git/index", "not an index")
	r.git("init", "-q")
	r.git("add", "top.log")
	r.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", r.path("nested"), "module")
	r.git("commit", "-qm", "first")
	r.git("worktree", "add", "-q", "tree")
	r.hygieneAged("module/own.log", "module/loose.log", "tree/top.log", "tree/loose.log", "tree/module/own.log")
	want := []string{"loose.log", "module/loose.log", "nested/loose.log", "split/loose.log", "tree/loose.log"}
	if got := slices.Sorted(maps.Keys(r.hygieneEntries("scan"))); !slices.Equal(got, want) {
		t.Errorf("the entries are %q, want %q", got, want)
	}
	plan := r.hygienePlan("--decisions", `{"module/loose.log":"retain"}`)
	r.git("add", "loose.log")
	if run := decode[hygieneRun](t, r.exits(4, plan.apply("--confirm")...).stdout); len(run.Results) != 4 || run.Results[0].Code != "PROTECTED" {
		t.Errorf("a file that was added after the plan: %+v", run)
	}
}

func TestHygieneUsesTheJournal(t *testing.T) {
	r := newRig(t)
	a := r.agent("maker")
	a.hook("SessionStart", nil)
	names := []string{"tmp/unread.txt", "tmp/read.txt", "tmp/edited.txt", "tmp/just-edited.txt", "summary.txt"}
	for _, name := range names {
		a.put(name, "made as "+name)
	}
	a.use("Read", object{"file_path": r.path("tmp/read.txt")}, func() {})
	r.write("tmp/edited.txt", "the person's words")
	r.snapshot()
	r.write("tmp/just-edited.txt", "MADE as tmp/just-edited.txt")
	r.hygieneAged(names...)
	entries := r.hygieneEntries("scan")
	for i, want := range []string{"delete", "archive", "review", "review", "review"} {
		if e := entries[names[i]]; e.Recommendation != want || e.Session != "maker" {
			t.Errorf("%+v, want %s", e, want)
		}
	}
	wantIn(t, r.run("hygiene", "explain", "tmp/unread.txt"), "an agent made it with Write")
	wantIn(t, r.run("hygiene", "report", "--json"), `"bySession":[{"name":"maker","files":5`)

	r.remove("summary.txt")
	for range 2 {
		if e := r.hygieneEntries("scan")["summary.txt"]; e.Status != "stale" {
			t.Errorf("a missing file's entry is %+v", e)
		}
	}
	if r.run("hygiene", "prune"); len(r.hygieneEntries("catalog")) != 4 || strings.Contains(toJSON(r.tree(r.path("workspace-artifacts"))), "summary") {
		t.Error("prune did not remove just the stale entry")
	}
}

func TestHygieneIdleMaintenance(t *testing.T) {
	r := newRig(t)
	r.hygieneAged("a.log")
	r.write(".wakebook.yaml", "hygiene: {autonomousMode: true}")
	wantIn(t, r.exits(1, "hygiene", "maintain").stderr, "autonomousMode cannot be set in a workspace's file")
	r.write(".wakebook.yaml", "hygiene: {valuePolicy: {discardNames: [a.log]}}")
	r.settings("hygiene: {idleSeconds: 0}")
	if r.run("hygiene", "maintain"); len(r.log()) != 0 {
		t.Error("maintenance worked where there is no catalog")
	}
	if e := r.hygieneEntries("scan")["a.log"]; e.Recommendation != "archive" {
		t.Errorf("a workspace's own discard rule gave %+v", e)
	}
	r.hygieneAged("b.log")
	if got := r.agent("s").hook("Stop", nil); got != (answer{}) {
		t.Errorf("the hook said %+v", got)
	}
	for deadline := time.Now().Add(time.Minute); len(r.log("--type", "hygiene.scanned")) < 2; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("no scan followed the turn")
		}
	}
	if len(r.hygieneEntries("catalog")) != 2 || r.read("a.log") == "" {
		t.Error("the catalog was not refreshed")
	}
	if got := r.agent("s").begin("Bash", object{"command": "wakebook hygiene maintain --config mine.json"}); got.decision != "deny" {
		t.Errorf("an agent's own maintenance got %+v", got.answer)
	}
}

func TestHygieneFilesSavedOnWindows(t *testing.T) {
	r := newRig(t)
	r.hygieneAged("tmp/a.log", "tmp/keep/b.log", "artifacts/staging/c.log", "reports/final/d.log", "e.log")
	scan := func(save func(string) string) string {
		r.write(".hygieneignore", save("tmp/keep/\n# a comment\ne.log\n"))
		r.settings(strings.ReplaceAll(save(hygieneProfile), `\`, `\\`))
		return r.run("hygiene", "scan", "--json")
	}
	scan(strings.Clone)
	clean := scan(strings.Clone)
	wantIn(t, clean, `"candidateCount":2`)
	if got := scan(func(text string) string { return "\uFEFF" + strings.NewReplacer("\n", "\r\n", "/", `\`).Replace(text) }); got != clean {
		t.Errorf("got\n%s, want\n%s", got, clean)
	}
}
