package codex

import (
	"bytes"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

// FuzzTail holds that whatever a transcript's end has, a later whole record decides how a call ended.
func FuzzTail(f *testing.F) {
	const failed = `{"timestamp":"2026-09-06T08:00:00Z","payload":{"type":"item_completed","item":{"id":"c1","status":"failed","exit_code":7}}}` + "\n"
	f.Add([]byte(`ed"}` + "\n" + `{"timestamp":"x","payload":{"type":"function_call_output","call_id":"c1","output":"Process exited with code 1"}}` + "\n"))
	f.Add([]byte(`{"timestamp":"x","payload":{"type":"item_completed","item":{"id":"c1","status":"completed"}}}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		recent := &tail{text: text, read: true}
		for _, id := range []string{"c1", scriptedPrefix + "1"} {
			recent.launch(id)
			if _, over := recent.fate(id, shellTool, time.Time{}); over && !bytes.Contains(text, []byte(`{"timestamp"`)) {
				t.Errorf("%s ended, with no record", id)
			}
		}
		recent.text = append(bytes.Clone(text), "\n"+failed...)
		if end, over := recent.fate("c1", shellTool, time.Time{}); !over || end.ExitCode == nil || *end.ExitCode != 7 {
			t.Errorf("got %+v", end)
		}
	})
}

// FuzzPayload holds that a payload gives a report or an error, and that a command reaches the guard as it was sent.
func FuzzPayload(f *testing.F) {
	f.Add(`{"hook_event_name":"PostToolUse","session_id":"s","tool_name":"apply_patch","tool_input":{"command":"*** Begin Patch\n*** Delete File: a"}}`, "ls")
	f.Add(`{"hook_event_name":"SessionStart","source":"resume"}`, "rm \"a\"\n")
	none := func(string) string { return "" }
	f.Fuzz(func(t *testing.T, payload, command string) {
		if gjson.Valid(payload) && !bytes.Contains([]byte(payload), []byte("transcript_path")) {
			if report, err := (Host{}).Parse(gjson.Parse(payload), none); (report == nil) == (err == nil) {
				t.Errorf("got %+v and %v", report, err)
			}
		}
		quoted := string(gjson.AppendJSONString(nil, command))
		report, err := Host{}.Parse(gjson.Parse(`{"hook_event_name":"PreToolUse","session_id":"s","tool_use_id":"c","tool_name":"Bash","tool_input":{"command":`+quoted+`}}`), none)
		if want := gjson.Parse(quoted).Str; err == nil && report.Starting.Command != want {
			t.Errorf("%q became %q", want, report.Starting.Command)
		}
	})
}
