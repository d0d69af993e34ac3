package clitest

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// setupRig returns a user who has Claude Code's folder, and no host on the PATH.
// Its test runs alone: a program cannot be started while another test's child holds it open for writing.
func setupRig(t *testing.T) *rig {
	r := scratchRig(t)
	r.env = append(r.env, "PATH="+filepath.Join(r.home, "bin"))
	r.write(filepath.Join(r.home, ".claude", "settings.json"), "{}\n")
	return r
}

// setupCopy puts the program under test at another path.
func (r *rig) setupCopy(path ...string) string {
	program := filepath.Join(append(path, filepath.Base(binary))...)
	r.write(program, r.read(binary))
	must(r.t, os.Chmod(program, 0o755))
	return program
}

func (r *rig) wantDoctor(code int, want ...string) {
	r.t.Helper()
	out := decode[struct {
		OK       bool
		Findings []struct{ Level, Check, Message, Fix string }
	}](r.t, r.exits(code, "doctor", "--json").stdout)
	var got []string
	for _, f := range out.Findings {
		if got = append(got, f.Level+" "+f.Check); f.Fix == "" && (f.Level == "warning" || f.Level == "problem") {
			r.t.Errorf("%q has no fix", f.Message)
		}
	}
	if out.OK != (code == 0) || slices.ContainsFunc(want, func(w string) bool { return !slices.Contains(got, w) }) {
		r.t.Errorf("doctor found %+v, want %q", out, want)
	}
}

func TestInitPreviewsAndRefuses(t *testing.T) {
	r := setupRig(t)
	before := r.tree(r.home)
	wantIn(t, r.run("init", "--dry-run"), "would be updated", "settings.json")
	r.wantDoctor(4, "problem hooks")
	r.exits(2, "init", "--host", "other")
	r.wantTree(r.home, before)
	for _, dir := range []string{"go-build123/b001/exe", "cache/ab/" + strings.Repeat("ab", 32) + "-d"} {
		if got := r.finish(r.command(r.setupCopy(r.base, dir), "init")); got.code != 4 || !strings.Contains(got.stderr, "go install") {
			t.Errorf("from %s: %+v", dir, got)
		}
	}
	r.wantTree(r.home, before)

	// One host's broken file keeps only that host from being set up.
	r.write(filepath.Join(r.home, ".codex", "config.toml"), "[broken\n")
	got := r.exits(4, "init")
	wantIn(t, got.stderr, "config.toml: line 1")
	wantIn(t, r.exits(4, "init", "--json").stdout, `"error":{"code":"REFUSED","message":"codex: `, `"host":"claude-code"`)
	wantIn(t, r.read(filepath.Join(r.home, ".claude", "settings.json")), "PreToolUse")
	if _, err := os.Stat(filepath.Join(r.home, ".codex", "hooks.json")); err == nil {
		t.Error("half of Codex was set up")
	}

	empty := scratchRig(t)
	empty.env = append(empty.env, "PATH=")
	wantIn(t, empty.exits(1, "init").stderr, "--host")
}

func TestDoctorFollowsAnInstall(t *testing.T) {
	r := setupRig(t)
	r.write(filepath.Join(r.home, ".claude", "projects", "p", "old.jsonl"), "{}\n")
	other := r.setupCopy(r.home, "bin")
	r.finish(r.command(other, "init"))
	r.wantDoctor(0, "ok hooks", "warning fired", "warning duplicates", "note unseen")
	must(t, os.Remove(other))
	r.wantDoctor(4, "problem program")

	r.run("init")
	r.agent("seen").use("Mystery", object{}, func() {})
	wantIn(t, r.run("doctor"), "last fired", "Mystery")
	events := len(r.log())
	r.settings(toJSON(object{"guard": object{
		"mode": "report", "toolNames": []string{"bash", "notebookedit", "Mystery"}, "workspaceRoots": []string{r.path("absent")}, "auditPath": r.workspace,
	}}))
	r.wantDoctor(4, "warning guard", "warning coverage", "warning roots", "problem audit-path")
	wantIn(t, r.exits(4, "doctor").stdout, "stops their calls: Mystery\n")
	r.settings("guard: {nonsense: 1}")
	r.wantDoctor(4, "problem settings")
	if r.settings(""); len(r.log()) != events {
		t.Error("doctor recorded something")
	}

	if runtime.GOOS != "windows" {
		r.write(filepath.Join(r.home, ".claude", ".credentials.json"), "{}")
		must(t, os.Chmod(filepath.Join(r.home, ".claude", ".credentials.json"), 0o044)) // its owner cannot open it
		must(t, os.Chmod(r.store, 0o755))
		must(t, os.Symlink(r.workspace, filepath.Join(r.home, "link")))
		r.settings("guard: {protectedPaths: [~/link]}")
		r.wantDoctor(0, "warning credentials", "warning permissions", "warning links")
	}
	r.run("seal")
	segments, _ := filepath.Glob(filepath.Join(r.store, "journal", "0*"))
	r.write(segments[0], strings.Replace(r.read(segments[0]), "Mystery", "Mastery", 1))
	r.wantDoctor(4, "problem store")
}
