package clitest

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

type undone struct {
	Changes    []struct{ Path, Action string }
	Conflicts  []struct{ Path, Reason string }
	Skipped    []struct{ Path, Reason string }
	UndoPoint  string
	GitCommand string
}

func (r *rig) undo(code int, args ...string) undone {
	r.t.Helper()
	return decode[undone](r.t, r.exits(code, append([]string{"undo", "--json", "--confirm"}, args...)...).stdout)
}

// wantConflicts takes each conflict as its path, a colon and part of its reason.
func (u undone) wantConflicts(t *testing.T, want ...string) {
	t.Helper()
	if len(u.Conflicts) != len(want) {
		t.Fatalf("the conflicts are %+v, want %q", u.Conflicts, want)
	}
	for i, c := range u.Conflicts {
		if path, reason, _ := strings.Cut(want[i], ":"); c.Path != path || !strings.Contains(c.Reason, reason) {
			t.Errorf("conflict %d is %+v, want %q", i, c, want[i])
		}
	}
}

func (r *rig) wantGone(names ...string) {
	r.t.Helper()
	for _, name := range names {
		if _, err := os.Lstat(r.path(name)); err == nil {
			r.t.Errorf("%s is still there", name)
		}
	}
}

func (r *rig) edit(name, from, to string) { r.write(name, strings.Replace(r.read(name), from, to, 1)) }

func (a *agent) editTool(name, from, to string) *call {
	return a.use("Edit", object{"file_path": a.path(name)}, func() { a.edit(name, from, to) })
}

func TestUndoKeepsTheOtherSessionAndThePerson(t *testing.T) {
	r := newRig(t)
	r.write("shared.txt", "one\ntwo\nthree\nfour\nfive\n")
	r.write("old/data.csv", "1,2\n")
	first, second := r.agent("first"), r.agent("second")
	first.editTool("shared.txt", "one", "ONE")
	second.editTool("shared.txt", "three", "THREE")
	first.put("made/by-first.txt", "first")
	second.put("made/by-second.txt", "second")
	r.edit("shared.txt", "five", "FIVE")
	first.subagent = "helper"
	first.bash("make clean", func() { r.remove("old") })
	first.editTool("shared.txt", "four", "FOUR")
	r.write("mine.txt", "the person's")
	before := r.tree(r.workspace)

	wantIn(t, r.run("undo", "--session", "fir"), "Would undo", "merge", "shared.txt")
	r.wantTree(r.workspace, before)
	done := r.undo(0, "--session", "fir")
	r.wantFile("shared.txt", "one\ntwo\nTHREE\nfour\nFIVE\n")
	r.wantFile("old/data.csv", "1,2\n")
	r.wantFile("made/by-second.txt", "second")
	r.wantFile("mine.txt", "the person's")
	r.wantGone("made/by-first.txt")
	if again := r.undo(0, "--session", "first"); len(again.Changes) > 0 {
		t.Errorf("a second undo changed %+v", again.Changes)
	}
	r.run("restore", done.UndoPoint, "--confirm")
	r.wantTree(r.workspace, before)
	r.run("verify", "--content")
}

func TestUndoLeavesWhatCollides(t *testing.T) {
	r := newRig(t)
	r.settings("points: {maxFileBytes: 100}")
	for name, content := range map[string]string{
		"line.txt": "a\nb\n", "image.bin": "\x00a\n\n\n\nb\n", "gone.txt": "x\n", "back.txt": "x\n", "huge": strings.Repeat("x", 200), "plain.txt": "a\n",
		"app.db": "1", "app.db-wal": "1", "node_modules/x/index.js": "",
	} {
		r.write(name, content)
	}
	r.agent("one").bash("./work.sh", func() {
		for _, name := range []string{"line.txt", "image.bin", "plain.txt"} {
			r.edit(name, "a", "agent")
		}
		r.write("gone.txt", "agent\n")
		r.write("new.txt", "agent\n")
		r.write("app.db", "\x002")
		r.write("app.db-wal", "\x002")
		r.write("__pycache__/x.pyc", "")
		must(t, os.Rename(r.path("back.txt"), r.path("moved.txt")))
		r.remove("huge")
		r.remove("node_modules")
	})
	r.edit("line.txt", "agent", "person")
	r.edit("image.bin", "b", "person")
	r.remove("gone.txt")
	r.write("back.txt", "person\n")
	r.write("new.txt", "agent\nperson\n")
	r.write("app.db-wal", "\x003")
	want := r.tree(r.workspace)
	want["plain.txt"] = strings.Replace(want["plain.txt"], "agent", "a", 1)
	r.exits(4, "undo")
	done := r.undo(4)
	done.wantConflicts(t, "app.db:database", "app.db-wal:binary", "back.txt:put something there", "gone.txt:deleted", "huge:size limit",
		"image.bin:binary", "line.txt:same lines", "moved.txt:cannot go back", "new.txt:since it was created", "node_modules:make again")
	if r.wantTree(r.workspace, want); len(done.Skipped) != 1 {
		t.Errorf("left alone: %+v", done.Skipped)
	}
}

