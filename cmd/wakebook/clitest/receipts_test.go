package clitest

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

func (a *agent) loads(name, reason string) {
	a.t.Helper()
	a.hook("InstructionsLoaded", object{"file_path": a.path(name), "memory_type": "Project", "load_reason": reason})
}

func TestReceiptsOfALiveSession(t *testing.T) {
	r := newRig(t)
	a := r.agent("one")
	r.write("CLAUDE.md", logPlanted)
	r.write("sub/CLAUDE.md", "nested")
	a.loads("CLAUDE.md", "session_start")
	a.put("a.txt", "first")
	a.loads("sub/CLAUDE.md", "nested_traversal")
	r.write("CLAUDE.md", "changed")
	a.loads("CLAUDE.md", "session_start")
	a.put("a.txt", "second")

	got := r.wantReceipts("set CLAUDE.md; set sub/CLAUDE.md; replace CLAUDE.md", "--session", "on")
	if l := got[0]; l.Digest != logDigest(logPlanted) || !l.Baseline || l.Scope != "project" || l.Delivered || got[1].Baseline {
		t.Errorf("got %+v", got)
	}
	r.wantReceipts("set sub/CLAUDE.md; replace CLAUDE.md", "--limit", "2")
	r.wantReceipts("set sub/CLAUDE.md", "--file", "sub/CLAUDE.md")
	r.wantReceipts("set CLAUDE.md; set sub/CLAUDE.md", "--at", fmt.Sprint(got[1].Event))
	r.wantReceipts("", "--at", "2001-01-01")
	r.wantReceipts("", "--workspace", r.base)
	r.wantReceipts("", "--host", "dsh")

	why := decode[struct {
		Changes []struct{ Receipts []receiptLine }
	}](t, r.run("why", "a.txt", "--json")).Changes
	if len(why) != 2 || len(why[0].Receipts) != 2 || why[0].Receipts[0].Digest != logDigest("changed") ||
		len(why[1].Receipts) != 1 || why[1].Receipts[0].Digest != logDigest(logPlanted) {
		t.Errorf("why has the receipts %+v", why)
	}
	wantIn(t, r.run("why", "a.txt"), "under CLAUDE.md, sub/CLAUDE.md")
	wantIn(t, r.exits(1, "receipts", "--session", "other", "--json").stdout, "NOT_FOUND")
	r.exits(2, "receipts", "diff", "one")
	r.exits(2, "receipts", "--at", "soon")
}

// A subagent may never get the files, and a host may not report them again after a compaction.
func TestReceiptsTellUnknownFromAbsent(t *testing.T) {
	r := newRig(t)
	main, helper, silent := r.agent("one"), r.agent("one"), r.agent("one")
	helper.subagent, silent.subagent = "helper", "silent"
	main.loads("CLAUDE.md", "session_start")
	main.loads("RULES.md", "session_start")
	helper.loads("sub/CLAUDE.md", "nested_traversal")
	silent.hook("SubagentStart", nil)
	silent.put("a.txt", "x")
	main.hook("PostCompact", object{"trigger": "auto"})
	main.loads("CLAUDE.md", "compact")

	r.wantReceipts("set RULES.md unconfirmed; helper set sub/CLAUDE.md; set CLAUDE.md", "--session", "one", "--in-force")
	r.wantReceipts("helper set sub/CLAUDE.md", "--session", "helper")
	wantIn(t, r.run("receipts", "--session", "one"), "no load was recorded for subagent silent", "was compacted")
	wantIn(t, r.run("why", "a.txt", "--json"), `"receipts":null`)
	wantIn(t, r.run("receipts", "diff", "one", "silent", "--json"), `"known":false`, `"same":false`, `"path":"CLAUDE.md","status":"unknown"`)
	wantIn(t, r.run("receipts", "diff", "one", "helper", "--json"), `"path":"CLAUDE.md","status":"only-a"`, `"path":"sub/CLAUDE.md","status":"only-b"`)
}

