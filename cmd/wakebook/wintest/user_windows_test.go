package wintest

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"wakebook/cmd/internal/built"
)

var (
	binary  = flag.String("binary", "", "the wakebook to test, where there is no Go to build one")
	scratch = flag.String("scratch", "", "where to make the scratch folder, instead of the temp folder")
)

func TestMain(m *testing.M) {
	flag.Parse()
	dir, err := os.MkdirTemp(*scratch, "wakebook-wintest-")
	if err == nil {
		defer os.RemoveAll(dir) // not t.TempDir, whose clean-up fails under Wine
		*scratch, err = filepath.EvalSymlinks(dir)
	}
	if err == nil && *binary == "" {
		*binary, err = built.Binary(dir)
	}
	if err != nil {
		panic(err)
	}
	m.Run()
}

type object = map[string]any

// newRig returns a user whose store and settings are where Windows has them by default. It makes the test parallel.
func newRig(t *testing.T) *rig {
	t.Parallel()
	home := filepath.Join(*scratch, t.Name(), "Ren\u00e9e O'Neil")
	local, temp := filepath.Join(home, "AppData", "Local"), filepath.Join(home, "AppData", "Local", "Temp")
	r := &rig{t: t, program: []string{*binary}, home: home, store: filepath.Join(local, "wakebook"), workspace: filepath.Join(home, "project")}
	must(t, cmp.Or(os.MkdirAll(r.workspace, 0o755), os.MkdirAll(temp, 0o755)))
	r.env = []string{
		"USERPROFILE=" + home, "APPDATA=" + filepath.Join(home, "AppData", "Roaming"), "LOCALAPPDATA=" + local, "TEMP=" + temp, "TMP=" + temp,
		"PATH=" + filepath.Join(os.Getenv("SystemRoot"), "System32"),
	}
	for _, name := range []string{"SystemRoot", "ComSpec", "PATHEXT", "ProgramFiles", "ProgramData"} {
		r.env = append(r.env, name+"="+os.Getenv(name))
	}
	// Under Wine on a busy machine, the usual time can run out with only a few files.
	config := filepath.Join(home, "config.yaml")
	r.write(config, "points: {hookSeconds: 5}")
	r.env = append(r.env, "WAKEBOOK_CONFIG="+config)
	return r
}

// needsRemoveAll skips a test of a verb that uses os.RemoveAll, on a system that cannot carry that out.
func (r *rig) needsRemoveAll() {
	r.t.Helper()
	dir := filepath.Join(r.home, "probe")
	r.write(filepath.Join(dir, "file"), "")
	if err := os.RemoveAll(dir); err != nil {
		r.t.Skipf("os.RemoveAll does not work here, as under Wine 8: %v", err)
	}
}

func (r *rig) payload(event string, fields object) string {
	payload := object{"hook_event_name": event, "session_id": "session", "cwd": r.workspace}
	maps.Copy(payload, fields)
	text, err := json.Marshal(payload)
	must(r.t, err)
	return string(text)
}

// hook sends one payload of Claude Code, and returns the decision in the answer.
func (r *rig) hook(event string, fields object) string {
	r.t.Helper()
	answer := decode[struct {
		SystemMessage      string
		HookSpecificOutput struct{ PermissionDecision string }
	}](r.t, cmp.Or(r.finish(0, r.command("hook", "claude-code"), r.payload(event, fields)), "{}"))
	if answer.SystemMessage != "" {
		r.t.Logf("the %s hook said: %s", event, answer.SystemMessage)
	}
	return answer.HookSpecificOutput.PermissionDecision
}

// use makes a call, unless it is denied, and returns the decision. A command is only text: effect stands in for it.
func (r *rig) use(id, tool string, input object, effect func()) string {
	r.t.Helper()
	call := object{"tool_name": tool, "tool_input": input, "tool_use_id": id}
	decision := r.hook("PreToolUse", call)
	if decision != "deny" {
		effect()
		r.hook("PostToolUse", call)
	}
	return decision
}

func (r *rig) remove(names ...string) {
	r.t.Helper()
	for _, name := range names {
		must(r.t, os.Remove(r.path(name)))
	}
}

// tree describes each thing beneath dir by its mode, and a file by its time and content too.
func (r *rig) tree(dir string) map[string]string {
	r.t.Helper()
	tree := map[string]string{}
	must(r.t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == dir {
			return err
		}
		info, err := os.Lstat(path)
		if err != nil {
			return err
		}
		text := info.Mode().String()
		if info.Mode().IsRegular() {
			var content []byte
			content, err = os.ReadFile(path)
			text += fmt.Sprintf(" %d %s", info.ModTime().UnixNano(), content)
		}
		tree[path[len(dir)+1:]] = text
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
