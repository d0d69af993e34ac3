package points

import (
	"errors"
	"sync/atomic"
	"time"

	"wakebook/events"
	"wakebook/journal/disk"
)

const (
	waitingSuffix = ".waiting"
	workerSuffix  = ".worker"

	// A long capture is committed in slices, so that killing it wastes little.
	sliceLength = 15 * time.Second
	yieldCheck  = 25 * time.Millisecond
)

// Deadline returns a Request.Stop that turns true after d.
func Deadline(d time.Duration) func() bool {
	var over atomic.Bool
	over.Store(d <= 0)
	time.AfterFunc(d, func() { over.Store(true) })
	return over.Load
}

// Continuing reports whether a background capture of root is running.
func (k *Keeper) Continuing(root string) bool {
	return disk.Held(k.Journal.LockPath(key(root) + workerSuffix))
}

// Continue takes points until one is complete, giving way whenever a hook
// wants the workspace. It does nothing if another process is doing the same.
func (k *Keeper) Continue(root string) error {
	lock := k.Journal.LockPath(key(root))
	unlock, err := disk.TryLock(lock + workerSuffix)
	if errors.Is(err, disk.ErrBusy) {
		return nil
	}
	if err != nil {
		return err
	}
	defer unlock()
	for length := sliceLength; ; {
		done, yielded, err := k.slice(root, lock+waitingSuffix, length)
		if done || err != nil {
			return err
		}
		if !yielded {
			length *= 2 // so that even the slowest disk is walked to the end
		}
		for disk.Held(lock + waitingSuffix) {
			time.Sleep(yieldCheck)
		}
	}
}

func (k *Keeper) slice(root, waiting string, length time.Duration) (done, yielded bool, err error) {
	w, err := k.Lock(root, Forever)
	if err != nil {
		return false, false, err
	}
	defer w.Unlock()
	if w.state().Latest.Complete() {
		return true, false, nil
	}
	var wanted atomic.Bool
	ticker, quit := time.NewTicker(yieldCheck), make(chan struct{})
	defer ticker.Stop()
	defer close(quit)
	go func() {
		for !wanted.Load() {
			select {
			case <-ticker.C:
				wanted.Store(disk.Held(waiting))
			case <-quit:
				return
			}
		}
	}()
	late := Deadline(length)
	p, err := w.Take(Request{Reason: events.Continued, Whole: true, Stop: func() bool { return wanted.Load() || late() }})
	if err != nil {
		return false, false, errors.Join(err, k.Journal.Append(Failure(events.Origin{Workspace: root}, events.Continued, err)))
	}
	return p.Complete() || !wanted.Load() && !late(), wanted.Load(), nil
}

// Failure returns the event that says why a point was not taken.
func Failure(origin events.Origin, reason string, err error) *events.Event {
	return events.New(origin, events.PointFailed{Reason: reason, Error: events.Redact(err.Error()), TooLarge: errors.Is(err, ErrTooManyFiles)})
}
