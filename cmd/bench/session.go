package main

import (
	"encoding/json"
	"fmt"
	"path"
	"path/filepath"
	"strings"
)

type object = map[string]any

// A session plays Claude Code in the tree. Its commands are only ever text in a payload.
type session struct {
	bench *bench
	tree  *tree
	store store
	calls []string // the IDs of those made for wakebook
}

const sessionID = "6f1d3c52-8a47-4be0-9c15-27e4d0b9a863"

// newSession takes a point of the tree and starts a session, which is where a hook usually finds itself.
func (b *bench) newSession(s store) *session {
	se := &session{bench: b, tree: b.tree(), store: s}
	s.point(b.run, se.tree)
	b.run(se.hook(se.payload("SessionStart", object{"source": "startup"})))
	return se
}

func (s *session) payload(event string, fields object) string {
	fields["hook_event_name"], fields["session_id"], fields["cwd"] = event, sessionID, s.tree.root
	fields["permission_mode"], fields["transcript_path"] = "acceptEdits", filepath.Join(s.bench.shared, sessionID+".jsonl")
	text, err := json.Marshal(fields)
	must(err)
	return string(text)
}

func (s *session) hook(payload string) command {
	c := s.store.call("hook", "claude-code").in(s.tree.root).given(payload)
	c.env = append(c.env, "CLAUDE_PROJECT_DIR="+s.tree.root)
	return c
}

// newCall returns the fields of a tool call that expectRecorded will look for.
func (s *session) newCall(tool string, input object) object {
	s.calls = append(s.calls, fmt.Sprintf("toolu_%06d", len(s.calls)))
	return object{"tool_name": tool, "tool_input": input, "tool_use_id": s.calls[len(s.calls)-1]}
}

// reading returns the nth of a series of shell commands that only read.
func (s *session) reading(n int) object {
	forms := []string{
		"git status --short",
		"ls -la DIR",
		"cat FILE",
		"sed -n '20,80p' FILE",
		`grep -rn "func New" DIR --include='*.go' | head -30`,
		"git log --oneline -15 -- FILE",
		"find DIR -name '*_test.go' -type f | sort | wc -l",
		"cd DIR && ls && wc -l *.go | sort -n | tail -5",
		"git diff HEAD~1 --stat && git branch --show-current",
		"rg -n 'return nil, err' DIR 2>/dev/null | cut -d: -f1 | uniq -c",
		`for f in DIR/*.go; do echo "== $f"; head -3 "$f"; done`,
		`test -f FILE && echo "lines: $(wc -l < FILE)" || echo missing`,
		"awk '/^func /{n++} END{print n}' FILE",
	}
	file := s.tree.source(n)
	text := strings.NewReplacer("FILE", file, "DIR", path.Dir(file)).Replace(forms[n%len(forms)])
	return object{"command": text, "description": "Look at the code"}
}

func (s *session) readingHook(n int) command {
	return s.hook(s.payload("PreToolUse", s.newCall("Bash", s.reading(n))))
}

// expectPass fails if a hook answered, which it does only to stop a call or to report trouble.
func expectPass(answer string) { expect(answer == "", "the hook answered %s", answer) }

// reader is wakebook judging and recording a read-only call.
func (s *session) reader(label string) side {
	return side{wakebook, label, func(t *turn) { expectPass(t.time(s.readingHook(t.round))) }}
}

// safetyNetReader is cc-safety-net judging the same calls.
func (s *session) safetyNetReader() side {
	hook := func(input object) command {
		payload := s.payload("PreToolUse", object{"tool_name": "Bash", "tool_input": input, "tool_use_id": "toolu_peer"})
		return call(safetyNet, "hook", "--coding-cli").in(s.tree.root).given(payload)
	}
	return side{program: safetyNet, play: func(t *turn) {
		if t.round == 0 { // silence proves little unless it can also refuse
			answer := s.bench.run(hook(object{"command": "git reset --hard"}))
			expect(strings.Contains(answer, `"deny"`), "cc-safety-net is not judging: it answered %q to a hard reset", answer)
		}
		expectPass(t.time(hook(s.reading(t.round))))
	}}
}

type loggedEvent struct {
	Call string
	Data struct {
		Decision string
		Entries  []struct{ Path, Op, Attribution, Call string }
	}
}

func (s *session) log(eventType string) []loggedEvent {
	return decodeLines[loggedEvent](s.bench.run(s.store.call("log", "--json", "--session", sessionID, "--type", eventType)))
}

// expectRecorded fails unless the journal holds each call once, as allowed.
func (s *session) expectRecorded() {
	got, want := map[string]int{}, map[string]int{}
	for _, id := range s.calls {
		want[id+" allowed"] = 1
	}
	for _, e := range s.log("call.judged") {
		got[e.Call+" "+e.Data.Decision]++
	}
	expectSame("calls in the journal", got, want)
}
