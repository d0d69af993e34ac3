package hosttest

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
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

type listedSession struct {
	Session, State, Title, Workspace string
	Subagents                        int
}

func (r *rig) sessions() []listedSession {
	r.t.Helper()
	return decodeLines[listedSession](r.t, r.wakebook("sessions", "list", "--json", "--titles", "--state", "all"))
}

func (r *rig) wantState(id, state string) listedSession {
	r.t.Helper()
	all := r.sessions()
	at := slices.IndexFunc(all, func(s listedSession) bool { return s.Session == id && s.State == state && s.Workspace == r.workspace })
	if at < 0 {
		r.t.Fatalf("the session %s is not %s in %+v", id, state, all)
	}
	return all[at]
}

// change runs a verb on one session, which must then be in the state.
func (r *rig) change(verb, id, state string, flags ...string) {
	r.t.Helper()
	if out := r.wakebook(append([]string{"sessions", verb, id, "--confirm", "--json"}, flags...)...); !strings.Contains(out, `"status":"done"`) {
		r.t.Fatalf("sessions %s: %s", verb, out)
	}
	r.wantState(id, state)
}

// wantRefusal may be called from any goroutine.
func (r *rig) wantRefusal(code, verb, id string, flags ...string) {
	r.t.Helper()
	cmd := exec.Command(r.binary, append([]string{"sessions", verb, id, "--confirm", "--json"}, flags...)...)
	cmd.Dir, cmd.Env = r.workspace, r.env
	if out, _ := cmd.Output(); cmd.ProcessState.ExitCode() != 4 || !strings.Contains(string(out), `"code":"`+code+`"`) {
		r.t.Errorf("sessions %s exited %d with %s, want %s", verb, cmd.ProcessState.ExitCode(), out, code)
	}
}

// named returns the paths beneath a folder that have an ID in them, without the locks that hosts leave.
func (r *rig) named(dir, id string) (paths []string) {
	must(r.t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if strings.Contains(path, id) && !strings.HasSuffix(path, ".lock") {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

func (r *rig) wantRetained(paths ...string) {
	r.t.Helper()
	var got []string
	for _, e := range decodeLines[struct{ Path string }](r.t, r.wakebook("retained", "list", "--json")) {
		got = append(got, e.Path)
	}
	if !slices.Equal(got, paths) {
		r.t.Errorf("the library has %q, want %q", got, paths)
	}
}

// whileAsking runs a host's command against a model that, when first asked, calls during and then refuses.
func (r *rig) whileAsking(during func(), command func(url string) *exec.Cmd) {
	var once sync.Once
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.Method == http.MethodPost {
			once.Do(during)
		}
		http.Error(w, "{}", http.StatusBadRequest)
	}))
	defer server.Close()
	cmd := command(server.URL)
	cmd.Dir, cmd.Env = r.workspace, slices.Concat(r.env, cmd.Env)
	out, _ := cmd.CombinedOutput() // it fails, as the model does
	once.Do(func() { r.t.Errorf("the host never asked its model:\n%s", out) })
}

const madeOutputs = "echo findings > report.md && echo x > scratch.tmp"

