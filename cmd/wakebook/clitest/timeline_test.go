package clitest

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestTimelineJoinsCallsWithWhatTheyChanged(t *testing.T) {
	r := newRig(t)
	r.write("docs/a.md", "a\n")
	r.write("docs/b.md", "b\n")
	a, other := r.agent("first"), r.agent("second")
	a.put("new.txt", "new\n")
	other.put("theirs.txt", "theirs\n")
	a.begin("Bash", object{"command": "cat .env"})
	a.bash("rm -r docs", func() { r.remove("docs") })
	r.run("undo", "--session", "first", "--call", "first-call-1", "--confirm")

	type timeline struct {
		Steps []struct {
			Event, End  event
			PointBefore struct{ Point string }
			Changes     []struct{ Op, Path string }
			Changed     int
		}
		Undos   []struct{ Call string }
		Earlier bool
	}
	lines := func(got timeline) (all []string) {
		for _, s := range got.Steps {
			all = append(all, fmt.Sprint(s.Event.Call, " ", s.End.Data["outcome"], " ", s.Changed, s.Changes))
		}
		return all
	}
	got := decode[timeline](t, r.run("timeline", "fir", "--json"))
	want := []string{"first-call-1 succeeded 1 [{created new.txt}]", "first-call-2 <nil> 0 []", "first-call-3 succeeded 2 [{deleted docs/a.md} {deleted docs/b.md}]"}
	if !slices.Equal(lines(got), want) || got.Earlier || len(got.Undos) != 1 || got.Undos[0].Call != "first-call-1" {
		t.Fatalf("the timeline is %q, with %+v", lines(got), got.Undos)
	}
	if latest := decode[timeline](t, r.run("timeline", "first", "--json", "--limit", "1")); !slices.Equal(lines(latest), want[2:]) || !latest.Earlier {
		t.Errorf("its latest step is %q", lines(latest))
	}
	r.run("restore", got.Steps[2].PointBefore.Point, "--confirm")
	if text := r.read("docs/a.md") + r.read("new.txt") + r.read("theirs.txt"); text != "a\nnew\ntheirs\n" {
		t.Errorf("the point before the last call has %q", text)
	}
	wantIn(t, r.run("timeline", "first"), "rm -r docs", "deleted", "docs/b.md", "undo")
	wantIn(t, r.run("workspaces"), r.workspace)
}

func TestPendingListsWhatNobodyAnswered(t *testing.T) {
	r := newRig(t)
	type question struct {
		ID, Command  string
		HostIsAsking bool
	}
	want := func(branches ...string) []question {
		t.Helper()
		all := decodeLines[question](t, r.run("guard", "pending", "--json"))
		if !slices.EqualFunc(all, branches, func(q question, branch string) bool { return strings.HasSuffix(q.Command, " "+branch) }) {
			t.Fatalf("pending: %+v, want %q", all, branches)
		}
		return all
	}
	a := r.agent("asker")
	push := func(branch string) *call {
		return a.begin("Bash", object{"command": "git push --force origin " + branch})
	}
	want()
	push("one")
	push("answered").end()
	push("two")
	push("one")
	a.begin("Bash", object{"command": "cat .env"})
	if open := want("one", "two"); !open[0].HostIsAsking {
		t.Error("a call that is still open is not said to be asked about")
	}
	a.hook("Stop", nil)
	r.run("guard", "approve", want("one", "two")[0].ID)
	if left := want("two"); left[0].HostIsAsking {
		t.Error("the host is said to be asking after its turn")
	}
	push("one").end()
	want("two")
	push("one")
	want("one", "two")
	r.run("forget", "--session", "asker", "--confirm")
	want()
}
