package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// A logSet is a folder of generated session logs, a third in each host's format, with what is known to be in it.
type logSet struct {
	dir                    string
	files, sessions        []string
	lines, calls, receipts int
	bytes                  int64

	random  *rand.Rand
	outputs []string // as JSON strings
	out     *bufio.Writer
	now     time.Time
}

// newLogSet makes an empty set whose tool outputs are source text of up to maxOutput bytes, most of them short.
func (b *bench) newLogSet(maxOutput int) *logSet {
	s := &logSet{dir: folder(b.scratch, "logs"), random: rand.New(rand.NewPCG(6, 1)), now: time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)}
	for range 512 {
		var text strings.Builder
		for size := maxOutput >> s.random.IntN(9); text.Len() < size; {
			n := s.random.IntN(1e4)
			fmt.Fprintf(&text, "\tif err := table.Add(\"row %d\", values[%d]); err != nil {\n\t\treturn fmt.Errorf(\"add: %%w\", err)\n\t}\n", n, n%7)
		}
		s.outputs = append(s.outputs, quoted(text.String()))
	}
	return s
}

func quoted(text string) string {
	encoded, err := json.Marshal(text)
	must(err)
	return string(encoded)
}

func (s *logSet) line(format string, args ...any) {
	n, err := fmt.Fprintf(s.out, format+"\n", args...)
	must(err)
	s.lines, s.bytes = s.lines+1, s.bytes+int64(n)
}

func (s *logSet) tick() string {
	s.now = s.now.Add(time.Duration(20+s.random.IntN(2000)) * time.Millisecond)
	return s.now.Format("2006-01-02T15:04:05.000Z")
}

// next returns a command and its output, as JSON strings.
func (s *logSet) next() (command, output string) {
	forms := [...]string{
		"go test ./pkg%d/... 2>&1 | tail -40", "sed -n 1,120p src/file%d.go", "rg -n 'func Handle%d' src", "git diff --stat HEAD~%d",
		"mkdir -p build && cp src/file%d.go build/", "ls -la src/dir%d", "cat > notes/%d.md <<'EOF'\nA note.\nEOF",
	}
	s.calls++
	return quoted(fmt.Sprintf(forms[s.random.IntN(len(forms))], s.random.IntN(500))), s.outputs[s.random.IntN(len(s.outputs))]
}

// add writes one session's log. Each has two receipts.
func (s *logSet) add(calls int) {
	n := len(s.files)
	id, cwd := fmt.Sprintf("%08x-5e55-4000-8000-%012d", s.random.Uint32(), n), fmt.Sprint("/projects/p", n%20)
	f, err := os.Create(filepath.Join(s.dir, id+".jsonl"))
	must(err)
	s.out, s.files, s.sessions, s.receipts = bufio.NewWriterSize(f, 1<<20), append(s.files, f.Name()), append(s.sessions, id), s.receipts+2
	[...]func(string, string, int){s.claude, s.codex, s.dsh}[n%3](id, cwd, calls)
	must(s.out.Flush())
	must(f.Close())
}

func (s *logSet) claude(id, cwd string, calls int) {
	frame := func() string {
		return fmt.Sprintf(`"parentUuid":"%032x","isSidechain":false,"uuid":"%032x","timestamp":%q,"userType":"external","cwd":%q,"sessionId":%q,"version":"2.1.358","gitBranch":"main"`,
			s.lines, s.lines+1, s.tick(), cwd, id)
	}
	s.line(`{"attachment":{"type":"instructions","files":[{"path":"/me/.claude/CLAUDE.md","type":"User","content":"Be brief."},{"path":"%s/CLAUDE.md","type":"Project","content":"Test."}]},"type":"attachment",%s}`, cwd, frame())
	for i := range calls {
		command, output := s.next()
		s.line(`{"message":{"id":"msg_%d","role":"assistant","model":"m","content":[{"type":"tool_use","id":"toolu_%[1]d","name":"Bash","input":{"command":%s,"description":"A step"}}],`+
			`"stop_reason":"tool_use","usage":{"input_tokens":10,"cache_read_input_tokens":9000,"output_tokens":50}},"type":"assistant",%s}`, i, command, frame())
		s.line(`{"type":"user","message":{"role":"user","content":[{"tool_use_id":"toolu_%d","type":"tool_result","content":%s,"is_error":false}]},`+
			`"toolUseResult":{"stdout":%[2]s,"stderr":"","interrupted":false},%s}`, i, output, frame())
	}
}

