package clitest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const hookRead = `{"hook_event_name":"PreToolUse","session_id":"s","tool_use_id":"c","tool_name":"Bash","tool_input":{"command":"ls"}}`

// wantTold checks that a hook let the agent go on, and told the person why it recorded nothing.
func wantTold(t *testing.T, got result, why string) {
	t.Helper()
	reply := decode[object](t, got.stdout)
	message, _ := reply["systemMessage"].(string)
	if wantIn(t, message, "recording failed", why); got.code != 0 || len(reply) != 1 {
		t.Errorf("%+v", got)
	}
}

func TestCapturedPayloads(t *testing.T) {
	for name, want := range map[string]map[string]int{
		"session-hooks.jsonl": {"session.started": 1, "instruction.loaded": 4, "call.judged": 7, "call.finished": 7, "turn.ended": 1, "session.ended": 1},
		"more-hooks.jsonl":    {"session.started": 4, "call.judged": 11, "subagent.started": 1, "subagent.ended": 1, "session.compacted": 1},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			payloads, err := os.ReadFile(filepath.Join("..", "..", "..", "testdata", "hosts", "claude-code", name))
			must(t, err)
			for payload := range strings.Lines(strings.ReplaceAll(string(payloads), "/home/dev/proj", filepath.ToSlash(r.workspace))) {
				if got := r.feed(payload, "hook", "claude-code"); got != (result{}) {
					t.Errorf("the hook said %+v to %.400s", got, payload)
				}
			}
			got := map[string]int{}
			for _, e := range r.log() {
				got[e.Type]++
			}
			for kind, count := range want {
				if got[kind] != count {
					t.Errorf("%d of %s, want %d", got[kind], kind, count)
				}
			}
			r.run("verify")
		})
	}
}

func TestTheHookNeverApproves(t *testing.T) {
	a := startedAgent(t, "theirs/file")
	for command, want := range map[string]string{"ls": "", "make": "", "rm -rf theirs": "ask", "rm -rf ~": "deny"} {
		if got := a.beginBash(command).answer; got.decision != want || want == "" && got != (answer{}) {
			t.Errorf("%s: %+v, want %q", command, got, want)
		}
	}
	if got := a.hook("PermissionRequest", object{"tool_name": "Bash"}); got != (answer{}) {
		t.Errorf("a permission request got %+v", got)
	}
}

func TestBadPayloads(t *testing.T) {
	r := newRig(t)
	bad := [][2]string{
		{"", "empty"}, {" \n", "empty"}, {hookRead[:40], "not valid JSON"}, {hookRead + hookRead, "not valid JSON"}, {"\x00\xff", "not valid JSON"},
		{"[]", "not a JSON object"}, {"{}", "no hook_event_name"}, {`{"hook_event_name":"PreToolUse"}`, "no tool_name"},
		{`{"hook_event_name":"Stop"}`, "no session_id"}, {strings.Repeat("[", 1<<20), "nested"},
		{`{"prompt":"` + strings.Repeat("x", 64<<20) + `"}`, "64 MiB"},
	}
	for _, c := range bad {
		wantTold(t, r.feed(c[0], "hook", "claude-code"), c[1])
	}
	if got := len(r.log("--type", "recording.failed")); got != len(bad) {
		t.Errorf("%d failures are recorded, want %d", got, len(bad))
	}
	for _, odd := range []string{
		"\xef\xbb\xbf" + hookRead, `{"hook_event_name":"OfALaterVersion","session_id":"s"}`,
		strings.Replace(hookRead, `"s"`, `"`+strings.Repeat("s", 2<<20)+`"`, 1),
	} {
		if got := r.feed(odd, "hook", "claude-code"); got != (result{}) {
			t.Errorf("the hook said %.300v to %.100s", got, odd)
		}
	}
	r.run("verify")
}

func TestACallPastTheLimitsDoesNotRunUnasked(t *testing.T) {
	r := newRig(t)
	const call = `{"session_id":"s","hook_event_name":"PreToolUse","tool_name":"apply_patch","tool_input":`
	wantIn(t, r.feed(call+`{"command":"`+strings.Repeat("x", 64<<20)+`"}}`, "hook", "codex").stdout, `"permissionDecision":"deny"`, "64 MiB")
	deep := call + strings.Repeat("[", 20_000)
	wantIn(t, r.feed(deep, "hook", "claude-code").stdout, `"permissionDecision":"ask"`)
	wantTold(t, r.feed(strings.Replace(deep, "PreToolUse", "PostToolUse", 1), "hook", "codex"), "nested")
}

func TestAPayloadThatNeverEnds(t *testing.T) {
	r := newRig(t)
	in, host, err := os.Pipe()
	must(t, err)
	defer in.Close()
	defer host.Close()
	_, err = host.WriteString(hookRead[:40])
	must(t, err)
	cmd := r.command(binary, "hook", "claude-code")
	cmd.Stdin = in
	wantTold(t, r.finish(cmd), "no whole payload")
}

func TestAStoreOfANewerFormatIsNotTouched(t *testing.T) {
	a := startedAgent(t, "file")
	a.write(filepath.Join(a.store, "format"), "wakebook store format 99\n")
	store := a.tree(a.store)
	wantTold(t, a.feed(hookRead, "hook", "claude-code"), "format 99")
	if got := a.beginBash("rm -rf ~"); got.decision != "deny" {
		t.Errorf("the guard said %+v", got.answer)
	}
	for _, verb := range [][]string{{"snapshot"}, {"restore", "latest", "--confirm"}, {"run", "--", binary, "--version"}} {
		wantIn(t, a.exits(1, verb...).stderr, "newer wakebook")
	}
	a.wantTree(a.store, store)
}
