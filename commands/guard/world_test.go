package guard

import (
	"crypto/sha256"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"wakebook/commands/effects"
	"wakebook/commands/policy"
	"wakebook/commands/workspace"
	"wakebook/events"
)

const session = "this-session"

// A world is a real home folder with a workspace in it, and a stand-in for a restore point of that workspace.
// Commands are only ever judged in it, never run.
type world struct {
	t        testing.TB
	place    Place
	settings policy.Guard

	marks  map[string]events.State // what the disk does not show, by path
	blobs  map[events.Hash][]byte
	failed bool
}

func newWorld(t testing.TB) *world {
	t.Helper()
	home := workspace.Resolve(t.TempDir())
	top := filepath.Join(home, "project")
	env := effects.LocalEnv(top)
	env.Home, env.Getenv = home, nil
	w := &world{t: t, settings: defaults(), marks: map[string]events.State{}, blobs: map[events.Hash][]byte{}}
	w.place = Place{Env: env, Workspace: top, Roots: []string{top}, Store: filepath.Join(home, "store")}
	w.person("README.md", "read me\n")
	return w
}

func (w *world) must(err error) {
	if w.t.Helper(); err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) abs(path string) string { return workspace.Abs(w.place.Workspace, path) }

// person writes a file as somebody other than the session.
func (w *world) person(path, content string) {
	w.t.Helper()
	w.must(os.MkdirAll(filepath.Dir(w.abs(path)), 0o755))
	w.must(os.WriteFile(w.abs(path), []byte(content), 0o644))
	delete(w.marks, w.abs(path))
}

// agent writes a file as the session.
func (w *world) agent(path, content string) {
	w.t.Helper()
	mark, marked := w.marks[w.abs(path)]
	if !marked {
		before, err := os.ReadFile(w.abs(path))
		if mark = (events.State{Author: session, Created: err != nil}); err == nil {
			mark.Base = sha256.Sum256(before)
			w.blobs[mark.Base] = before
		}
	}
	w.person(path, content)
	w.marks[w.abs(path)] = mark
}

func (w *world) skip(path string, why events.Skip) {
	mark := w.marks[w.abs(path)]
	mark.Skipped = why
	w.marks[w.abs(path)] = mark
}

func (w *world) link(path, target string) {
	if err := os.Symlink(filepath.FromSlash(target), w.abs(path)); err != nil {
		w.t.Skip("no symbolic links here:", err)
	}
}

func (w *world) git(args ...string) {
	w.t.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		w.t.Skip("git is not installed")
	}
	cmd := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Dir, cmd.Env = w.place.Workspace, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + w.place.Env.Home, "GIT_CONFIG_NOSYSTEM=1"}
	if out, err := cmd.CombinedOutput(); err != nil {
		w.t.Fatalf("git %v: %v\n%s", args, err, out)
	}
}

func (w *world) commit() {
	w.t.Helper()
	w.git("init", "-q")
	w.git("add", "-A")
	w.git("commit", "-qm", "all")
}

func (w *world) Session() string { return session }

func (w *world) Content(_ *events.State, hash events.Hash) ([]byte, error) {
	if data, ok := w.blobs[hash]; ok {
		return data, nil
	}
	return nil, fs.ErrNotExist
}

func (w *world) Walk(path string, visit func(string, *events.State) bool) bool {
	if w.failed || !workspace.Within(w.place.Workspace, path) {
		return false
	}
	going := true
	w.must(filepath.WalkDir(w.place.Workspace, func(found string, entry fs.DirEntry, err error) error {
		state := w.marks[found]
		if state.Kind = events.File; entry.IsDir() {
			state.Kind = events.Dir
		}
		if entry.Name() == ".git" {
			state.Skipped = events.SkipGit
		}
		if going && workspace.Within(path, found) {
			going = visit(found, &state)
		}
		if entry.IsDir() && state.Skipped != "" {
			return fs.SkipDir
		}
		return err
	}))
	return true
}

func (w *world) assess(c effects.Call) *Assessment {
	return Assess(c, effects.Analyze(c, w.place.Env), w.place, w.settings)
}

// expectCall checks a verdict against a level or a rule, and that its reasons hold each of the phrases.
func (w *world) expectCall(c effects.Call, want string, phrases ...string) {
	w.t.Helper()
	v := w.assess(c).Verdict(w)
	if want == "waived" && (v.Level != Pass || len(v.Waived) == 0) || want != "waived" && !meets(v, want, w.settings) {
		w.t.Errorf("%s%s: want %s, got %+v", c.Command, c.Path, want, v)
	}
	reasons := ""
	for _, f := range append(v.Findings, v.Waived...) {
		reasons += filepath.ToSlash(f.Reason) + "\n"
	}
	for _, phrase := range phrases {
		if !strings.Contains(reasons, filepath.ToSlash(phrase)) {
			w.t.Errorf("%s%s: the reasons lack %q:\n%s", c.Command, c.Path, phrase, reasons)
		}
	}
}

func (w *world) expect(command, want string, phrases ...string) {
	w.t.Helper()
	w.expectCall(effects.Call{Tool: "Bash", Kind: effects.Shell, Command: command}, want, phrases...)
}
