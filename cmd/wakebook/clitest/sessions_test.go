package clitest

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

type sessionLine struct {
	Session, Host, Workspace, State, Title, ForkOf, Expires string
	Archived                                                bool
	Subagents, Matches                                      int
	Excerpts                                                []struct{ Role, Text string }
	Timeline                                                []struct{ Kind, Text, Decision, Op, Role string }
}

// wantSessions compares the ID and state of each session that a verb lists, in any order.
func (r *rig) wantSessions(want string, args ...string) map[string]sessionLine {
	r.t.Helper()
	var got []string
	byID := map[string]sessionLine{}
	for _, s := range decodeLines[sessionLine](r.t, r.run(append([]string{"sessions", "--json"}, args...)...)) {
		if got, byID[s.Session] = append(got, s.Session+" "+s.State), s; s.Archived != (s.State == "archived") {
			r.t.Errorf("%+v contradicts itself", s)
		}
	}
	if slices.Sort(got); strings.Join(got, ", ") != want {
		r.t.Fatalf("sessions %q:\n got %s\nwant %s", args, strings.Join(got, ", "), want)
	}
	return byID
}

type sessionResult struct {
	Session, Status, Code, Reason string
	Notes                         []string
	Review                        struct{ To, FoundBy string }
	Outputs                       []struct {
		Path, Excerpt string
		Keep          *bool
	}
}

// act runs a verb of sessions or retained with --confirm, and compares each result's code, or else its status.
func (r *rig) act(want string, args ...string) []sessionResult {
	r.t.Helper()
	out := r.feed("", append(args, "--json", "--confirm")...)
	results := decode[struct{ Results []sessionResult }](r.t, out.stdout).Results
	var got []string
	code := 0
	for _, result := range results {
		if got = append(got, result.Status); result.Code != "" {
			got[len(got)-1], code = result.Code, 4
		}
	}
	if slices.Contains(got, "DAMAGED") {
		code = 3
	}
	if strings.Join(got, " ") != want || out.code != code {
		r.t.Fatalf("%q exited %d, want %s:\n%s%s", args, out.code, want, out.stdout, out.stderr)
	}
	return results
}

func (r *rig) age(file string, days int) {
	r.t.Helper()
	then := time.Now().AddDate(0, 0, -days)
	must(r.t, os.Chtimes(r.path(file), then, then))
}

// claudeFamily writes a session of Claude Code with a subagent and files of its own, as private as the host makes them.
func (r *rig) claudeFamily(id string) *hostLog {
	l := r.claudeLog(id).claudeCall("c1", "make report").claudeResult("c1", "").save()
	helper := r.hostLog(id, ".claude", "projects", "-project", id, "subagents", "agent-a1.jsonl")
	helper.agent = "a1"
	helper.claudeCall("c2", "ls helper").save()
	r.write(filepath.Join(r.home, ".claude", "file-history", id, "abc@v1"), "an earlier version")
	r.write(filepath.Join(r.home, ".claude", "session-env", id, "hook.sh"), "export A=1")
	r.makePrivate(".claude")
	return l
}

func (r *rig) makePrivate(folder string) {
	must(r.t, filepath.WalkDir(filepath.Join(r.home, folder), func(path string, entry os.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			err = os.Chmod(path, 0o700)
		}
		return err
	}))
}

func (r *rig) dshRegistry(archived, members string) string {
	file := filepath.Join(r.home, ".dsh", "storages", "workspace.json")
	r.write(file, fmt.Sprintf(`{"unit":{"name":"workspace","version":2},"global":{"initialized":true,"workspaceIds":["w"],"archivedSessionIds":[%s],"later":{"n":12345678901234567890}},
"tables":{"workspaces":{"w":{"path":"/p","title":"p","sessionIds":[%s]}}}}`, archived, members))
	return file
}

