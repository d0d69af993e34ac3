package clitest

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

var timedKills = flag.Bool("kills", runtime.GOOS != "linux", "kill verbs by the clock, which stands in for the sweep where calls cannot be traced")

func withoutTracer(t *testing.T) {
	t.Helper()
	if !*timedKills {
		t.Skip("the sweep covers it; -kills runs it too")
	}
}

// killedAtEveryStage runs a verb on fresh copies of the store, kills it after ever longer waits until one run ends by itself, and calls check after each.
func (r *rig) killedAtEveryStage(check func(), args ...string) {
	r.t.Helper()
	saved := filepath.Join(r.base, "saved")
	must(r.t, os.CopyFS(saved, os.DirFS(r.store)))
	began := time.Now()
	r.run(args...)
	step := time.Since(began) / 24
	for wait, ended := time.Duration(0), false; !ended && !r.t.Failed(); wait += step + wait/32 {
		r.remove(r.store)
		must(r.t, os.CopyFS(r.store, os.DirFS(saved)))
		cmd := r.command(binary, args...)
		must(r.t, cmd.Start())
		time.Sleep(wait)
		_ = cmd.Process.Kill() // it may have ended
		ended = cmd.Wait() == nil
		check()
	}
}

func TestAKilledRestoreIsFinishedOrRolledBack(t *testing.T) {
	withoutTracer(t)
	r := newRig(t)
	var points [2]string
	var trees [2]map[string]string
	for i := range points {
		r.populate(120, fmt.Sprint("version", i))
		for _, name := range []string{"only0", "swaps0", "swaps1"} {
			r.remove(name)
		}
		r.write(fmt.Sprint("only", i, "/deep/file"), "content")
		r.write(fmt.Sprint("swaps", i), "a file")
		r.write(fmt.Sprint("swaps", 1-i, "/file"), "a folder")
		points[i], trees[i] = r.snapshot(), r.tree(r.workspace)
	}
	staged := func() int {
		names, _ := filepath.Glob(r.path(".wakebook-*"))
		return len(names)
	}
	// Each moment is one that the workspace shows, and a little longer.
	moments := []func(from int) bool{
		func(int) bool { return true },
		func(int) bool { return staged() > 0 },
		func(from int) bool { _, err := os.Stat(r.path(fmt.Sprint("only", from))); return err != nil },
		func(from int) bool { return r.read("dir3/file60") != fmt.Sprint("version", from)+"60" },
	}
	at, outcomes, random := 1, map[string]int{}, rand.New(rand.NewPCG(1, 2))
	for round := range 16 {
		cmd := r.command(binary, "restore", points[1-at], "--confirm")
		must(t, cmd.Start())
		ended := make(chan error, 1)
		go func() { ended <- cmd.Wait() }()
		for len(ended) == 0 && !moments[round%len(moments)](at) {
			time.Sleep(50 * time.Microsecond)
		}
		time.Sleep(time.Duration(random.IntN(round*round*30+1)) * time.Microsecond)
		_ = cmd.Process.Kill()
		<-ended

		told := r.exits(0, "status").stderr
		if finished := maps.Equal(r.tree(r.workspace), trees[1-at]); finished {
			at = 1 - at
		}
		r.wantTree(r.workspace, trees[at])
		for _, outcome := range []string{"rolled back", "finished", "was left"} {
			outcomes[outcome] += strings.Count(told, outcome)
		}
	}
	if t.Log(outcomes); outcomes["was left"] > 0 || outcomes["rolled back"]+outcomes["finished"] == 0 {
		t.Errorf("outcomes: %v", outcomes)
	}
	if started, finished := r.log("--type", "restore.started"), r.log("--type", "restore.finished"); len(started) != len(finished) {
		t.Errorf("%d restores started and %d ended", len(started), len(finished))
	}
	r.run("verify", "--content")
}

func TestAKilledForgetIsFinishedByTheNextCommand(t *testing.T) {
	withoutTracer(t)
	plants := map[string]func(r *rig) (map[string]map[string]string, []string){
		"path": func(r *rig) (map[string]map[string]string, []string) {
			return r.plantFiles(), []string{"--path", "private"}
		},
		"event": func(r *rig) (map[string]map[string]string, []string) {
			r.agent("one").bash("deploy "+missed, func() { r.write("made", "made") })
			return map[string]map[string]string{r.snapshot(): r.tree(r.workspace)}, []string{"--event", r.lastVerdict().ID}
		},
		"session": func(r *rig) (map[string]map[string]string, []string) {
			a, _, points := r.plantSession()
			return points, []string{"--session", a.session}
		},
	}
	for name, plant := range plants {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			points, target := plant(r)
			seal, resumed := r.keepSeal(), 0
			r.killedAtEveryStage(func() {
				r.run("verify", "--content", "--against", seal)
				resumed += strings.Count(r.exits(0, "status").stderr, "has now been finished")
				if len(r.log("--type", "forget.started")) == 0 {
					return
				}
				r.wantNowhere(missed)
				r.wantNowhere("session-to-forget-call")
				for point, want := range points {
					r.wantPoint(point, want)
				}
				if got := r.run("verify", "--content", "--against", seal); strings.Contains(got, "interrupted") {
					t.Error(got)
				}
			}, append([]string{"forget", "--confirm"}, target...)...)
			t.Logf("%d were finished by the next command", resumed)
		})
	}
}

func TestAKilledGCLosesNothing(t *testing.T) {
	withoutTracer(t)
	r := newRig(t)
	r.settings("points: {keepDays: 0}")
	trees := map[string]map[string]string{}
	for i := range 4 {
		r.write("large", randomText(0, 1<<20)+randomText(i+1, 300_000))
		r.write("small", fmt.Sprint(i))
		point := r.snapshot([][]string{nil, {"--label", "keep"}}[i%2]...)
		trees[point] = r.tree(r.workspace)
	}
	r.killedAtEveryStage(func() {
		r.run("verify", "--content")
		whole := 0
		for point, expired := range r.expiredPoints() {
			if !expired {
				r.wantPoint(point, trees[point])
				whole++
			}
		}
		if done := r.gc(0); whole < 2 || done.PacksAfter != 1 || done.BytesAfter > 3<<20 {
			t.Errorf("%d points were whole, and the next gc did %+v", whole, done)
		}
		r.run("verify", "--content")
	}, "gc")
}

func TestAKilledBackupLosesNothing(t *testing.T) {
	withoutTracer(t)
	r := newRig(t)
	r.settings("backup: {keep: 1}")
	r.backupLogs()
	r.write(filepath.Join(r.home, ".codex", "sessions", "long.jsonl"), randomText(1, 1_500_000))
	r.snapshot()
	r.backUp()
	sessions := r.tree(filepath.Join(r.home, ".codex"))
	r.killedAtEveryStage(func() {
		listed := r.backups()
		for _, b := range listed {
			r.run("backup", "verify", b.Path)
		}
		if len(listed) == 0 || !maps.Equal(r.tree(filepath.Join(r.home, ".codex")), sessions) {
			t.Fatalf("the sessions have changed, or no backup is left: %v", listed)
		}
		r.backUp()
		if left, _ := filepath.Glob(filepath.Join(r.store, "backups", "*")); len(left) != 1 {
			t.Errorf("the next backup left %v", left)
		}
	}, "backup", "create")
	r.run("verify")
}
