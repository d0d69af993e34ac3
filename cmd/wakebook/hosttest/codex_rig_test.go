package hosttest

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
)

// A codexCall is one use of a tool. Its input is an object, or the text of a patch.
type codexCall struct {
	id, tool string
	input    any
}

func codexShell(id, command string) codexCall {
	return codexCall{id, "exec_command", object{"cmd": command}}
}

// A codexModel serves the Responses API from a script, and remembers what it was told.
type codexModel struct {
	calls    []codexCall
	codeMode bool // it calls tools from JavaScript

	mu      sync.Mutex
	results map[string]string // by call ID
	running json.Number       // the latest command that went on running, which is where write_stdin types
}

func (m *codexModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Input []struct {
			CallID string `json:"call_id"`
			Output json.RawMessage
		}
	}
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil || r.URL.Path != "/v1/responses" {
		http.NotFound(w, r)
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, item := range request.Input {
		if item.Output != nil {
			m.results[item.CallID] = string(item.Output)
		}
		if found := regexp.MustCompile(`(?:session ID |session_id\\*":)(\d+)`).FindSubmatch(item.Output); found != nil {
			m.running = json.Number(found[1])
		}
	}
	item := object{"type": "message", "role": "assistant", "id": "m", "content": []object{{"type": "output_text", "text": "Done."}}}
	if i := slices.IndexFunc(m.calls, func(c codexCall) bool { return m.results[c.id] == "" }); i >= 0 {
		item = m.item(m.calls[i])
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range []object{
		{"type": "response.created", "response": object{"id": "resp"}},
		{"type": "response.output_item.done", "item": item},
		{"type": "response.completed", "response": object{"id": "resp", "usage": object{"input_tokens": 10, "output_tokens": 5, "total_tokens": 15}}},
	} {
		fmt.Fprintf(w, "event: %s\ndata: %s\n\n", event["type"], toJSON(event))
	}
}

func (m *codexModel) item(c codexCall) object {
	if c.tool == "write_stdin" {
		c.input.(object)["session_id"] = m.running
	}
	input, _ := json.Marshal(c.input)
	item := object{"type": "function_call", "call_id": c.id, "name": c.tool, "arguments": string(input)}
	switch tool, served := strings.CutPrefix(c.tool, "mcp__wakebook__"); {
	case m.codeMode:
		return object{"type": "custom_tool_call", "call_id": c.id, "name": "exec", "input": fmt.Sprintf("text(await tools.%s(%s))", c.tool, input)}
	case c.tool == "apply_patch":
		return object{"type": "custom_tool_call", "call_id": c.id, "name": c.tool, "input": c.input}
	case served:
		item["namespace"], item["name"] = "mcp__wakebook", tool
	}
	return item
}

// newCodexRig returns a rig whose user has Codex, and has not run init.
func newCodexRig(t *testing.T) *rig {
	t.Helper()
	r := newBareRig(t)
	if !filepath.IsAbs(os.Getenv("WAKEBOOK_CODEX")) {
		if os.Getenv("WAKEBOOK_REQUIRE_TOOLS") == "1" {
			t.Fatal("WAKEBOOK_CODEX is not set to an absolute path")
		}
		t.Skip("WAKEBOOK_CODEX is not set; .ci/install-hosts installs the host and prints it")
	}
	r.write(r.codexFile("config.toml"), "# Mine\ncheck_for_update_on_startup = false\n\n[analytics]\nenabled = false # quiet\n", 0o600)
	r.run(nil, "git", "init", "-q")
	return r
}

func (r *rig) codexFile(name string) string { return filepath.Join(r.home, ".codex", name) }

// codex lets the host work through the calls, and returns its session's ID and what the model was told of each.
func (r *rig) codex(codeMode bool, calls []codexCall, flags ...string) (string, map[string]string) {
	r.t.Helper()
	m := &codexModel{calls: calls, codeMode: codeMode, results: map[string]string{}}
	server := httptest.NewServer(m)
	defer server.Close()
	args := []string{
		"exec", "--json", "-s", "danger-full-access", "-c", "model_provider=mock", "-c",
		fmt.Sprintf(`model_providers.mock={name="mock",base_url="%s/v1",env_key="MOCK_API_KEY",wire_api="responses"}`, server.URL),
	}
	if !codeMode {
		args = append(args, "-m", "gpt-5.5") // the one model that calls tools directly
	}
	out := r.run([]string{"MOCK_API_KEY=" + madeUpKey}, os.Getenv("WAKEBOOK_CODEX"), slices.Concat(args, flags, []string{"go"})...)
	lines := decodeLines[struct {
		Thread string `json:"thread_id"`
	}](r.t, out)
	if len(lines) == 0 || len(m.results) != len(calls) {
		r.t.Fatalf("the host answered %d of %d calls:\n%s", len(m.results), len(calls), out)
	}
	return lines[0].Thread, m.results
}

// A codexHook is a hook as the host itself lists it.
type codexHook struct {
	Key, CurrentHash, TrustStatus string
	Enabled                       bool
}

func (r *rig) codexHooks() []codexHook {
	r.t.Helper()
	cmd := exec.CommandContext(r.t.Context(), os.Getenv("WAKEBOOK_CODEX"), "app-server")
	cmd.Dir, cmd.Env = r.workspace, r.env
	in, err := cmd.StdinPipe()
	must(r.t, err)
	out, err := cmd.StdoutPipe()
	must(r.t, err)
	must(r.t, cmd.Start())
	defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
	for _, message := range []object{
		{"id": 1, "method": "initialize", "params": object{"clientInfo": object{"name": "test", "version": "1"}}},
		{"method": "initialized"},
		{"id": 2, "method": "hooks/list", "params": object{"cwds": []string{r.workspace}}},
	} {
		_, err := io.WriteString(in, toJSON(message)+"\n")
		must(r.t, err)
	}
	for lines := bufio.NewScanner(out); lines.Scan(); {
		var answer struct {
			ID     int
			Result struct{ Data []struct{ Hooks []codexHook } }
		}
		if json.Unmarshal(lines.Bytes(), &answer) == nil && answer.ID == 2 {
			if len(answer.Result.Data) != 1 {
				r.t.Fatalf("hooks/list answered %s", lines.Bytes())
			}
			return answer.Result.Data[0].Hooks
		}
	}
	r.t.Fatal("the host did not list its hooks")
	return nil
}

// codexTrust does what the host does when the person accepts the hooks in its terminal.
func (r *rig) codexTrust() {
	r.t.Helper()
	config, err := os.ReadFile(r.codexFile("config.toml"))
	must(r.t, err)
	for _, hook := range r.codexHooks() {
		config = fmt.Appendf(config, "\n[hooks.state.%q]\ntrusted_hash = %q\n", hook.Key, hook.CurrentHash)
	}
	r.write(r.codexFile("config.toml"), string(config), 0o600)
}