func TestClaudeSessionIsArchivedDeletedAndResumed(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	first := r.claude("the first prompt", script{
		"the first prompt": {bash("make", madeOutputs), {"helper", "Agent", object{"description": "Look", "prompt": "look around", "run_in_background": false}}},
		"look around":      {bash("look", "ls")},
	})
	id, folder := first.id, filepath.Join(r.home, ".claude")
	resume := func() {
		t.Helper()
		if again := r.claude("go on", nil, "--resume", id); again.id != id || !strings.Contains(strings.Join(again.requests, ""), "the first prompt") {
			t.Fatalf("the host resumed %s without the history of %s", again.id, id)
		}
	}
	if s := r.wantState(id, "active"); s.Subagents != 1 || s.Title == "" {
		t.Errorf("it is listed as %+v", s)
	}
	r.whileAsking(func() {
		r.wantRefusal("SESSION_LIVE", "archive", id)
		r.wantRefusal("SESSION_LIVE", "delete", id)
	}, func(url string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), os.Getenv("WAKEBOOK_CLAUDE"), "-p", "wait", "--resume", id)
		cmd.Env = []string{"ANTHROPIC_BASE_URL=" + url, "ANTHROPIC_API_KEY=" + madeUpKey, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1"}
		return cmd
	})

	r.change("archive", id, "archived")
	for _, path := range r.named(folder, id) { // as the host's clean-up does
		must(t, os.RemoveAll(path))
	}
	r.wantState(id, "archived")
	r.change("unarchive", id, "active")
	resume()

	r.change("delete", id, "deleted")
	if left := r.named(folder, id); len(left) > 0 {
		t.Errorf("the host still has %q", left)
	}
	r.wantRetained("report.md")
	r.claude("another session", nil)
	r.change("recover", id, "active")
	resume()
	if s := r.wantState(id, "active"); s.Subagents != 1 {
		t.Errorf("it came back as %+v", s)
	}
	r.wakebook("verify")
}

// codexAgain runs "codex exec resume" or "fork", and returns the thread and all that the model was sent.
// The model's first answers are the items.
func (r *rig) codexAgain(verb, id string, items ...object) (thread, sent string) {
	r.t.Helper()
	var mu sync.Mutex
	var requests strings.Builder
	model := &codexModel{results: map[string]string{}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		if request.Body = io.NopCloser(io.TeeReader(request.Body, &requests)); len(items) == 0 {
			model.ServeHTTP(w, request)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		for _, event := range []object{{"type": "response.output_item.done", "item": items[0]}, {"type": "response.completed", "response": object{"id": "resp"}}} {
			fmt.Fprintf(w, "event: %s\ndata: %s\n\n", event["type"], toJSON(event))
		}
		items = items[1:]
	}))
	out := r.run([]string{"MOCK_API_KEY=" + madeUpKey}, os.Getenv("WAKEBOOK_CODEX"), codexAgainArgs(server.URL, verb, id)...)
	server.Close()
	return decodeLines[struct {
		Thread string `json:"thread_id"`
	}](r.t, out)[0].Thread, requests.String()
}

func codexAgainArgs(url, verb, id string) []string {
	return []string{
		"exec", "--json", "-m", "gpt-5.5", "-c", "model_provider=mock", "-c",
		fmt.Sprintf(`model_providers.mock={name="mock",base_url="%s/v1",env_key="MOCK_API_KEY",wire_api="responses"}`, url), verb, id, "go on",
	}
}

func TestCodexSessionIsArchivedDeletedAndResumed(t *testing.T) {
	t.Parallel()
	r := newCodexRig(t)
	r.env = append(r.env, "PATH="+filepath.Dir(os.Getenv("WAKEBOOK_CODEX"))+":/usr/bin:/bin")
	id, _ := r.codex(false, []codexCall{codexShell("make", madeOutputs)})
	resume := func(id string) {
		t.Helper()
		if thread, sent := r.codexAgain("resume", id); thread != id || !strings.Contains(sent, "echo findings") {
			t.Fatalf("the host resumed %s without the history of %s", thread, id)
		}
	}
	r.whileAsking(func() {
		r.wantRefusal("SESSION_LIVE", "archive", id)
		r.wantRefusal("SESSION_LIVE", "delete", id)
	}, func(url string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), os.Getenv("WAKEBOOK_CODEX"), codexAgainArgs(url, "resume", id)...)
		cmd.Env = []string{"MOCK_API_KEY=" + madeUpKey}
		return cmd
	})

	r.change("archive", id, "archived")
	if len(r.named(r.codexFile("archived_sessions"), id)) != 1 {
		t.Error("the log is not in the host's archive")
	}
	r.change("unarchive", id, "active")
	resume(id)

	// One that was archived comes back so, and the host can take it from there.
	r.change("archive", id, "archived")
	r.change("delete", id, "deleted")
	if left := r.named(r.codexFile(""), id); len(left) > 0 {
		t.Errorf("the host still has %q", left)
	}
	r.wantRetained("report.md")
	r.codex(false, nil)
	r.change("recover", id, "archived")
	r.change("unarchive", id, "active")
	resume(id)

	fork, _ := r.codexAgain("fork", id)
	r.wantRefusal("FORK_DEPENDS", "delete", id)
	r.change("delete", id, "deleted", fork)
	r.wantRefusal("PARENT_MISSING", "recover", fork)
	r.wantRefusal("FORK_DEPENDS", "purge", id)
	r.change("recover", fork, "active", id)
	r.change("archive", id, "archived") // before the host has seen the log again
	r.change("unarchive", id, "active")
	resume(fork)
	resume(id)
	r.wakebook("verify")
}

