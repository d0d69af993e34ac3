package clitest

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func TestABackupTakenWhileHooksAppendRestoresToThatMoment(t *testing.T) {
	r := newRig(t)
	r.write("file", "first")
	r.snapshot()
	r.fillSegment()
	var stop atomic.Bool
	var hooks sync.WaitGroup
	defer hooks.Wait()
	defer stop.Store(true)
	for n := range 3 {
		hooks.Go(func() {
			for a, i := r.agent(fmt.Sprint("s", n)), 0; !stop.Load(); i++ {
				a.put(fmt.Sprint("file", n), fmt.Sprint(i))
				a.begin("Bash", object{"command": "git push --force"})
				a.hook("Stop", nil)
			}
		})
	}
	var made []backupMade
	for len(made) < 3 {
		if len(r.log("--type", "turn.ended")) > len(made) {
			made = append(made, r.backUp())
		}
	}
	stop.Store(true)
	hooks.Wait()

	for _, b := range made {
		restored, at := r.restoredRig(b.Path), fmt.Sprint(b.Events)
		wantIn(t, restored.run("verify", "--content", "--json"), `"ok":true`)
		if got, want := restored.run("audit", "summary", "--json", "--by", "session"), r.run("audit", "summary", "--json", "--by", "session", "--at", at); got != want {
			t.Errorf("the summary is %s, and was %s", got, want)
		}
		if events := restored.log(); !reflect.DeepEqual(events[:b.Events], r.log()[:b.Events]) || events[b.Events].Type != "backup.restored" {
			t.Errorf("the first %d events differ", b.Events)
		}
		points := restored.run("points", "--json")
		if n := strings.Count(r.run("points", "--json", "--at", at), "\n"); n < 2 || strings.Count(points, "\n") != n || strings.Count(points, `"unavailable":true`) != n {
			t.Errorf("of %d points, it lists %s", n, points)
		}
	}
}

func TestARestoredStoreGoesOnWorking(t *testing.T) {
	old := newRig(t)
	for _, name := range []string{"kept", "dir/deep", "edited", ".env"} {
		old.write(name, "content of "+name)
	}
	first := old.snapshot("--label", "before")
	old.agent("earlier").put("edited", "again")
	seal := old.keepSeal()
	r := old.restoredRig(old.backUp().Path)

	wantIn(t, r.run("points"), "(unavailable)")
	wantIn(t, r.run("status"), "came out of a backup")
	wantIn(t, r.exits(4, "restore", first, "--confirm").stderr, "unavailable")
	r.exits(4, "restore", first, "edited", "--confirm")
	r.exits(4, "undo", "--session", "earlier", "--confirm")

	// A call that names one file takes the first point, which must not claim the others.
	a := r.agent("later")
	a.put("new", "by the agent")
	r.gc(0)
	r.run("verify", "--content")
	want, point := r.tree(r.workspace), r.snapshot()
	r.settings("points: {keepDays: 0}")
	r.gc(0)
	r.wantPoint(point, want)
	if why := r.run("why", "kept", "--json"); strings.Contains(why, "outside") {
		t.Errorf("capturing a file again passed for a change: %s", why)
	}
	a.bash("rm -r dir kept .env", func() { r.remove("dir"); r.remove("kept"); r.remove(".env") })
	r.run("undo", "--call", "later-call-2", "--confirm")
	r.wantTree(r.workspace, want)
	r.run("verify", "--content", "--against", seal)
	r.restoredRig(r.backUp().Path).run("verify", "--against", seal)
}

func TestForgetAndBackups(t *testing.T) {
	r := newRig(t)
	r.settings("backup: {keep: 2}")
	r.claudeLog("private").claudeCall("c1", "echo unmentionable").claudeResult("c1", "").save()
	r.importSessions()
	pruned, holder := r.backUp(), r.backUp()
	r.backUp()
	told := r.run("forget", "--session", "private", "--confirm")
	if wantIn(t, told, "may still be in: "+holder.Path); strings.Contains(told, pruned.Path) {
		t.Errorf("a pruned backup is named: %s", told)
	}

	restored := r.restoredRig(r.backUp().Path)
	restored.importSessions(filepath.Join(filepath.Dir(restored.store), "hosts"))
	if log := restored.run("log", "--json"); strings.Contains(log, "unmentionable") {
		t.Errorf("an import brought the session back: %s", log)
	}
	restored.run("verify")
}

func TestARestoredStoreDoesNotResumeARestore(t *testing.T) {
	r := newRig(t)
	r.write("file", "old")
	point := r.snapshot()
	r.write("file", "new")
	r.run("restore", point, "--confirm")
	// Cut the journal as a kill just after staging would have left it.
	staged := r.log("--type", "restore.staged")[0].Seq
	segment, frames := r.segment()
	var cut string
	for _, frame := range frames[:staged] {
		cut += string(frame)
	}
	r.write(segment, cut)
	for _, name := range []string{"journal/head", "seals/log", "cache", "projections"} {
		r.remove(filepath.Join(r.store, name))
	}
	r.write("file", "weeks of work")
	restored := r.restoredRig(r.backUp().Path)
	if got := restored.exits(0, "status"); got.stderr != "" || r.read("file") != "weeks of work" || len(restored.log("--type", "restore.finished")) != 1 {
		t.Errorf("status said %q", got.stderr)
	}
	restored.run("verify")
}

