package clitest

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

// hostFiles describes the files of a host's folder.
func (r *rig) hostFiles(folder string) string {
	files := r.tree(filepath.Join(r.home, folder))
	for name, content := range files {
		if content[0] == 'd' {
			delete(files, name)
		} else if strings.HasSuffix(name, ".json") {
			files[name] = toJSON(decode[any](r.t, r.read(filepath.Join(r.home, folder, name))))
		}
	}
	return toJSON(files)
}

// faultCases are a session of each host whose files wakebook moves itself.
func faultCases() map[string]func(*rig) {
	return map[string]func(*rig){
		".claude": func(r *rig) {
			r.claudeLog("s1").save()
			r.write(filepath.Join(r.home, ".claude", "file-history", "s1", "abc@v1"), randomText(1, 6000))
		},
		".dsh": func(r *rig) {
			r.dshLog("s1", object{}).save()
			r.dshLog("child", object{"parentSession": "s1", "origin": "subagent"}).save()
			r.dshRegistry(`"s1"`, `"a","s1","child","z"`)
		},
	}
}

// wantWhole requires that the host has the session as it was, or has it once it is recovered.
func (r *rig) wantWhole(folder, want, when string) {
	r.t.Helper()
	if got := r.feed("", "sessions", "recover", "s1", "--confirm"); got.code != 0 || r.hostFiles(folder) != want {
		r.t.Fatalf("%s, recover gave %+v, and the host has\n%s\nwant\n%s", when, got, r.hostFiles(folder), want)
	}
	if left, _ := filepath.Glob(filepath.Join(r.store, "sessions", "*", "*")); len(left) > 0 {
		r.t.Fatalf("%s, the store still has %q", when, left)
	}
}

func TestACodexCommandThatOutlivesAKilledDeleteLosesNoSession(t *testing.T) {
	r := newRig(t)
	l := r.codexLog("s1", object{}).save()
	want := r.hostFiles(".codex")
	over := filepath.Join(r.base, "over")
	r.codexStandIn(fmt.Sprintf("kill -KILL $PPID\nsleep 0.5\nrm '%s'\ntouch '%s'", l.file, over))
	r.exits(-1, "sessions", "delete", "s1", "--confirm")
	wantIn(t, r.exits(0, "sessions", "list").stderr, "was interrupted; codex has it again")
	if r.wantWhole(".codex", want, "after the kill"); !exists(over) {
		t.Error("the copy was dropped while the command still ran")
	}
}

func TestAnUnreadableOutputStopsTheDeletion(t *testing.T) {
	r := newRig(t)
	r.sessionWithOutputs("s1")
	want := r.hostFiles(".claude")
	for _, name := range []string{"report.md", "data"} {
		r.chmod(0, name)
		got := r.unprivileged("", "sessions", "delete", "s1", "--confirm")
		if wantIn(t, got.stdout, r.path(name)); got.code != 4 || r.hostFiles(".claude") != want {
			t.Errorf("with %s unreadable: %+v", name, got)
		}
	}
}
