//go:build amd64 || arm64

package clitest

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"wakebook/cmd/internal/tracer"
)

// runEarlier is run, with a clock that has been set back by more than a year.
func (r *rig) runEarlier(stdin string, args ...string) string {
	r.t.Helper()
	if runtime.GOARCH != "amd64" {
		r.t.Skip("a program's clock can be set only on amd64")
	}
	got := r.traced(tracer.Trace{Clock: -400 * 24 * time.Hour}, stdin, args...)
	if got.code != 0 {
		r.t.Fatalf("%q: %+v", args, got)
	}
	return got.stdout
}

func TestAClockThatJumpsBack(t *testing.T) {
	r := newRig(t)
	r.write("file", "version 1")
	r.agent("before").put("other", "made before the jump")
	first, seal := r.snapshot(), r.keepSeal()

	call := bashCall("./work.sh")
	r.runEarlier(r.payload("PreToolUse", call), "hook", "claude-code")
	r.write("file", "version 2")
	r.runEarlier(r.payload("PostToolUse", call), "hook", "claude-code")
	if all := r.log(); all[len(all)-1].Time >= all[0].Time {
		t.Fatalf("the clock did not jump: %+v", all[len(all)-1])
	}
	r.wantPoint("latest", r.tree(r.workspace))
	r.runEarlier("", "undo", "--confirm")
	r.wantFile("file", "version 1")
	r.wantFile("other", "made before the jump")

	r.write("file", "version 3")
	third := decode[struct{ Point string }](t, r.runEarlier("", "snapshot", "--json")).Point
	r.write("file", "version 4")
	r.runEarlier("", "snapshot")
	r.runEarlier("", "gc")
	r.runEarlier("", "verify", "--content", "--against", seal)

	// Once the clock is right again, today's work does not look a year old.
	r.run("gc")
	for point, want := range map[string]string{first: "version 1", third: "version 3"} {
		r.restore(0, point)
		r.wantFile("file", want)
	}
}

func TestAClockThatJumpsBackCostsNoNewerBackup(t *testing.T) {
	r := newRig(t)
	r.settings("backup: {keep: 2, interval: 1d}")
	r.snapshot()
	r.backUp()
	r.backUp()
	var made []string
	for _, flags := range [][]string{{"--if-due"}, nil} {
		r.snapshot()
		made = append(made, decode[backupMade](t, r.runEarlier("", append([]string{"backup", "create", "--json"}, flags...)...)).Path)
		if !exists(made[len(made)-1]) {
			t.Fatalf("the new backup %q is not there", made[len(made)-1])
		}
	}
	if listed := r.backups(); len(listed) != 2 || !exists(made[0]) {
		t.Errorf("made %q, and kept %+v", made, listed)
	}
}

// changing runs a verb once for each of its calls on the workspace, and has change happen just before that call.
func (d *drill) changing(calls string, change func(), check func(when string, got result)) {
	d.t.Helper()
	points := slices.DeleteFunc(d.points(), func(p faultPoint) bool { return p.fault != ioError || !strings.Contains(p.label, calls) })
	if len(points) < 3 {
		d.t.Fatalf("the trace saw only %v", points)
	}
	for _, p := range points {
		d.rewind()
		seen := 0
		got := d.traced(tracer.Trace{Decide: func(c tracer.Call) tracer.Outcome {
			if label, _ := d.label(c); label == p.label {
				if seen++; seen == p.nth {
					change()
				}
			}
			return tracer.Proceed
		}}, d.stdin, d.args...)
		if seen >= p.nth {
			check(fmt.Sprintf("at %s #%d", p.label, p.nth), got)
		}
	}
}

func TestAFileThatChangesWhileItIsRead(t *testing.T) {
	t.Parallel()
	old := strings.Repeat("a", 2<<20)
	for name, next := range map[string]string{"rewritten": strings.Repeat("b", len(old)), "cut": "b", "grown": old + "b"} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.snapshot()
			r.write("src/data", old)
			r.capturing("", "snapshot").changing("src/data", func() { r.write("src/data", next) }, func(when string, got result) {
				_, held, _ := strings.Cut(r.pointContent("latest")["src/data"], " ")
				if held != old && held != next && (held != "" || !strings.Contains(got.stdout+got.stderr, "src/data")) {
					t.Errorf("after a change %s, the point holds %d bytes that are neither version: %+v", when, len(held), got)
				}
				r.wantPoint(r.snapshot(), r.tree(r.workspace))
			})
		})
	}
}

func TestAFileThatIsSavedDuringARestoreOrACleanUp(t *testing.T) {
	t.Parallel()
	for name, file := range map[string]string{"restore": "edited", "undo": "made", "hygiene-apply": "tmp/run.log"} {
		t.Run(name, func(t *testing.T) {
			const saved = "what a person saved just then"
			d := drills()[name](newRig(t))
			d.changing("project/"+file, func() { d.write(file, saved) }, func(when string, got result) {
				// No system replaces or removes a file only if it is unchanged, so a save after the last look is not seen.
				if last := strings.HasPrefix(when, "at rename") || strings.HasPrefix(when, "at remove"); !last && len(d.holders(saved)) == 0 && !strings.Contains(toJSON(d.tree(d.workspace)), saved) {
					t.Errorf("a save %s is lost: %+v", when, got)
				}
			})
		})
	}
}

func TestASessionWhoseOwnLogCannotBeReadIsNotHalfDeleted(t *testing.T) {
	r := newRig(t)
	faultCases()[".dsh"](r)
	want := r.hostFiles(".dsh")
	own := filepath.Dir(r.dshLog("s1", object{}).file)
	r.chmod(0, own)
	got := r.unprivileged("", "sessions", "delete", "s1", "--confirm")
	if r.chmod(0o755, own); got.code != 4 || r.hostFiles(".dsh") != want {
		t.Errorf("delete said %+v", got)
	}
}

func TestUnreadableFilesAreNamedAndLeftAlone(t *testing.T) {
	r := newRig(t)
	point := r.versions("open", "closed", "folder/file")
	r.chmod(0, "closed", "folder")
	got := r.unprivileged("", "snapshot")
	wantIn(t, got.stdout+got.stderr, "closed", "folder")
	must(t, r.neverAbsent())
	for _, command := range []string{"rm closed", "rm -rf folder"} {
		wantIn(t, r.unprivileged(r.payload("PreToolUse", bashCall(command)), "hook", "claude-code").stdout, `"ask"`)
	}
	if got := r.unprivileged("", "restore", point, "--confirm"); got.code != 4 {
		t.Errorf("the restore said %+v", got)
	}
	must(t, os.Chmod(r.path("folder"), 0o700))
	must(t, os.Chmod(r.path("closed"), 0o600))
	for name, want := range map[string]string{"open": "first ", "closed": "second ", "folder/file": "second "} {
		r.wantFile(name, want+name)
	}
}
