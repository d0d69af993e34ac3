package hosttest

import (
	"context"
	"encoding/json"
	"io/fs"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

const madeUpKey = "made-up-key-of-the-host"

// A rig is a scratch user, with a workspace and a store.
type rig struct {
	t                              *testing.T
	binary                         string
	home, workspace, store, config string
	env                            []string // all that the host and wakebook get
}

// newRig returns a rig whose Claude Code has our hooks, and whose store is not made yet.
func newRig(t *testing.T) *rig {
	t.Helper()
	r := newBareRig(t)
	r.wakebook("init", "--host", "claude-code")
	must(t, os.RemoveAll(r.store))
	return r
}

// newBareRig returns a rig whose user has not run init.
func newBareRig(t *testing.T) *rig {
	t.Helper()
	requireHost(t)
	root, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	r := &rig{
		t: t, binary: os.Getenv(binaryVariable),
		home: filepath.Join(root, "home"), workspace: filepath.Join(root, "project"),
		store: filepath.Join(root, "store"), config: filepath.Join(root, "config.yaml"),
	}
	tmp := filepath.Join(root, "tmp")
	must(t, os.Mkdir(tmp, 0o700))
	must(t, os.Mkdir(r.home, 0o700))
	must(t, os.Mkdir(r.workspace, 0o755))
	r.env = []string{
		"HOME=" + r.home, "TMPDIR=" + tmp, "PATH=/usr/bin:/bin", "SHELL=/bin/bash",
		"WAKEBOOK_HOME=" + r.store, "WAKEBOOK_CONFIG=" + r.config,
	}
	return r
}

// path returns the absolute form of a name in the workspace.
func (r *rig) path(name string) string { return filepath.Join(r.workspace, name) }

func (r *rig) write(path, content string, mode fs.FileMode) {
	r.t.Helper()
	must(r.t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(r.t, os.WriteFile(path, []byte(content), mode))
	must(r.t, os.Chmod(path, mode))
}

func (r *rig) read(name string) string {
	r.t.Helper()
	content, err := os.ReadFile(r.path(name))
	must(r.t, err)
	return string(content)
}

// run runs a program in the workspace, requires it to succeed, and returns its output.
func (r *rig) run(env []string, program string, args ...string) string {
	r.t.Helper()
	ctx, cancel := context.WithTimeout(r.t.Context(), 2*time.Minute)
	defer cancel()
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = r.workspace, slices.Concat(r.env, env), &stdout, &stderr
	cmd.WaitDelay = 5 * time.Second
	if err := cmd.Run(); err != nil {
		r.t.Fatalf("%s %q: %v\n%s%s", filepath.Base(program), args, err, &stdout, &stderr)
	}
	return stdout.String()
}

func (r *rig) wakebook(args ...string) string {
	r.t.Helper()
	return r.run(nil, r.binary, args...)
}

// A session is a finished run of the host.
type session struct {
	*model
	t      *testing.T
	id     string
	output []hostLine
}

// A hostLine is a line of the host's stream-json output.
type hostLine struct {
	Type, Subtype string
	SessionID     string `json:"session_id"`
	Content       any
}

// claude gives the host a prompt and lets it work through the script.
func (r *rig) claude(prompt string, calls script, flags ...string) session {
	r.t.Helper()
	m := &model{script: calls, results: map[string]block{}}
	server := httptest.NewServer(m)
	defer server.Close()
	out := r.run([]string{
		"ANTHROPIC_BASE_URL=" + server.URL, "ANTHROPIC_API_KEY=" + madeUpKey, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		"DISABLE_TELEMETRY=1", "DISABLE_AUTOUPDATER=1", "DISABLE_ERROR_REPORTING=1",
	}, os.Getenv("WAKEBOOK_CLAUDE"), append([]string{
		"-p", prompt, "--output-format", "stream-json", "--verbose", "--permission-mode", "acceptEdits", "--allowedTools", "Bash,mcp__wakebook",
	}, flags...)...)
	output := decodeLines[hostLine](r.t, out)
	if len(output) == 0 || output[0].SessionID == "" {
		r.t.Fatalf("the host named no session:\n%s", out)
	}
	return session{model: m, t: r.t, id: output[0].SessionID, output: output}
}

// result returns what the model was told of a call, which must have failed or not as given.
func (s session) result(id string, failed bool) string {
	s.t.Helper()
	result, ok := s.results[id]
	if !ok || result.IsError != failed {
		s.t.Fatalf("call %s: answered %t, failed %t, want failed %t: %s", id, ok, result.IsError, failed, result.Content.text())
	}
	return result.Content.text()
}

// An event is a line of wakebook log --json.
type event struct {
	Type, Host, Session, Call, Workspace string
	Data                                 struct{ Tool, Decision, Preview, Outcome string }
}

type log []event

func (r *rig) log() log {
	r.t.Helper()
	return decodeLines[event](r.t, r.wakebook("log", "--json"))
}

// find returns the one event of a type for a call.
func (l log) find(t *testing.T, eventType, call string) event {
	t.Helper()
	var found log
	for _, e := range l {
		if e.Type == eventType && e.Call == call {
			found = append(found, e)
		}
	}
	if len(found) != 1 {
		t.Fatalf("%d %s events for call %q, want 1, in %+v", len(found), eventType, call, l)
	}
	return found[0]
}

func decodeLines[T any](t *testing.T, text string) (all []T) {
	t.Helper()
	for line := range strings.Lines(text) {
		var value T
		if err := json.Unmarshal([]byte(line), &value); err != nil {
			t.Fatalf("%v in %s", err, line)
		}
		all = append(all, value)
	}
	return all
}