func TestUndoChoosesATurnOrACall(t *testing.T) {
	r := newRig(t)
	wantIn(t, r.run("undo"), "No agent has changed anything")
	a := r.agent("one")
	var calls []*call
	for turn := range 4 {
		a.hook("UserPromptSubmit", nil)
		calls = append(calls, a.put(fmt.Sprint("a", turn), "x"), a.put(fmt.Sprint("b", turn), "x"))
		a.hook("Stop", nil)
	}
	a.hook("UserPromptSubmit", nil)
	a.bash("ls", func() {})
	left := func() (names string) {
		entries, err := os.ReadDir(r.workspace)
		must(t, err)
		for _, entry := range entries {
			names += entry.Name()
		}
		return names
	}
	for _, step := range [][2]string{{"", "a0a1a2b0b1b2"}, {"", "a0a1a2b0b1b2"}, {"--call " + calls[0].id, "a1a2b0b1b2"}, {"--turns 2", "a1b0b1"}, {"--session one", ""}} {
		if r.undo(0, strings.Fields(step[0])...); left() != step[1] {
			t.Fatalf("undo %s leaves %s, want %s", step[0], left(), step[1])
		}
	}
	wantIn(t, r.exits(1, "undo", "--call", "one-call").stderr, "more than one")
	wantIn(t, r.exits(1, "undo", "--session", "nobody").stderr, "no session")
}

func TestUndoOfEachRun(t *testing.T) {
	r := newRig(t)
	r.needsUnixTools("touch")
	r.run("run", "--session", "script", "--", "touch", "first")
	r.run("run", "--session", "script", "--", "touch", "second")
	r.undo(0)
	r.wantFile("first", "")
	r.wantGone("second")
}

func TestUndoOfAnInterruptedCall(t *testing.T) {
	r := newRig(t)
	r.write("notes.txt", "mine")
	a := r.agent("one")
	a.put("earlier.txt", "an earlier turn's")
	a.hook("UserPromptSubmit", nil)
	a.begin("Bash", object{"command": "rm notes.txt; sleep 600"})
	r.remove("notes.txt") // and the host says no more
	wantIn(t, r.run("undo"), "create   notes.txt")
	r.undo(0)
	r.wantFile("notes.txt", "mine")
	r.wantFile("earlier.txt", "an earlier turn's")
}

func TestUndoKeepsAFileSavedDuringALongCall(t *testing.T) {
	r := newRig(t)
	r.write("essay.txt", "draft")
	c := r.agent("one").begin("Bash", object{"command": "npm test > report.txt"})
	r.write("report.txt", "passed")
	r.write("essay.txt", "an hour's work")
	c.payload["duration_ms"] = 60_000
	c.end()
	r.undo(4).wantConflicts(t, "essay.txt:ambiguous")
	r.wantGone("report.txt")
	r.wantFile("essay.txt", "an hour's work")
	wantIn(t, r.run("why", "essay.txt"), "ambiguous", "npm test")
	r.undo(0, "--include-ambiguous")
	r.wantFile("essay.txt", "draft")
}

// committed makes a repository whose branch "other" differs from "main" in two files.
func (r *rig) committed() *agent {
	r.git("init", "-qb", "main")
	commit := func(files ...string) {
		for i := 0; i < len(files); i += 2 {
			r.write(files[i], files[i+1])
		}
		r.git("add", ".")
		r.git("commit", "-qm", "Change")
	}
	commit("same.txt", "same\n", "differs.txt", "main\n", ".gitignore", ".env\n*.db\n")
	r.git("checkout", "-qb", "other")
	commit("differs.txt", "other\n", "extra/file.txt", "other\n")
	r.git("checkout", "-q", "main")
	return r.agent("one")
}

func (a *agent) runGit(args string) *call {
	return a.bash("git "+args, func() { a.git(strings.Fields(args)...) })
}

