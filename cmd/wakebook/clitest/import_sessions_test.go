package clitest

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"
)

// importedCalls describes the calls that imports added or amended.
func (r *rig) importedCalls(filters ...string) string {
	var calls []string
	for _, e := range r.log(append(filters, "--type", "call.imported,call.amended")...) {
		words := []string{e.Type[len("call."):], e.Subagent, e.Call}
		for _, key := range []string{"outcome", "exitCode", "refusedBy"} {
			if e.Data[key] != nil {
				words = append(words, fmt.Sprint(e.Data[key]))
			}
		}
		calls = append(calls, strings.Join(strings.Fields(strings.Join(words, " ")), " "))
	}
	return strings.Join(calls, "; ")
}

func (r *rig) wantImportedCalls(want string, filters ...string) {
	r.t.Helper()
	if got := r.importedCalls(filters...); got != want {
		r.t.Errorf("imported calls:\n got %s\nwant %s", got, want)
	}
}

func TestImportSessionsOfEveryHostOnce(t *testing.T) {
	r := newRig(t)
	r.claudeLog("claude").claudeLoads("CLAUDE.md").claudeCall("a", "ls").claudeResult("a", "Exit code 2").save()
	r.codexLog("codex", object{}).codexText(logPlanted).codexCall("b", "ls", "Process exited with code 0").save()
	dsh := r.dshLog("session-1", object{}).dshLoads(true, "", "set ~/.dsh/AGENTS.md a", "set AGENTS.md b", "set CLAUDE.md c").
		dshCall("c", "exit 3", "[exit code: 3]").dshLoads(false, "", "set pkg/AGENTS.md d").
		dshCall("c", "true", "").dshLoads(false, "", "replace AGENTS.md e", "remove pkg/AGENTS.md").save()
	r.write(filepath.Join(r.home, ".claude", "projects", "notes.jsonl"), `{"note":1}`)

	r.wantImport(sessionsImported{Imported: 3, Calls: 1, Receipts: 1}, "--host", "codex")
	r.wantImport(sessionsImported{Imported: 12, Calls: 3, Receipts: 7, Duplicates: 3})
	r.wantImportedCalls("imported a failed 2", "--host", "claude-code")
	r.wantImportedCalls("imported c failed 3; imported c succeeded", "--host", "dsh")
	got := r.wantReceipts("set ~/.dsh/AGENTS.md; set AGENTS.md; set CLAUDE.md; set pkg/AGENTS.md; replace AGENTS.md; remove pkg/AGENTS.md", "--session", "session-1")
	if l := got[1]; !l.Baseline || l.Seq != 1 || l.Scope != ".\x00AGENTS.md" || l.Digest != logDigest("b") || l.Evidence != "reported" || got[3].Baseline {
		t.Errorf("got %+v", got)
	}

	before := r.log()
	must(t, os.RemoveAll(filepath.Join(r.store, "cache")))
	must(t, os.RemoveAll(filepath.Join(r.store, "projections")))
	must(t, os.Chtimes(dsh.file, time.Now(), time.Now().Add(time.Hour)))
	r.wantImport(sessionsImported{Duplicates: 15})
	if after := r.log(); !reflect.DeepEqual(before, after) {
		t.Errorf("the second import added %+v", after[len(before):])
	}
	dsh.file = filepath.Join(r.base, "copy.jsonl")
	r.wantImport(sessionsImported{Duplicates: 9}, dsh.save().file)

	for name, content := range r.tree(r.store) {
		if strings.Contains(content, logPlanted) {
			t.Errorf("%s holds a prompt, an output or an instruction", name)
		}
	}
	wantIn(t, r.run("audit", "summary", "--json"), `"records":0`)
	wantIn(t, r.run("log"), "exit 3  [failed  exit 3]")
	r.run("verify")
}