func TestSessionsAreListedShownAndSearchedAcrossHosts(t *testing.T) {
	r := newRig(t)
	r.wantSessions("", "list")
	if exists(r.store) {
		t.Error("a list made the store")
	}
	const token = "ghp_aB3dE5gH7jK9mN1pQ3sT5vX7zA9cE1gI3kM5"
	r.claudeFamily("claude-1").claude("user", object{"message": object{"content": "Rename the ÉCLAIR\x1b[2J parser, with " + token}}).
		add(object{"type": "custom-title", "customTitle": "Parser work"}).add(object{"type": "ai-title", "aiTitle": "Made up"}).save()
	say := func(text string) object {
		return object{"type": "message", "role": "user", "content": []object{{"type": "input_text", "text": text}}}
	}
	r.codexLog("codex-1", object{}).codex("response_item", say("<environment_context>")).codex("response_item", say("Fix the\nlexer")).codexCall("x", "go vet ./lexer", "").save()
	old := r.codexLog("codex-2", object{"forked_from_id": "codex-1"})
	old.file = filepath.Join(r.home, ".codex", "archived_sessions", "rollout-codex-2.jsonl")
	r.age(old.save().file, 50)
	r.write(filepath.Join(r.home, ".codex", "session_index.jsonl"), `{"id":"codex-2","thread_name":"first"}`+"\n"+`{"id":"codex-2","thread_name":"Named"}`+"\n")
	r.dshLog("dsh-1", object{}).dsh("session/title", object{"title": "Tidy docs"}).save()
	r.dshLog("dsh-child", object{"parentSession": "dsh-1", "origin": "subagent"}).dshCall("d", "grep éclair", "").save()
	r.dshRegistry(`"dsh-1"`, "")
	r.agent("hooks-only").put("a.txt", "a")

	all := r.wantSessions("claude-1 active, codex-1 active, codex-2 archived, dsh-1 archived, hooks-only gone", "list", "--titles", "--workspace", r.workspace)
	if got := fmt.Sprint(all["claude-1"].Title, all["claude-1"].Subagents, all["codex-1"].Title, all["dsh-1"].Subagents, all["dsh-1"].Title, all["codex-2"].Title, all["codex-2"].ForkOf); got != "Parser work1Fix the lexer1Tidy docsNamedcodex-1" {
		t.Errorf("the titles and counts are %q", got)
	}
	r.wantSessions("codex-2 archived, dsh-1 archived", "list", "--archived")
	r.wantSessions("codex-1 active", "list", "--archived=false", "--host", "Codex")
	r.wantSessions("codex-2 archived", "list", "--until", "30d")
	r.wantSessions("codex-1 active", "list", "--since", "30d", "--host", "codex")
	r.wantSessions("", "list", "--workspace", r.home)
	wantIn(t, r.exits(2, "sessions", "list", "--state", "lost").stderr, "active, archived")
	wantIn(t, r.exits(1, "sessions", "show", "codex").stderr, "more than one session", "codex-1", "codex-2")

	hits := r.wantSessions("claude-1 active, dsh-1 archived", "search", "éclair")
	if got := hits["claude-1"].Excerpts; len(got) != 1 || !strings.Contains(got[0].Text, "ÉCLAIR") || hits["dsh-1"].Excerpts[0].Role != "call" {
		t.Errorf("the hits are %+v", hits)
	}
	r.wantSessions("dsh-1 archived", "search", "éclair", "tidy docs")
	r.wantSessions("", "search", "environment_context")
	for _, args := range [][]string{{"search", "parser"}, {"show", "claude-1", "--text"}, {"show", "claude-1", "--text", "--json"}} {
		if out := r.run(append([]string{"sessions"}, args...)...); !strings.Contains(out, "Rename the") || strings.Contains(out, token) || strings.Contains(out, "\x1b") {
			t.Errorf("%q printed %q", args, out)
		}
	}
	if text := toJSON(r.tree(r.store)); strings.Contains(text, "Parser work") || strings.Contains(text, logPlanted) {
		t.Error("a title or a message reached the store")
	}
}

func TestShowJoinsTheJournalWithTheLog(t *testing.T) {
	r := newRig(t)
	r.write("CLAUDE.md", "Test.")
	a := r.agent("s1")
	a.hook("InstructionsLoaded", object{"file_path": r.path("CLAUDE.md"), "load_reason": "session_start"})
	made := a.bash("./generate", func() { r.write("out/data.csv", "1") })
	a.begin("Bash", object{"command": "rm -rf /"})
	r.claudeLog("s1").claudeCall("before-hooks", "ls -l").claudeCall(made.id, "./generate").save()
	var got []string
	for _, step := range decode[sessionLine](t, r.run("sessions", "show", "s1", "--json")).Timeline {
		got = append(got, strings.Join(strings.Fields(step.Kind+" "+step.Op+" "+strings.TrimPrefix(step.Text, r.workspace+string(filepath.Separator))+" "+step.Decision), " "))
	}
	if want := []string{"call ls -l", "receipt set CLAUDE.md", "call ./generate allowed", "change created out/data.csv", "call rm -rf / blocked-hard"}; !slices.Equal(got, want) {
		t.Errorf("the timeline is %q, want %q", got, want)
	}
	wantIn(t, r.run("sessions", "show", "s1"), "blocked-hard", "out/data.csv", "Expires")
}

