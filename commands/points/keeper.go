// Package points takes restore points and restores from them.
package points

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"time"

	"wakebook/commands/policy"
	"wakebook/events"
	"wakebook/journal"
	"wakebook/journal/blobs"
	"wakebook/journal/disk"
	"wakebook/projections/listing"
	"wakebook/projections/live"
	"wakebook/replay"
)

// Keeper takes points in any workspace of one store. It is not safe for concurrent use.
type Keeper struct {
	Journal *journal.Journal
	Live    *live.State
	Limits  policy.Points
	// Progress, if set, hears from any goroutine how far long work has got, in bytes.
	Progress func(step string, done, total int64)
	// Notify, if set, is told what the person should know, such as that an interrupted restore was finished.
	Notify func(message string)
}

// NewKeeper returns a Keeper that is up to date with the journal.
func NewKeeper(j *journal.Journal, limits policy.Points) (*Keeper, error) {
	state, err := live.Load(j)
	return &Keeper{Journal: j, Live: state, Limits: limits}, err
}

// Paused reports whether points leave new content out, because gc could not bring the store within its limit.
func (k *Keeper) Paused() bool { return k.Live.Upkeep().Paused(k.Limits.MaxStoreBytes) }

func (k *Keeper) notify(format string, args ...any) {
	if k.Notify != nil {
		k.Notify(fmt.Sprintf(format, args...))
	}
}

// key names a path in the store's own file names.
func key(path string) string {
	sum := sha256.Sum256([]byte(path))
	return hex.EncodeToString(sum[:12])
}

// Workspace is one whose lock is held, so that its points are taken one at a time.
type Workspace struct {
	*Keeper
	Root string

	unlock disk.Unlock
	cache  *listing.Cache
}

// Forever is a wait for a lock that has no limit in practice.
const Forever = 24 * time.Hour

// Lock waits for the workspace at root, and ends any restore that was interrupted in it.
// No content is deleted from the store until Unlock.
func (k *Keeper) Lock(root string, wait time.Duration) (*Workspace, error) {
	if err := k.Journal.Create(); err != nil {
		return nil, err
	}
	path, began := k.Journal.LockPath(key(root)), time.Now()
	unlock, err := disk.TryLock(path)
	if errors.Is(err, disk.ErrBusy) {
		// A background capture gives way to whoever holds this.
		if waiting, err := disk.Share(path + waitingSuffix); err == nil {
			defer waiting()
		}
		if unlock, err = disk.LockWithin(path, wait); errors.Is(err, disk.ErrBusy) {
			return nil, fmt.Errorf("another point or restore in %s did not finish within %s", root, wait.Round(100*time.Millisecond))
		}
	}
	if err != nil {
		return nil, err
	}
	unshare, err := blobs.ShareWithin(k.Journal, wait-time.Since(began))
	if err != nil {
		unlock()
		return nil, err
	}
	w := &Workspace{Keeper: k, Root: root, unlock: func() { unshare(); unlock() }, cache: new(listing.Cache)}
	if err = k.Live.Refresh(); err == nil {
		err = w.recover()
	}
	if err != nil {
		w.Unlock()
		return nil, err
	}
	return w, nil
}

// Unlock releases the workspace. The trees of its points can no longer be read.
func (w *Workspace) Unlock() {
	w.cache.Close()
	w.unlock()
}

func (w *Workspace) state() *live.Workspace { return w.Live.Workspace(w.Root) }

func (w *Workspace) cachePath() string { return w.Journal.Path("cache", "listings", key(w.Root)) }

// latest returns the tree of the workspace's latest point. It is empty if there
// is none, or if damage to the journal has destroyed it.
func (w *Workspace) latest(useCache bool) (*listing.Node, error) {
	w.cache.Close()
	w.cache = new(listing.Cache)
	state := w.state()
	if state.PointSeq == 0 {
		return listing.Empty(), nil
	}
	if useCache {
		var root *listing.Node
		if w.cache, root = listing.Open(w.cachePath(), state.Point); root != nil {
			return root, nil
		}
	}
	root, err := replay.Tree(w.Journal.Reader(), state.PointSeq)
	if damage := (*journal.Damage)(nil); errors.As(err, &damage) {
		w.notify("the last restore point of %s is damaged (%v); starting from a new full listing", w.Root, damage)
		return listing.Empty(), nil
	}
	return root, err
}

// Commit appends the points, whose workspaces are still locked, and then the other events.
func (k *Keeper) Commit(points []*Point, more ...*events.Event) error {
	var all []*events.Event
	for _, p := range points {
		all = append(all, p.events...)
	}
	if err := k.Journal.Append(append(all, more...)...); err != nil {
		return err
	}
	for _, p := range points {
		p.events = nil
		p.w.cache.Bookmark = p.bookmark
		// Without the cache the next point replays the journal and reads every file again.
		_ = p.w.cache.Save(p.w.cachePath(), p.Event.ID, p.Tree)
	}
	return nil
}

// Take captures a point and commits it.
func (w *Workspace) Take(req Request) (*Point, error) {
	p, err := w.Capture(req)
	if err == nil {
		err = w.Commit([]*Point{p})
	}
	return p, err
}
