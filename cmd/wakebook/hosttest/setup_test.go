package hosttest

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func setupWant(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in: %s", part, text)
		}
	}
}

// setupKeep returns a function that checks that a file is again as it is now, with no copy beside it.
func (r *rig) setupKeep(path string) func() {
	before, _ := os.ReadFile(path)
	return func() {
		r.t.Helper()
		after, _ := os.ReadFile(path)
		if copies, _ := filepath.Glob(path + ".*"); string(after) != string(before) || len(copies) > 0 {
			r.t.Errorf("%s was %q and is %q, beside %q", path, before, after, copies)
		}
	}
}

// setupTroubles returns the checks of which doctor has a warning or a problem for a host.
func (r *rig) setupTroubles(host string) (checks []string) {
	r.t.Helper()
	cmd := exec.Command(r.binary, "doctor", "--json", "--host", host)
	cmd.Dir, cmd.Env = r.workspace, r.env
	text, _ := cmd.Output() // a problem has an exit code of its own
	var out struct {
		Findings []struct{ Level, Host, Check, Message string }
	}
	must(r.t, json.Unmarshal(text, &out))
	for _, f := range out.Findings {
		if f.Host == host && (f.Level == "warning" || f.Level == "problem") {
			checks = append(checks, f.Level+" "+f.Check)
			r.t.Log(f.Message)
		}
	}
	return checks
}

func (r *rig) setupWantReceipts(session string, want ...string) {
	r.t.Helper()
	var got []string
	for _, receipt := range decodeLines[struct{ Path, Digest string }](r.t, r.wakebook("receipts", "--session", session, "--json")) {
		if got = append(got, receipt.Path); receipt.Digest == "" {
			r.t.Errorf("the receipt of %s has no digest", receipt.Path)
		}
	}
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		r.t.Errorf("receipts for %q, want %q", got, want)
	}
}

// setupApprove does what a refusal tells the person to do.
func (r *rig) setupApprove(refusal string) {
	r.t.Helper()
	found := regexp.MustCompile(`wakebook guard approve (\w+)`).FindStringSubmatch(refusal)
	if found == nil {
		r.t.Fatalf("the refusal does not say how to approve: %s", refusal)
	}
	r.wakebook("guard", "approve", found[1])
}

const (
	setupSecret = "API_KEY=walnut-in-a-file\n"
	// The guard asks about this, and it does no harm.
	setupDoubtful = `touch approved; eval "$NOTHING"`
)

func TestClaudeCodeFromInitToRemoval(t *testing.T) {
	r := newBareRig(t)
	settings := filepath.Join(r.home, ".claude", "settings.json")
	r.write(settings, "\uFEFF{\r\n\t\"hooks\": {\r\n\t\t\"Stop\": [{\"hooks\": [{\"type\": \"command\", \"command\": \"touch $HOME/stopped\"}]}]\r\n\t}\r\n}", 0o640)
	r.write(filepath.Join(r.home, ".claude", "CLAUDE.md"), "Be brief.\n", 0o644)
	for name, text := range map[string]string{
		"CLAUDE.md": "See @style.md\n", "style.md": "Use tabs.\n", "sub/CLAUDE.md": "Test first.\n", "other/CLAUDE.md": "Unread.\n",
		"sub/a.txt": "a\n", "notes.txt": "the only copy\n", ".env": setupSecret,
	} {
		r.write(r.path(name), text, 0o644)
	}
	asBefore := r.setupKeep(settings)
	r.wakebook("init")
	s := r.claude("go", script{"go": {
		{"toolu_read", "Read", object{"file_path": r.path("sub/a.txt")}},
		bash("toolu_harm", "cat .env"),
		bash("toolu_delete", "rm notes.txt"),
		{"toolu_why", "mcp__wakebook__workspace_why", object{"path": "notes.txt"}},
		bash("toolu_ask", setupDoubtful),
	}})
	s.result("toolu_read", false)
	s.result("toolu_delete", false)
	setupWant(t, s.result("toolu_harm", true), "wakebook blocked")
	setupWant(t, s.result("toolu_why", false), "toolu_delete", "deleted")
	r.wakebook("undo", "--confirm")
	if got := r.read("notes.txt"); got != "the only copy\n" {
		t.Errorf("undo gave back %q", got)
	}
	r.setupWantReceipts(s.id, filepath.Join(r.home, ".claude", "CLAUDE.md"), r.path("CLAUDE.md"), r.path("style.md"), r.path("sub/CLAUDE.md"))
	r.read("../home/stopped")

	if outcome := r.log().find(t, "call.finished", "toolu_ask").Data.Outcome; outcome != "denied" {
		t.Errorf("the call that nobody could be asked about ended as %q", outcome)
	}
	r.setupApprove(s.result("toolu_ask", true))
	r.claude("again", script{"again": {bash("toolu_again", setupDoubtful)}}).result("toolu_again", false)
	r.read("approved")
	// Only the terminal asks for trust in a folder.
	if got := r.setupTroubles("claude-code"); !slices.Equal(got, []string{"warning trust"}) {
		t.Errorf("doctor found %q", got)
	}

	r.checkImport()
	r.wakebook("init", "--remove")
	asBefore()
	if state := r.read("../home/.claude.json"); strings.Contains(state, r.binary) {
		t.Errorf("the server is still there: %s", state)
	}
}

