package store

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"testing"
	"time"

	"wakebook/commands/points"
	"wakebook/events"
)

func TestChurnTakesNothingElseFromItsPoints(t *testing.T) {
	const size = 10_000
	w := newWorld(t)
	for i := range 8 {
		w.write(fmt.Sprint("asset", i/2), noise(200+i, 1000))
		w.step(time.Hour, "database", noise(i, size), plain)
	}
	w.limits.MaxStoreBytes = 5 * size
	// The second finds the points expired already.
	for range 2 {
		w.gc()
		w.wantExpired(1, 2, 3, 4, 5)
		for i := range 8 {
			if !w.stores(noise(200+i, 1000)) {
				t.Errorf("version %d of an asset has gone", i)
			}
		}
	}
	w.limits.MaxStoreBytes, w.limits.KeepDays = 1<<30, 0
	if w.gc(); w.stores(noise(202, 1000)) {
		t.Error("what an expired point had left has outlived keepDays")
	}
}

func TestSmallVersionsGoLastAndOnlyIfThatHelps(t *testing.T) {
	const size, tiny = 100_000, 500
	w := newWorld(t)
	for i := range 2 {
		w.step(time.Hour, "source", noise(i, tiny), plain)
	}
	for i := range 2 {
		w.step(time.Hour, "large", noise(10+i, size), plain)
	}
	for _, limit := range []int64{size * 3 / 2, size * 9 / 10} {
		w.limits.MaxStoreBytes = limit
		if done := w.gc(); done.Paused != (limit < size) || w.stores(noise(10, size)) || !w.stores(noise(0, tiny)) {
			t.Errorf("under %d, want just the old large version gone; gc did %+v", limit, done)
		}
	}
	w.limits.MaxStoreBytes = size + 2*tiny
	if done := w.gc(); done.Paused || w.stores(noise(0, tiny)) {
		t.Errorf("want the small version given up for the limit; gc did %+v", done)
	}
}

func TestWhatHygieneRemovedStaysForTheWholeTerm(t *testing.T) {
	const size = 10_000
	w, removed := newWorld(t), noise(1, size)
	w.step(noon(21), "other", noise(2, size), plain)
	w.step(noon(20), "scratch", removed, points.Request{Reason: events.BeforeHygiene, Named: []string{"scratch"}})
	run := events.New(events.Origin{Workspace: w.root}, events.HygieneStarted{
		Steps: []events.HygieneStep{{Path: "scratch", Effect: events.Removed, Hash: sha256.Sum256([]byte(removed))}},
	})
	run.Time = events.TimeOf(time.Now().Add(-noon(20)))
	check(w.j.Append(run))
	check(os.Remove(w.path("scratch")))
	w.take(noon(20)-time.Minute, plain)
	w.step(time.Hour, "other", "now small", plain)
	if w.gc(); !w.stores(removed) {
		t.Fatal("thinning took it")
	}
	w.limits.MaxStoreBytes = size * 3 / 2
	if w.gc(); !w.stores(removed) || w.stores(noise(2, size)) {
		t.Fatal("size pressure did not take the other file first")
	}
	_, err := Forget{Event: run.ID.String(), Confirm: true}.Run(w.j)
	if _, refused := errors.AsType[*points.Refusal](err); !refused {
		t.Errorf("forgetting the run gave %v", err)
	}
	w.limits.KeepDays = 19
	if w.gc(); w.stores(removed) {
		t.Error("it has outlived keepDays")
	}
}

func TestEachContentHasOnePlace(t *testing.T) {
	h := newHistory(nil)
	for range 2 {
		for i := range int32(1000) {
			if got := h.intern(events.Hash{30: byte(i), 31: byte(i >> 8)}); got != i {
				t.Fatalf("content %d is at %d", i, got)
			}
		}
	}
}