// codexServer makes one request of the host's app server, which is what its own windows use, and returns the result.
func (r *rig) codexServer(method string, params object) string {
	r.t.Helper()
	cmd := exec.CommandContext(r.t.Context(), os.Getenv("WAKEBOOK_CODEX"), "app-server")
	cmd.Dir, cmd.Env = r.workspace, r.env
	in, err := cmd.StdinPipe()
	must(r.t, err)
	out, err := cmd.StdoutPipe()
	must(r.t, err)
	must(r.t, cmd.Start())
	defer func() { _, _ = in.Close(), cmd.Wait() }()
	_, err = fmt.Fprintf(in, "%s\n%s\n%s\n", toJSON(object{"id": 1, "method": "initialize", "params": object{"clientInfo": object{"name": "test", "version": "1"}}}),
		toJSON(object{"method": "initialized"}), toJSON(object{"id": 2, "method": method, "params": params}))
	must(r.t, err)
	for answers := json.NewDecoder(out); ; {
		var answer struct {
			ID            int
			Result, Error json.RawMessage
		}
		if must(r.t, answers.Decode(&answer)); answer.ID == 2 && answer.Error != nil {
			r.t.Fatalf("%s: %s", method, answer.Error)
		} else if answer.ID == 2 {
			return string(answer.Result)
		}
	}
}

func TestCodexSessionGoesAndReturnsWithItsSubagentAndName(t *testing.T) {
	t.Parallel()
	r := newCodexRig(t)
	r.env = append(r.env, "PATH="+filepath.Dir(os.Getenv("WAKEBOOK_CODEX"))+":/usr/bin:/bin")
	id, _ := r.codex(false, nil)
	_, told := r.codexAgain("resume", id, object{"type": "function_call", "call_id": "spawn", "namespace": "multi_agent_v1", "name": "spawn_agent", "arguments": `{"message":"look around"}`})
	r.codexServer("thread/name/set", object{"threadId": id, "name": "Parser work"})
	if s := r.wantState(id, "active"); s.Subagents != 1 || s.Title != "Parser work" {
		t.Fatalf("it is listed as %+v; the model was told %s", s, told[max(strings.Index(told, "function_call_output"), 0):])
	}
	listed := func() string {
		return r.codexServer("thread/list", object{"sourceKinds": []string{"exec"}, "modelProviders": []string{}})
	}
	r.change("archive", id, "archived")
	if left := r.named(r.codexFile("sessions"), "rollout-"); len(left) > 0 {
		t.Errorf("%q are not archived", left)
	}
	r.change("unarchive", id, "active")
	r.change("delete", id, "deleted")
	if left, list := r.named(r.codexFile(""), "rollout-"), listed(); len(left) > 0 || strings.Contains(list, id) {
		t.Errorf("the host still has %q, and lists %s", left, list)
	}
	r.change("recover", id, "active")
	if s, list := r.wantState(id, "active"), listed(); s.Subagents != 1 || s.Title != "Parser work" || !strings.Contains(list, id) || !strings.Contains(list, "Parser work") {
		t.Errorf("it came back as %+v, and the host lists %s", s, list)
	}
	r.change("archive", id, "archived")
	r.change("delete", id, "deleted")
	r.change("recover", id, "archived")
	r.change("unarchive", id, "active")
	if s, list := r.wantState(id, "active"), listed(); s.Title != "Parser work" || !strings.Contains(list, "Parser work") {
		t.Errorf("from the archive it came back as %+v, and the host lists %s", s, list)
	}
}