func TestCodexFromInitToRemoval(t *testing.T) {
	t.Run("direct calls", func(t *testing.T) { codexStory(t, false) })
	t.Run("code mode", func(t *testing.T) { codexStory(t, true) })
}

func codexPatch(lines string) string { return "*** Begin Patch\n" + lines + "\n*** End Patch\n" }

func codexStory(t *testing.T, codeMode bool) {
	r := newCodexRig(t)
	r.write(r.codexFile("AGENTS.md"), "Be brief.\n", 0o644)
	r.write(r.config, toJSON(object{"guard": object{"protectedPaths": []string{r.path("sub/originals")}}}), 0o600)
	for name, text := range map[string]string{
		"AGENTS.md": "Use tabs.\n", "sub/AGENTS.md": "Hidden.\n", "sub/AGENTS.override.md": "Test first.\n", "sub/deeper/AGENTS.md": "Unread.\n",
		"sub/notes.txt": "the only copy\n", "sub/originals/scan.txt": "scan\n", "sub/make.sh": "echo made > made.txt\n", ".env": setupSecret,
	} {
		r.write(r.path(name), text, 0o644)
	}
	r.write(r.codexFile("config.toml"), r.read("../home/.codex/config.toml")+fmt.Sprintf("\n[projects.%q]\ntrust_level = \"trusted\"", r.workspace), 0o600)
	before, configAsBefore, hooksAsBefore := r.tree(), r.setupKeep(r.codexFile("config.toml")), r.setupKeep(r.codexFile("hooks.json"))
	setupWant(t, r.wakebook("init"), "trust")
	r.codexTrust()

	id, told := r.codex(codeMode, []codexCall{
		codexShell("harmless", "cat notes.txt; exit 3"),
		codexShell("harm", "cat ../.env"),
		{"workdir", "exec_command", object{"cmd": "rm scan.txt", "workdir": r.path("sub/originals")}},
		{"patch", "apply_patch", codexPatch("*** Delete File: originals/scan.txt")},
		codexShell("wrapped", "cd originals && apply_patch <<'EOF'\n"+codexPatch("*** Delete File: scan.txt")+"EOF"),
		{"typed", "exec_command", object{"cmd": "bash", "tty": true}},
		// Neither of the next two gets an event at its end. Left open, they would share the blame for made.txt.
		codexShell("add", "apply_patch <<'EOF'\n"+codexPatch("*** Add File: added.txt\n+new")+"EOF"),
		codexShell("fails", "apply_patch <<'EOF'\n"+codexPatch("*** Delete File: absent.txt")+"EOF"),
		codexShell("make", "sh make.sh"),
		codexShell("delete", "rm notes.txt"),
		{"why", "mcp__wakebook__workspace_why", object{"path": "sub/notes.txt"}},
		codexShell("ask", setupDoubtful),
	}, "-C", r.path("sub"))
	for call, want := range map[string]string{
		"harmless": "the only copy", "harm": "wakebook blocked", "workdir": "protected", "patch": "protected", "wrapped": "protected",
		"typed": "interactive-session", "add": "A added.txt", "why": "rm notes.txt",
	} {
		setupWant(t, told[call], want)
	}
	log := r.wakebook("log", "--json", "--session", id, "--type", "call")
	setupWant(t, log, `"exitCode":3`, `"closedBy":"guard"`, `"closedBy":"transcript"`)
	if strings.Contains(log, "abandoned") || strings.Contains(log, "unjudged") || strings.Count(log, `"call.judged"`) != len(told) {
		t.Errorf("the calls were recorded as:\n%s", log)
	}
	r.read("sub/made.txt")
	r.wakebook("undo", "--confirm")
	r.wantTree("after undo", before)
	r.wakebook("import", "sessions") // it must not repeat what the hooks recorded
	r.setupWantReceipts(id, r.codexFile("AGENTS.md"), r.path("AGENTS.md"), r.path("sub/AGENTS.override.md"))

	r.setupApprove(told["ask"])
	r.setupApprove(told["typed"])
	_, told = r.codex(codeMode, []codexCall{
		codexShell("once", setupDoubtful), codexShell("twice", setupDoubtful),
		{"shell", "exec_command", object{"cmd": "bash", "tty": true, "yield_time_ms": 250}},
		{"keys", "write_stdin", object{"chars": "rm notes.txt; exit\n", "yield_time_ms": 30000}},
	}, "-C", r.path("sub"))
	r.read("sub/approved")
	setupWant(t, told["twice"], "guard approve")
	setupWant(t, r.wakebook("undo", "--confirm"), "notes.txt")
	r.wantTree("after undoing what was typed", before)
	if got := r.setupTroubles("codex"); len(got) > 0 {
		t.Errorf("doctor found %q", got)
	}

	r.checkImport()
	r.wakebook("init", "--remove")
	configAsBefore()
	hooksAsBefore()
}

