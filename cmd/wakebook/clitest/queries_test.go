package clitest

import (
	"bufio"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// work records two short sessions.
func (r *rig) work() {
	r.write("notes.txt", "first\n")
	r.write("data/one.csv", "1\n")
	alpha, beta := r.agent("alpha-1"), r.agent("beta-2")
	alpha.hook("SessionStart", object{"source": "startup"})
	alpha.put("notes.txt", "second\n")
	alpha.bash("ls", func() {})
	beta.bash("rm -rf data", func() { r.remove("data") })
	beta.begin("Bash", object{"command": "mkfs.ext4 /dev/sda1"})
	alpha.hook("Stop", nil)
}

func TestQueriesSurviveLostProjectionsAndCaches(t *testing.T) {
	r := newRig(t)
	r.work()
	first := decodeLines[struct{ Point string }](t, r.run("points", "--json"))[0].Point
	ask := func() (all []string) {
		for _, args := range [][]string{
			{"status"}, {"log"}, {"log", "--session", "beta", "--path", "data"}, {"points"}, {"audit", "summary", "--by", "session"},
			{"restore", first}, {"verify", "--content"},
		} {
			all = append(all, r.run(args...), r.run(append(args, "--json")...))
		}
		return all
	}
	want := ask()
	for name, spoil := range map[string]func(path string, size int64) error{
		"deleted":   func(path string, _ int64) error { return os.Remove(path) },
		"zeroed":    func(path string, size int64) error { return os.WriteFile(path, make([]byte, size), 0o600) },
		"truncated": func(path string, size int64) error { return os.Truncate(path, size/2) },
	} {
		r.run("rebuild")
		spoilt := 0
		for _, dir := range []string{"projections", "cache"} {
			must(t, filepath.Walk(filepath.Join(r.store, dir), func(path string, info fs.FileInfo, err error) error {
				if err != nil || info.IsDir() {
					return err
				}
				spoilt++
				return spoil(path, info.Size())
			}))
		}
		if got := ask(); spoilt < 2 || !slices.Equal(got, want) {
			t.Errorf("with %d files %s:\n%s\nwant\n%s", spoilt, name, got, want)
		}
	}
}

func TestLogFilters(t *testing.T) {
	r := newRig(t)
	r.work()
	other := filepath.Join(r.home, "other")
	r.write(filepath.Join(other, "file"), "x")
	r.run("snapshot", "--workspace", other)
	all := r.log()
	count := func(keep func(event) bool) int {
		return len(slices.DeleteFunc(slices.Clone(all), func(e event) bool { return !keep(e) }))
	}
	for _, c := range []struct {
		args []string
		want int
	}{
		{[]string{"--workspace", other}, 1},
		{[]string{"--workspace", "."}, len(all) - 1},
		{[]string{"--session", "beta"}, count(func(e event) bool { return e.Session == "beta-2" })},
		{[]string{"--session", "nobody"}, 0},
		{[]string{"--type", "call.judged"}, 4},
		{[]string{"--type", "Session, turn"}, 2},
		{[]string{"--path", "data/one.csv"}, 3}, // found, named by the call, and deleted
		{[]string{"--since", all[3].Time, "--until", all[3].Time}, 1},
		{[]string{"--since", "1h"}, len(all)},
		{[]string{"--until", "7d"}, 0},
		{[]string{"--until", all[len(all)-1].Time[:10]}, len(all)},
		{[]string{"--limit", "2"}, 2},
	} {
		if got := r.log(c.args...); len(got) != c.want {
			t.Errorf("log %q gives %d events, want %d", c.args, len(got), c.want)
		}
	}
	if got := r.log("--limit", "1")[0]; got.Seq != all[len(all)-1].Seq {
		t.Errorf("--limit 1 gives event %d, not the latest", got.Seq)
	}
}

func TestLogFollows(t *testing.T) {
	r := newRig(t)
	r.agent("early").hook("UserPromptSubmit", nil)
	cmd := r.command(binary, "log", "--follow", "--json", "--type", "turn")
	out, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	defer func() {
		must(t, cmd.Process.Kill())
		_ = cmd.Wait() // it was killed
	}()
	lines := bufio.NewScanner(out)
	for _, session := range []string{"early", "late"} {
		if !lines.Scan() || decode[event](t, lines.Text()).Session != session {
			t.Fatalf("got %q, want an event of %s", lines.Text(), session)
		}
		r.run("status") // a follower does not hold the projections
		r.agent("late").hook("UserPromptSubmit", nil)
	}
}

func TestStatus(t *testing.T) {
	r := newRig(t)
	wantIn(t, r.exits(0, "status").stderr, "nothing is recorded")
	if _, err := os.Stat(r.store); err == nil {
		t.Error("a query made the store")
	}
	r.work()
	r.write("deep/down/file", "")
	r.dir = r.path("deep/down")
	got := decode[object](t, r.run("status", "--json"))
	for key, want := range (object{"workspace": r.workspace, "sessions": 2.0, "calls": 4.0, "sealed": got["events"]}) {
		if got[key] != want {
			t.Errorf("%s is %v, want %v", key, got[key], want)
		}
	}
	r.dir = r.home
	wantIn(t, r.run("status"), "OTHER WORKSPACES", r.workspace)
}

func TestExport(t *testing.T) {
	r := newRig(t)
	r.work()
	r.snapshot()
	want := r.run("log", "--json")
	if got := r.run("export", "--format", "jsonl"); got != want {
		t.Errorf("exported\n%s\nwant\n%s", got, want)
	}
	if written := r.log("--type", "export.written"); len(written) != 1 || written[0].Data["through"] != float64(strings.Count(want, "\n")) {
		t.Errorf("the export was recorded as %+v", written)
	}
	out := filepath.Join(r.home, "beta.jsonl")
	r.run("export", "--session", "beta", "--out", out, "--format", "jsonl")
	if got, want := r.read(out), r.run("log", "--json", "--session", "beta"); got != want {
		t.Errorf("exported\n%s\nwant\n%s", got, want)
	}
	wantIn(t, r.exits(4, "export", "--out", "notes.txt").stderr, "already exists")
	if got := r.read("notes.txt"); got != "second\n" {
		t.Errorf("the export overwrote a file with %q", got)
	}
}
