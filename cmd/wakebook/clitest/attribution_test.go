package clitest

import (
	"maps"
	"os"
	"slices"
	"testing"
)

// change is an entry of a point that says somebody changed a path.
type change struct {
	Path, Op, Attribution, Session, Call string
	HeadMoved                            bool
	Suspects                             []struct{ Session, Call string }
}

// lastChange returns the latest recorded change of a path.
func (r *rig) lastChange(path string) change {
	r.t.Helper()
	for _, e := range slices.Backward(r.log("--type", "point.taken")) {
		for _, c := range decode[[]change](r.t, toJSON(e.Data["entries"])) {
			if c.Path == path && c.Attribution != "" {
				return c
			}
		}
	}
	return change{}
}

// wantBlame checks whose the latest change of a path is: a call's ID, "outside" or "ambiguous".
func (r *rig) wantBlame(path, want string) change {
	r.t.Helper()
	c := r.lastChange(path)
	got := c.Attribution
	if got == "call" {
		got = c.Call
	}
	if got != want {
		r.t.Errorf("%s is put down to %q, want %q: %+v", path, got, want, c)
	}
	return c
}

// startedAgent returns an agent in a workspace that has the files and a whole point.
func startedAgent(t *testing.T, files ...string) *agent {
	t.Helper()
	a := newRig(t).agent("one")
	a.settings("points: {hookSeconds: 5}")
	for _, name := range files {
		a.write(name, "first "+name)
	}
	a.snapshot()
	return a
}

func (a *agent) beginBash(command string) *call { return a.begin("Bash", object{"command": command}) }

func TestChangesInACallAreItsOwnAndBetweenCallsOutside(t *testing.T) {
	a := startedAgent(t, "edited", "removed", "mine")
	a.write("mine", "the person's")
	c := a.bash("make", func() {
		a.write("edited", "second")
		a.write("new/file", "new")
		a.remove("removed")
	})
	a.wantBlame("mine", "outside")
	for path, op := range map[string]string{"edited": "modified", "new": "created", "new/file": "created", "removed": "deleted"} {
		if got := a.wantBlame(path, c.id); got.Op != op || got.Session != "one" {
			t.Errorf("%s: %+v", path, got)
		}
	}
}

func TestAFileToolAnswersOnlyForItsPath(t *testing.T) {
	a := startedAgent(t, "edited", "mine")
	c := a.use("Edit", object{"file_path": a.path("edited")}, func() {
		a.write("edited", "second")
		a.write("mine", "saved meanwhile")
	})
	a.wantBlame("edited", c.id)
	a.wantBlame("mine", "") // it has not been looked at
	a.hook("Stop", nil)
	a.wantBlame("mine", "outside")
}

func TestACallThatOnlyReadsTakesNoPoint(t *testing.T) {
	a := startedAgent(t, "file")
	a.bash("cat file | wc -l", func() {})
	a.use("Read", object{"file_path": a.path("file")}, func() {})
	if points := a.log("--type", "point.taken"); len(points) != 1 {
		t.Errorf("%d points", len(points))
	}
}

func TestALongCallIsSureOnlyOfWhatItNamesOrDeletes(t *testing.T) {
	a := startedAgent(t, "saved", "removed")
	c := a.beginBash("make > named.log")
	a.write("named.log", "output")
	a.write("saved", "second")
	a.write("created", "new")
	a.remove("removed")
	c.payload["duration_ms"] = 60_000
	c.end()
	a.wantBlame("named.log", c.id)
	a.wantBlame("removed", c.id)
	a.wantBlame("created", "ambiguous")
	if got := a.wantBlame("saved", "ambiguous"); len(got.Suspects) != 1 || got.Suspects[0].Call != c.id {
		t.Errorf("suspects: %+v", got.Suspects)
	}
}

func TestOverlappingCalls(t *testing.T) {
	a := startedAgent(t)
	first, second := a.beginBash("make > first.log 2> both.log"), a.agent("two").beginBash("make > second.log 2> both.log")
	for _, name := range []string{"first.log", "second.log", "both.log", "neither"} {
		a.write(name, name)
	}
	first.end()
	a.write("afterwards", "only the second is open")
	second.end()
	a.wantBlame("first.log", first.id)
	a.wantBlame("second.log", second.id)
	a.wantBlame("afterwards", second.id)
	a.wantBlame("both.log", "ambiguous")
	if got := a.wantBlame("neither", "ambiguous"); len(got.Suspects) != 2 {
		t.Errorf("suspects: %+v", got.Suspects)
	}
}

func TestBackgroundJobs(t *testing.T) {
	between := func(a *agent, name, want string) {
		a.t.Helper()
		a.write(name, name)
		a.snapshot()
		a.wantBlame(name, want)
	}
	t.Run("of the host", func(t *testing.T) {
		a := startedAgent(t)
		a.use("Bash", object{"command": "npm run dev", "run_in_background": true}, func() {})
		between(a, "during", "ambiguous")
		a.hook("Stop", object{"background_tasks": []object{{"id": "1"}}})
		between(a, "after the turn", "ambiguous")
		a.write("its last", "word")
		a.hook("Stop", nil)
		a.wantBlame("its last", "ambiguous")
		between(a, "after the job", "outside")
	})
	t.Run("moved there by the host", func(t *testing.T) {
		a := startedAgent(t)
		c := a.beginBash("make")
		c.payload["tool_response"] = object{"backgroundTaskId": "1"}
		c.end()
		between(a, "during", "ambiguous")
	})
	t.Run("of the shell", func(t *testing.T) {
		a := startedAgent(t)
		a.bash("npm run dev &", func() {})
		a.hook("Stop", nil)
		between(a, "after the turn", "ambiguous")
		a.hook("SessionEnd", nil)
		between(a, "up to the first look", "ambiguous")
		between(a, "after the session", "outside")
	})
}

