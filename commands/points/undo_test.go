//go:build unix

package points

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"wakebook/events"
	"wakebook/projections"
)

// act records one call of a session, which makes a few random changes.
func (c *churn) act(session string) string {
	c.serial++
	origin := events.Origin{Workspace: c.root, Host: "test", Session: session, Call: fmt.Sprint("call", c.serial, ".")}
	c.whole()
	must(c.t, c.Journal.Append(events.New(origin, events.CallJudged{Decision: events.Allowed, Claims: []events.Claim{{Root: c.root, Paths: []string{"."}}}})))
	for range 1 + c.rand.IntN(4) {
		c.change()
	}
	c.take(Request{Reason: events.AfterCall, Origin: origin, Whole: true})
	must(c.t, c.Journal.Append(events.New(origin, events.CallFinished{Outcome: events.Succeeded})))
	return origin.Call
}

func (c *churn) undo(q projections.WorkQuery) *Undone {
	c.t.Helper()
	views := projections.Open(c.Journal)
	defer views.Close()
	q.Root = c.root
	before := describe(c.t, c.root)
	must(c.t, c.Live.Refresh())
	preview, err := c.Undo(views, Undo{WorkQuery: q})
	must(c.t, err)
	wantSame(c.t, "after a preview", describe(c.t, c.root), before)
	done, err := c.Undo(views, Undo{WorkQuery: q, Confirm: true})
	must(c.t, err)
	if len(done.Changes) != len(preview.Changes) || len(done.Left) != len(preview.Left) {
		c.t.Fatalf("%d changes and conflicts %q, but in the preview %d and %q", len(done.Changes), done.Left, len(preview.Changes), preview.Left)
	}
	return done
}

// timeless drops from a description the times, which an undo does not answer for where only they changed.
func (c *churn) timeless() map[string]string {
	tree := map[string]string{}
	for path := range describe(c.t, c.root) {
		info, err := os.Lstat(c.path(path))
		must(c.t, err)
		content, _ := os.Readlink(c.path(path))
		if info.Mode().IsRegular() {
			data, err := os.ReadFile(c.path(path))
			must(c.t, err)
			content = string(data)
		}
		tree[path] = fmt.Sprint(info.Mode(), " ", content)
	}
	return tree
}

func forSeeds(t *testing.T, test func(t *testing.T, c *churn)) {
	seeds := uint64(12)
	if os.Getenv("WAKEBOOK_LONG_TESTS") == "1" {
		seeds = 500
	}
	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			c := &churn{rig: newRig(t), rand: rand.New(rand.NewPCG(seed, 2))}
			for range 12 {
				c.change()
			}
			test(t, c)
		})
	}
}

func TestUndoingALoneSessionGivesItsStart(t *testing.T) {
	forSeeds(t, func(t *testing.T, c *churn) {
		start := c.timeless()
		for range 5 {
			c.act("lone")
		}
		beforeLast := c.timeless()
		last := c.act("lone")
		for _, step := range []struct {
			call string
			want map[string]string
		}{{last, beforeLast}, {"", start}, {"", start}} {
			if done := c.undo(projections.WorkQuery{Session: "lone", Call: step.call}); len(done.Left) > 0 {
				t.Fatalf("undoing %q has the conflicts %q", step.call, done.Left)
			}
			wantSame(t, "after undoing "+step.call, c.timeless(), step.want)
		}
	})
}

// Whatever another session or a person last wrote is still there after an undo.
func TestUndoKeepsEveryoneElsesWork(t *testing.T) {
	forSeeds(t, func(t *testing.T, c *churn) {
		theirs := map[string]string{}
		for range 8 {
			before, who := c.timeless(), c.rand.IntN(3)
			if who == 2 {
				c.change()
			} else {
				c.act([]string{"undone", "other"}[who])
			}
			after := c.timeless()
			for path, now := range after {
				_, content, _ := strings.Cut(now, " ")
				if _, was, _ := strings.Cut(before[path], " "); who != 0 && content != "" && content != was {
					theirs[path] = content
				}
			}
			maps.DeleteFunc(theirs, func(path, content string) bool { return !strings.HasSuffix(after[path], " "+content) })
		}
		before := describe(t, c.root)
		done := c.undo(projections.WorkQuery{Session: "undone"})
		after := c.timeless()
		for path, content := range theirs {
			if !strings.HasSuffix(after[path], " "+content) {
				t.Errorf("%q held %q, and now is %q", path, content, after[path])
			}
		}
		if !done.Undo.IsZero() {
			views := projections.Open(c.Journal)
			p, err := views.Point(c.root, done.Undo.String())
			must(t, err)
			_, err = c.Restore(Restore{Root: c.root, Point: p.Seq, Confirm: true})
			must(t, err)
			wantSame(t, "after taking the undo back", describe(t, c.root), before)
		}
	})
}