func TestImportSessionsAsALogGrows(t *testing.T) {
	r := newRig(t)
	l := r.claudeLog("grows").claudeCall("a", "ls").claudeResult("a", "")
	l.lines = append(l.lines, "not json\n")
	l.claudeCall("b", "make").claudeResult("b", "Exit code 1")
	whole := l.lines[len(l.lines)-1]
	l.lines[len(l.lines)-1] = whole[:40]
	l.save()
	r.wantImport(sessionsImported{Imported: 3, Calls: 2, Malformed: 1, Torn: 1})
	l.lines[len(l.lines)-1] = whole
	l.claudeCall("c", "ls").claudeResult("c", "").save()
	r.wantImport(sessionsImported{Imported: 2, Calls: 1, Amended: 1, Duplicates: 2, Malformed: 1})
	r.wantImportedCalls("imported a succeeded; imported b; amended b failed 1; imported c succeeded")

	// A log that was written again is read from its start.
	l.lines = l.lines[:2]
	for _, id := range strings.Fields("d e f g h") {
		l.claudeCall(id, "ls").claudeResult(id, "")
	}
	l.save()
	r.wantImport(sessionsImported{Imported: 5, Calls: 5, Duplicates: 1})
}

func TestImportSessionsFillsInWhatHooksMissed(t *testing.T) {
	r := newRig(t)
	r.write("CLAUDE.md", "Be brief.\n")
	a := r.agent("both")
	a.hook("SessionStart", object{"source": "startup"})
	a.hook("InstructionsLoaded", object{"file_path": r.path("CLAUDE.md"), "load_reason": "session_start"})
	seen := a.bash("ls", func() {})
	blocked := a.begin("Bash", object{"command": "rm -rf ~"})
	lost := a.begin("Bash", object{"command": "ls missing"})
	escaped := a.begin("Bash", object{"command": "ls other"})
	a.hook("Stop", nil)
	r.claudeLog("both").claudeLoads("CLAUDE.md", "MEMORY.md").
		claudeCall(seen.id, "ls").claudeResult(seen.id, "").
		claudeCall(blocked.id, "rm -rf ~").claudeResult(blocked.id, "PreToolUse:Bash hook error").
		claudeCall(lost.id, "ls missing").claudeResult(lost.id, "Exit code 2").
		claudeCall(escaped.id, "ls other").claudeResult(escaped.id, "The user doesn't want to proceed").
		claude("user", object{"uuid": "", "message": object{"content": "<bash-input>pwd</bash-input>"}}).save()
	summary := r.run("audit", "summary", "--json")
	r.wantImport(sessionsImported{Imported: 4, Calls: 1, Amended: 2, Receipts: 1, Duplicates: 4})
	r.wantImportedCalls("amended both-call-3 failed 2; amended both-call-4 denied person; imported u11 ran")
	r.wantReceipts("set MEMORY.md; set CLAUDE.md", "--session", "both")
	if after := r.run("audit", "summary", "--json"); after != summary {
		t.Errorf("the summary went from %s to %s", summary, after)
	}
}

func TestImportSessionsKeepsACommandAsAHookDoes(t *testing.T) {
	r := newRig(t)
	r.env = append(r.env, "DEPLOY_TOKEN=plain-words-only")
	r.settings("guard:\n  auditIncludeCommand: true\n")
	a, l := r.agent("hooked"), r.claudeLog("logged")
	commands := []string{
		"curl -H 'Authorization: Bearer abc123def456ghi789' https://example.com > out.json", "echo plain-words-only",
		"cat > notes.txt <<EOF\nbody\nEOF", "echo " + strings.Repeat("long ", 200), "cat a.txt",
	}
	for _, command := range commands {
		id := a.begin("Bash", object{"command": command}).id
		l.claudeCall(id, command).claudeResult(id, "")
	}
	r.importSessions(l.save().file)
	judged, imported := r.log("--type", "call.judged"), r.log("--type", "call.imported")
	for i := range commands {
		for _, key := range []string{"tool", "kind", "cwd", "preview", "exact", "command", "commandHash", "paths", "reads"} {
			if want, got := judged[i].Data[key], imported[i].Data[key]; !reflect.DeepEqual(got, want) {
				t.Errorf("%.30q: %s is %v, and the hook has %v", commands[i], key, got, want)
			}
		}
	}
	if all := toJSON(imported); strings.Contains(all, "abc123") || strings.Contains(all, "plain-words") {
		t.Errorf("a secret is in %s", all)
	}
}

