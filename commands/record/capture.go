package record

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"wakebook/commands/points"
	"wakebook/events"
)

// tooLargeRest is how long a workspace with too many files is not walked again.
const tooLargeRest = time.Hour

// pointPlan is the point to take in each of some roots.
type pointPlan map[string]*points.Request

func (p pointPlan) at(root, reason string) *points.Request {
	if p[root] == nil {
		p[root] = &points.Request{Reason: reason}
	}
	return p[root]
}

// captured is the points of one hook. Their workspaces stay locked until commit.
type captured struct {
	rec        *Recorder
	locked     []*points.Workspace
	points     []*points.Point
	failures   []*events.Event
	unfinished []string // roots whose whole point ran out of time
}

// capture takes the planned points. One that fails is recorded and told to the person, and stops nothing.
func (rec *Recorder) capture(plan pointPlan) *captured {
	c := &captured{rec: rec}
	if rec.keeper == nil {
		return c
	}
	var late func() bool
	// Locks are taken in order, so that two hooks cannot each wait for the other.
	for _, root := range slices.Sorted(maps.Keys(plan)) {
		req := *plan[root]
		if req.Origin == (events.Origin{}) {
			req.Origin = rec.origin
		}
		req.Origin.Workspace = root
		if tooLarge := rec.state.Workspace(root).TooLarge; tooLarge != 0 && events.Now().Sub(tooLarge) < tooLargeRest {
			req.Whole = false
		}
		if !req.Whole && len(req.Named) == 0 {
			continue
		}
		wait := points.Forever
		if rec.patience > 0 {
			wait = rec.patience*5/8 - time.Since(rec.began)
		}
		w, err := rec.keeper.Lock(root, wait)
		if err != nil {
			c.fail(&req, err)
			continue
		}
		c.locked = append(c.locked, w)
		if rec.patience > 0 && late == nil {
			late = points.Deadline(rec.captureTime(req.Reason))
		}
		req.Stop = late
		c.take(w, &req)
	}
	return c
}

// captureTime returns how long points may go on reading. The rest of their time is for writing out what was read.
func (rec *Recorder) captureTime(reason string) time.Duration {
	if reason == events.SessionStart {
		return 200 * time.Millisecond // no call is at stake, and another process does the rest
	}
	allowed := time.Duration(rec.settings.Points.HookSeconds * float64(time.Second))
	return min(allowed, rec.patience-time.Since(rec.began)) * 7 / 10
}

func (c *captured) take(w *points.Workspace, req *points.Request) {
	p, err := w.Capture(*req)
	if errors.Is(err, points.ErrTooManyFiles) && req.Whole && len(req.Named) > 0 {
		c.fail(req, err)
		req.Whole = false
		p, err = w.Capture(*req)
	}
	if err != nil {
		c.fail(req, err)
		return
	}
	if c.points = append(c.points, p); req.Whole && !p.Complete() {
		c.unfinished = append(c.unfinished, w.Root)
	}
	if p.NoSpace > 0 {
		why := "the store's disk is nearly full"
		if w.Paused() {
			why = "capture is paused until the store is within points.maxStoreBytes"
		}
		c.rec.Failed(fmt.Errorf("%s, so the restore point lacks %d changed files of %s", why, p.NoSpace, w.Root))
	}
}

func (c *captured) fail(req *points.Request, err error) {
	c.failures = append(c.failures, points.Failure(req.Origin, req.Reason, err).CausedBy(req.Cause))
	c.rec.Failed(fmt.Errorf("no restore point was taken: %w", err))
}

// of returns the point taken in root, or nil.
func (c *captured) of(root string) *points.Point {
	if i := slices.IndexFunc(c.points, func(p *points.Point) bool { return p.Root() == root }); i >= 0 {
		return c.points[i]
	}
	return nil
}

// commit appends the points and then the events, in one write, and releases the workspaces.
func (c *captured) commit(evs ...*events.Event) error {
	rec := c.rec
	if rec.keeper == nil {
		return errNoStore
	}
	err := rec.keeper.Commit(c.points, append(c.failures, evs...)...)
	c.release()
	for _, p := range c.points {
		if err == nil && p.Stored > 0 {
			rec.stored(p.Stored)
		}
	}
	for _, root := range c.unfinished {
		if err == nil && rec.Detach != nil && !rec.keeper.Continuing(root) {
			if err := rec.Detach(root, rec.Config); err != nil {
				rec.notify(fmt.Sprintf("%s is only partly captured, and the rest could not be started in the background: %v", root, err))
			}
		}
	}
	return err
}

func (c *captured) release() {
	for _, w := range c.locked {
		w.Unlock()
	}
	c.locked = nil
}