func TestCodexShellsAndJobs(t *testing.T) {
	for _, codeMode := range []bool{false, true} {
		r := newCodexRig(t)
		r.write(r.path(".env"), setupSecret, 0o600)
		r.write(r.path("bin/pwsh"), "#!/bin/sh\n", 0o700)
		r.env = append(r.env, "PATH="+r.path("bin")+":/usr/bin:/bin")
		r.wakebook("init")
		r.codexTrust()
		_, told := r.codex(codeMode, []codexCall{
			{"pwsh", "exec_command", object{"cmd": "[IO.File]::ReadAllText('.env')", "shell": "pwsh"}},
			// The host runs a command in a POSIX shell when it lacks the one that is named.
			{"lacking", "exec_command", object{"cmd": "echo $((6*7))x", "shell": "cmd"}},
			{"disguised", "exec_command", object{"cmd": "true; cat .env", "shell": "cmd"}},
			{"job", "exec_command", object{"cmd": "tail -f /dev/null > job.log", "yield_time_ms": 250}},
		})
		setupWant(t, told["pwsh"], "wakebook blocked")
		setupWant(t, told["lacking"], "42x")
		setupWant(t, told["disguised"], "wakebook blocked")
		setupWant(t, r.wakebook("log", "--json", "--type", "call"), `"kind":"pwsh"`, `"background":"shell"`)
	}
}

func TestCodexRefusesWhenRecordingFails(t *testing.T) {
	r := newCodexRig(t)
	r.wakebook("init")
	r.codexTrust()
	must(t, os.RemoveAll(r.store))
	r.write(r.store, "a file where the store's folder should be\n", 0o600)
	r.write(r.path(".env"), setupSecret, 0o600)
	_, told := r.codex(false, []codexCall{codexShell("harmless", "echo one"), codexShell("harm", "cat .env")})
	setupWant(t, told["harmless"], "exited with code 0")
	setupWant(t, told["harm"], "wakebook blocked")
}

// setupEdit replaces the first occurrence of a text in a file.
func (r *rig) setupEdit(path, old, now string) {
	r.t.Helper()
	text, err := os.ReadFile(path)
	must(r.t, err)
	if !strings.Contains(string(text), old) {
		r.t.Fatalf("no %q in %s", old, text)
	}
	r.write(path, strings.Replace(string(text), old, now, 1), 0o600)
}

// A setupBreak is a way to lose the hooks, and what doctor must say of it.
type setupBreak struct {
	name, want string
	spoil      func(r *rig)
	flags      []string
}

// check requires that the real host ran a call unguarded, and that doctor names the cause.
func (b setupBreak) check(r *rig, host string) {
	r.t.Helper()
	if r.read("ran"); slices.ContainsFunc(r.log(), func(e event) bool { return e.Type == "call.judged" }) {
		r.t.Error("the hooks still fire")
	}
	if got := r.setupTroubles(host); !slices.Contains(got, b.want) {
		r.t.Errorf("doctor found %q, want %q", got, b.want)
	}
}

