package clitest

import (
	"testing"
	"time"
)

func TestImportSessionsTakesACallThatEndsTwiceOnce(t *testing.T) {
	r := newRig(t)
	nested := object{"subCallId": "a:code:1", "name": "bash", "arguments": object{"command": "rm x"}, "isError": true}
	r.dshLog("session-1", object{}).dsh("tool/code-dispatch-start", nested).
		dsh("approval/asked", object{"id": "q", "callId": "a:code:1"}).dsh("approval/decided", object{"id": "q", "outcome": "rejected"}).
		dsh("tool/code-dispatch", nested).save()
	item := object{"type": "CommandExecution", "id": "b", "command": []string{"bash", "-lc", "sleep 9"}, "exit_code": 130}
	r.codexLog("codex", object{}).codexCall("b", "sleep 9", "aborted by user").codex("event_msg", object{"type": "item_completed", "item": item}).save()
	r.importSessions()
	r.wantImportedCalls("imported a:code:1 denied person", "--host", "dsh")
	r.wantImportedCalls("imported b interrupted", "--host", "codex")
}

func TestImportSessionsKeepsNestedFilesOfOneMoment(t *testing.T) {
	r := newRig(t)
	l := r.claudeLog("nested")
	for _, name := range []string{"a/AGENTS.md", "b/AGENTS.md"} {
		text := "Contents of " + r.path(name) + ":\n\n" + logPlanted
		l.claude("attachment", object{"attachment": object{"type": "hook_additional_context", "content": []string{text}}})
		l.now = l.now.Add(-time.Second)
	}
	r.importSessions(l.save().file)
	l.file = r.path("copy.jsonl")
	r.wantImport(sessionsImported{Duplicates: 3}, l.save().file)
	r.wantReceipts("set a/AGENTS.md; set b/AGENTS.md")
}

func TestImportSessionsFindsTheBaselineOfALogThatGrew(t *testing.T) {
	r := newRig(t)
	l := r.codexLog("grows", object{}).save()
	r.importSessions()
	l.codexText("first").save()
	r.importSessions()
	l.codexText("second").save()
	r.wantImport(sessionsImported{Imported: 1, Receipts: 1, Duplicates: 2})
	if got := r.receiptLines(); len(got) != 2 || !got[0].Baseline || got[1].Baseline {
		t.Errorf("got %+v", got)
	}
}

func TestImportSessionsAddsAChangeThatCodexHooksMissed(t *testing.T) {
	r := newRig(t)
	r.write("AGENTS.md", "first")
	r.feed(toJSON(object{"hook_event_name": "SessionStart", "session_id": "both", "cwd": r.dir, "source": "startup"}), "hook", "codex")
	r.write("AGENTS.md", "second")
	l := r.codexLog("both", object{})
	l.now = time.Now().Add(time.Hour)
	l.codexText("first").codexText("second").save()
	r.importSessions()
	if got := r.wantReceipts("set AGENTS.md; replace AGENTS.md"); got[1].Digest != logDigest("second") {
		t.Errorf("got %+v", got)
	}
}

func TestReceiptsOfAFileKnowOfCompaction(t *testing.T) {
	r := newRig(t)
	r.claudeLog("long").claudeLoads("CLAUDE.md", "other.md").claude("system", object{"subtype": "compact_boundary"}).save()
	r.importSessions()
	r.wantReceipts("set CLAUDE.md unconfirmed", "--in-force", "--file", "CLAUDE.md")
}

func TestImportSessionsSaysWhatItLeaves(t *testing.T) {
	r := newRig(t)
	torn := r.dshLog("session-torn", object{}).dshCall("a", "ls", "").save()
	whole := r.read(torn.file)
	r.write(torn.file, whole[:len(whole)-20])
	r.wantImport(sessionsImported{Imported: 2, Calls: 1, Torn: 1})

	wantIn(t, r.exits(1, "import", "sessions", "--host", "codex", torn.file).stderr, "a log of dsh, not of codex")
	wantIn(t, r.exits(1, "import", "sessions", "--json", "missing").stdout, "NOT_FOUND", "missing")
	r.exits(2, "import", "sessions", "")

	live := r.claudeLog("live")
	live.now = time.Now()
	live.claudeCall("open", "make").save()
	// A slow machine may be past the wait, and then the call is imported.
	if got := decode[struct{ Deferred, Calls int }](t, r.run("import", "sessions", "--json", live.file)); got.Deferred+got.Calls != 1 {
		t.Errorf("an open call is not accounted for in %+v", got)
	}
}
