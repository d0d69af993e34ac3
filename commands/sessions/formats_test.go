package sessions

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"wakebook/events"
	"wakebook/receipts/claudecode"
	"wakebook/receipts/codex"
	"wakebook/receipts/dsh"
	"wakebook/receipts/transcript"
)

const claudeLog = `{"type":"queue-operation","sessionId":"s"}
{"type":"attachment","sessionId":"s","cwd":"/no/p","timestamp":"2025-01-01T00:00:00Z","attachment":{"type":"instructions","files":[{"path":"/no/p/CLAUDE.md","type":"Project","content":"x"}]}}
{"type":"assistant","sessionId":"s","message":{"content":[{"type":"tool_use","id":"a","name":"Bash","input":{"command":"echo \"a\""}},{"type":"tool_use","id":"b","name":"Read","input":{"file_path":"f"}}]}}
{"type":"user","sessionId":"s","toolDenialKind":"user-rejected","permissionDecision":{"decision":"reject","source":"config"},"message":{"content":[{"type":"tool_result","tool_use_id":"b","is_error":true}]}}
{"type":"user","sessionId":"s","toolUseResult":{"interrupted":true},"message":{"content":[{"type":"tool_result","tool_use_id":"a"}]}}
{"type":"system","sessionId":"s","subtype":"compact_boundary"}
{"type":"attachment","sessionId":"s","attachment":{"type":"nested_memory","content":{"path":"/no/p/a/CLAUDE.md","content":"y"}}}
{"type":"attachment","sessionId":"s","attachment":{"type":"hook_additional_context","content":["Read AGENTS.md first","/review and read docs/AGENTS.md closely","/no/p/AGENTS.md.bak","Contents of /no/p/b/AGENTS.md:\n\nz"]}}
{"type":"attachment","sessionId":"s","attachment":{"type":"instructions","changed":true,"files":[{"path":"/no/p/CLAUDE.md","content":"w"}]}}
`

const codexLog = `{"type":"session_meta","payload":{"id":"child","session_id":"s","cwd":"/no/p","timestamp":"2025-01-01T00:00:00Z"}}
{"type":"response_item","payload":{"type":"message","role":"user","content":[{"text":"# AGENTS.md instructions for /no/p\n\n<INSTRUCTIONS>\nx\n</INSTRUCTIONS>"}]}}
{"type":"response_item","payload":{"type":"custom_tool_call","call_id":"script","name":"exec","input":"await tools.x()"}}
{"type":"event_msg","payload":{"type":"item_completed","item":{"type":"CommandExecution","id":"exec-1","command":["/bin/bash","-lc","false"],"cwd":"file:///no/p/a%20b","exit_code":1}}}
{"type":"event_msg","payload":{"type":"item_completed","item":{"type":"FileChange","id":"exec-2","status":"completed","changes":{"/no/p/f":{"type":"delete","content":"x"}}}}}
{"type":"event_msg","payload":{"type":"item_completed","item":{"type":"McpToolCall","id":"exec-3","server":"m","tool":"t","status":"failed"}}}
{"type":"response_item","payload":{"type":"custom_tool_call_output","call_id":"script","output":[{"text":"Script completed"}]}}
{"type":"response_item","payload":{"type":"function_call","call_id":"slow","name":"exec_command","arguments":"{\"cmd\":\"sleep 9\"}"}}
{"type":"response_item","payload":{"type":"function_call_output","call_id":"slow","output":"Process running with session ID 1\nOutput:\nExit code: 7"}}
{"type":"event_msg","payload":{"type":"item_completed","item":{"type":"CommandExecution","id":"slow","exit_code":0}}}
{"type":"response_item","payload":{"type":"function_call","call_id":"old","name":"shell","arguments":"{\"command\":[\"ls\",\"a b\"]}"}}
{"type":"response_item","payload":{"type":"function_call_output","call_id":"old","output":"Command blocked by PreToolUse hook: no"}}
{"type":"compacted","payload":{}}
`

const dshLog = `{"type":"session","version":0,"id":"s","cwd":"/no/p","createdAt":1735689600000}
{"type":"approval/policy","seq":0,"data":{"policy":"never"}}
{"type":"text-chunks","seq0":1,"data":{}}
{"type":"tool/call","seq":2,"data":{"callId":"a","name":"run_code","arguments":"{\"code\":\"\"}"}}
{"type":"tool/code-dispatch-start","seq":3,"data":{"subCallId":"a:code:1","name":"bash","arguments":{"command":"sleep 9","workdir":"w"}}}
{"type":"tool/code-dispatch","seq":4,"data":{"subCallId":"a:code:1","content":[{"text":"\n[killed by signal: SIGTERM]"}]}}
{"type":"tool/result","seq":5,"data":{"message":{"source":{"callId":"a"},"content":[{"isError":true}]}}}
{"type":"tool/call","seq":6,"data":{"callId":"b","name":"bash","arguments":"{\"command\":"}}
{"type":"approval/asked","seq":7,"data":{"id":"q","callId":"b"}}
{"type":"approval/decided","seq":8,"data":{"id":"q","outcome":"rejected"}}
`

