package clitest

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

func TestEightHooksWhileSomeAreKilled(t *testing.T) {
	r := newRig(t)
	r.snapshot()
	var acknowledged sync.Map
	var wg sync.WaitGroup
	for process := range uint64(8) {
		wg.Go(func() {
			random, took := rand.New(rand.NewPCG(process, 0)), time.Millisecond
			for i := range 16 {
				id := fmt.Sprint(process, "-", i)
				_ = os.WriteFile(r.path(id), []byte(id), 0o644)
				cmd := r.command(binary, "hook", "claude-code")
				var out bytes.Buffer
				cmd.Stdout, cmd.Stdin = &out, strings.NewReader(toJSON(object{
					"hook_event_name": "PreToolUse", "session_id": fmt.Sprint(process), "tool_use_id": id,
					"tool_name": "Bash", "tool_input": object{"command": []string{"ls", "make"}[random.IntN(2)]},
				}))
				began := time.Now()
				if err := cmd.Start(); err != nil {
					t.Error(err)
					return
				}
				if i%2 == 1 {
					time.Sleep(time.Duration(random.Int64N(int64(took))))
					_ = cmd.Process.Kill()
				}
				if cmd.Wait() == nil && out.Len() == 0 {
					acknowledged.Store(id, true)
					took = time.Since(began)
				} else if i%2 == 0 {
					t.Errorf("call %s: %v %s", id, cmd.ProcessState, &out)
				}
			}
		})
	}
	wg.Wait()
	times := map[any]int{}
	for _, e := range r.log("--type", "call.judged") {
		times[e.Call]++
	}
	for id := range acknowledged.Range {
		if times[id] != 1 {
			t.Errorf("call %s is there %d times", id, times[id])
		}
	}
	to := filepath.Join(r.base, "copy")
	r.restore(0, r.snapshot(), "--to", to)
	r.wantTree(to, r.tree(r.workspace))
	r.run("verify", "--content")
}

func TestAKilledRestoreIsFinishedOrRolledBack(t *testing.T) {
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