// A dshWeb is the running web profile.
type dshWeb struct {
	t     *testing.T
	url   string
	model *dshModel
	stop  func()
}

func (r dshRig) startWeb(modelURL string) *dshWeb {
	r.t.Helper()
	cmd, m, stderr := r.command(nil, nil, "--profile", "web", "--no-open", "--port", "0")
	if modelURL != "" {
		cmd.Env = append(cmd.Env, "DEEPSEEK_BASE_URL="+modelURL)
	}
	stdout, err := cmd.StdoutPipe()
	must(r.t, err)
	must(r.t, cmd.Start())
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	url, up := strings.CutPrefix(strings.TrimSpace(line), "dsh web: ")
	if !up {
		r.t.Fatalf("the host printed %q and ended with %v\n%s", line, cmd.Wait(), stderr)
	}
	stop := sync.OnceFunc(func() { _, _ = cmd.Process.Signal(os.Interrupt), cmd.Wait() }) // it ends with the signal's code
	r.t.Cleanup(stop)
	return &dshWeb{r.t, url, m, stop}
}

func (w *dshWeb) ask(method string, payload object) json.RawMessage {
	w.t.Helper()
	body := toJSON(object{"type": "client-request", "rpcId": fmt.Sprint(time.Now().UnixNano()), "method": method, "payload": payload})
	response, err := http.Post(w.url+"/api/"+method, "application/json", strings.NewReader(body))
	must(w.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	var answer struct {
		Result struct{ Value json.RawMessage }
	}
	if err != nil || json.Unmarshal(text, &answer) != nil || answer.Result.Value == nil {
		w.t.Fatalf("%s: %v %s", method, err, text)
	}
	return answer.Result.Value
}

// wantStanding checks what the host itself says of a session.
func (w *dshWeb) wantStanding(id string, exists, inWorkspace, archived bool) {
	w.t.Helper()
	var registry struct {
		Items              []struct{ SessionIDs []string }
		ArchivedSessionIDs []string
	}
	text := w.ask("workspace.list", object{})
	must(w.t, json.Unmarshal(text, &registry))
	listed := strings.Contains(string(w.ask("session.list", object{})), id)
	if len(registry.Items) != 1 || listed != exists || slices.Contains(registry.Items[0].SessionIDs, id) != inWorkspace || slices.Contains(registry.ArchivedSessionIDs, id) != archived {
		w.t.Fatalf("of %s, want listed %t, in its workspace %t, archived %t; it is listed %t, and the registry is %s", id, exists, inWorkspace, archived, listed, text)
	}
}

// resume prompts a session, and waits until it is idle again with its history sent to the model.
func (w *dshWeb) resume(id string) {
	w.t.Helper()
	turns := func() int {
		return strings.Count(string(w.ask("session.history", object{"sessionId": id})), `"turn/end"`)
	}
	before := turns()
	w.ask("session.prompt", object{"sessionId": id, "mode": "queue", "content": []object{{"type": "text", "text": "go on"}}})
	for deadline := time.Now().Add(time.Minute); turns() == before; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.t.Fatal("the turn did not end")
		}
	}
	w.model.mu.Lock()
	defer w.model.mu.Unlock()
	if !strings.Contains(strings.Join(w.model.requests, ""), "echo findings") {
		w.t.Fatal("the host resumed the session without its history")
	}
}

func (r dshRig) sessionWithOutputs() string {
	r.t.Helper()
	r.headless(script{"go": {dshBash("make", madeOutputs), {"helper", "subagent", object{"description": "Look", "prompt": "look around", "run_in_background": false}}}})
	all := r.sessions()
	if len(all) != 1 || all[0].Subagents != 1 {
		r.t.Fatalf("the sessions are %+v", all)
	}
	return all[0].Session
}

