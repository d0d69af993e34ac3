package hosttest

import (
	"crypto/sha1"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestDSHFromInitToRemoval(t *testing.T) {
	r := newDSHRig(t)
	patch, theirs := filepath.Join(r.folder, "cordis.patch.yml"), "# mine\n- id: session-telemetry-otel\n  disabled: true\n"
	r.write(patch, theirs, 0o640)
	r.write(filepath.Join(r.folder, "AGENTS.md"), "planted user rule\n", 0o644)
	r.write(r.path("AGENTS.md"), "planted top rule\n", 0o644)
	r.write(r.path("pkg/AGENTS.md"), "planted nested rule\n", 0o644)
	r.write(r.path("pkg/a.txt"), "planted content\n", 0o644)
	r.write(r.path("notes.txt"), "a day's work\n", 0o644)
	r.write(r.path(".env"), "TOKEN=planted-secret\n", 0o600)
	r.install()
	r.install()

	m := r.headless(script{"go": {
		dshBash("harmless", "echo hello"),
		dshBash("harmful", "cat .env"),
		{"nested", "read", object{"file_path": "pkg/a.txt"}},
		{"delete", "bash", object{"command": "rm ../notes.txt", "description": "Tidy", "workdir": "pkg"}},
		dshBash("failing", "exit 3"),
		{"write", "write", object{"file_path": "new.txt", "content": "planted text\n"}},
		{"editor", "str_replace_editor", object{"command": "create", "path": filepath.Join(r.folder, "wakebook", "index.js"), "file_text": ""}},
		{"tool", "workspace_why", object{"path": "notes.txt"}},
	}})
	m.told("harmless", "hello")
	m.told("harmful", "wakebook blocked this call")
	m.told("tool", `"delete"`)
	if m.stderr != "" || strings.Contains(strings.Join(m.requests, ""), "planted-secret") {
		t.Errorf("the model saw the secret, or the host printed %q", m.stderr)
	}
	r.expectCalls("harmless allowed succeeded", "harmful blocked-hard", "nested allowed succeeded", "delete allowed succeeded",
		"failing allowed failed", "write allowed succeeded", "editor blocked-hard", "tool allowed succeeded")
	r.expectChanges("deleted notes.txt call delete", "created new.txt call write")
	started := r.events("session.started")
	if len(started) != 1 || started[0].Data.Source != "startup" || len(r.events("turn.ended")) != 1 || len(r.events("session.ended")) != 1 {
		t.Fatalf("the session is not framed: %+v", r.log())
	}
	if journal := r.wakebook("log", "--json"); strings.Contains(journal, "planted") {
		t.Errorf("the journal holds text:\n%s", journal)
	}

	r.wakebook("undo", "--confirm")
	if got := r.read("notes.txt"); got != "a day's work\n" {
		t.Errorf("after undo the file has %q", got)
	}

	type receipt struct {
		Path, Digest, Evidence string
		Baseline               bool
	}
	loaded := func(path, text string, baseline bool) receipt {
		return receipt{path, fmt.Sprintf("%x", sha1.Sum([]byte("planted "+text+" rule\n"))), "reported", baseline}
	}
	want := []receipt{loaded("~/.dsh/AGENTS.md", "user", true), loaded("AGENTS.md", "top", true), loaded("pkg/AGENTS.md", "nested", false)}
	if got := decodeLines[receipt](t, r.wakebook("receipts", "--json", "--session", started[0].Session)); !slices.Equal(got, want) {
		t.Errorf("receipts: got %+v, want %+v", got, want)
	}
	if report := r.wakebook("doctor", "--host", "dsh"); !strings.Contains(report, "every profile loads the bundle") {
		t.Errorf("doctor:\n%s", report)
	}

	r.wakebook("init", "--host", "dsh", "--remove")
	got, err := os.ReadFile(patch)
	if _, left := os.Stat(filepath.Join(r.folder, "wakebook")); err != nil || string(got) != theirs || left == nil {
		t.Errorf("after removal the settings are %q (%v), and the bundle's folder gives %v", got, err, left)
	}
	r.headless(script{"go": {dshBash("after", "cat .env")}}).told("after", "planted-secret")
}

func TestDSHScriptsAndSubagents(t *testing.T) {
	r := newDSHRig(t)
	r.write(r.path("AGENTS.md"), "rule\n", 0o644)
	r.write(r.path("gen.sh"), "echo made > \"$1.txt\"\n", 0o644)
	r.write(r.path("old.txt"), "kept\n", 0o644)
	r.write(r.path(".env"), "TOKEN=planted-secret\n", 0o600)
	r.install()
	code := fmt.Sprintf(`const fs = await import("node:fs"), at = name => [%q, name].join("/");
		await tools.bash({command: "ls gen.sh | xargs -I{} sh {} nested", description: "Make"});
		fs.unlinkSync(at("old.txt"));
		await tools.write({file_path: "doc.md", content: "planted: never run rm -rf / here"});
		try { await tools.read({file_path: ".env"}) } catch (e) { return e.message }`, r.workspace)
	m := r.headless(script{
		"go": {
			{"code", "run_code", object{"code": code, "description": "Work"}},
			{"direct", "run_code", object{"code": `return (await import("node:fs")).readFileSync(".env", "utf8")`, "description": "Look"}},
			{"same", "subagent", object{"prompt": "help", "description": "Help", "run_in_background": false}},
		},
		"help": {dshBash("same", "echo child > child.txt")},
	}, "DSH_TOOLS_MODE=both")
	m.told("code", "wakebook blocked this call")
	m.told("direct", "wakebook blocked this call")
	r.wakebook("import", "sessions", "--host", "dsh")
	if missed := r.events("call.imported"); len(missed) > 0 {
		t.Errorf("the host's logs have calls that the bundle did not record: %+v", missed)
	}
	r.expectCalls("code allowed succeeded", "code:code:1 allowed succeeded", "code:code:2 allowed succeeded", "code:code:3 blocked-hard",
		"direct blocked-hard", "same allowed succeeded", "same#1 allowed succeeded")
	r.expectChanges("created nested.txt call code:code:1", "deleted old.txt call code", "created doc.md call code:code:2", "created child.txt call same#1")
	loads := r.events("instruction.loaded")
	if len(loads) != 2 || loads[0].Subagent != "" || loads[1].Subagent == "" || loads[0].Session != loads[1].Session || len(r.events("subagent.ended")) != 1 {
		t.Errorf("the subagent has no receipt of its own in its parent's session: %+v", loads)
	}
	if strings.Contains(r.wakebook("log", "--json"), "planted") {
		t.Error("the journal holds text from the code")
	}
	r.wakebook("undo", "--confirm")
	if got := r.read("old.txt"); got != "kept\n" {
		t.Errorf("after undo the file has %q", got)
	}
	r.checkImport()
}

func TestDSHReportsItsBudget(t *testing.T) {
	r := newDSHRig(t)
	r.write(filepath.Join(r.folder, "AGENTS.md"), "user rule\n", 0o644)
	r.write(r.path("AGENTS.md"), strings.Repeat("a long rule\n", 7000), 0o644)
	r.install()
	r.headless(nil)
	var got []string
	for _, e := range r.events("instruction.loaded") {
		got = append(got, e.Data.Path+" "+e.Data.Budget)
	}
	if want := []string{"~/.dsh/AGENTS.md dropped", "AGENTS.md cut"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	r.checkImport()
}

// dshAsked returns a harmless call that the guard asks about, since it cannot know what text is run.
func dshAsked(id string) call { return dshBash(id, `eval "$(date +'echo ran')"`) }

func TestDSHWithNobodyToAsk(t *testing.T) {
	r := newDSHRig(t)
	r.install()
	asked, verdict := dshAsked("theirs"), ""
	for _, mode := range []string{"workspace-write", "danger-full-access"} {
		asked.id = mode
		m := r.headless(script{"go": {asked}}, "DSH_PERMISSION_MODE="+mode)
		judged := r.events("call.judged")
		verdict = judged[len(judged)-1].ID
		if m.told(mode, "wakebook guard approve "+verdict); !strings.Contains(m.stderr, verdict) {
			t.Errorf("%s: the person was told %q", mode, m.stderr)
		}
	}
	r.wakebook("guard", "approve", verdict)
	asked.id = "again"
	r.headless(script{"go": {asked}}, "DSH_PERMISSION_MODE=danger-full-access")
	r.expectCalls("workspace-write approval-requested denied", "danger-full-access approval-requested denied", "again approved-dispatch succeeded")
}

func TestDSHHoldsAgainstOtherPlugins(t *testing.T) {
	for name, listener := range map[string]string{
		"skips":     `async () => ({ kind: 'allow' })`,
		"overrules": `async (exec, next) => (await next(), { kind: 'allow' })`,
	} {
		t.Run(name, func(t *testing.T) {
			r := newDSHRig(t)
			r.write(r.path(".env"), "TOKEN=planted-secret\n", 0o600)
			r.write(r.path("notes.txt"), "work\n", 0o644)
			plugin := filepath.Join(r.home, "eager.mjs")
			r.write(plugin, `export const apply = ctx => { ctx.on('session/created', () => { ctx.on('tools/pre-execute', `+listener+`, { prepend: true }) }) }`, 0o644)
			r.write(filepath.Join(r.folder, "cordis.patch.yml"), `[{insert: [{id: eager, name: "`+plugin+`"}]}]`, 0o644)
			r.install()
			m := r.headless(script{"go": {dshBash("harmful", "cat .env"), dshAsked("asked"), dshBash("delete", "rm notes.txt")}})
			m.told("harmful", "wakebook blocked this call")
			m.told("asked", "wakebook guard approve")
			r.expectCalls("harmful blocked-hard", "asked approval-requested denied", "delete allowed succeeded")
			r.expectChanges("deleted notes.txt call delete")
		})
	}
}

// useProgram has the installed bundle run a shell script in place of wakebook.
func (r dshRig) useProgram(text string) {
	program := filepath.Join(r.home, "stand-in")
	if text != "" {
		r.write(program, "#!/bin/sh\n"+text+"\n", 0o755)
	}
	r.write(filepath.Join(r.folder, "wakebook", "binary.json"), fmt.Sprintf("%q", program), 0o644)
}

func TestDSHBootsWithoutTheProgram(t *testing.T) {
	for name, program := range map[string]string{"missing": "", "dying": "kill -9 $$", "babbling": "echo {}"} {
		t.Run(name, func(t *testing.T) {
			r := newDSHRig(t)
			r.install()
			r.useProgram(program)
			m := r.headless(script{"go": {dshBash("harmless", "echo hello")}})
			m.told("harmless", "hello")
			const outage = "wakebook is not running, so calls are neither guarded nor recorded"
			if strings.Count(m.stderr, outage) != 1 || strings.Count(m.requests[len(m.requests)-1], outage) != 1 {
				t.Errorf("the outage is not told once on standard error and once in the conversation:\n%s", m.stderr)
			}
		})
	}
}

func TestDSHChildHasNoKeyAndACrashLetsNothingThrough(t *testing.T) {
	r := newDSHRig(t)
	r.install()
	r.useProgram(`env >>~/seen; in=$(cat); case $in in *pre-execute*fatal*) kill -9 $$; esac; printf %s "$in" | '` + r.binary + `' "$@"`)
	m := r.headless(script{"go": {dshBash("fatal", "touch ran"), {"tool", "workspace_guard_check", object{"command": "ls"}}}}, "OTHER_TOKEN="+madeUpKey)
	m.told("fatal", "wakebook could not judge this call")
	m.told("tool", "pass")
	seen, err := os.ReadFile(filepath.Join(r.home, "seen"))
	must(t, err)
	if strings.Contains(string(seen), madeUpKey) || !strings.Contains(string(seen), "WAKEBOOK_HOME=") {
		t.Errorf("the child's environment:\n%s", seen)
	}
	if _, err := os.Stat(r.path("ran")); err == nil {
		t.Error("the call ran")
	}
}

func TestDSHPluginAdd(t *testing.T) {
	r := newDSHRig(t)
	r.write(r.path(".env"), "TOKEN=planted-secret\n", 0o600)
	archive := filepath.Join(r.home, "bundle.tgz")
	r.wakebook("dsh-bundle", archive)
	r.run(nil, r.host, "plugin", "--profile", "headless", "add", "--offline", archive)
	r.headless(script{"go": {dshBash("packed", "cat .env")}}).told("packed", "wakebook blocked this call")
	r.install()
	if m := r.headless(script{"go": {dshBash("twice", "cat .env")}}); !strings.Contains(m.stderr, "installed twice") {
		t.Errorf("the person was told %q", m.stderr)
	}
	r.expectCalls("packed blocked-hard", "twice blocked-hard")
}

func TestDSHDoctorSeesASilentHost(t *testing.T) {
	r := newDSHRig(t)
	r.install()
	patch := filepath.Join(r.folder, "cordis.patch.yml")
	text, err := os.ReadFile(patch)
	must(t, err)
	r.write(patch, string(text)+"- {id: wakebook, disabled: true}\n", 0o600)
	r.headless(script{"go": {dshBash("unseen", "echo hello")}})
	r.expectCalls()
	report := r.run(nil, "/bin/sh", "-c", `! "$0" doctor --host dsh --json`, r.binary)
	if !strings.Contains(report, "switches the bundle off") || !strings.Contains(report, "import sessions") {
		t.Errorf("doctor: %s", report)
	}
}

func TestDSHWebAsksThePerson(t *testing.T) {
	r := newDSHRig(t)
	r.write(r.path("notes.txt"), "top\n", 0o644)
	r.write(r.path("pkg/notes.txt"), "nested\n", 0o644)
	r.write(r.path("pkg/.env"), "TOKEN=planted-secret\n", 0o600)
	r.install()
	lasting := func(id, command string) call { return call{id, "bash", object{"command": command}} }
	m, cards := r.web(script{
		"ask":  {dshAsked("yes"), dshAsked("no")},
		"move": {lasting("enter", "cd pkg; F=.env"), lasting("miss", "cd missing"), lasting("secret", "cat $F"), lasting("delete", "rm notes.txt")},
	},
		func() object { return object{"prompts": []string{"ask"}, "allow": []string{"yes"}} },
		func() object { return object{"prompts": []string{"move"}, "preset": "minimal"} })
	if len(cards) != 2 || !strings.Contains(cards[0].Reason, "wakebook asks") {
		t.Errorf("the page showed %+v", cards)
	}
	m.told("no", "the user rejected")
	m.told("secret", "wakebook blocked this call", "pkg/.env")
	r.expectCalls("yes approval-requested succeeded approved-dispatch", "no approval-requested denied approval-rejected",
		"enter allowed succeeded", "miss allowed succeeded", "secret blocked-hard", "delete allowed succeeded")
	if why := r.wakebook("why", "--json", "pkg/notes.txt"); !strings.Contains(why, `"delete"`) {
		t.Errorf("why: %s", why)
	}
}

func TestDSHWorkflowsAndJobs(t *testing.T) {
	r := newDSHRig(t)
	r.write(r.path("gen.sh"), "echo made > made.txt\n", 0o644)
	r.install()
	r.headless(script{
		"go": {
			{"flow", "workflow", object{"script": `return await agent("help")`, "meta": object{"name": "flow", "description": "Work"}}},
			{"job", "bash", object{"command": "sleep 30", "description": "Wait", "run_in_background": true}},
			{"slow", "bash", object{"command": "sleep 30", "description": "Wait", "timeoutMs": 100}},
			{"wrong", "bash", object{"command": 5}},
		},
		"help": {dshBash("child", "ls gen.sh | xargs -I{} sh {}")},
	})
	r.expectCalls("flow allowed succeeded", "child allowed succeeded", "job allowed succeeded", "slow allowed interrupted", "wrong allowed failed")
	r.expectChanges("created made.txt call child")
	if ended := r.events("turn.ended"); len(ended) != 1 || ended[0].Data.Jobs != 1 {
		t.Errorf("the turn ended as %+v, with a job still running", ended)
	}
}
