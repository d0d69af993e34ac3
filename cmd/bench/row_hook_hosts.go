package main

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

func hostsRow(b *bench) []result {
	return []result{
		hostCall(b, "Claude Code", func(s *session, t *turn, fields object) {
			batch := object{"tool_calls": []object{{"tool_name": "Bash", "tool_input": fields["tool_input"], "tool_use_id": fields["tool_use_id"]}}}
			expectPass(t.time(s.hook(s.payload("PreToolUse", fields))))
			fields["tool_response"] = object{"stdout": "output\n"}
			expectPass(t.time(s.hook(s.payload("PostToolUse", fields))))
			expectPass(t.time(s.hook(s.payload("PostToolBatch", batch))))
		}),
		hostCall(b, "Codex", func(s *session, t *turn, fields object) {
			// Codex's hooks read the end of the transcript.
			const record = `{"timestamp":"2027-01-02T17:29:34.195Z","type":"%s","payload":%s}` + "\n"
			id := fields["tool_use_id"]
			text := strings.Repeat(fmt.Sprintf(record, "response_item", `{"type":"message","text":"`+strings.Repeat("word ", 200)+`"}`), 1000)
			write := func(kind, payload string) {
				text += fmt.Sprintf(record, kind, fmt.Sprintf(payload, id))
				must(os.WriteFile(filepath.Join(b.shared, sessionID+".jsonl"), []byte(text), 0o600))
			}
			write("response_item", `{"type":"function_call","name":"exec_command","arguments":"{}","call_id":%q}`)
			expectPass(t.time(s.codexHook(s.payload("PreToolUse", fields))))
			write("event_msg", `{"type":"item_completed","item":{"type":"CommandExecution","id":%q,"status":"completed","exit_code":0}}`)
			fields["tool_response"] = "output\n"
			expectPass(t.time(s.codexHook(s.payload("PostToolUse", fields))))
		}),
	}
}

// hostCall times all the hooks that a host fires for one read-only call.
func hostCall(b *bench, host string, fire func(s *session, t *turn, fields object)) result {
	s := b.newSession(b.newStore())
	times := b.race(65, side{program: wakebook, play: func(t *turn) { fire(s, t, s.newCall("Bash", s.reading(t.round))) }}, s.safetyNetReader())
	s.expectRecorded()
	ends := b.run(s.store.call("log", "--json", "--type", "call.finished"))
	expect(strings.Count(ends, `"outcome":"succeeded"`) == len(s.calls), "not every call is recorded as succeeded: %s", ends)
	return timed("Time added to a read-only call under "+host, beside(safetyNet), hookMemory, times)
}

// codexHook runs the hook through a shell, as Codex does.
func (s *session) codexHook(payload string) command {
	c := s.store.call("hook", "codex").in(s.tree.root).given(payload)
	if runtime.GOOS != "windows" {
		s.bench.programs["sh"] = "/bin/sh"
		c.program, c.args = "sh", append([]string{"-c", `"$0" "$@"`, s.bench.programs[wakebook]}, c.args...)
	}
	return c
}
