package codex

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"wakebook/events"
	"wakebook/receipts"
)

func hookSamples(t testing.TB) (payloads [][]byte) {
	for _, name := range []string{"session-hooks.jsonl", "more-hooks.jsonl"} {
		text, err := os.ReadFile(filepath.Join("..", "..", "testdata", "hosts", "codex", name))
		if err != nil {
			t.Fatal(err)
		}
		payloads = slices.AppendSeq(payloads, bytes.Lines(text))
	}
	return payloads
}

func hookParse(payload []byte) (*receipts.Report, error) {
	return Host{}.Parse(gjson.ParseBytes(payload), func(string) string { return filepath.FromSlash("/absent") })
}

func TestCapturedPayloads(t *testing.T) {
	var calls []string
	for _, payload := range hookSamples(t) {
		r, err := hookParse(payload)
		if err != nil || r.Fact == nil && r.Starting == nil && r.Ended == nil && r.Event != "PreCompact" {
			t.Fatalf("%s gave %+v, %v", payload, r, err)
		}
		if c := r.Starting; c != nil {
			calls = append(calls, fmt.Sprintf("%s %s %t %s", c.ID, c.Kind, c.Again, r.Cwd))
		}
		if r.Ended != nil && r.Ended[0].Tool == shellTool && r.Ended[0].Outcome != events.Ran {
			t.Errorf("with no transcript, %s ended as %s", payload, r.Ended[0].Outcome)
		}
	}
	for _, want := range []string{
		"call_009 " + usualShell() + " false /home/dev/proj/sub", "call_012 patch false /home/dev/proj", "call_009 patch true /home/dev/proj",
		"call_013 read false /home/dev/proj", "call_014 other false /home/dev/proj", "call_031 inert false /home/dev/proj",
	} {
		if !slices.Contains(calls, want) {
			t.Errorf("no %q in %q", want, calls)
		}
	}
}

func TestQuestionIsARefusal(t *testing.T) {
	id := events.NewID()
	reply := gjson.ParseBytes(Host{}.Reply(nil, receipts.Answer{Ruling: receipts.Ask, Reason: "why", Verdict: id})).Get("hookSpecificOutput")
	if reply.Get("permissionDecision").Str != "deny" || !strings.Contains(reply.Get("permissionDecisionReason").Str, "guard approve "+id.String()) {
		t.Errorf("the answer is %s", reply.Raw)
	}
	if passed := (Host{}).Reply(nil, receipts.Answer{}); passed != nil {
		t.Errorf("a pass is %s", passed)
	}
}

func tailOf(payloads ...string) *tail {
	t := &tail{read: true}
	for _, payload := range payloads {
		t.text = fmt.Appendf(t.text, `{"timestamp":"2027-01-02T00:00:01Z","payload":%s}`+"\n", payload)
	}
	return t
}

func TestShellAndTerminalComeFromTheTranscript(t *testing.T) {
	direct := func(arguments string) string {
		return fmt.Sprintf(`{"type":"function_call","arguments":%q,"call_id":"c"}`, arguments)
	}
	script := func(code string) string {
		return fmt.Sprintf(`{"type":"custom_tool_call","name":"exec","input":%q}`, code)
	}
	for _, c := range []struct{ id, record, want string }{
		{"c", direct(`{"cmd":"x"}`), " false"},
		{"c", direct(`{"shell":"C:\\Tools\\PWSH.exe","tty":true}`), "pwsh true"},
		{"other", direct(`{"shell":"cmd"}`), " true"},
		{"exec-1", script(`tools.exec_command({cmd: "x", shell: 'cmd.exe'})`), "cmd false"},
		{"exec-1", script(`tools.exec_command({"shell" : "pwsh", tty: true})`), "pwsh true"},
		{"exec-1", script(`/* shell: "cmd" */ tools.exec_command({cmd: "echo \" shell: 'pwsh'"}) // shell: "cmd"`), " false"},
		{"exec-1", script(`tools.exec_command({shell: "pwsh"}); tools.exec_command({})`), " false"},
		{"exec-1", script(`const o = {shell: "pwsh"}; tools.exec_command({cmd: c}); f({shell: "pwsh"})`), " false"},
		{"exec-1", script(`tools.exec_command({cmd: c, env: {shell: "pwsh"}})`), " false"},
		{"exec-1", script(`tools.exec_command({shell: "pwsh" && "bash"})`), " false"},
		{"exec-1", script(`tools.exec_command({shell: "pwsh", shell})`), " false"},
		{"exec-1", script(`tools.exec_command({shell: "pwsh", ...rest})`), " false"},
		{"exec-1", script(`tools.exec_command({cmd: f(a, [b]), shell: "pwsh",})`), "pwsh false"},
	} {
		if shell, terminal := tailOf(c.record).launch(c.id); fmt.Sprint(shellKind(shell), " ", terminal) != c.want {
			t.Errorf("%s gave %q and %t, want %q", c.record, shell, terminal, c.want)
		}
	}
}

