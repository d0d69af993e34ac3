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
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

func dshBash(id, command string) call {
	return call{id, "bash", object{"command": command, "description": "A step"}}
}

// A dshModel serves chat completions from a script, and remembers what it was told.
type dshModel struct {
	t      *testing.T
	script script

	mu       sync.Mutex
	requests []string
	results  map[string]string // by call ID
	stderr   string            // the host's, once it has ended
}

func (m *dshModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Tools    []any
		Messages []struct {
			Role    string
			Content blocks
			Call    string `json:"tool_call_id"`
		}
	}
	body, err := io.ReadAll(r.Body)
	if err != nil || json.Unmarshal(body, &request) != nil || r.URL.Path != "/chat/completions" {
		http.NotFound(w, r)
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	var calls []call
	answered := map[string]bool{}
	for _, message := range request.Messages {
		switch message.Role {
		case "tool":
			m.results[message.Call], answered[message.Call] = message.Content.text(), true
		case "user":
			calls = append(calls, m.script[strings.TrimSpace(message.Content.text())]...)
		}
	}
	choice := object{"delta": object{"content": "Done."}, "finish_reason": "stop"}
	if len(request.Tools) > 0 { // a request for a title has none
		m.requests = append(m.requests, string(body))
		if i := slices.IndexFunc(calls, func(c call) bool { return !answered[c.id] }); i >= 0 {
			use := object{"index": 0, "id": calls[i].id, "type": "function", "function": object{"name": calls[i].tool, "arguments": toJSON(calls[i].input)}}
			choice = object{"delta": object{"tool_calls": []object{use}}, "finish_reason": "tool_calls"}
		}
	}
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, "data: %s\n\ndata: [DONE]\n\n", toJSON(object{"choices": []object{choice}}))
}

// told requires that a call's result had each of some texts in it, and returns it.
func (m *dshModel) told(id string, texts ...string) string {
	m.t.Helper()
	result, ok := m.results[id]
	for _, text := range texts {
		ok = ok && strings.Contains(result, text)
	}
	if !ok {
		m.t.Errorf("call %s: the model was told %q, want %q in it", id, result, texts)
	}
	return result
}

// A dshRig is a scratch user of DeepSeek Harness.
type dshRig struct {
	*rig
	host, folder string
}

func newDSHRig(t *testing.T) dshRig {
	t.Helper()
	host := os.Getenv("WAKEBOOK_DSH")
	if host == "" && os.Getenv("WAKEBOOK_REQUIRE_TOOLS") != "1" {
		t.Skip("WAKEBOOK_DSH is not set; .ci/install-dsh installs the host and prints it")
	} else if !filepath.IsAbs(host) {
		t.Fatalf("WAKEBOOK_DSH must be an absolute path, not %q", host)
	}
	r := newBareRig(t)
	must(t, os.MkdirAll(filepath.Join(r.home, ".dsh"), 0o700))
	r.env = append(r.env, "PATH="+filepath.Dir(host)+":/usr/bin:/bin", "DSH_TELEMETRY_DISABLED=1")
	return dshRig{r, host, filepath.Join(r.home, ".dsh")}
}

func (r dshRig) install() { r.wakebook("init", "--host", "dsh") }

// command returns the host, set to use a new scripted model.
func (r dshRig) command(calls script, env []string, args ...string) (*exec.Cmd, *dshModel, *strings.Builder) {
	m := &dshModel{t: r.t, script: calls, results: map[string]string{}}
	server := httptest.NewServer(m)
	r.t.Cleanup(server.Close)
	cmd, stderr := exec.CommandContext(r.t.Context(), r.host, args...), &strings.Builder{}
	cmd.Dir, cmd.Stderr, cmd.WaitDelay = r.workspace, stderr, 5*time.Second
	cmd.Env = slices.Concat(r.env, env, []string{"DEEPSEEK_API_KEY=" + madeUpKey, "DEEPSEEK_BASE_URL=" + server.URL, "DEEPSEEK_SEARCH_BASE_URL=" + server.URL})
	return cmd, m, stderr
}

// headless gives the host the prompt "go" and lets it work through the script.
func (r dshRig) headless(calls script, env ...string) *dshModel {
	r.t.Helper()
	cmd, m, stderr := r.command(calls, env, "--profile", "headless", "go")
	if out, err := cmd.Output(); err != nil || string(out) != "Done.\n" {
		r.t.Fatalf("the host: %v\n%s%s", err, out, stderr)
	}
	m.stderr = stderr.String()
	return m
}

// A dshCard is a question that the web page put to the person.
type dshCard struct{ CallID, Reason string }

// web starts the web profile, and lets testdata/dsh-page.mjs play the person once for each of some visits.
func (r dshRig) web(calls script, visits ...func() object) (m *dshModel, cards []dshCard) {
	r.t.Helper()
	cmd, m, stderr := r.command(calls, nil, "--profile", "web", "--no-open", "--port", "0")
	stdout, err := cmd.StdoutPipe()
	must(r.t, err)
	must(r.t, cmd.Start())
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	url, up := strings.CutPrefix(strings.TrimSpace(line), "dsh web: ")
	if !up {
		r.t.Fatalf("the host printed %q and ended with %v\n%s", line, cmd.Wait(), stderr)
	}
	page, err := filepath.Abs("testdata/dsh-page.mjs")
	must(r.t, err)
	for _, visit := range visits {
		cards = append(cards, decodeLines[dshCard](r.t, r.run(nil, filepath.Join(filepath.Dir(r.host), "node"), page, url, toJSON(visit())))...)
	}
	must(r.t, cmd.Process.Signal(os.Interrupt))
	_ = cmd.Wait() // it ends with the signal's code
	m.stderr = stderr.String()
	return m, cards
}

// A dshEvent is a line of wakebook log --json.
type dshEvent struct {
	ID, Type, Session, Subagent, Call string
	Data                              struct {
		Decision, Outcome, Answer, Kind, Source, Path, Budget string
		Jobs                                                  int
		Entries                                               []struct{ Path, Op, Attribution, Call string }
	}
}

func (r dshRig) events(eventType string) []dshEvent {
	r.t.Helper()
	return decodeLines[dshEvent](r.t, r.wakebook("log", "--json", "--type", eventType))
}

// expectCalls compares each call's decision, outcome and answer, as far as it has them.
func (r dshRig) expectCalls(want ...string) {
	r.t.Helper()
	var got []string
	finished := r.events("call.finished")
	for _, e := range r.events("call.judged") {
		line := e.Call + " " + e.Data.Decision
		for _, end := range finished {
			if end.Call == e.Call {
				line = strings.TrimSpace(line + " " + end.Data.Outcome + " " + end.Data.Answer)
			}
		}
		got = append(got, line)
	}
	if !slices.Equal(got, want) {
		r.t.Errorf("the journal has the calls\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

// expectChanges compares the changes that the points found, in any order.
func (r dshRig) expectChanges(want ...string) {
	r.t.Helper()
	var got []string
	for _, point := range r.events("point.taken") {
		for _, e := range point.Data.Entries {
			if e.Attribution != "" {
				got = append(got, strings.TrimSpace(strings.Join([]string{e.Op, e.Path, e.Attribution, e.Call}, " ")))
			}
		}
	}
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		r.t.Errorf("the points found %q, want %q", got, want)
	}
}