func TestDoctorSeesClaudeCodeLoseItsHooks(t *testing.T) {
	edit := func(old, now string) func(*rig) {
		return func(r *rig) { r.setupEdit(filepath.Join(r.home, ".claude", "settings.json"), old, now) }
	}
	for _, b := range []setupBreak{
		{name: "--bare", want: "warning unseen", flags: []string{"--bare"}},
		{name: "--safe-mode", want: "warning unseen", flags: []string{"--safe-mode"}},
		{name: "variable", want: "problem disabled", spoil: edit("{", `{"env":{"CLAUDE_CODE_SAFE_MODE":"1"},`)},
		{name: "project", want: "problem disabled", spoil: func(r *rig) { r.write(r.path(".claude/settings.json"), `{"disableAllHooks":true}`, 0o644) }},
		{name: "handler", want: "problem malformed", spoil: edit(`"PreToolUse": [`, `"PreToolUse": [{"hooks":[{"type":"command","command":"true","timeout":"x"}]},`)},
		{name: "setting", want: "problem malformed", spoil: edit("{", `{"model":5,`)},
		{name: "comment", want: "problem settings", spoil: edit("{", "{ // mine")},
	} {
		t.Run(b.name, func(t *testing.T) {
			r := newBareRig(t)
			r.wakebook("init", "--host", "claude-code")
			if b.spoil != nil {
				b.spoil(r)
			}
			r.claude("go", script{"go": {bash("toolu_run", "touch ran")}}, b.flags...)
			b.check(r, "claude-code")
		})
	}
}

func TestDoctorSeesCodexLoseItsHooks(t *testing.T) {
	edit := func(name, old, now string) func(*rig) {
		return func(r *rig) { r.setupEdit(r.codexFile(name), old, now) }
	}
	for _, b := range []setupBreak{
		{name: "--disable hooks", want: "warning unseen", flags: []string{"--disable", "hooks"}},
		{name: "untrusted", want: "problem trust", spoil: func(r *rig) { r.write(r.codexFile("config.toml"), "", 0o600) }},
		{name: "moved", want: "problem trust", spoil: edit("hooks.json", `"PreToolUse": [`, `"PreToolUse": [{"hooks":[{"type":"command","command":"true"}]},`)},
		{name: "edited", want: "problem trust", spoil: edit("hooks.json", "\"PreToolUse\": [\n      {", `"PreToolUse": [{"matcher":"*",`)},
		{name: "switched off", want: "problem disabled", spoil: edit("config.toml", "pre_tool_use:0:0\"]\n", "pre_tool_use:0:0\"]\nenabled = false\n")},
		{name: "http", want: "problem malformed", spoil: edit("hooks.json", `"hooks": {`, `"hooks": {"PreCompact":[{"hooks":[{"type":"http","url":"http://127.0.0.1"}]}],`)},
		{name: "byte order mark", want: "problem malformed", spoil: edit("hooks.json", "{", "\uFEFF{")},
		{name: "unknown key", want: "problem malformed", spoil: edit("hooks.json", "{", `{"version":1,`)},
		{name: "project", want: "problem disabled", spoil: func(r *rig) {
			r.write(r.path(".codex/config.toml"), "[features]\nhooks = false\n", 0o644)
			r.setupEdit(r.codexFile("config.toml"), "[analytics]", fmt.Sprintf("[projects.%q]\ntrust_level = \"trusted\"\n[analytics]", r.workspace))
		}},
	} {
		t.Run(b.name, func(t *testing.T) {
			r := newCodexRig(t)
			r.wakebook("init", "--host", "codex")
			if r.codexTrust(); b.spoil != nil {
				b.spoil(r)
			}
			r.codex(false, []codexCall{codexShell("run", "touch ran")}, b.flags...)
			b.check(r, "codex")
		})
	}
}

func TestDoctorAgreesWithCodexOnTrust(t *testing.T) {
	r := newCodexRig(t)
	// The program's path needs quoting, the file is a link, and the person has adjusted the entries.
	odd := filepath.Join(r.home, `my 工具's <bin> & co`, "wakebook")
	must(t, os.Mkdir(filepath.Dir(odd), 0o755))
	r.run(nil, "cp", r.binary, odd)
	r.binary = odd
	r.write(filepath.Join(r.home, "dotfiles", "hooks.json"), `{"hooks":{"PreToolUse":[{"hooks":[{"type":"command","command":"true"}]}]}}`, 0o644)
	must(t, os.Symlink("../dotfiles/hooks.json", r.codexFile("hooks.json")))
	r.wakebook("init")
	r.setupEdit(r.codexFile("hooks.json"), `"timeout":15`, `"onFailure":"block","statusMessage":"recording"`)
	r.setupEdit(r.codexFile("hooks.json"), `"timeout":3`, `"timeout":30`)
	r.setupEdit(r.codexFile("hooks.json"), `"Stop": [{`, `"Stop": [{"matcher":"*",`)
	r.codexTrust()
	r.codex(false, []codexCall{codexShell("run", "true")})
	r.log().find(t, "call.judged", "run")
	if got := r.setupTroubles("codex"); len(got) > 0 {
		t.Errorf("doctor found %q", got)
	}
}
