package store

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"wakebook/commands/points"
	"wakebook/events"
	"wakebook/journal/blobs"
)

var plain points.Request

// noon returns the age of midday, so many days ago.
func noon(days int) time.Duration {
	y, m, d := time.Now().Date()
	return time.Since(time.Date(y, m, d-days, 12, 0, 0, 0, time.Local))
}

func TestOldPointsExpireUnlessProtected(t *testing.T) {
	w := newWorld(t)
	w.write("steady", noise(99, 500))
	for i, req := range []points.Request{plain, {Label: "release"}, {Reason: events.BeforeRestore}, plain} {
		w.step(noon(50-i), "file", noise(i, 500), req)
	}
	w.step(noon(20), "file", noise(4, 500), plain)
	w.step(noon(2), "file", noise(5, 500), plain)
	if done := w.gc(); done.Points != 2 || done.Contents != 2 || done.PacksAfter != 1 || done.After >= done.Before {
		t.Errorf("gc did %+v", done)
	}
	w.wantExpired(0, 2) // point 3 is older than the limit too, but was the latest when that began
	if w.stores(noise(0, 500)) || !w.stores(noise(1, 500)) {
		t.Error("the packs do not follow the points")
	}
	if again := w.gc(); again.Points+again.Contents != 0 || again.After != again.Before {
		t.Errorf("a second gc did %+v", again)
	}

	w.step(noon(1), "file", noise(6, 500), points.Request{Reason: events.BeforeRestore})
	w.step(time.Hour, "file", noise(7, 500), plain)
	w.step(time.Minute, "file", noise(8, 500), plain)
	w.limits.KeepDays = 0
	w.gc()
	w.wantExpired(0, 2, 3, 4, 5, 7)
}

func TestTheLatestPointNeverExpires(t *testing.T) {
	w := newWorld(t)
	w.step(noon(400), "file", "first", plain)
	w.step(noon(399), "file", "second", plain)
	w.limits.MaxStoreBytes = 1
	w.gc()
	w.wantExpired(0)
}

func TestThinningKeepsTheEndsOfSessionsAndDays(t *testing.T) {
	w := newWorld(t)
	for _, days := range []int{10, 3} {
		for i, session := range []string{"a", "a", "b", "a", "b", "a", "b", "", ""} {
			w.step(noon(days)-time.Duration(i)*time.Minute, "file", fmt.Sprint(days, i), in(strings.Repeat(session, days)))
		}
	}
	w.gc()
	w.wantExpired(1, 3, 4, 7)
}

func TestAnOldPointWhoseContentStaysDoesNotExpire(t *testing.T) {
	w := newWorld(t)
	for i, content := range []string{"same", "other", "other too", "same"} {
		w.step(noon(100-i), "file", content, plain)
	}
	w.gc()
	w.wantExpired(1, 2)
}

func TestADeletedFileStaysForAWeek(t *testing.T) {
	w := newWorld(t)
	w.write("long ago", noise(1, 500))
	w.write("dir/lately", noise(2, 500))
	w.step(noon(20), "outgrown", noise(3, 500), plain)
	check(os.Remove(w.path("long ago")))
	w.take(noon(9), plain)
	check(os.RemoveAll(w.path("dir")))
	w.limits.MaxFileBytes = 600
	w.step(noon(5), "outgrown", noise(4, 700), plain)
	w.step(noon(4), "dir/lately", "made again", plain)
	w.limits.KeepDays, w.limits.MaxStoreBytes = 0, 1
	w.gc()
	w.wantExpired(0)
	if w.stores(noise(1, 500)) || !w.stores(noise(2, 500)) || !w.stores(noise(3, 500)) {
		t.Error("want just the last versions of the past week")
	}
}

func TestAPartialPointKeepsWhatLaterPointsFoundForIt(t *testing.T) {
	w := newWorld(t)
	w.write("named", "named")
	w.write("unseen", "before")
	w.take(-time.Second, points.Request{Label: "kept", Named: []string{"named"}})
	w.take(time.Hour, plain)
	w.step(time.Hour, "unseen", "after", plain)
	w.limits.KeepDays = 0
	w.gc()
	w.wantExpired()
	if held, _ := w.holdings(w.taken[0]); held["unseen"] != "before" {
		t.Errorf("the point holds %q", held)
	}
}