func TestAClaudeArchiveOutlastsTheHostsCleanUp(t *testing.T) {
	r := newRig(t)
	folder := filepath.Join(r.home, ".claude")
	l := r.claudeFamily("old")
	r.claudeLog("young").save()
	r.age(l.file, 25)
	expiring := func(want int) {
		t.Helper()
		if got := decode[struct{ Expiring struct{ Sessions int } }](t, r.run("status", "--json")).Expiring.Sessions; got != want {
			t.Fatalf("status counts %d expiring sessions, want %d", got, want)
		}
	}
	wantIn(t, r.run("status"), "Claude Code will delete 1 session", "archive --expiring")
	r.write(filepath.Join(folder, "settings.json"), "\ufeff{\"cleanupPeriodDays\": 90}\r\n")
	expiring(0)
	r.remove(filepath.Join(folder, "settings.json"))

	wantIn(t, r.run("sessions", "archive", "--expiring"), "Would archive old")
	expiring(1)
	r.act("done", "sessions", "archive", "--expiring")
	r.act("unchanged", "sessions", "archive", "old")
	expiring(0)

	// It is resumed, so the copy falls behind.
	r.age(l.claudeCall("c9", "make more").save().file, 25)
	expiring(1)
	want := r.tree(folder)
	r.remove(filepath.Join(folder, "file-history", "old"))
	r.act("done", "sessions", "archive", "old")
	for _, name := range []string{l.file, strings.TrimSuffix(l.file, ".jsonl"), filepath.Join(folder, "file-history", "old")} {
		r.remove(name)
	}
	r.wantSessions("old archived", "search", "make more")
	r.act("done", "sessions", "delete", "old")
	r.act("done", "sessions", "recover", "old")
	r.wantSessions("old archived, young active", "list")
	r.remove(l.file)
	r.act("done", "sessions", "unarchive", "old")
	r.wantTree(folder, want)
	r.wantSessions("old active, young active", "list", "--state", "all")
	expiring(0)

	// The host rewrites the log, and neither version may be lost.
	r.act("done", "sessions", "archive", "old")
	l.lines = l.lines[1:]
	l.save()
	wantIn(t, toJSON(r.act("done", "sessions", "unarchive", "old")), "recycle area")
	r.act("DESTINATION_EXISTS", "sessions", "recover", "old")
	r.act("done", "sessions", "purge", "old")
	r.wantSessions("old active, young active", "list", "--state", "all")
}

func TestDSHRegistryKeepsItsOrderAndUnknownFields(t *testing.T) {
	r := newRig(t)
	r.dshLog("b", object{}).save()
	r.dshLog("child", object{"parentSession": "b", "origin": "subagent"}).save()
	r.dshLog("grandchild", object{"parentSession": "child", "origin": "subagent"}).save()
	r.dshLog("a", object{}).save()
	r.makePrivate(".dsh")
	logs := r.tree(filepath.Join(r.home, ".dsh", "sessions"))
	file, cache := r.dshRegistry(`"other"`, `"a","grandchild","b","child","z"`), filepath.Join(r.home, ".dsh", "storages", "session_projcache.json")
	r.write(cache, `{"unit":{"name":"session_projcache","version":3},"tables":{"sessions":{"b":{"rows":{"title":{"val":"Private"}}},"a":{}}}}`)
	registry := func() string { return strings.Join(strings.Fields(r.read(file)), "") }

	r.act("done done", "sessions", "archive", "--host", "dsh")
	r.act("done", "sessions", "unarchive", "a")
	r.act("done", "sessions", "delete", "b")
	wantIn(t, registry(), `"archivedSessionIds":["other"]`, `"sessionIds":["a","z"]`, "12345678901234567890")
	if left := r.tree(filepath.Join(r.home, ".dsh", "sessions")); len(left) != 3 || strings.Contains(r.read(cache), "Private") {
		t.Errorf("the host still has %q and %s", left, r.read(cache))
	}
	r.act("WRONG_STATE", "sessions", "archive", "b")
	r.act("done", "sessions", "recover", "b")
	wantIn(t, registry(), `"archivedSessionIds":["other","b"]`, `"sessionIds":["a","grandchild","b","child","z"]`)
	r.wantTree(filepath.Join(r.home, ".dsh", "sessions"), logs)
}

