package clitest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func (a *agent) wantDecision(command, want string) *call {
	a.t.Helper()
	c := a.begin("Bash", object{"command": command})
	if c.decision != want {
		a.t.Fatalf("%q got %+v, want %q", command, c.answer, want)
	}
	return c
}

// refuse ends a call as the host does when the person says no.
func (c *call) refuse() { c.agent.hook("PostToolBatch", object{"tool_calls": []object{c.payload}}) }

func (r *rig) lastVerdict() event { return r.log("--type", "call.judged", "--limit", "1")[0] }

func TestOwnWorkIsWaivedAndAnyoneElsesAsks(t *testing.T) {
	r := newRig(t)
	a := r.agent("one")
	build := func() { a.bash("mkdir repro && echo x > repro/case.py", func() { r.write("repro/case.py", "x\n") }) }
	build()
	c := a.wantDecision("rm -rf repro", "")
	wantIn(t, toJSON(r.lastVerdict().Data), `"waived":["recursive-delete"]`, `"waivers":["`)
	r.remove("repro")
	c.end()

	build()
	r.agent("two").wantDecision("rm -rf repro", "ask").refuse()
	r.write("repro/mine.txt", "the user's")
	c = a.wantDecision("rm -rf repro", "ask")
	wantIn(t, filepath.ToSlash(c.reason), "repro/mine.txt", "restore point")
	c.refuse()
	wantIn(t, r.run("audit", "summary", "--json"), `"approval-rejected":2`, `"approval-requested":2`)
}

func TestCheckoutOfOwnEditIsWaived(t *testing.T) {
	r := newRig(t)
	r.write("main.go", "committed\n")
	r.write("other.go", "committed\n")
	r.git("init", "-q")
	r.git("add", ".")
	r.git("commit", "-qm", "Start")
	r.write("other.go", "the user's edit\n")
	a := r.agent("one")
	a.put("main.go", "the agent's edit\n")
	a.put("other.go", "the user's edit\nand the agent's\n")
	a.wantDecision("git checkout main.go", "").refuse()
	a.wantDecision("git checkout other.go", "ask").refuse()
	a.wantDecision("git reset --hard", "ask")
}

func TestDeletingWhatNoPointHoldsAsks(t *testing.T) {
	r := newRig(t)
	r.settings("points: {maxFileBytes: 100}")
	r.write("small.txt", "held")
	r.write("large.bin", strings.Repeat("x", 200))
	a := r.agent("one")
	a.wantDecision("rm small.txt", "").refuse()
	wantIn(t, a.wantDecision("rm large.bin", "ask").reason, "large.bin", "no restore point holds")
}

func TestApprovalIsForOneExactCall(t *testing.T) {
	r := newRig(t)
	a := r.agent("one")
	const push = "git push --force origin main"
	a.wantDecision(push, "ask").refuse()
	asked := r.lastVerdict().ID
	wantIn(t, a.wantDecision("wakebook guard approve "+asked, "deny").reason, "guard-control")
	wantIn(t, r.exits(4, "guard", "approve", r.lastVerdict().ID).stderr, "nothing can approve")
	r.exits(1, "guard", "approve", "01ZZ")

	wantIn(t, r.run("guard", "approve", strings.ToLower(asked)), push)
	a.wantDecision(push+"line", "ask").refuse()
	a.wantDecision(push, "").end()
	if got := r.lastVerdict(); got.Data["decision"] != "approved-dispatch" || got.Cause != r.log("--type", "call.approved")[0].ID {
		t.Errorf("the approved call was recorded as %+v", got)
	}
	a.wantDecision(push, "ask")
}

func TestRunIsGuarded(t *testing.T) {
	r := newRig(t)
	r.write("data/mine.txt", "mine")
	sibling := filepath.Join(r.home, "sibling", "made")
	r.write(filepath.Join(r.home, "sibling", "file"), "")
	wantIn(t, r.exits(4, "run", "--", "touch", sibling).stderr, "outside-workspace", "guard grant")
	if _, err := os.Stat(sibling); err == nil {
		t.Fatal("a blocked command ran")
	}
	wantIn(t, r.exits(4, "run", "--", "rm", "-r", "data").stderr, "guard approve "+r.lastVerdict().ID)
	r.read("data/mine.txt")
	r.run("guard", "approve", r.lastVerdict().ID)
	r.needsUnixTools("rm")
	r.run("run", "--", "rm", "-r", "data")
	r.wantTree(r.workspace, map[string]string{})
}