func TestEveryWayACallCloses(t *testing.T) {
	for _, way := range []struct {
		event             string
		fields            object
		outcome, closedBy string
		blame             string // of a path that it names; "" is the call
	}{
		{event: "PostToolUse", outcome: "succeeded"},
		{event: "PostToolUseFailure", fields: object{"error": "Exit code 2\nno"}, outcome: "failed"},
		{event: "PostToolUseFailure", fields: object{"is_interrupt": true}, outcome: "interrupted"},
		{event: "PermissionDenied", outcome: "denied", blame: "outside"},
		{event: "PostToolBatch", outcome: "denied", closedBy: "batch", blame: "ambiguous"},
		{event: "UserPromptSubmit", outcome: "abandoned", closedBy: "next-prompt"},
		{event: "Stop", outcome: "abandoned", closedBy: "turn-end"},
		{event: "SubagentStop", outcome: "abandoned", closedBy: "subagent-end"},
		{event: "SessionEnd", outcome: "abandoned", closedBy: "session-end"},
	} {
		t.Run(way.event+" "+way.outcome, func(t *testing.T) {
			a := startedAgent(t)
			if way.event == "SubagentStop" {
				a.subagent = "sub"
			}
			c := a.beginBash("make > named")
			a.write("named", "output")
			fields := object{"tool_name": "Bash", "tool_use_id": c.id, "tool_calls": []object{c.payload}}
			maps.Copy(fields, way.fields)
			a.hook(way.event, fields)
			if way.outcome != "abandoned" {
				a.hook("PostToolBatch", fields) // which repeats it
			}
			a.write("later", "the person's")
			a.snapshot()

			if way.blame == "" {
				way.blame = c.id
			}
			a.wantBlame("named", way.blame)
			a.wantBlame("later", "outside")
			ends := a.log("--type", "call.finished")
			if len(ends) != 1 {
				t.Fatalf("it ended %d times", len(ends))
			}
			if closedBy, _ := ends[0].Data["closedBy"].(string); ends[0].Data["outcome"] != way.outcome || closedBy != way.closedBy {
				t.Errorf("it ended with %v", ends[0].Data)
			}
		})
	}
}

func TestAPromptLeavesASubagentsCallOpen(t *testing.T) {
	a := startedAgent(t)
	sub := a.agent("one")
	sub.subagent = "sub"
	c := sub.beginBash("make > named")
	a.hook("UserPromptSubmit", nil)
	a.write("named", "output")
	c.end()
	a.wantBlame("named", c.id)
}

func TestACallThatNoHookSawBeginIsAmbiguous(t *testing.T) {
	a := startedAgent(t)
	a.write("found", "whose?")
	a.hook("PostToolUse", object{"tool_name": "Bash", "tool_use_id": "unseen", "tool_input": object{"command": "touch found"}})
	a.wantBlame("found", "ambiguous")
}

func TestMovesOfHead(t *testing.T) {
	a := startedAgent(t, "differs", "only/on main", "same")
	a.git("init", "-q", "-b", "main")
	a.git("add", ".")
	a.git("commit", "-qm", "first")
	a.git("checkout", "-qb", "other")
	a.write("differs", "on the other branch")
	a.remove("only")
	a.git("commit", "-qam", "second")
	a.git("checkout", "-q", "main")
	a.snapshot()
	wantMoved := func(want bool, paths ...string) {
		t.Helper()
		for _, path := range paths {
			if got := a.lastChange(path); got.HeadMoved != want || got.Path == "" {
				t.Errorf("%s: %+v, want headMoved %t", path, got, want)
			}
		}
	}

	a.bash("git checkout other && make", func() {
		a.git("checkout", "-q", "other")
		a.write("same", "changed by make")
	})
	wantMoved(true, "differs", "only", "only/on main")
	wantMoved(false, "same")

	a.bash("make && git commit -am third", func() {
		a.write("same", "changed and committed")
		a.git("commit", "-qam", "third")
	})
	wantMoved(false, "same")

	a.git("reset", "-q", "--hard", "main")
	a.snapshot()
	wantMoved(true, "differs", "same", "only", "only/on main")
	a.wantBlame("differs", "outside")
}

func TestASessionKeepsItsWorkspace(t *testing.T) {
	a := startedAgent(t, "sub/file")
	a.hook("SessionStart", nil)
	project := a.workspace
	a.workspace, a.dir = a.path("sub"), a.path("sub")
	c := a.put("file", "second")
	a.wantBlame("sub/file", c.id)
	for _, e := range a.log() {
		if e.Workspace != project {
			t.Errorf("%s is recorded in %s", e.Type, e.Workspace)
		}
	}
}

func TestAHomeFolderIsNeverCapturedWhole(t *testing.T) {
	a := newRig(t).agent("one")
	a.workspace, a.dir = a.home, a.home
	a.write("notes", "first")
	a.write("private/diary", "not the agent's business")
	a.hook("SessionStart", nil)
	a.put("notes", "second")
	a.bash("make", func() {})
	a.hook("Stop", nil)
	points := a.log("--type", "point.taken")
	if len(points) != 2 || points[1].Data["files"] != 1.0 {
		t.Fatalf("points: %v", points)
	}
	a.exits(4, "snapshot")
	a.exits(4, "restore", points[0].ID, "--confirm")
	a.exits(4, "restore", points[0].ID, ".", "--confirm")
	a.run("restore", points[0].ID, "notes", "--confirm")
	if _, err := os.Stat(a.path("private/diary")); err != nil || a.read("notes") != "first" {
		t.Errorf("notes holds %q; the diary: %v", a.read("notes"), err)
	}
}
