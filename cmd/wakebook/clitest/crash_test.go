package clitest

import (
	"bytes"
	"fmt"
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
