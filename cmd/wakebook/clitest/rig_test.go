package clitest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"wakebook/cmd/internal/built"
)

// binary is the wakebook under test.
var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "wakebook-clitest-")
	if err == nil {
		defer os.RemoveAll(dir)
		err = os.Chmod(dir, 0o755) // some tests run it as another user
	}
	if err == nil {
		binary, err = built.Binary(dir)
	}
	if err != nil {
		panic(err)
	}
	m.Run()
}

var dependOnSources = sync.OnceValue(func() error { return built.DependOn(filepath.FromSlash("../../..")) })

type object = map[string]any

// rig is a scratch user with a store and one workspace, none of them inside that user's temp folder.
type rig struct {
	t                                    *testing.T
	base, home, store, config, workspace string
	dir                                  string   // where commands run; at first the workspace
	env                                  []string // later entries win
}

// newRig makes the test parallel.
func newRig(t *testing.T) *rig {
	t.Helper()
	t.Parallel()
	return scratchRig(t)
}

// scratchRig is for a test's further users, and for tests that cannot be parallel.
func scratchRig(t *testing.T) *rig {
	t.Helper()
	must(t, dependOnSources())
	base, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	r := &rig{t: t, base: base, home: filepath.Join(base, "home")}
	r.store, r.config, r.workspace = filepath.Join(r.home, "store"), filepath.Join(r.home, "config.yaml"), filepath.Join(r.home, "project")
	temp := filepath.Join(base, "temp")
	must(t, os.MkdirAll(r.workspace, 0o755))
	must(t, os.Mkdir(temp, 0o755))
	r.dir = r.workspace
	r.env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + r.home, "USERPROFILE=" + r.home, "TMPDIR=" + temp, "TMP=" + temp, "TZ=UTC",
		"WAKEBOOK_HOME=" + r.store, "WAKEBOOK_CONFIG=" + r.config, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
	}
	r.settings("")
	return r
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (r *rig) settings(yaml string) { r.write(r.config, yaml) }

// path returns the place of a name in the workspace. An absolute name stays as it is.
func (r *rig) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(r.workspace, filepath.FromSlash(name))
}

func (r *rig) write(name, content string) {
	r.t.Helper()
	must(r.t, os.MkdirAll(filepath.Dir(r.path(name)), 0o755))
	must(r.t, os.WriteFile(r.path(name), []byte(content), 0o644))
}

func (r *rig) read(name string) string {
	r.t.Helper()
	content, err := os.ReadFile(r.path(name))
	must(r.t, err)
	return string(content)
}

func (r *rig) remove(name string) {
	r.t.Helper()
	must(r.t, os.RemoveAll(r.path(name)))
}

// command prepares a program in the rig's folder and environment.
func (r *rig) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = r.dir, slices.Clone(r.env)
	return cmd
}

// result is how a process ended.
type result struct {
	stdout, stderr string
	code           int
}

func (r *rig) finish(cmd *exec.Cmd) result {
	r.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		r.t.Fatal(err)
	}
	return result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// feed runs wakebook with standard input.
func (r *rig) feed(stdin string, args ...string) result {
	r.t.Helper()
	cmd := r.command(binary, args...)
	cmd.Stdin = strings.NewReader(stdin)
	return r.finish(cmd)
}

// exits runs wakebook, and fails the test unless it ends with the code.
func (r *rig) exits(code int, args ...string) result {
	r.t.Helper()
	got := r.feed("", args...)
	if got.code != code {
		r.t.Fatalf("wakebook %q exited %d, want %d\n%s%s", args, got.code, code, got.stdout, got.stderr)
	}
	return got
}

// run returns the output of a verb that succeeds.
func (r *rig) run(args ...string) string {
	r.t.Helper()
	return r.exits(0, args...).stdout
}

func (r *rig) git(args ...string) string {
	r.t.Helper()
	if _, err := exec.LookPath("git"); err != nil && os.Getenv("WAKEBOOK_REQUIRE_TOOLS") != "1" {
		r.t.Skip(err)
	}
	got := r.finish(r.command("git", args...))
	if got.code != 0 {
		r.t.Fatalf("git %q: %s%s", args, got.stdout, got.stderr)
	}
	return got.stdout
}

func decode[T any](t *testing.T, text string) (v T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &v); err != nil {
		t.Fatalf("%v in %.500q", err, text)
	}
	return v
}

func decodeLines[T any](t *testing.T, text string) (all []T) {
	t.Helper()
	for line := range strings.Lines(text) {
		all = append(all, decode[T](t, line))
	}
	return all
}

func toJSON(v any) string {
	text, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(text)
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%.2000s", part, text)
		}
	}
}

type event struct {
	Seq                                                      uint64
	ID, Time, Type, Workspace, Host, Session, Subagent, Call string
	Cause                                                    string
	Data                                                     object
}

func (r *rig) log(filters ...string) []event {
	r.t.Helper()
	return decodeLines[event](r.t, r.run(append([]string{"log", "--json"}, filters...)...))
}

// snapshot takes a point and returns its ID.
func (r *rig) snapshot(args ...string) string {
	r.t.Helper()
	return decode[struct{ Point string }](r.t, r.run(append([]string{"snapshot", "--json"}, args...)...)).Point
}

// tree describes each thing beneath dir, outside .git, by its mode and content.
func (r *rig) tree(dir string) map[string]string {
	r.t.Helper()
	tree := map[string]string{}
	must(r.t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == dir {
			return err
		}
		if entry.Name() == ".git" && entry.IsDir() {
			return fs.SkipDir
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		var content string
		if info.Mode().IsRegular() {
			content = r.read(path)
		} else if info.Mode()&fs.ModeSymlink != 0 {
			content, err = os.Readlink(path)
		}
		tree[filepath.ToSlash(path[len(dir)+1:])] = fmt.Sprint(info.Mode(), " ", content)
		return err
	}))
	return tree
}

func (r *rig) wantTree(dir string, want map[string]string) {
	r.t.Helper()
	got := r.tree(dir)
	names := maps.Clone(got)
	maps.Copy(names, want)
	for _, name := range slices.Sorted(maps.Keys(names)) {
		if got[name] != want[name] {
			r.t.Errorf("%q is %.80q, want %.80q", name, got[name], want[name])
		}
	}
}