func TestAShellThatIsNotHereIsNotBelieved(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has both shells")
	}
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	if kind := launchedKind("pwsh"); kind != "" {
		t.Errorf("with no PowerShell, its command is read as %s", kind)
	}
	if err := os.WriteFile(filepath.Join(dir, "pwsh"), nil, 0o700); err != nil {
		t.Fatal(err)
	}
	for shell, want := range map[string]string{"cmd": "bash", "PWSH": "bash", "powershell": "pwsh", "/absent/pwsh.x": "pwsh", "pwsh": "pwsh"} {
		recent := tailOf(fmt.Sprintf(`{"type":"function_call","arguments":"{\"shell\":\"%s\"}","call_id":"c"}`, shell))
		payload := gjson.Parse(`{"tool_name":"Bash","tool_use_id":"c","tool_input":{"command":"x"}}`)
		if got := readCall(receipts.FieldsOf(payload), recent).Kind; got != want {
			t.Errorf("a command for %s is read as %s, want %s", shell, got, want)
		}
	}
}

func TestFateOfACallWithNoEvent(t *testing.T) {
	output := func(text string) string {
		return fmt.Sprintf(`{"type":"custom_tool_call_output","call_id":"c","output":%q}`, text)
	}
	const item = `{"type":"item_completed","item":{"id":"c","status":"completed"}}`
	since := time.Date(2027, 1, 2, 0, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		id      string
		records []string
		want    string
	}{
		{"c", nil, "open"},
		{"c", []string{output("verification failed")}, events.Failed},
		{"c", []string{output("Process running with session ID 1\nOutput:\n" + item)}, "running"},
		{"c", []string{output("Process running with session ID 1"), item}, events.Succeeded},
		{"exec-1", []string{output("Script failed")}, events.Failed},
		{"exec-1", []string{output("Script running with cell ID 1")}, "open"},
		{"exec-1", []string{output("Script completed"), `{"state":{"status":"Running"}}`}, "running"},
	} {
		end, over := tailOf(c.records...).fate(c.id, shellTool, since)
		if !over {
			end.Outcome = map[bool]string{false: "open", true: "running"}[end.Background]
		}
		if end.Outcome != c.want {
			t.Errorf("%s after %s is %s, want %s", c.id, c.records, end.Outcome, c.want)
		}
	}
	if _, over := tailOf(output("Script completed")).fate("exec-1", shellTool, since.Add(time.Minute)); over {
		t.Error("an earlier script's result ended the call")
	}
}

func TestInstructionsShareABudget(t *testing.T) {
	root := t.TempDir()
	for name, text := range map[string]string{
		"home/config.toml": "project_doc_max_bytes = 10\nproject_doc_fallback_filenames = ['TEAM.md']\n", "home/AGENTS.override.md": " \n",
		"home/AGENTS.md": "not counted in the budget", "AGENTS.md": "above the root", "p/.git": "", "p/AGENTS.md": "sixsix", "p/TEAM.md": "hidden",
		"p/a/TEAM.md": "sixsix", "p/a/b/AGENTS.md": "x", "p/a/b/c/AGENTS.md": "below",
	} {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var got []string
	for _, load := range Instructions(filepath.Join(root, "home"), filepath.Join(root, "p", "a", "b")) {
		got = append(got, fmt.Sprintf("%s %s %d", filepath.ToSlash(load.Path[len(root):]), load.Budget, load.Kept))
	}
	if want := []string{"/home/AGENTS.md  0", "/p/AGENTS.md  0", "/p/a/TEAM.md cut 4", "/p/a/b/AGENTS.md dropped 0"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzScriptedShell(f *testing.F) {
	f.Add("tools.exec_command({cmd: `a\\`b`, /* c */ shell: 'pwsh'}) // d")
	f.Fuzz(func(t *testing.T, script string) {
		if value := scriptedShell(script); value != "" && (!strings.Contains(script, value) || !strings.Contains(script, "shell")) {
			t.Errorf("%q is not in %q", value, script)
		}
	})
}