func TestReceiptsDiffAcrossHostsAndCheckouts(t *testing.T) {
	r := newRig(t)
	r.claudeLog("delivered").claudeLoads("AGENTS.md").save()
	r.dshLog("session-a", object{}).dshLoads(true, "", "set AGENTS.md same", "set CLAUDE.md old", "set GONE.md x").dshLoads(false, "", "remove GONE.md").save()
	r.workspace = filepath.Join(r.home, "second")
	r.write("AGENTS.md", "same")
	r.write("CLAUDE.md", "new")
	live := r.agent("live")
	live.loads("AGENTS.md", "session_start")
	live.loads("CLAUDE.md", "session_start")
	r.importSessions()
	for args, want := range map[string]string{
		"session-a live":                           "[{AGENTS.md same} {CLAUDE.md changed}]",
		"session-a delivered":                      "[{AGENTS.md unknown} {CLAUDE.md only-a}]",
		"session-a live --at 2025-05-06T07:00:02Z": "[{AGENTS.md unknown} {CLAUDE.md unknown} {GONE.md unknown}]",
	} {
		got := decode[struct {
			Files []struct{ Path, Status string }
		}](t, r.run(strings.Fields("receipts diff --json "+args)...))
		if fmt.Sprint(got.Files) != want {
			t.Errorf("diff %s is %v, want %s", args, got.Files, want)
		}
	}
	r.wantReceipts("set AGENTS.md", "--file", "AGENTS.md", "--host", "dsh")
}

func TestReceiptsOfDSHBudgetsAndSubagents(t *testing.T) {
	r := newRig(t)
	r.dshLog("session-top", object{}).dshLoads(true, "Workspace instruction budget 100 bytes: omitted ~/.dsh/AGENTS.md; truncated AGENTS.md from 900 to 40 bytes", "set AGENTS.md a").save()
	r.dshLog("child", object{"parentSession": "session-top", "origin": "subagent"}).save()
	r.dshLog("grandchild", object{"parentSession": "child", "origin": "subagent", "seedLength": 2}).dshCall("copied", "ls", "").
		dshLoads(true, "", "set AGENTS.md a").dshCall("own", "ls", "").save()
	r.importSessions()
	got := r.wantReceipts("set ~/.dsh/AGENTS.md dropped; set AGENTS.md cut; grandchild set AGENTS.md", "--session", "session-top")
	if got[1].Bytes != 900 || got[1].Kept != 40 {
		t.Errorf("got %+v", got[1])
	}
	r.wantReceipts("set ~/.dsh/AGENTS.md dropped", "--file", filepath.Join(r.home, ".dsh", "AGENTS.md"))
	wantIn(t, r.run("receipts"), "CUT to 40 of 900 bytes", "DROPPED")
	r.wantImportedCalls("imported grandchild own succeeded")
}

// Codex cuts the file that crosses 32 KiB, and its log has only the merged text.
func TestReceiptsOfCodexAreCheckedAgainstItsText(t *testing.T) {
	r := newRig(t)
	const mark = "\n\n--- project-doc ---\n\n"
	root, long := "Root rule.\n", strings.Repeat("Long rule.\n", 4000)
	r.write(filepath.Join(r.home, ".codex", "AGENTS.md"), "Mine.\n")
	r.write(".git/HEAD", "ref: refs/heads/main\n")
	r.write("AGENTS.md", root)
	r.write("a/AGENTS.override.md", long)
	r.write("a/b/AGENTS.md", "Deep rule.\n")
	r.dir = r.path("a/b")
	cut := long[:32768-len(root)]
	l := r.codexLog("cut", object{}).codexText("Mine." + mark + root + "\n\n" + cut).save()
	r.codexLog("edited", object{}).codexText("Mine." + mark + "Earlier rule.\n\n\n" + cut).save()
	r.importSessions()
	first := "set /.codex/AGENTS.md; set AGENTS.md; set a/AGENTS.override.md cut; set a/b/AGENTS.md dropped"
	if got := r.wantReceipts(first, "--session", "cut")[2]; got.Digest != logDigest(long) || got.Kept != len(cut) || got.Evidence != "inferred" {
		t.Errorf("got %+v", got)
	}
	if got := r.wantReceipts("set /.codex/AGENTS.md; set AGENTS.md unmatched; set a/AGENTS.override.md cut", "--session", "edited")[1]; !got.Delivered || got.Digest != logDigest("Earlier rule.\n") {
		t.Errorf("got %+v", got)
	}

	// The files change and the session is resumed. What was inferred before stays as it is.
	r.remove("a/AGENTS.override.md")
	r.write("AGENTS.md", "New rule.\n")
	l.codexText("Mine." + mark + "New rule.\n\n\nDeep rule.\n").save()
	r.importSessions()
	r.wantReceipts("set /.codex/AGENTS.md; replace AGENTS.md; set a/b/AGENTS.md", "--session", "cut", "--in-force")
}
