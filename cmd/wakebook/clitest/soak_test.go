package clitest

import (
	"flag"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

var soakCalls = flag.Int("soak", 3, "the calls that each session of the soak makes")

// Sixteen sessions share four workspaces, and gc drops their old versions as fast as they come.
func TestSoak(t *testing.T) {
	r := newRig(t)
	r.settings("points: {keepDays: 0}\nbackup: {keep: 2}")
	r.backupLogs()
	var workspaces []*rig
	for i := range 4 {
		w := *r
		w.workspace = filepath.Join(r.home, fmt.Sprint("project", i))
		w.dir, workspaces = w.workspace, append(workspaces, &w)
		w.write("steady", randomText(i, 5000))
		w.snapshot("--label", "start")
	}
	seal := r.keepSeal()

	var over atomic.Bool
	var chores, late atomic.Int64
	var beside, sessions sync.WaitGroup
	for _, verbs := range [][]string{
		{"gc"},
		{"backup create"},
		{"status", "log --limit 50", "audit summary", "points", "why steady", "sessions list", "verify --content", "rebuild"},
	} {
		beside.Go(func() {
			for i := 0; !over.Load(); i++ {
				verb := verbs[i%len(verbs)]
				if got := workspaces[i%3].feed("", strings.Fields(verb)...); got.code != 0 {
					t.Errorf("%s: %+v", verb, got)
				}
				chores.Add(1)
				time.Sleep(50 * time.Millisecond)
			}
		})
	}
	var acknowledged sync.Map
	for i := range 16 {
		sessions.Go(func() {
			a := workspaces[i%4].agent(fmt.Sprint("session", i))
			for step := range *soakCalls {
				name, content := a.session+"/file", randomText(step%3, 3000)+a.session
				tool, input := "Write", object{"file_path": a.path(name), "content": "text"}
				if step%3 == 2 {
					tool, input = "Bash", object{"command": "./generate " + name}
				}
				c := a.begin(tool, input)
				a.write(name, content)
				switch told := c.message + a.hook("PostToolUse", c.payload).message; {
				case c.decision == "deny":
					t.Errorf("%s: %+v", c.id, c.answer)
				case told == "":
					acknowledged.Store(c.id, true)
				case strings.Contains(told, "gave up") || strings.Contains(told, "another process"):
					late.Add(1) // the machine is overloaded, and the hook has said so
				default:
					t.Errorf("%s: %s", c.id, told)
				}
			}
		})
	}
	sessions.Wait()
	over.Store(true)
	beside.Wait()

	times, calls := map[string]int{}, 0
	for _, e := range r.log("--type", "call") {
		times[e.Type+e.Call]++
	}
	for id := range acknowledged.Range {
		if calls++; times[fmt.Sprint("call.judged", id)] != 1 || times[fmt.Sprint("call.finished", id)] != 1 {
			t.Errorf("%s was judged %d times, and finished %d", id, times[fmt.Sprint("call.judged", id)], times[fmt.Sprint("call.finished", id)])
		}
	}
	if t.Logf("%d calls, and %d late ones, beside %d other commands", calls, late.Load(), chores.Load()); calls == 0 {
		t.Error("no call was acknowledged")
	}
	for _, w := range workspaces {
		w.wantPoint(w.snapshot(), w.tree(w.workspace))
	}
	for _, b := range r.backups() {
		r.run("backup", "verify", b.Path)
	}
	r.run("verify", "--content", "--against", seal)
	summary := r.run("audit", "summary", "--json")
	if r.run("rebuild"); r.run("audit", "summary", "--json") != summary {
		t.Error("the projections that grew meanwhile are not those of the journal")
	}
}