func TestDSHSessionIsArchivedDeletedAndResumedWhileStopped(t *testing.T) {
	t.Parallel()
	r := newDSHRig(t)
	id := r.sessionWithOutputs()
	r.change("archive", id, "archived") // before there is a registry
	web := r.startWeb("")
	web.wantStanding(id, true, true, true)
	r.wantRefusal("HOST_RUNNING", "unarchive", id) // it has no bundle
	r.wantRefusal("HOST_RUNNING", "delete", id)
	web.stop()

	r.change("delete", id, "deleted")
	if left := r.named(filepath.Join(r.folder, "sessions"), "session.jsonl"); len(left) > 0 {
		t.Errorf("the host still has %q", left)
	}
	r.wantRetained("report.md")
	web = r.startWeb("")
	web.wantStanding(id, false, false, false)
	web.stop()

	r.change("recover", id, "archived")
	r.change("unarchive", id, "active")
	web = r.startWeb("")
	web.wantStanding(id, true, true, false)
	web.resume(id)
}

func TestDSHSessionIsArchivedDeletedAndResumedWhileRunning(t *testing.T) {
	t.Parallel()
	r := newDSHRig(t)
	r.install()
	id := r.sessionWithOutputs()
	web := r.startWeb("")
	r.change("archive", id, "archived")
	web.wantStanding(id, true, true, true)
	r.change("delete", id, "deleted")
	web.wantStanding(id, false, false, false)
	r.wantRetained("report.md")
	r.change("recover", id, "archived")
	web.wantStanding(id, true, true, true)
	r.change("unarchive", id, "active")
	web.wantStanding(id, true, true, false)
	web.resume(id)
	r.wantRefusal("SESSION_LIVE", "delete", id)
	web.stop()
	if left, _ := os.ReadDir(filepath.Join(r.folder, "wakebook-inbox")); len(left) > 0 {
		t.Errorf("the bundle left %v", left)
	}
	r.startWeb("").wantStanding(id, true, true, false)
}

func TestDSHModelReviewsThroughTheBundle(t *testing.T) {
	t.Parallel()
	r := newDSHRig(t)
	r.install()
	id := r.sessionWithOutputs()
	r.wantRefusal("REVIEW_FAILED", "delete", id, "--review", "dsh") // the host is not running
	var mu sync.Mutex
	var answer, sent string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		mu.Lock()
		now := answer
		sent = string(body)
		mu.Unlock()
		switch now {
		case "late":
			<-request.Context().Done()
		case "429":
			http.Error(w, `{"error":{"message":"slow down"}}`, http.StatusTooManyRequests)
		default:
			w.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprintf(w, "data: %s\n\ndata: [DONE]\n\n", toJSON(object{"choices": []object{{"delta": object{"content": now}, "finish_reason": "stop"}}}))
		}
	}))
	defer server.Close()
	web := r.startWeb(server.URL)
	defer web.stop()
	script := func(text string, seconds int) {
		mu.Lock()
		defer mu.Unlock()
		answer = text
		r.write(r.config, fmt.Sprintf("sessions: {review: dsh, reviewSeconds: %d}\n", seconds), 0o600)
	}
	for bad, seconds := range map[string]int{"late": 1, "429": 20, "Keep them all.": 20, `{"keep":[{"path":"../other"}]}`: 20} {
		script(bad, seconds)
		r.wantRefusal("REVIEW_FAILED", "delete", id)
		r.wantState(id, "active")
		r.wantRetained()
	}
	script(`{"keep":[{"path":"scratch.tmp","reason":"wanted"}]}`, 60)
	r.change("delete", id, "deleted")
	r.wantRetained("scratch.tmp")
	if mu.Lock(); !strings.Contains(sent, "findings") {
		t.Errorf("the model was sent %s", sent)
	}
	mu.Unlock()
}