func (s *logSet) codex(id, cwd string, calls int) {
	first := s.lines
	record := func(kind, payload string, args ...any) {
		s.line(`{"timestamp":%q,"ordinal":%d,"type":%q,"payload":%s}`, s.tick(), s.lines-first, kind, fmt.Sprintf(payload, args...))
	}
	record("session_meta", `{"id":%q,"cwd":%q,"cli_version":"0.177.4","history_mode":"paginated"}`, id, cwd)
	record("world_state", `{"full":true,"state":{"agents_md":{"directory":%q,"text":"Be brief.\n\n--- project-doc ---\n\nTest."}}}`, cwd)
	for i := range calls {
		command, output := s.next()
		record("response_item", `{"type":"function_call","name":"exec_command","arguments":%s,"call_id":"call_%d"}`, quoted(`{"cmd":`+command+`}`), i)
		record("event_msg", `{"type":"item_completed","item":{"type":"CommandExecution","id":"call_%d","command":["/bin/bash","-lc",%s],"cwd":"file://%s","status":"completed","aggregated_output":%s,"exit_code":0}}`,
			i, command, cwd, output)
		record("response_item", `{"type":"function_call_output","call_id":"call_%d","output":"Process exited with code 0\nOutput:\n%s}`, i, output[1:])
		record("event_msg", `{"type":"token_count","info":{"total_token_usage":{"input_tokens":10,"cached_input_tokens":9000,"output_tokens":50},"model_context_window":258400}}`)
	}
}

func (s *logSet) dsh(id, cwd string, calls int) {
	s.line(`{"type":"session","version":0,"id":%q,"createdAt":%d,"cwd":%q,"delegationDepth":0}`, id, s.now.UnixMilli(), cwd)
	first := s.lines
	record := func(kind, data string, args ...any) {
		s.tick()
		s.line(`{"type":%q,"seq":%d,"time":%d,"data":%s}`, kind, s.lines-first, s.now.UnixMilli(), fmt.Sprintf(data, args...))
	}
	record("user/message", `{"content":[{"type":"text","text":"Test."}],"source":{"kind":"agent-instructions","baseline":true,"changes":[`+
		`{"action":"set","scope":".\u0000AGENTS.md","path":"AGENTS.md","digest":"%040x"},{"action":"set","scope":".\u0000CLAUDE.md","path":"CLAUDE.md","digest":"%040x"}]}}`, 1, 2)
	for i := range calls {
		command, output := s.next()
		record("step/start", `{"turn":1,"step":%d}`, i)
		record("tool/call", `{"turn":1,"step":%d,"callId":"call_%[1]d","name":"bash","arguments":%s}`, i, quoted(`{"command":`+command+`,"description":"A step"}`))
		record("tool/result", `{"turn":1,"step":%d,"message":{"source":{"kind":"tool","callId":"call_%[1]d"},"content":[{"type":"tool-result","content":[{"type":"text","text":%s}],"isError":false}]}}`, i, output)
		record("step/end", `{"turn":1,"step":%d}`, i)
	}
}

// importLogs fails unless all of the set is added.
func (s store) importLogs(run runner, logs *logSet) {
	type counts struct{ Sessions, Calls, Receipts, Duplicates, Malformed int }
	got, want := decode[counts](run(s.call("import", "sessions", "--json", logs.dir))), counts{Sessions: len(logs.files), Calls: logs.calls, Receipts: logs.receipts}
	expect(got == want, "import sessions reported %+v, want %+v", got, want)
}
