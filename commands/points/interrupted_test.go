package points

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"wakebook/events"
	"wakebook/replay"
)

// interrupt leaves a restore to p as a process does that dies once all content is staged, before or after it says so.
func (r *rig) interrupt(p *Point, said bool) {
	r.t.Helper()
	undo := r.whole()
	started := events.RestoreStarted{Point: p.Event.ID.String(), PointSeq: p.Event.Seq, Undo: undo.Event.ID.String(), UndoSeq: undo.Event.Seq}
	j := &job{Keeper: r.Keeper, intent: events.New(events.Origin{Workspace: r.root}, started)}
	must(r.t, r.Journal.Append(j.intent))
	_, err := j.replan(&Workspace{Keeper: r.Keeper, Root: r.root}, j.intent.Seq)
	must(r.t, err)
	release, err := j.open()
	must(r.t, err)
	defer release()
	must(r.t, j.stage())
	if said {
		must(r.t, j.record(events.RestoreStaged{}))
	}
	must(r.t, r.Live.Refresh())
}

func (r *rig) wantRecovery(parts ...string) {
	r.t.Helper()
	must(r.t, r.Recover(r.root))
	for _, part := range parts {
		if !strings.Contains(strings.Join(r.notices, "\n"), part) {
			r.t.Errorf("%q is not in %q", part, r.notices)
		}
	}
	if left, _ := filepath.Glob(r.path(tempPrefix + "*")); len(left) > 0 || len(r.Live.Workspace(r.root).Restores) > 0 {
		r.t.Errorf("the restore is still open, or has left %q", left)
	}
}

// twoVersions writes each file twice, and returns a point of the first version.
func (r *rig) twoVersions(names ...string) *Point {
	for _, name := range names {
		r.write(name, "old "+name)
	}
	p := r.whole()
	for _, name := range names {
		r.write(name, "new "+name)
	}
	return p
}

func TestRestoreIsRolledBackUntilItIsStaged(t *testing.T) {
	r := newRig(t)
	p := r.twoVersions("a", "dir/b")
	before := describe(t, r.root)
	r.interrupt(p, false)
	r.wantRecovery("rolled back")
	wantSame(t, "after the roll-back", describe(t, r.root), before)
}

func TestFinishingSparesLaterWork(t *testing.T) {
	r := newRig(t)
	p := r.twoVersions("edited", "untouched")
	r.write("extra/made", "made")
	r.interrupt(p, true)
	r.write("edited", "an hour of work")
	r.write("extra/later", "another hour")
	r.wantRecovery("finished", `"edited" was left`, `"extra" was left`)
	r.wantFile("edited", "an hour of work")
	r.wantFile("extra/later", "another hour")
	r.wantFile("untouched", "old untouched")
}

func TestFinishingNoticesThatStagedContentHasGone(t *testing.T) {
	r := newRig(t)
	r.interrupt(r.twoVersions("a"), true)
	staged, _ := filepath.Glob(r.path(tempPrefix + "*"))
	must(t, os.Remove(staged[0]))
	r.wantRecovery(`"a" was left`)
	r.wantFile("a", "new a")
}

func TestFinishingDoesNotSplitADatabase(t *testing.T) {
	r := newRig(t)
	r.interrupt(r.twoVersions("app.db", "app.db-wal", "other"), true)
	r.write("app.db-wal", "a later transaction")
	r.wantRecovery(`"app.db" was left`)
	r.wantFile("app.db", "new app.db")
	r.wantFile("other", "old other")
}

func TestTargetOfACallGetsAGoodCopy(t *testing.T) {
	r := newRig(t)
	r.write("only", "the only copy")
	r.whole()
	r.spoilPacks()
	p := r.take(Request{Reason: events.BeforeCall, Whole: true, Named: []string{"only"}, Fresh: []string{"only"}})
	must(t, os.Remove(r.path("only")))
	r.restore(p, Restore{})
	r.wantFile("only", "the only copy")
}

func TestWhatARestoreOverwritesGetsAGoodCopy(t *testing.T) {
	r := newRig(t)
	empty := r.whole()
	r.write("only", "the only copy")
	full := r.whole()
	r.spoilPacks()
	r.restore(empty, Restore{})
	r.restore(full, Restore{})
	r.wantFile("only", "the only copy")
}

func TestLateRereadingKeepsTheLastVersion(t *testing.T) {
	r := newRig(t)
	r.write("data", "held before")
	tick()
	r.whole()
	p := r.take(Request{Reason: events.BeforeCall, Whole: true, Named: []string{"data"}, Fresh: []string{"data"}, Stop: after(0)})
	if p.Whole || len(p.Scope) > 0 {
		t.Errorf("the point vouches for a file that it did not read: %+v", p.PointInfo)
	}
	must(t, os.Remove(r.path("data")))
	r.restore(p, Restore{})
	r.wantFile("data", "held before")
}

func TestUndoPointOutlivesDamageToEarlierOnes(t *testing.T) {
	r := newRig(t)
	first := r.twoVersions("a")
	r.take(Request{Reason: events.Snapshot, Label: "spoil me", Whole: true})
	last := r.whole()
	must(t, r.Live.Refresh())
	segments, _ := filepath.Glob(r.Journal.Path("journal", "0*"))
	data, err := os.ReadFile(segments[0])
	must(t, err)
	must(t, os.WriteFile(segments[0], []byte(strings.Replace(string(data), "spoil me", "spoiled!", 1)), 0o600))
	if replay.Intact(r.Journal.Reader(), last.Event.Seq) == nil {
		t.Fatal("the damage was not found")
	}
	r.restore(first, Restore{})
	r.wantFile("a", "old a")
	r.restore(&Point{Event: &events.Event{Seq: last.Event.Seq + 1}}, Restore{})
	r.wantFile("a", "new a")
}

func TestCredentialStaysMarkedAcrossAPartialPoint(t *testing.T) {
	r := newRig(t)
	r.write(".env", "KEY=one")
	r.whole()
	must(t, os.Rename(r.path(".env"), r.path("notes")))
	r.whole()
	r.write("notes", "KEY=one\nMORE=two")
	r.take(Request{Reason: events.BeforeCall, Whole: true, Stop: after(0)})
	if changes, _ := events.EntriesOf(r.whole().Event); len(changes) != 1 || !changes[0].Secret {
		t.Errorf("changes: %+v", changes)
	}
}

func TestPanicOfAWorkerReachesTheCaller(t *testing.T) {
	defer func() {
		if why := recover(); why != "broken" {
			t.Errorf("recovered %v", why)
		}
	}()
	var g group
	g.Go(func() { panic("broken") })
	g.Wait()
}
