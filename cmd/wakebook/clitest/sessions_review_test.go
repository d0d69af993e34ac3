package clitest

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"wakebook/events"
	"wakebook/journal"
)

// sentForReview deletes a session, and returns what the model was sent.
func (r *rig) sentForReview(id string, args ...string) string {
	r.t.Helper()
	m, _ := r.reviewer()
	m.script(says(`{"keep":[]}`, "stop"))
	r.act("done", append([]string{"sessions", "delete", id}, args...)...)
	return strings.Join(m.script(nil), "\n")
}

func TestAModelIsSentNothingPrivate(t *testing.T) {
	r := newRig(t)
	r.claudeLog("s1").save()
	r.git("init", "-q")
	r.git("init", "-q", "inner")
	global := filepath.Join(r.home, "ignored")
	r.git("config", "core.excludesFile", global)
	for name, content := range map[string]string{
		global: "local*\n", "local[1].txt": "PRIVATE by the user's rules", "inner/.git/info/exclude": "mine.txt\n", "inner/mine.txt": "PRIVATE in a nested repository",
		".mcp.json": "PRIVATE settings", ".tool/local.json": "PRIVATE too", "secrets/db/PG_VERSION": "PRIVATE data",
		".env": "DB_PASSWORD=PRIVATE-word\n", "try.py": `connect("PRIVATE-word")`, "inner/open.md": "for anyone",
	} {
		r.write(name, content)
	}
	if os.Symlink("linked.conf", r.path(".env.local")) == nil {
		r.write("linked.conf", "PRIVATE behind a link")
	}
	sent := r.sentForReview("s1")
	if wantIn(t, sent, "local[1].txt", "inner/mine.txt", ".mcp.json", "connect(", "for anyone"); strings.Contains(sent, "PRIVATE") {
		t.Errorf("the model was sent %s", sent)
	}
}

func TestAHostsFolderInTheWorkspaceIsNoOutput(t *testing.T) {
	r := newRig(t)
	r.env = append(r.env, "CLAUDE_CONFIG_DIR="+r.path("claude"), "CODEX_HOME="+r.path("codex"))
	for _, id := range []string{"s1", "s2"} {
		l := r.claudeLog(id)
		l.file = r.path("claude/projects/-project/" + id + ".jsonl")
		l.save()
	}
	r.write("codex/auth.json", "{}")
	r.write("claude/commands/mine.md", "a command")
	r.write("report.md", "findings")
	r.act("REVIEW_FAILED", "sessions", "delete", "s1", "--keep", "codex/auth.json")
	r.act("done", "sessions", "delete", "s1", "--keep", "claude/commands/mine.md")
	r.wantRetained("claude/commands/mine.md report.md")
	if sent := r.sentForReview("s2"); !strings.Contains(sent, "report.md") || strings.Contains(sent, "claude/") || strings.Contains(sent, "codex/") {
		t.Errorf("the model was sent %s", sent)
	}
}

func TestAFileThatIsOnlyNamedLikeASecretCanBeKept(t *testing.T) {
	r := newRig(t)
	r.claudeLog("s1").save()
	r.write("key-findings.md", "findings")
	r.write("password_reset.py", "pass")
	r.write(".env", "A=b")
	r.write("my-key.txt", "A=b")
	r.act("REVIEW_FAILED", "sessions", "delete", "s1", "--keep", "my-key.txt")
	if sent := r.sentForReview("s1", "--keep", "key-findings.md"); sent != "" {
		t.Errorf("the model was sent %s", sent)
	}
	r.wantRetained("key-findings.md")
}

func TestABatchGivesEachSessionItsOwnOutputsAsTheyAreByThen(t *testing.T) {
	r := newRig(t)
	for id, days := range map[string]int{"early": 30, "late": 10} {
		l := r.hostLog(id, ".claude", "projects", "-project", id+".jsonl")
		l.now = time.Now().AddDate(0, 0, -days)
		l.claudeCall("c", "ls").save()
		r.write(id+".md", id)
		r.age(id+".md", days-1)
	}
	m, _ := r.reviewer()
	answers := make(chan string, 2)
	answers <- `{"keep":[{"path":"late.md"}]}`
	answers <- `{"keep":[{"path":"early.md"},{"path":"late.md"}]}`
	m.script(func(w http.ResponseWriter, request *http.Request) {
		if len(answers) == 2 {
			if err := os.WriteFile(r.path("early.md"), []byte("edited meanwhile"), 0o600); err != nil {
				t.Error(err)
			}
		}
		says(<-answers, "stop")(w, request)
	})
	r.act("done done", "sessions", "delete", "early", "late")
	if sent := m.script(nil); strings.Contains(sent[0], "early.md") || !strings.Contains(sent[1], "edited meanwhile") {
		t.Errorf("the model was sent %q", sent)
	}
	r.wantRetained("late.md", "--session", "late")
	r.wantRetained("early.md late.md", "--session", "early")
}

// codexStandIn makes a script that takes Codex's place.
func (r *rig) codexStandIn(script string) {
	if filepath.Separator != '/' {
		r.t.Skip("it needs a shell")
	}
	program := filepath.Join(r.base, "codex")
	r.write(program, "#!/bin/sh\n"+script+"\n")
	must(r.t, os.Chmod(program, 0o755))
	r.settings("sessions: {codexProgram: " + toJSON(program) + "}")
}

func TestALogThatItsHostHasMovedIsNotGivenBackTwice(t *testing.T) {
	r := newRig(t)
	l := r.codexLog("s1", object{}).save()
	moved := filepath.Join(r.home, ".codex", "archived_sessions")
	r.codexStandIn(fmt.Sprintf("mkdir '%s'; mv '%s' '%[1]s'; kill -KILL $PPID", moved, l.file))
	r.exits(-1, "sessions", "delete", "s1", "--confirm")
	wantIn(t, r.exits(0, "sessions", "list").stderr, "has moved the session s1")
	if r.wantSessions("s1 archived", "list", "--state", "all"); exists(l.file) {
		t.Error("the host has two logs of one session")
	}
}

func TestAForkOfASubagentKeepsItsParentFromBeingPurged(t *testing.T) {
	r := newRig(t)
	r.codexLog("parent", object{}).save()
	r.codexLog("helper", object{"parent_thread_id": "parent"}).save()
	fork := r.codexLog("zfork", object{"history_base": object{"thread_id": "helper"}}).save()
	r.codexStandIn(fmt.Sprintf(`rm '%s'/rollout-"$3".jsonl`, filepath.Dir(fork.file)))
	r.act("done done", "sessions", "delete", "parent", "zfork")
	r.act("FORK_DEPENDS", "sessions", "purge", "parent")
	r.act("PARENT_MISSING", "sessions", "recover", "zfork")
	r.act("done done", "sessions", "recover", "parent", "zfork")
}

func TestALaterFailureDoesNotHideThatTheJournalMissedPartOfASession(t *testing.T) {
	r := newRig(t)
	a := r.agent("s1")
	a.hook("SessionStart", object{"source": "startup"})
	a.put("seen.md", "seen")
	fail := func() {
		j, err := journal.Open(r.store)
		must(t, err)
		must(t, j.Append(events.New(events.Origin{Workspace: r.workspace}, events.PointFailed{Error: "the disk is full"})))
	}
	fail()
	r.write("missed.md", "missed")
	l := r.hostLog("s1", ".claude", "projects", "-project", "s1.jsonl")
	l.now = time.Now().Add(-time.Minute)
	l.claudeCall("c", "ls").save()
	fail()
	r.act("done", "sessions", "delete", "s1")
	r.wantRetained("missed.md seen.md")
}
