package clitest

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"wakebook/events"
	"wakebook/journal"
)

type collected struct {
	Applied, Paused                bool
	ExpiredPoints, DroppedVersions int
	BytesBefore, BytesAfter        int64
	PacksBefore, PacksAfter        int
}

func (r *rig) gc(code int, args ...string) collected {
	r.t.Helper()
	return decode[collected](r.t, r.exits(code, append([]string{"gc", "--json"}, args...)...).stdout)
}

// randomText returns seeded bytes that do not compress.
func randomText(seed, size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8)}).Read(data)
	return string(data)
}

func (r *rig) expiredPoints() map[string]bool {
	r.t.Helper()
	expired := map[string]bool{}
	for _, p := range decodeLines[struct {
		Point   string
		Expired bool
	}](r.t, r.run("points", "--json")) {
		expired[p.Point] = p.Expired
	}
	return expired
}

// wantPoint checks what a point restores to a new folder.
func (r *rig) wantPoint(point string, want map[string]string) {
	r.t.Helper()
	to := filepath.Join(r.base, "copy")
	r.remove(to)
	r.restore(0, point, "--to", to)
	r.wantTree(to, want)
}

func TestGCExpiresPointsAndSaysSo(t *testing.T) {
	r := newRig(t)
	if r.gc(0); exists(r.store) {
		t.Error("gc made a store")
	}
	r.write("file", randomText(0, 5000))
	labelled, first := r.snapshot("--label", "keep"), r.tree(r.workspace)
	r.write("file", randomText(1, 5000))
	old := r.snapshot()
	r.write("file", randomText(2, 5000))
	latest := r.snapshot()
	if done := r.gc(0, "--confirm"); done.ExpiredPoints != 0 || done.PacksBefore != 3 || done.PacksAfter != 1 {
		t.Errorf("gc did %+v", done)
	}

	r.settings("points: {keepDays: 0, keepWeeks: 9}")
	wantIn(t, r.exits(1, "gc").stderr, "keepWeeks")
	r.settings("points: {keepDays: 0}")
	if done := r.gc(0, "--dry-run"); done.Applied || done.ExpiredPoints != 1 || r.expiredPoints()[old] {
		t.Errorf("the dry run did %+v", done)
	}
	r.write(".wakebook.yaml", "points: {keepDays: 9}")
	wantIn(t, r.run("gc"), "Expired 1 point and dropped 1 file version")
	r.remove(".wakebook.yaml")
	if expired := r.expiredPoints(); !expired[old] || expired[labelled] || expired[latest] {
		t.Errorf("expired: %v", expired)
	}
	wantIn(t, r.exits(4, "restore", old, "--confirm").stderr, "expired")
	r.wantPoint(labelled, first)
	wantIn(t, r.run("verify", "--content"), "OK", "1 dropped")
	wantIn(t, r.run("log"), "points.expired", "1 file version, by gc")
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func TestOverItsLimitTheStorePausesAndRestoresGoOn(t *testing.T) {
	a := newRig(t).agent("one")
	a.write("large", randomText(1, 50_000))
	point, before := a.snapshot("--label", "keep"), a.tree(a.workspace)
	a.settings("points: {maxStoreBytes: 20000}")
	if done := a.gc(4); !done.Paused {
		t.Fatalf("gc did %+v", done)
	}
	a.write("large", "changed while paused")
	wantIn(t, a.beginBash("make").message, "capture is paused", "maxStoreBytes")
	undo := a.restore(0, point).UndoPoint
	a.wantTree(a.workspace, before)
	a.restore(0, undo)
	a.wantFile("large", "changed while paused")

	a.settings("points: {maxStoreBytes: 1000000}")
	a.put("more", "captured again")
	a.wantPoint("latest", a.tree(a.workspace))
}

func TestGCStartsByItself(t *testing.T) {
	r := newRig(t)
	finished := func(n int) {
		t.Helper()
		await(t, "a gc", func() bool { return len(r.log("--type", "gc.finished")) >= n })
		r.run("verify") // which waits for it
	}
	a := r.agent("one")
	a.put("file", "new")
	a.hook("Stop", nil)
	if r.run("gc", "--if-due"); len(r.log("--type", "gc")) > 0 {
		t.Fatal("a gc was due in a new store")
	}

	j, err := journal.Open(r.store)
	must(t, err)
	yesterday := events.New(events.Origin{}, events.GCFinished{})
	yesterday.Time = events.TimeOf(time.Now().Add(-25 * time.Hour))
	must(t, j.Append(yesterday))
	a.hook("Stop", nil)
	finished(2)

	// Over the limit, it does not wait for the end of the turn.
	r.settings("points: {maxStoreBytes: 100000}")
	a.put("file", randomText(1, 60_000))
	a.put("file", randomText(2, 60_000))
	finished(3)
	if done := r.gc(0, "--dry-run"); done.BytesBefore > 100_000 {
		t.Errorf("afterwards: %+v", done)
	}
}

func TestGCRacingWithHooksAndRestores(t *testing.T) {
	r := newRig(t)
	r.settings("points: {keepDays: 0}")
	r.snapshot()
	var over atomic.Bool
	var workers, collectors sync.WaitGroup
	for i := range 2 {
		collectors.Go(func() {
			for random := rand.New(rand.NewPCG(uint64(i), 0)); !over.Load(); {
				cmd := r.command(binary, "gc")
				if i == 0 {
					if out, err := cmd.CombinedOutput(); err != nil {
						t.Errorf("gc: %v: %s", err, out)
					}
				} else if cmd.Start() == nil {
					time.Sleep(time.Duration(random.IntN(60)) * time.Millisecond)
					_ = cmd.Process.Kill()
					_ = cmd.Wait()
				}
			}
		})
	}
	for i := range 3 {
		own := *r
		own.workspace, own.base = filepath.Join(r.home, fmt.Sprint("project", i)), filepath.Join(r.base, fmt.Sprint("worker", i))
		own.dir = own.workspace
		own.write("steady", "steady")
		workers.Go(func() {
			a := own.agent(fmt.Sprint("session", i))
			a.hook("SessionStart", nil)
			// The same few contents keep coming back, just as gc gives them up.
			for step := range 24 {
				a.put("small", randomText(step%3, 1000))
				if step%4 == 0 {
					a.put("large", randomText(9, 1<<20)+randomText(step%3, 500_000))
				}
				a.wantPoint("latest", a.tree(a.workspace))
				if step%8 == 7 {
					point := a.snapshot()
					a.write("undone", fmt.Sprint(step))
					a.restore(0, a.restore(0, point).UndoPoint)
					a.wantFile("undone", fmt.Sprint(step))
				}
			}
			for point, expired := range a.expiredPoints() {
				if got := a.feed("", "restore", point); !expired && got.code != 0 && !strings.Contains(got.stderr, "expired") {
					t.Errorf("point %s: %s", point, got.stderr)
				}
			}
		})
	}
	workers.Wait()
	over.Store(true)
	collectors.Wait()
	if r.run("verify", "--content"); len(r.log("--type", "content.dropped")) < 3 {
		t.Error("gc hardly dropped anything")
	}
}