func TestAStoreThatCannotBeSealedIsBackedUp(t *testing.T) {
	r := newRig(t)
	r.snapshot()
	r.run("seal")
	r.agent("s").hook("UserPromptSubmit", nil)
	r.write(filepath.Join(r.store, "keys", "seal.key"), "damaged")
	events, made := len(r.log()), r.backUp()
	if wantIn(t, strings.Join(made.Warnings, ""), "without a seal"); made.Events != events {
		t.Errorf("the backup has %d events of %d", made.Events, events)
	}
	r.restoredRig(made.Path).run("verify")
}

// idleClaudeLog returns the log of a session that ended an hour ago.
func (r *rig) idleClaudeLog(id string) string {
	log, long := r.claudeLog(id).claudeCall("c1", "make report").claudeResult("c1", "").save().file, time.Now().Add(-time.Hour)
	must(r.t, os.Chtimes(log, long, long))
	return log
}

func TestArchivedAndDeletedSessionsAndTheirOutputsComeBackFromABackup(t *testing.T) {
	old := newRig(t)
	deleted, archived := old.idleClaudeLog("done"), old.idleClaudeLog("shelved")
	want := map[string]string{deleted: old.read(deleted), archived: old.read(archived), "report.md": "the findings"}
	old.write("report.md", want["report.md"])
	var leftOut []string
	for _, log := range []string{deleted, archived} {
		folder := strings.TrimSuffix(log, ".jsonl")
		result := filepath.Join(folder, "tool-results", "1.txt")
		want[result] = "long output"
		old.write(result, want[result])
		leftOut = append(leftOut, filepath.Join(folder, "tool-results", "secrets.json"), filepath.Join(old.home, ".claude", "session-env", filepath.Base(folder), "hook.sh"))
	}
	for _, file := range leftOut {
		old.write(file, "a secret")
	}
	old.run("sessions", "archive", "shelved", "--confirm")
	old.run("sessions", "delete", "done", "--review", "none", "--keep", "report.md", "--confirm")
	r := old.restoredRig(old.backUp("--to", filepath.Join(old.base, "backups")).Path)
	for _, lost := range []string{old.store, "report.md", filepath.Join(old.home, ".claude")} {
		r.remove(lost)
	}

	r.run("retained", "restore", "--session", "done", "--confirm")
	r.run("sessions", "recover", "done", "--confirm")
	r.run("sessions", "unarchive", "shelved", "--confirm")
	for file, content := range want {
		if got := r.read(file); got != content {
			t.Errorf("%s came back as %q", file, got)
		}
	}
	if slices.ContainsFunc(leftOut, exists) {
		t.Errorf("one of %q was in the backup", leftOut)
	}
	r.run("verify")
}

func TestForgettingAPathNamesTheBackupsOfItsRetainedFile(t *testing.T) {
	r := newRig(t)
	r.idleClaudeLog("done")
	r.write("report.md", "the findings")
	r.write("other.md", "not retained")
	before := r.backUp().Path
	r.run("sessions", "delete", "done", "--review", "none", "--keep", "report.md", "--confirm")
	holder := r.backUp().Path
	if told := r.run("forget", "--path", "report.md", "--confirm"); !strings.Contains(told, holder) || strings.Contains(told, before) {
		t.Errorf("only %s holds the file: %s", holder, told)
	}
	if told := r.run("forget", "--path", "other.md", "--confirm"); strings.Contains(told, holder) {
		t.Errorf("no backup holds the file: %s", told)
	}
}

func TestAnAgentMayOnlyLookAtBackups(t *testing.T) {
	r := newRig(t)
	for command, code := range map[string]int{"list": 0, "verify b.zip": 0, "restore b.zip --to out": 0, "restore b.zip --to out --confirm": 4, "create": 4, "--json create --to out": 4} {
		r.exits(code, "guard", "check", "wakebook backup "+command)
	}
}

func TestARestoredStoreLeavesTheBackupsOfTheOneItCameFrom(t *testing.T) {
	old := newRig(t)
	old.settings("backup: {keep: 1, interval: 1d, dir: '" + filepath.Join(old.base, "shared") + "'}")
	theirs := old.backUp().Path
	r := old.restoredRig(theirs)
	first := r.backUp("--if-due")
	if first.Path == "" || !exists(theirs) {
		t.Fatalf("it took the other store's backup for its own: %+v", first)
	}
	if got := old.backUp().Pruned; !reflect.DeepEqual(got, []string{theirs}) {
		t.Errorf("the old store pruned %v", got)
	}
	if got := r.backUp().Pruned; !reflect.DeepEqual(got, []string{first.Path}) {
		t.Errorf("the restored store pruned %v", got)
	}
}

func TestStatusTellsOfTheLatestBackup(t *testing.T) {
	r := newRig(t)
	r.write(filepath.Join(r.home, ".codex", "sessions", "auth.json"), "left out")
	made := r.backUp()
	wantIn(t, r.run("status"), made.Path, "1 warning")
	wantIn(t, r.run("status", "--json"), `"warnings":1`)
	r.exits(4, "backup", "create", "--to", made.Path)
	wantIn(t, r.run("status"), "failed at", "is not a folder")
	r.remove(filepath.Join(r.home, ".codex"))
	made = r.backUp()
	if status := r.run("status"); !strings.Contains(status, made.Path) || strings.Contains(status, "failed at") || strings.Contains(status, "1 warning") {
		t.Errorf("status is %s", status)
	}
}
