package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"time"

	"wakebook/commands/policy"
	"wakebook/events"
	"wakebook/journal"
	"wakebook/journal/blobs"
	"wakebook/journal/disk"
	"wakebook/projections/live"
)

// upkeepLock is held by the one gc or forget that is at work, and shared by those who must not see either half done.
const upkeepLock = "upkeep"

// GC applies the limits on age and size, merges small packs and removes what no event names.
type GC struct {
	Limits policy.Points
	DryRun bool
	// Automatic has it do nothing if another is at work, or has just done the job.
	Automatic bool
	Progress  func(done, total int64)
}

// Collected is what a gc did, or would do.
type Collected struct {
	Loss
	Before, After           int64 // bytes in packs; for a dry run, After is the least that they could take
	PacksBefore, PacksAfter int
	Paused                  bool     // what must be kept is over the limit
	Damaged                 []string // files of the store that made it keep more than it might
}

// Run is safe beside every other use of the store. If it is killed, the next one does the rest.
func (g GC) Run(j *journal.Journal) (done Collected, err error) {
	if !j.Exists() {
		return done, nil
	}
	unlock, err := g.lock(j)
	if errors.Is(err, disk.ErrBusy) {
		return done, nil
	} else if err != nil {
		return done, err
	}
	defer unlock()
	if g.DryRun {
		return g.collect(j)
	}
	state, _, stuck := finishPending(j)
	if stuck == nil && g.Automatic && !state.Upkeep().Due(events.Now(), g.Limits.MaxStoreBytes) {
		return done, nil
	}
	if done, err = g.collect(j); err == nil && stuck != nil {
		_, _, err = finishPending(j) // it may have lacked the room that has now been made
	}
	return done, err
}

func (g GC) collect(j *journal.Journal) (done Collected, err error) {
	now, h := events.Now(), newHistory(j)
	h.progress = g.Progress
	if err := h.catchUp(); err != nil {
		return done, err
	}
	debug.FreeOSMemory() // the packs' rows seldom fit the gaps that reading the journal leaves
	packs, err := blobs.Survey(j)
	if err != nil {
		return done, err
	}
	defer packs.Close()
	done.Before, done.PacksBefore, done.PacksAfter = packs.Bytes(), packs.Packs(), packs.Packs()

	h.releaseByAge(now, time.Duration(g.Limits.KeepDays)*day)
	done.After = h.releaseBySize(now, g.Limits.MaxStoreBytes, packs.Measure)
	done.Paused = done.After > g.Limits.MaxStoreBytes
	decide := func() Loss { return h.giveUp(now, events.DroppedByGC, func(int) bool { return true }) }
	if done.Damaged = append(packs.Damaged(), h.damaged...); g.DryRun {
		done.Loss = decide()
		return done, nil
	}
	if done.Loss, err = h.drop(decide); err != nil {
		return done, err
	}
	if err := h.sweep(packs, blobs.Sweep{Thorough: done.Before > g.Limits.MaxStoreBytes}); err != nil {
		return done, err
	}
	removeStaleTemps(j)
	done.After, done.PacksAfter = packs.Bytes(), packs.Packs()
	return done, conclude(j, events.New(events.Origin{}, events.GCFinished{
		Expired: done.Points, Dropped: done.Contents, Freed: max(done.Before-done.After, 0),
		Bytes: done.After, Limit: g.Limits.MaxStoreBytes, Paused: done.Paused,
	}))
}

func (g GC) lock(j *journal.Journal) (disk.Unlock, error) {
	switch {
	case g.DryRun:
		return j.Share(upkeepLock), nil
	case g.Automatic:
		return disk.TryLock(j.LockPath(upkeepLock))
	}
	return disk.Lock(j.LockPath(upkeepLock))
}

// drop records the loss that decide returns, at a moment when every use of content is in the journal.
func (h *history) drop(decide func() Loss) (loss Loss, err error) {
	if err := h.catchUp(); err != nil { // so that little is left to read while hooks wait
		return loss, err
	}
	err = blobs.Alone(h.j, func() error {
		if err := h.catchUp(); err != nil {
			return err
		}
		if len(h.damaged) > 0 {
			// A cached listing may rest on events that cannot be read. Without it the next point stores what it lacks.
			if err := disk.RemoveAll(h.j.Path("cache", "listings")); err != nil {
				return err
			}
		}
		loss = decide()
		for _, e := range loss.events {
			// One at a time, they fill segments of the usual size.
			if _, err := appendOnly(h.j, e); err != nil {
				return err
			}
		}
		loss.events = nil // which may be many
		return nil
	})
	return loss, err
}

// appendOnly is Append that leaves compressing full segments for later.
func appendOnly(j *journal.Journal, e *events.Event) (seq uint64, err error) {
	var batch journal.Batch
	if err := batch.Add(e); err != nil {
		return 0, err
	}
	done, err := j.AppendBatch(&batch)
	return done.First, err
}

// sweep deletes the content that has been dropped, and unless the journal is damaged, that which no event names.
func (h *history) sweep(packs *blobs.Inventory, s blobs.Sweep) error {
	if err := h.catchUp(); err != nil {
		return err
	}
	for hash := range h.hashes(func(int) bool { return true }) {
		packs.Keep(hash)
	}
	h.onNamed = packs.Keep
	defer func() { h.onNamed = nil }()
	spared := false
	s.Recheck = func() error {
		if err := h.catchUp(); err != nil {
			return err
		}
		if len(h.damaged) > 0 && !spared {
			packs.KeepAllBut(h.named)
			spared = true
		}
		// What has been read may be a dead writer's, and not on disk yet.
		_, err := h.j.AppendBatch(new(journal.Batch))
		return err
	}
	return s.Run(packs)
}

// conclude appends the last event of a job, seals it, and spares the next hook from reading what the job wrote.
func conclude(j *journal.Journal, last *events.Event) error {
	if last != nil {
		if _, err := appendOnly(j, last); err != nil {
			return err
		}
	}
	if _, err := j.Seal(); err != nil {
		return err
	}
	state, err := live.Load(j)
	if err == nil {
		state.Save()
	}
	return errors.Join(err, j.CloseSegments())
}

// removeStaleTemps removes the temporary files, outside the packs, that nobody has written to for a day.
func removeStaleTemps(j *journal.Journal) {
	for _, dir := range []string{"journal", "cache", "projections", "keys"} {
		_ = filepath.WalkDir(j.Path(dir), func(path string, entry fs.DirEntry, err error) error {
			if err == nil && strings.HasSuffix(path, disk.TempSuffix) {
				if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > day {
					_ = os.Remove(path) // the next gc tries again
				}
			}
			return nil
		})
	}
}