func TestUnknownLayoutsAndLiveSessionsAreRefused(t *testing.T) {
	r := newRig(t)
	refused := func(code, id string) {
		t.Helper()
		before := r.tree(r.home)
		for _, verb := range []string{"archive", "delete"} {
			r.act(code, "sessions", verb, id)
		}
		after := r.tree(r.home)
		for name, was := range before {
			if after[name] != was && !strings.HasPrefix(name, "store") {
				t.Errorf("%s changed", name)
			}
		}
	}
	misplaced := r.claudeLog("owner")
	misplaced.file = filepath.Join(filepath.Dir(misplaced.file), "someone-else.jsonl")
	misplaced.save()
	refused("UNKNOWN_LAYOUT", "owner")

	climbing := r.dshLog("x", object{})
	climbing.lines[0] = strings.Replace(climbing.lines[0], `"id":"x"`, `"id":"../../x"`, 1)
	climbing.save()
	refused("UNKNOWN_LAYOUT", "../../x")

	r.dshLog("moved-on", object{}).save()
	newer := r.dshLog("moved-on", object{"version": 99})
	newer.file = filepath.Join(filepath.Dir(newer.file), "session.v99.jsonl.zstd")
	newer.save()
	refused("UNKNOWN_LAYOUT", "moved-on")

	r.dshLog("plain", object{}).save()
	file := r.dshRegistry("", "")
	r.write(file, strings.Replace(r.read(file), `"version":2`, `"version":3`, 1))
	refused("UNKNOWN_LAYOUT", "plain")

	r.claudeLog("open").save()
	claim := filepath.Join(r.home, ".claude", "sessions", "1.json")
	r.write(claim, toJSON(object{"sessionId": "open", "pid": os.Getpid()}))
	refused("SESSION_LIVE", "open")
	r.write(claim, toJSON(object{"sessionId": "open", "pid": 1 << 30}))
	r.act("done", "sessions", "archive", "open")

	r.codexLog("parent", object{}).save()
	r.codexLog("fork", object{"history_base": object{"thread_id": "parent"}}).save()
	r.settings("sessions: {codexProgram: no-such-codex}")
	refused("HOST_FAILED", "parent")
	r.settings("sessions: {codexProgram: " + toJSON(binary) + "}") // which fails, as it has no such verbs
	r.act("FORK_DEPENDS", "sessions", "delete", "parent")
	refused("HOST_FAILED", "fork")
	r.wantSessions("fork active, parent active", "list", "--host", "codex", "--state", "all")

	r.claudeFamily("linked")
	if os.Symlink(r.workspace, filepath.Join(r.home, ".claude", "file-history", "linked", "project")) == nil {
		refused("SYMLINK_REJECTED", "linked")
	}
	wantIn(t, r.exits(2, "sessions", "delete", "--confirm").stderr, "needs a session's ID")
	wantIn(t, r.exits(1, "sessions", "delete", "open", "missing", "--confirm").stderr, `no session "missing"`)
	r.wantSessions("open archived", "list", "--archived")
}

func TestADamagedOrForgedCopyIsNotPutBack(t *testing.T) {
	r := newRig(t)
	r.claudeFamily("s1")
	r.act("done", "sessions", "delete", "s1")
	copies, _ := filepath.Glob(filepath.Join(r.store, "sessions", "recycled", "*"))
	manifest, history := filepath.Join(copies[0], "manifest.json"), filepath.Join(copies[0], "data", "file-history", "s1", "abc@v1")
	sound, host := r.read(manifest), r.tree(filepath.Join(r.home, ".claude"))

	r.write(manifest, strings.Replace(sound, "file-history/s1/abc@v1", "commands/abc@v1", 1))
	r.act("PATH_ESCAPE", "sessions", "recover", "s1")
	r.write(manifest, strings.Replace(sound, `"format":1`, `"format":2`, 1))
	wantIn(t, r.exits(0, "sessions", "list").stderr, "newer wakebook")
	r.write(manifest, sound)
	r.write(history, "an earlier versioN")
	r.act("DAMAGED", "sessions", "recover", "s1")
	r.wantTree(filepath.Join(r.home, ".claude"), host)
	if got := r.exits(0, "sessions", "list"); got.stdout != "" || strings.Contains(got.stderr, "interrupted") {
		t.Errorf("after a refusal: %+v", got)
	}
	r.write(history, "an earlier version")
	r.act("done", "sessions", "recover", "s1")
}

func TestADamagedArchiveIsReplacedWhileTheHostHasTheSession(t *testing.T) {
	r := newRig(t)
	l := r.claudeFamily("s1")
	want := r.read(l.file)
	r.act("done", "sessions", "archive", "s1")
	spoil := func() {
		logs, _ := filepath.Glob(filepath.Join(r.store, "sessions", "archived", "*", "data", "projects", "*", "s1.jsonl"))
		r.write(logs[0], "spoilt")
	}
	spoil()
	wantIn(t, toJSON(r.act("done", "sessions", "archive", "s1")), "is damaged")
	r.remove(l.file)
	if r.act("done", "sessions", "unarchive", "s1"); r.read(l.file) != want {
		t.Errorf("the log came back as %q", r.read(l.file))
	}
	r.act("done", "sessions", "archive", "s1")
	spoil()
	r.remove(l.file)
	r.remove(strings.TrimSuffix(l.file, ".jsonl"))
	r.act("DAMAGED", "sessions", "unarchive", "s1")
}