// recordsOf reads text as a log from a place, and describes each record.
func recordsOf(t *testing.T, path, text string, from events.LogPlace) (records []string, done transcript.Reading) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	log, err := transcript.Identify(path, Formats(claudecode.Host{}, codex.Host{}, dsh.Host{}))
	if err != nil {
		return nil, done
	}
	done, _ = log.Read(from, func(r *transcript.Record) bool { // only damaged compression fails
		words := []string{"start", r.Session, r.Subagent}
		switch {
		case r.Call != nil:
			words = []string{r.Call.ID, r.Call.Tool, r.Call.Command, r.Call.Dir, r.Call.Result.Outcome, r.Call.Result.RefusedBy}
		case r.Compacted != nil:
			words = []string{"compacted"}
		case r.Loads != nil:
			words = nil
			for _, load := range r.Loads {
				words = append(words, load.Action, load.Path, load.Evidence)
			}
		}
		records = append(records, strings.Join(strings.Fields(strings.Join(words, " ")), " "))
		return true
	})
	return records, done
}

func TestEachHostsLog(t *testing.T) {
	t.Setenv("CODEX_HOME", t.TempDir())
	path := filepath.Join(t.TempDir(), "log.jsonl")
	for text, want := range map[string][]string{
		claudeLog: {
			"start s", "set /no/p/CLAUDE.md reported", "b Read denied host", `a Bash echo "a" interrupted`, "compacted",
			"set /no/p/a/CLAUDE.md reported", "set /no/p/b/AGENTS.md inferred", "replace /no/p/CLAUDE.md reported",
		},
		codexLog: {
			"start s child", "set /no/p/AGENTS.md inferred", "exec-1 Bash false /no/p/a b failed",
			"exec-2 apply_patch *** Begin Patch *** Delete File: /no/p/f *** End Patch succeeded", "exec-3 mcp__m__t failed", "script exec ran",
			"slow Bash sleep 9 succeeded", "old Bash ls 'a b' denied hook", "compacted",
		},
		dshLog: {"start s", "a:code:1 bash sleep 9 w interrupted", "a run_code failed", "b bash denied host"},
	} {
		for _, form := range []string{text, "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n\r\n"), strings.TrimSpace(text)} {
			if got, done := recordsOf(t, path, form, events.LogPlace{}); !slices.Equal(got, want) || done.Malformed > 0 || done.Torn {
				t.Errorf("got %q, %+v\nwant %q", got, done, want)
			}
		}
		// Wherever a first reading ends, a second one from its place gives all that the first did not.
		for cut := 0; cut < len(text); cut += 7 {
			first, done := recordsOf(t, path, text[:cut], events.LogPlace{})
			second, end := recordsOf(t, path, text, done.Resume)
			for _, record := range want {
				if !slices.Contains(first, record) && !slices.Contains(second, record) {
					t.Fatalf("cut at %d, %q is in neither %q nor %q", cut, record, first, second)
				}
			}
			if done.Malformed > 0 || end.Records != len(want) {
				t.Fatalf("cut at %d: %+v, then %+v", cut, done, end)
			}
		}
	}
}

func TestALineOverTheLimitCostsOnlyItself(t *testing.T) {
	head, rest, _ := strings.Cut(dshLog, "\n")
	line := func(size int) string {
		return fmt.Sprintf("{\"type\":\"x\",\"data\":\"%s\"}\n", strings.Repeat("x", size))
	}
	text := head + "\n" + line(1<<20) + line(transcript.MaxLine) + `{"a":` + strings.Repeat("[", 1<<20) + "\n" + rest
	got, done := recordsOf(t, filepath.Join(t.TempDir(), "log.jsonl"), text, events.LogPlace{})
	if len(got) != 4 || done.Malformed != 2 || !strings.Contains(done.FirstBad.Error(), "line 3: the line is over the limit") {
		t.Errorf("got %q, %+v", got, done)
	}
}

func TestEscapesAcrossBuffers(t *testing.T) {
	head, _, _ := strings.Cut(dshLog, "\n")
	for shift := range 8 {
		command := strings.Repeat("x", shift) + strings.Repeat(`"\"\`+`\y`, 1<<16)
		line := `{"type":"tool/code-dispatch-start","data":{"subCallId":"a","name":"bash","arguments":{"command":` + strconv.Quote(command) + "}}}\n"
		got, done := recordsOf(t, filepath.Join(t.TempDir(), "log.jsonl"), head+"\n"+line, events.LogPlace{})
		if !slices.Equal(got, []string{"start s", "a bash " + command}) {
			t.Errorf("shifted by %d, the command was misread: %+v", shift, done)
		}
	}
}

func FuzzLog(f *testing.F) {
	for _, seed := range []string{claudeLog, codexLog, dshLog} {
		f.Add(seed)
	}
	f.Setenv("CODEX_HOME", f.TempDir())
	path := filepath.Join(f.TempDir(), "log.jsonl")
	f.Fuzz(func(t *testing.T, text string) {
		whole, done := recordsOf(t, path, text, events.LogPlace{})
		rest, again := recordsOf(t, path, text, done.Resume)
		// A resumed reading that needs earlier lines goes back to the start, once, and gives records again.
		if extra := len(rest) - len(whole); extra > 0 && slices.Equal(rest[extra:], whole) {
			rest = rest[:extra]
		}
		if again.Malformed != done.Malformed || len(rest) > len(whole)+1 {
			t.Errorf("%q and %+v from the start, but %q and %+v when resumed", whole, done, rest, again)
		}
	})
}
