//go:build linux || windows

package wintest

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// pipeDelay is how long a process's children may keep its output open once it has ended.
const pipeDelay = time.Minute

// rig is a scratch user with a store and one workspace.
type rig struct {
	t                      *testing.T
	program                []string
	home, store, workspace string
	env                    []string // later entries win
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// path returns the place of a name in the workspace. An absolute name stays as it is.
func (r *rig) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(r.workspace, name)
}

func (r *rig) write(name, content string) {
	r.t.Helper()
	must(r.t, os.MkdirAll(filepath.Dir(r.path(name)), 0o755))
	must(r.t, os.WriteFile(r.path(name), []byte(content), 0o644))
}

func (r *rig) wantFile(name, want string) {
	r.t.Helper()
	if got, err := os.ReadFile(r.path(name)); err != nil || string(got) != want {
		r.t.Errorf("%s holds %.80q (%v), want %.80q", name, got, err, want)
	}
}

func (r *rig) command(args ...string) *exec.Cmd {
	cmd := exec.Command(r.program[0], slices.Concat(r.program[1:], args)...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = r.workspace, r.env, pipeDelay
	return cmd
}

// finish returns a process's output, and fails the test unless it ends with the code.
func (r *rig) finish(code int, cmd *exec.Cmd, stdin string) string {
	r.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != code {
		r.t.Fatalf("%q: %v, want exit code %d\n%s%s", cmd.Args, err, code, &stdout, &stderr)
	}
	return stdout.String()
}

func (r *rig) exits(code int, args ...string) string {
	r.t.Helper()
	return r.finish(code, r.command(args...), "")
}

func (r *rig) run(args ...string) string {
	r.t.Helper()
	return r.exits(0, args...)
}

func (r *rig) snapshot() string {
	r.t.Helper()
	return decode[struct{ Point string }](r.t, r.run("snapshot", "--json")).Point
}

func decode[T any](t *testing.T, text string) (v T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &v); err != nil {
		t.Fatalf("%v in %.500q", err, text)
	}
	return v
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%.2000s", part, text)
		}
	}
}
