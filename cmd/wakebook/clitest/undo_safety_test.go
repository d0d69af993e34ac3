package clitest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func (r *rig) move(from, to string) { must(r.t, os.Rename(r.path(from), r.path(to))) }

// In each story an undo must leave the files as they are, and say why.
func TestUndoNeverTakesAPersonsWork(t *testing.T) {
	for name, story := range map[string]func(r *rig, a *agent) (conflicts []string){
		"an edit after refusing a call": func(r *rig, a *agent) []string {
			a.begin("Edit", object{"file_path": r.path("same.txt")})
			a.hook("PermissionRequest", object{"tool_name": "Edit"})
			r.write("same.txt", "the person's\n")
			a.hook("UserPromptSubmit", nil)
			return []string{"same.txt:ambiguous"}
		},
		"an edit while the guard's question is unanswered": func(r *rig, a *agent) []string {
			a.beginBash("git push --force origin main")
			r.write("same.txt", "the person's\n")
			r.snapshot()
			return []string{"same.txt:ambiguous"}
		},
		"an edit that made a file tool fail": func(r *rig, a *agent) []string {
			c := a.begin("Edit", object{"file_path": r.path("same.txt")})
			r.write("same.txt", "the person's\n")
			a.hook("PostToolUseFailure", c.payload)
			return []string{"same.txt:ambiguous"}
		},
		"a new file beneath what a long call names": func(r *rig, a *agent) []string {
			r.write("src/old.txt", "")
			c := a.beginBash("mkdir -p src && npm test")
			r.write("src/mine.txt", "the person's\n")
			c.payload["duration_ms"] = 60_000
			c.end()
			return []string{"src/mine.txt:ambiguous"}
		},
		"a popped stash": func(r *rig, a *agent) []string {
			r.write("same.txt", "the person's\n")
			r.git("stash", "-q")
			a.runGit("stash pop -q")
			return []string{"same.txt:stash"}
		},
		"a file moved in from outside": func(r *rig, a *agent) []string {
			outside := filepath.Join(r.base, "temp", "only.txt")
			r.write(outside, "the only copy")
			a.bash("mv "+outside+" .", func() { r.move(outside, "only.txt") })
			return []string{"only.txt:from outside"}
		},
		"a file moved and edited, whose place is taken": func(r *rig, a *agent) []string {
			a.bash("mv same.txt differs.txt", func() { r.move("same.txt", "differs.txt") })
			a.editTool("differs.txt", "same", "same, edited")
			r.write("same.txt", "a new one\n")
			return []string{"differs.txt:cannot go back", "same.txt:put something there"}
		},
		"a folder moved with what points leave out": func(r *rig, a *agent) []string {
			r.write("app/main.js", "code")
			r.write("app/lib/node_modules/x.js", "")
			a.bash("mv app web", func() { r.move("app", "web") })
			return []string{"app:moved with", "web:by hand"}
		},
		"a repository that the agent made": func(r *rig, a *agent) []string {
			a.bash("git init lib && touch lib/file", func() { r.git("init", "-q", "lib"); r.write("lib/file", "") })
			return []string{"lib:repository"}
		},
		"lines added to the agent's block": func(r *rig, a *agent) []string {
			a.put("same.txt", "same\nagent\n")
			r.write("same.txt", "same\nagent\nperson\n")
			return []string{"same.txt:lines"}
		},
		"a database that has been opened since": func(r *rig, a *agent) []string {
			r.write("app.db", "\x001")
			a.put("app.db", "\x002")
			r.write("app.db-wal", "\x003")
			later := time.Now().Add(time.Second)
			must(r.t, os.Chtimes(r.path("app.db-wal"), later, later))
			return []string{"app.db:database"}
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			a := r.committed()
			r.snapshot()
			conflicts, want := story(r, a), r.tree(r.workspace)
			decode[undone](t, r.exits(4, "undo", "--json").stdout).wantConflicts(t, conflicts...)
			r.undo(4).wantConflicts(t, conflicts...)
			r.wantTree(r.workspace, want)
		})
	}
}

func TestRepeatingAMergedUndoChangesNothing(t *testing.T) {
	r := newRig(t)
	r.write("file", "start\nretry()\nretry()\nend\n")
	a := r.agent("one")
	first := a.editTool("file", "end", "END")
	a.editTool("file", "retry()\n", "")
	r.edit("file", "start", "person\nstart")
	r.undo(0, "--call", "one-call-2")
	for range 3 {
		r.undo(0, "--session", "one")
		r.wantFile("file", "person\nstart\nretry()\nretry()\nend\n")
	}
	r.edit("file", "end", "END")
	r.undo(0, "--call", first.id)
	r.wantFile("file", "person\nstart\nretry()\nretry()\nEND\n")
}

func TestThePrintedGitCommandWorksAndLosesNothing(t *testing.T) {
	r := newRig(t)
	a := r.committed()
	want := r.tree(r.workspace)
	a.runGit("switch -qc feature")
	a.put("same.txt", "agent\n")
	a.runGit("commit -qam Edit")
	r.git(strings.Fields(r.undo(0).GitCommand)[1:]...)
	if r.wantTree(r.workspace, want); r.git("status", "--short", "--branch") != "## main\n" {
		t.Errorf("git is left as %q", r.git("status", "--short", "--branch"))
	}

	a.hook("UserPromptSubmit", nil)
	a.runGit("merge -q other")
	r.git("commit", "-qm", "The person's", "--allow-empty")
	if wantIn(t, r.run("undo"), "git revert"); r.undo(0).GitCommand != "" {
		t.Error("it offers a command that drops the person's commit")
	}
}

func TestSecretsStayHiddenWhenTheyMove(t *testing.T) {
	r := newRig(t)
	a := r.committed()
	a.bash("echo walnut-in-plain-words > .env", func() { r.write(".env", "walnut-in-plain-words\n") })
	r.write("private.db", "walnut-ignored\n")
	r.write("other.db", "walnut-once-ignored\n")
	first := r.snapshot()
	a.bash("./shuffle.sh", func() {
		r.move(".env", "env.old")
		r.write("env.old", "walnut-in-plain-words\nmore\n")
		r.move("private.db", "public.txt")
		r.write(".gitignore", "")
		r.write("other.db", "walnut-once-ignored\nmore\n")
	})
	if out := r.run("diff", first) + r.run("export", "--format", "jsonl"); strings.Contains(out, "walnut") || !strings.Contains(out, "echo [redacted] > .env") {
		t.Errorf("got\n%s", out)
	}
}

func TestWhyFindsASessionInASubfolder(t *testing.T) {
	r := newRig(t)
	a := r.committed()
	r.write("pkg/file", "")
	r.workspace = r.path("pkg")
	c := a.put("file", "x")
	wantIn(t, r.run("why", "pkg/file"), c.id)
}
