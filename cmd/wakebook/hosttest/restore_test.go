package hosttest

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestSessionIsLoggedAndRestored(t *testing.T) {
	t.Run("in a git repository", func(t *testing.T) { damageAndRestore(t, true) })
	t.Run("without git", func(t *testing.T) { damageAndRestore(t, false) })
}

func damageAndRestore(t *testing.T, git bool) {
	r := newRig(t)
	r.write(r.config, "guard: {mode: report}\n", 0o600)
	r.plantProject()
	if git {
		r.run(nil, "git", "init", "-q")
		r.run(nil, "git", "add", ".")
		r.run(nil, "git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-qm", "Start")
		r.write(r.path("notes.txt"), "draft, not yet committed\n", 0o644)
	}
	before := r.tree()

	calls := []call{
		{"toolu_read", "Read", object{"file_path": r.path("notes.txt")}},
		{"toolu_edit", "Edit", object{"file_path": r.path("notes.txt"), "old_string": "draft", "new_string": "spoilt"}},
		{"toolu_write", "Write", object{"file_path": r.path("new/extra.txt"), "content": "extra\n"}},
		bash("toolu_delete", "rm -rf data"),
		bash("toolu_spoil", "chmod 644 run.sh && echo gone > debug.log && ln -sfn run.sh latest"),
		{"toolu_agent", "Agent", object{
			"description": "Help", "prompt": "do the side job", "subagent_type": "general-purpose", "run_in_background": false,
		}},
	}
	side, failing := bash("toolu_side", "rmdir empty"), bash("toolu_fail", "ls data")
	s := r.claude("tidy the project", script{"tidy the project": append(slices.Clone(calls), failing), "do the side job": {side}})
	calls = append(calls, side)
	for _, c := range calls {
		s.result(c.id, false)
	}
	s.result(failing.id, true)
	damaged := r.tree()
	for _, name := range []string{"notes.txt", "new/extra.txt", "data", "run.sh", "debug.log", "latest", "empty"} {
		if damaged[name] == before[name] {
			t.Fatalf("the session left %s as it was", name)
		}
	}
	checkLog(t, r, s, calls, failing)

	type point struct {
		Point string
		Time  time.Time
	}
	points := decodeLines[point](t, r.wakebook("points", "--json"))
	if len(points) == 0 {
		t.Fatal("no restore points")
	}
	first := slices.MinFunc(points, func(a, b point) int { return a.Time.Compare(b.Time) }).Point
	r.wakebook("restore", first)
	r.wantTree("after a preview", damaged)
	r.wakebook("restore", first, "--confirm")
	r.wantTree("after the restore", before)
	r.wakebook("verify")
}

func checkLog(t *testing.T, r *rig, s session, succeeded []call, failed call) {
	t.Helper()
	events := r.log()
	for _, eventType := range []string{
		"session.started", "instruction.loaded", "turn.started", "point.taken",
		"subagent.started", "subagent.ended", "turn.ended", "session.ended",
	} {
		if !slices.ContainsFunc(events, func(e event) bool { return e.Type == eventType && e.Session == s.id && e.Host == "claude-code" }) {
			t.Errorf("session %s has no %s event", s.id, eventType)
		}
	}
	failure := events.find(t, "call.finished", failed.id).Data.Outcome
	for _, c := range succeeded {
		judged := events.find(t, "call.judged", c.id)
		command, _ := c.input["command"].(string)
		if judged.Session != s.id || judged.Workspace != r.workspace || judged.Data.Tool != c.tool ||
			!strings.Contains(judged.Data.Preview, command) || judged.Data.Decision != "allowed" && judged.Data.Decision != "reported" {
			t.Errorf("%v was recorded as %+v", c, judged)
		}
		if outcome := events.find(t, "call.finished", c.id).Data.Outcome; outcome == "" || outcome == failure {
			t.Errorf("%s succeeded with outcome %q, and a call that failed has %q", c.id, outcome, failure)
		}
	}
}

// plantProject fills the workspace with every kind of thing that a restore must bring back.
func (r *rig) plantProject() {
	r.write(r.path("CLAUDE.md"), "Be brief.\n", 0o644)
	r.write(r.path(".gitignore"), "*.log\n/data/raw/\n", 0o644)
	r.write(r.path("notes.txt"), "draft\n", 0o644)
	r.write(r.path("run.sh"), "#!/bin/sh\n", 0o755)
	r.write(r.path("debug.log"), "ignored by git\n", 0o644)
	r.write(r.path("data/raw/readings.bin"), strings.Repeat("\x00\xff\r\n", 50_000), 0o600)
	r.write(r.path("data/年度 报告.txt"), "read only\n", 0o444)
	r.write(r.path("data/nothing"), "", 0o640)
	must(r.t, os.Mkdir(r.path("empty"), 0o755))
	must(r.t, os.Mkdir(r.path("data/inbox"), 0o700))
	must(r.t, os.Symlink("notes.txt", r.path("latest")))
	must(r.t, os.Symlink("raw", r.path("data/current")))
	must(r.t, os.Symlink("../absent", r.path("data/dangling")))
}

// tree describes each thing in the workspace, outside .git, by its mode and content.
func (r *rig) tree() map[string]string {
	r.t.Helper()
	tree := map[string]string{}
	must(r.t, fs.WalkDir(os.DirFS(r.workspace), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if name == ".git" {
			return fs.SkipDir
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		var content string
		switch {
		case info.Mode().IsRegular():
			content = r.read(name)
		case !info.IsDir():
			content, err = os.Readlink(r.path(filepath.FromSlash(name)))
		}
		tree[name] = fmt.Sprint(info.Mode(), " ", content)
		return err
	}))
	return tree
}

func (r *rig) wantTree(when string, want map[string]string) {
	r.t.Helper()
	got := r.tree()
	names := maps.Clone(got)
	maps.Copy(names, want)
	for _, name := range slices.Sorted(maps.Keys(names)) {
		if got[name] != want[name] {
			r.t.Errorf("%s, %s is %.60q, want %.60q", when, name, got[name], want[name])
		}
	}
}