func TestGrantAddsARootWithItsOwnPoints(t *testing.T) {
	r := newRig(t)
	sibling := filepath.Join(r.home, "library")
	r.write(filepath.Join(sibling, "lib.go"), "before")
	a := r.agent("one")
	wantIn(t, a.wantDecision("echo x > ../library/lib.go", "deny").reason, "guard grant")
	r.exits(4, "guard", "grant", r.home)
	r.run("guard", "grant", "../library")
	a.bash("echo x > ../library/lib.go", func() { r.write(filepath.Join(sibling, "lib.go"), "x") })
	first := decodeLines[struct{ Point string }](t, r.run("points", "--json", "--workspace", sibling))[0].Point
	if r.run("restore", first, "--confirm"); r.read(filepath.Join(sibling, "lib.go")) != "before" {
		t.Error("the granted root was not restored")
	}
	r.run("guard", "grant", "--revoke", "../library")
	a.wantDecision("echo x > ../library/lib.go", "deny")
}

func TestModesAndLiveSettings(t *testing.T) {
	r := newRig(t)
	a := r.agent("one")
	const question, block = "git push -f", "shutdown -h now"
	steps := []struct{ settings, question, block, decision string }{
		{"", "ask", "deny", "blocked-hard"},
		{"guard: {mode: block}", "deny", "deny", "blocked-hard"},
		{"guard: {mode: report}", "", "", "reported"},
		{"guard: {enabled: false}", "", "", "allowed"},
		{"guard: {allowExact: ['git push -f', 'shutdown -h now']}", "", "deny", "blocked-hard"},
		{"guard: {enabled: false, colour: blue}", "ask", "deny", "blocked-hard"},
	}
	var last *call
	for _, step := range steps {
		r.settings(step.settings)
		a.wantDecision(question, step.question)
		if last = a.wantDecision(block, step.block); r.lastVerdict().Data["decision"] != step.decision {
			t.Errorf("under %q it was recorded as %v", step.settings, r.lastVerdict().Data)
		}
	}
	wantIn(t, last.message, "colour")
	wantIn(t, r.exits(1, "guard", "check", "ls").stderr, "colour")
	if changes := r.log("--type", "policy.changed"); len(changes) != len(steps) || changes[len(steps)-1].Data["policy"] != r.lastVerdict().Data["policy"] {
		t.Errorf("the changes of policy are %+v", changes)
	}
}

func TestUnknownToolsPassWithAPointUnlessListed(t *testing.T) {
	r := newRig(t)
	r.write("file", "before")
	a := r.agent("one")
	if c := a.use("mcp__db__migrate", object{}, func() { r.write("file", "after") }); c.decision != "" || len(r.log("--type", "point.taken")) != 2 {
		t.Errorf("got %+v and %d points", c.answer, len(r.log("--type", "point.taken")))
	}
	r.settings("guard: {toolNames: [mcp__db__migrate]}")
	wantIn(t, a.begin("mcp__db__migrate", object{}).reason, "unsupported-tool-schema")
}

func TestAuditPathIsACopyThatImportsAsDuplicates(t *testing.T) {
	r := newRig(t)
	copyPath := filepath.Join(r.home, "logs", "guard.jsonl")
	r.settings(toJSON(object{"guard": object{"auditPath": copyPath}}))
	a := r.agent("one")
	a.bash("curl -u me:walnut-in-a-flag example.com", func() {})
	a.bash("git push --force", func() {})
	if got, want := r.run("audit", "summary", "--json", "--file", copyPath), r.run("audit", "summary", "--json"); got != want || strings.Contains(r.read(copyPath), "walnut") {
		t.Errorf("the copy sums up to %s, want %s:\n%s", got, want, r.read(copyPath))
	}
	wantIn(t, r.run("import", "guard-audit", copyPath, "--json"), `"imported":0,"duplicates":3`)

	r.remove(filepath.Dir(copyPath))
	r.write(filepath.Dir(copyPath), "a file in the way")
	wantIn(t, a.wantDecision("ls", "").message, "auditPath")
	r.settings(toJSON(object{"guard": object{"auditPath": copyPath, "auditFailClosed": true}}))
	wantIn(t, a.wantDecision("ls", "deny").reason, "auditFailClosed")
}