func TestUndoAfterGit(t *testing.T) {
	head := func(r *rig) string { return strings.TrimSpace(r.git("rev-parse", "HEAD")) }
	for name, story := range map[string]func(t *testing.T, r *rig, a *agent, start string){
		"commit": func(t *testing.T, r *rig, a *agent, start string) {
			a.put("same.txt", "agent\n")
			a.runGit("commit -qam Edit")
			made, done := head(r), r.undo(0)
			if r.wantFile("same.txt", "same\n"); head(r) != made || done.GitCommand != "git reset "+start {
				t.Errorf("got %+v", done)
			}
		},
		"checkout": func(t *testing.T, r *rig, a *agent, _ string) {
			a.runGit("checkout -q other")
			want := r.tree(r.workspace)
			a.put("differs.txt", "agent\n")
			wantIn(t, r.run("undo"), "git switch --merge main")
			r.undo(0)
			r.wantTree(r.workspace, want)
		},
		"checkout that removes a folder": func(t *testing.T, r *rig, a *agent, _ string) {
			r.git("checkout", "-q", "other")
			a.runGit("checkout -q main")
			if done := r.undo(0); len(done.Changes) > 0 || done.GitCommand != "git switch other" {
				t.Errorf("got %+v", done)
			}
		},
		"forced checkout": func(_ *testing.T, r *rig, a *agent, _ string) {
			r.write("differs.txt", "never committed\n")
			r.write("same.txt", "nor this\n")
			a.runGit("checkout -qf other")
			r.undo(0)
			r.wantFile("differs.txt", "never committed\n")
			r.wantFile("same.txt", "nor this\n")
			r.wantFile("extra/file.txt", "other\n")
		},
		"new branch": func(_ *testing.T, r *rig, a *agent, _ string) {
			a.put("same.txt", "agent\n")
			a.runGit("checkout -qb feature")
			r.undo(0)
			r.wantFile("same.txt", "same\n")
		},
		"stash": func(t *testing.T, r *rig, a *agent, _ string) {
			r.write("same.txt", "never committed\n")
			a.runGit("stash -q")
			if done := r.undo(0); done.GitCommand != "" {
				t.Errorf("got %+v", done)
			}
			r.wantFile("same.txt", "never committed\n")
		},
		"rebase": func(t *testing.T, r *rig, a *agent, _ string) {
			r.write("same.txt", "the person's commit\n")
			r.git("commit", "-qam", "Mine")
			start := head(r)
			a.runGit("rebase -q other")
			if done := r.undo(0); len(done.Changes) > 0 || done.GitCommand != "git reset --keep "+start {
				t.Errorf("got %+v", done)
			}
		},
		"the person switches afterwards": func(t *testing.T, r *rig, a *agent, _ string) {
			a.put("same.txt", "agent\n")
			r.git("checkout", "-q", "other")
			wantIn(t, r.exits(4, "undo", "--confirm").stderr, "branch main", "--any-branch")
			r.wantFile("same.txt", "agent\n")
			r.undo(0, "--any-branch")
			r.wantFile("same.txt", "same\n")
		},
		"a merge is under way": func(t *testing.T, r *rig, a *agent, _ string) {
			a.put("same.txt", "agent\n")
			r.git("merge", "-q", "--no-commit", "--no-ff", "other")
			wantIn(t, r.exits(4, "undo", "--confirm").stderr, "merge is under way")
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			a := r.committed()
			story(t, r, a, head(r))
		})
	}
}

func TestGitCleanOfIgnoredFilesIsNamedAndUndone(t *testing.T) {
	r := newRig(t)
	a := r.committed()
	database := make([]byte, 200e6)
	_, _ = rand.NewChaCha8([32]byte{}).Read(database) // never fails
	must(t, os.WriteFile(r.path("app.db"), database, 0o600))
	r.write(".env", "KEY=walnut\n")
	r.snapshot()
	stored := func() float64 {
		use := decode[struct{ Disk map[string]float64 }](t, r.run("status", "--json")).Disk
		return use["contentBytes"] + use["journalBytes"]
	}
	before := stored()
	clear(database[100e6:][:4096])
	must(t, os.WriteFile(r.path("app.db"), database, 0o600))
	if r.snapshot(); before < 200e6 || stored()-before > 5e6 {
		t.Errorf("one page took the store from %.0f bytes to %.0f", before, stored())
	}

	c := a.runGit("clean -qfdx")
	r.wantGone(".env", "app.db")
	for _, name := range []string{".env", "app.db"} {
		wantIn(t, r.run("why", name), "deleted", c.id, "git clean -qfdx", "git-clean-force")
	}
	r.undo(0)
	if r.wantFile(".env", "KEY=walnut\n"); r.read("app.db") != string(database) {
		t.Error("the database is not as it was")
	}
}

func TestUndoWithADamagedBlobTouchesNothing(t *testing.T) {
	r := newRig(t)
	r.write("one.txt", "walnut")
	r.write("two.txt", "chestnut")
	r.agent("one").bash("./work.sh", func() { r.write("one.txt", "1"); r.write("two.txt", "2") })
	packs, err := filepath.Glob(filepath.Join(r.store, "blobs", "*.pack"))
	must(t, err)
	r.edit(packs[0], "walnut", "peanut")
	want := r.tree(r.workspace)
	wantIn(t, r.exits(3, "undo", "--confirm").stderr, "one.txt", "nothing was changed")
	r.wantTree(r.workspace, want)
	r.undo(0, "--exclude", "one.txt")
	r.wantFile("two.txt", "chestnut")
}