func TestImportSessionsLeavesLiveWorkAlone(t *testing.T) {
	r := newRig(t)
	a := r.agent("live")
	a.put("first.txt", "1")
	open := a.begin("Bash", object{"command": "make"})
	// More sessions than the hooks' cache holds, each with a writing call that never ended.
	for i := range 300 {
		l := r.claudeLog(fmt.Sprint("old-", i)).claudeLoads("CLAUDE.md").claudeCall("x", "make")
		r.write(l.file, strings.Join(l.lines, ""))
	}
	r.wantImport(sessionsImported{Imported: 900, Calls: 300, Receipts: 300})
	r.write("made.txt", "2")
	open.end()
	wantIn(t, r.run("why", "made.txt", "--json"), `"attribution":"call"`, `"session":"live"`)
	if ends := r.log("--type", "call.finished"); ends[len(ends)-1].Data["unjudged"] != nil {
		t.Error("the import pushed out the open call")
	}
	r.claudeLog("old-last").save()
	r.importSessions()
	wantIn(t, r.run("status"), "live")
	wantIn(t, r.run("undo", "--json"), `"session":"live"`)
}

func TestImportSessionsHonoursForget(t *testing.T) {
	r := newRig(t)
	r.write("PRIVATE.md", "x")
	gone := r.dshLog("session-gone", object{}).dshCall("a", "ls", "").save()
	r.dshLog("child", object{"parentSession": "session-gone", "origin": "subagent"}).dshCall("a", "ls", "").save()
	kept := r.claudeLog("kept").claudeCall("b", "echo regret").claudeResult("b", "").save()
	hooked := r.agent("kept").begin("Bash", object{"command": "echo regret too"})
	r.importSessions()
	r.run("forget", "--session", "session-gone", "--confirm")
	r.run("forget", "--path", "PRIVATE.md", "--confirm")
	for _, e := range r.log("--type", "call.imported,call.judged,transcript.read") {
		r.run("forget", "--event", e.ID, "--confirm")
	}
	gone.dshCall("later", "ls", "").save()
	kept.claudeCall(hooked.id, "echo regret too").claudeResult(hooked.id, "").claudeLoads("PRIVATE.md", ".env").save()
	r.wantImport(sessionsImported{Imported: 2, Receipts: 2, Duplicates: 3, Forgotten: 5})
	if all := toJSON(r.log()); strings.Contains(all, "session-gone") || strings.Contains(all, "regret") || strings.Contains(all, logDigest(logPlanted)) {
		t.Errorf("something forgotten is back in %s", all)
	}
}

func TestImportSessionsNamesWhatItCannotRead(t *testing.T) {
	r := newRig(t)
	r.dshLog("session-new", object{"version": 9}).save()
	codex := r.codexLog("codex-new", object{"history_mode": "sharded"}).save()
	old := r.dshLog("session-moved", object{}).dshCall("stale", "ls", "").save()
	moved := r.dshLog("session-moved", object{"version": 3}).dshCall("a", "ls", "").dshCall("torn", "ls", "")
	moved.file = strings.Replace(old.file, "session.jsonl", "session.v3.jsonl", 1)
	whole := r.read(moved.save().file)
	r.write(moved.file, whole[:len(whole)-20])

	wantIn(t, r.exits(4, "import", "sessions").stderr, "session-new", "dsh log of format 9", `format "sharded"`)
	r.wantImportedCalls("imported a succeeded; imported torn")
	wantIn(t, r.exits(1, "import", "sessions", codex.file).stderr, "sharded")
	r.write("notes.jsonl", "{}\n")
	wantIn(t, r.exits(1, "import", "sessions", "notes.jsonl").stderr, "not a session log")
	r.exits(1, "import", "sessions", "missing")
	r.exits(2, "import", "sessions", "--host", "other")
}