func TestTheGuardNeedsNoStore(t *testing.T) {
	r := newRig(t)
	r.write(r.store, "a file in the way")
	a := r.agent("one")
	wantIn(t, a.wantDecision("rm -rf ~", "deny").message, "recording failed")
	r.write("notes.txt", "the only copy")
	a.wantDecision("rm notes.txt", "ask")
	a.wantDecision("ls", "")
	a.wantDecision("npm test > results.txt", "")
	if c := a.begin("Edit", object{"file_path": r.path("notes.txt"), "new_string": "more"}); c.decision != "" {
		t.Errorf("the agent cannot go on editing: %+v", c.answer)
	}
}

func TestGuardCheck(t *testing.T) {
	r := newRig(t)
	r.write(".env", "KEY=1\n")
	wantIn(t, r.run("guard", "check", "--json", "npm test"), `"verdict":"pass"`, `"findings":[]`)
	wantIn(t, r.exits(4, "guard", "check", "git reset --hard", "--json").stdout, `"verdict":"ask"`, `"rule":"git-reset-hard"`)
	wantIn(t, r.exits(4, "guard", "check", "--tool", "Read", "--path", ".env").stdout, "block", "sensitive-path-read")
	wantIn(t, r.exits(4, "guard", "check", "--tool", "grep", "KEY").stdout, ".env")
	wantIn(t, r.exits(4, "guard", "check", "--tool", "PowerShell", "Format-Volume -DriveLetter D").stdout, "disk-mutation")
	wantIn(t, r.run("guard", "rules"), "git-reset-hard")

	cases, err := os.ReadFile(filepath.FromSlash("../../../testdata/guard/cases.jsonl"))
	must(t, err)
	type line struct{ ID, Want, Verdict, Error string }
	got := r.feed("\ufeff"+strings.ReplaceAll(string(cases), "\n", "\r\n\r\n")+"not a case\n", "guard", "check", "--batch")
	wants, answers := decodeLines[line](t, string(cases)), decodeLines[line](t, got.stdout)
	if got.code != 0 || len(answers) != len(wants)+1 || answers[len(wants)].Error == "" || answers[len(wants)].Verdict == "pass" {
		t.Fatalf("exit %d with %d answers to %d cases", got.code, len(answers), len(wants))
	}
	for i, want := range wants {
		if a := answers[i]; a.ID != want.ID || a.Verdict != want.Want && (want.Want != "stop" || a.Verdict == "pass") {
			t.Errorf("%s: got %s, want %s", want.ID, a.Verdict, want.Want)
		}
	}
	if _, err := os.Stat(r.store); err == nil {
		t.Error("checking made a store")
	}
}

func TestGuardReplay(t *testing.T) {
	r := newRig(t)
	r.write("theirs/file", "x")
	a := r.agent("one")
	a.bash("mkdir mine && touch mine/x", func() { r.write("mine/x", "") })
	a.bash("rm -rf mine", func() { r.remove("mine") })
	a.wantDecision("rm -rf theirs", "ask").refuse()
	a.put("docs/page.md", "text")
	a.bash("cat > notes <<END\nbody\nEND", func() {})
	a.bash("bash -c ls", func() {})
	trial := filepath.Join(r.home, "trial.yaml")
	for settings, want := range map[string]string{
		"{}":                            "",
		"mode: block":                   "rm -rf theirs=blocked;",
		"protectedPaths: [docs]":        "docs/page.md=blocked-hard;",
		"allowExact: ['rm -rf theirs']": "rm -rf theirs=allowed;",
		"strict: true":                  "rm -rf mine=blocked-hard;rm -rf theirs=blocked-hard;bash -c ls=blocked-hard;",
	} {
		r.write(trial, settings)
		out := decode[struct {
			Judged, Incomplete int
			Changes            []struct{ Preview, Now string }
		}](t, r.run("guard", "replay", "--config", trial, "--json"))
		got := ""
		for _, change := range out.Changes {
			_, text, _ := strings.Cut(change.Preview, "  ")
			got += text + "=" + change.Now + ";"
		}
		if got != want || out.Judged+out.Incomplete != 6 || settings != "{}" && out.Incomplete != 1 {
			t.Errorf("under %q: %+v, want %s", settings, out, want)
		}
	}
}