func TestAnUnfinishedRestoreKeepsWhatItNeeds(t *testing.T) {
	w := newWorld(t)
	for i := range 4 {
		w.step(noon(100-i), "file", noise(i, 500), plain)
	}
	store := blobs.Open(w.j)
	defer store.Close()
	pack := store.NewPack("merge", 0)
	merged := must(must(pack.Writer()).Put(strings.NewReader(noise(9, 500)), 500, false))
	check(pack.Commit())
	origin := events.Origin{Workspace: w.root}
	listed := events.RestoreListed{Entries: []events.Entry{{Path: "file", State: events.State{Kind: events.File, Hash: merged.Hash}}}}
	intent := events.New(origin, events.RestoreStarted{PointSeq: w.taken[0], UndoSeq: w.taken[2], Parts: 1})
	check(w.j.Append(events.New(origin, listed), intent))
	w.gc()
	if w.wantExpired(1); !w.stores(noise(9, 500)) {
		t.Error("the merged content has gone")
	}
	if _, err := (Forget{Path: w.path("file"), Confirm: true}).Run(w.j); err == nil || !strings.Contains(err.Error(), "interrupted") {
		t.Errorf("forget said %v", err)
	}
	check(w.j.Append(events.New(origin, events.RestoreFinished{}).CausedBy(intent.ID)))
	w.gc()
	if w.wantExpired(0, 1, 2); w.stores(noise(9, 500)) {
		t.Error("the merged content has stayed")
	}
}

func TestAMovedWorkspaceHasOneLatestPoint(t *testing.T) {
	for _, begunAnew := range []bool{false, true} {
		t.Run(fmt.Sprint(begunAnew), func(t *testing.T) {
			w := newWorld(t)
			w.step(noon(100), "file", "first", plain)
			w.step(noon(99), "file", "second", plain)
			from := w.root
			w.root += "-moved"
			check(os.Rename(from, w.root))
			want := []int{0}
			if begunAnew {
				w.step(noon(98), "file", "third", plain)
				want = []int{0, 1}
			}
			check(w.j.Append(events.New(events.Origin{Workspace: w.root}, events.WorkspaceMoved{From: from})))
			w.gc()
			w.wantExpired(want...)
		})
	}
}

func TestSizePressureTakesChurnThenTheOldestThenPauses(t *testing.T) {
	const size = 10_000
	w := newWorld(t)
	w.write("database", noise(0, size))
	for i := range 3 {
		w.step(time.Hour, "source", fmt.Sprint("edit ", i), plain)
	}
	for i := range 7 {
		w.step(time.Hour, "database", noise(i+1, size), plain)
	}
	w.limits.MaxStoreBytes = 5 * size
	if done := w.gc(); done.Paused || done.After > w.limits.MaxStoreBytes {
		t.Errorf("gc did %+v", done)
	}
	w.wantExpired(3, 4, 5, 6)

	w.limits.MaxStoreBytes = 3 * size / 2
	w.gc()
	w.wantExpired(0, 1, 2, 3, 4, 5, 6, 7, 8)

	w.limits.MaxStoreBytes = size / 2
	if !w.gc().Paused {
		t.Fatal("capture is not paused")
	}
	w.write("new", "new")
	if p := w.take(0, plain); p.Skipped != 1 || p.Stored != 0 {
		t.Errorf("while paused, a point has %+v", p.PointInfo)
	}
	w.limits.MaxStoreBytes = 2 * size
	if p := w.take(0, plain); p.Skipped != 0 || p.Stored == 0 {
		t.Errorf("under a higher limit, a point has %+v", p.PointInfo)
	}
}

func TestChunksStayWhileAnyVersionHasThem(t *testing.T) {
	w := newWorld(t)
	head, tail := noise(1, 2<<20), noise(2, 2<<20)
	w.step(noon(100), "large", head+noise(3, 1<<20)+tail, plain)
	w.step(noon(99), "large", head+"edited"+tail, plain)
	w.gc()
	if w.wantExpired(0); w.stores(noise(3, 1<<20)[500_000:500_100]) {
		t.Error("a chunk that only the old version had has stayed")
	}
}

func TestOrphansGoUnlessTheJournalIsDamaged(t *testing.T) {
	for _, damaged := range []bool{false, true} {
		t.Run(fmt.Sprint(damaged), func(t *testing.T) {
			w := newWorld(t)
			check(w.j.Append(events.New(events.Origin{Session: "spoil me"}, events.TurnEnded{})))
			w.step(noon(100), "file", noise(1, 500), plain)
			w.step(noon(99), "file", noise(2, 500), plain)
			// A hook dies between storing content and appending its point, and another while it writes.
			w.write("orphan", noise(3, 500))
			locked := must(w.keeper().Lock(w.root, points.Forever))
			must(locked.Capture(points.Request{Whole: true}))
			locked.Unlock()
			check(os.WriteFile(w.j.Path("blobs", "dead.tmp"), []byte(noise(4, 500)), 0o600))
			if segment := must(filepath.Glob(w.j.Path("journal", "*.log")))[0]; damaged {
				check(os.WriteFile(segment, bytes.Replace(must(os.ReadFile(segment)), []byte("spoil"), []byte("spoilt")[1:], 1), 0o600))
			}
			done := w.gc()
			if _, lost := w.holdings(w.taken[1]); lost || w.stores(noise(1, 500)) || w.stores(noise(4, 500)) || w.stores(noise(3, 500)) != damaged || len(done.Damaged) > 0 != damaged {
				t.Errorf("gc did %+v", done)
			}
		})
	}
}

func TestDroppedContentCanBeHeldAndLostAgain(t *testing.T) {
	w := newWorld(t)
	w.step(noon(100), "file", "comes back", plain)
	w.step(noon(99), "file", "other", plain)
	w.gc()
	w.step(0, "file", "comes back", plain)
	w.wantExpired(0)
	packs := must(filepath.Glob(w.j.Path("blobs", "*.pack")))
	check(os.Remove(packs[len(packs)-1]))
	if found := must(Verification{}.Run(w.j)); len(found.Problems) != 1 || found.Problems[0].Seq != w.taken[2] {
		t.Errorf("verify found %+v", found.Problems)
	}
}

func TestAfterGCEveryPointIsExpiredOrExact(t *testing.T) {
	for seed := range uint64(6) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			w, random := newWorld(t), rand.New(rand.NewPCG(seed, 0))
			name := func() string {
				return strings.Join(strings.Split(fmt.Sprint(1+random.IntN(3), random.IntN(3)), " ")[:1+random.IntN(2)], "/")
			}
			truth, age, tombstone := map[uint64]map[string]string{}, 60*day, ""
			for step := range 60 {
				for range random.IntN(4) {
					path := name()
					if _ = os.RemoveAll(w.path(path)); random.IntN(4) > 0 {
						if info, err := os.Lstat(filepath.Dir(w.path(path))); err == nil && !info.IsDir() {
							check(os.Remove(filepath.Dir(w.path(path))))
						}
						w.write(path, noise(random.IntN(40), 2000))
					}
				}
				req := in(fmt.Sprint("session ", step/8))
				age -= time.Duration(random.Int64N(int64(age) / 8))
				at := age
				switch random.IntN(8) {
				case 0:
					req.Label = "kept"
				case 1: // a time in the future has it learn from later points
					req.Named, req.Label, at = []string{name()}, strings.Repeat("kept", random.IntN(2)), -time.Minute
				case 2:
					req.Named = []string{name()}
				}
				if p := w.take(at, req); p.Whole {
					truth[p.Event.Seq] = files(w.root)
					maps.DeleteFunc(truth[p.Event.Seq], func(path, _ string) bool { _, ok := events.Beneath(tombstone, w.path(path)); return ok })
				}
				switch random.IntN(14) {
				case 0, 1:
					w.limits.KeepDays, w.limits.MaxStoreBytes = random.IntN(40), 20_000+random.Int64N(80_000)
					w.gc()
					w.limits.MaxStoreBytes = 1 << 30
				case 2:
					must(Forget{Session: fmt.Sprint("session ", random.IntN(step/8+1)), Confirm: true}.Run(w.j))
				case 3:
					if tombstone != "" {
						must(Lift(w.j, tombstone, true))
						tombstone = ""
					} else if path := w.path(name()); exists(path) {
						must(Forget{Path: path, Confirm: true}.Run(w.j))
						tombstone = path
					}
				}
			}
			w.limits.KeepDays = 5
			w.gc()
			expired := w.expired()
			if w.wantExpired(expired...); len(expired) == 0 || len(expired) == len(w.taken) {
				t.Errorf("%d of %d points expired", len(expired), len(w.taken))
			}
			for i, seq := range w.taken {
				want, whole := truth[seq]
				if !whole || slices.Contains(expired, i) {
					continue
				}
				for _, forgotten := range w.keeper().Live.Forgotten(w.root, seq) {
					maps.DeleteFunc(want, func(path, _ string) bool { _, ok := events.Beneath(forgotten, path); return ok })
				}
				to := filepath.Join(filepath.Dir(w.root), fmt.Sprint("copy", i))
				must(w.keeper().Restore(points.Restore{Root: w.root, Point: seq, To: to, Confirm: true}))
				if got := files(to); !maps.Equal(got, want) {
					t.Errorf("point %d restores %q, want %q", i, slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(want)))
				}
			}
		})
	}
}
