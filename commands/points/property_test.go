//go:build unix

package points

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"wakebook/events"
	"wakebook/projections/listing"
)

// churn makes random changes to a workspace.
type churn struct {
	*rig
	rand   *rand.Rand
	serial int
}

func (c *churn) anyPath() string {
	names := []string{"a", "b", "a b", "-rf", "a.b", "新\n建", "a\\*"}
	parts := make([]string, 1+c.rand.IntN(3))
	for i := range parts {
		parts[i] = names[c.rand.IntN(len(names))]
	}
	return strings.Join(parts, "/")
}

// clear makes a folder of everything above path, and frees the path itself.
func (c *churn) clear(path string) {
	if dir, _ := listing.Split(path); dir != listing.Root {
		if info, err := os.Lstat(c.path(dir)); err != nil || !info.IsDir() {
			c.clear(dir)
			must(c.t, os.Mkdir(c.path(dir), 0o755))
		}
	}
	must(c.t, os.RemoveAll(c.path(path)))
}

func (c *churn) content() string {
	c.serial++
	return fmt.Sprintf("%06d", c.serial)
}

func (c *churn) change() {
	path, old := c.anyPath(), c.anyPath()
	if present := slices.Sorted(maps.Keys(describe(c.t, c.root))); len(present) > 0 {
		old = present[c.rand.IntN(len(present))]
	}
	info, err := os.Lstat(c.path(old))
	isFile := err == nil && info.Mode().IsRegular()
	switch op := c.rand.IntN(12); {
	case op == 0:
		c.clear(path)
		must(c.t, os.Mkdir(c.path(path), 0o750))
	case op == 1:
		c.clear(path)
		must(c.t, os.Symlink("../nowhere\xff"+c.content(), c.path(path)))
	case op == 2 && err == nil:
		c.clear(old)
	case op == 3 && (isFile || err == nil && info.IsDir()):
		must(c.t, os.Chmod(c.path(old), 0o700|os.FileMode(c.rand.IntN(0o100))))
	case op <= 5 && err == nil && !listing.Under(path, old) && !listing.Under(old, path):
		c.clear(path)
		must(c.t, os.Rename(c.path(old), c.path(path)))
	case op == 6 && isFile: // the same size and time
		c.write(old, c.content())
		must(c.t, os.Chtimes(c.path(old), info.ModTime(), info.ModTime()))
	case op == 7 && isFile && !listing.Under(path, old) && !listing.Under(old, path):
		c.clear(path)
		must(c.t, os.Link(c.path(old), c.path(path)))
	default:
		c.clear(path)
		c.write(path, c.content())
	}
}

// spoilCache deletes, zeroes or cuts the listing cache, or part of it.
func (c *churn) spoilCache() {
	path := c.Journal.Path("cache", "listings", key(c.root))
	data, err := os.ReadFile(path)
	if err != nil || len(data) == 0 {
		return
	}
	switch at := c.rand.IntN(len(data)); c.rand.IntN(4) {
	case 0:
		must(c.t, os.Remove(path))
		return
	case 1:
		clear(data)
	case 2:
		data = data[:at]
	default:
		clear(data[:at])
	}
	must(c.t, os.WriteFile(path, data, 0o600))
}

type moment struct {
	point *Point
	tree  map[string]string
	exact bool // nothing may be left
}

// history changes the workspace at random, and takes points of every kind.
func (c *churn) history(steps int) (moments []moment) {
	note := func(p *Point, exact bool) { moments = append(moments, moment{p, describe(c.t, c.root), exact}) }
	for range 12 {
		c.change()
	}
	for range steps {
		for range c.rand.IntN(5) {
			c.change()
		}
		if c.rand.IntN(4) == 0 {
			c.spoilCache()
		}
		switch c.rand.IntN(4) {
		case 0: // a file tool, and later a whole point
			path := c.anyPath()
			tick()
			note(c.take(Request{Reason: events.BeforeCall, Named: []string{path}, Fresh: []string{path}}), false)
			c.clear(path)
			c.write(path, c.content())
			c.take(Request{Reason: events.AfterCall, Named: []string{path}})
			note(c.whole(), true)
		case 1: // a hook that runs out of time, and the capture that goes on after it
			tick()
			note(c.take(Request{Reason: events.BeforeCall, Whole: true, Stop: after(c.rand.IntN(12))}), true)
			c.take(Request{Reason: events.Continued, Whole: true, Stop: after(c.rand.IntN(24))})
			note(c.whole(), true)
		case 2:
			tick() // so that the stat cache is trusted
			fallthrough
		default:
			note(c.whole(), true)
		}
	}
	return moments
}

func TestEveryPointComesBack(t *testing.T) {
	seeds := uint64(8)
	if os.Getenv("WAKEBOOK_LONG_TESTS") == "1" {
		seeds = 300
	}
	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			c := &churn{rig: newRig(t), rand: rand.New(rand.NewPCG(seed, 1))}
			moments := c.history(8)
			for _, i := range c.rand.Perm(len(moments)) {
				m, to := moments[i], filepath.Join(t.TempDir(), "copy")
				what := fmt.Sprintf("point %d (%s, scope %q)", i, m.point.Reason, m.point.Scope)
				done := c.restore(m.point, Restore{To: to})
				wantSame(t, what+" in another folder", describe(t, to), m.tree, done.Left...)

				before := describe(t, c.root)
				preview, err := c.Restore(Restore{Root: c.root, Point: m.point.Event.Seq})
				must(t, err)
				wantSame(t, what+" in a preview", describe(t, c.root), before)
				done = c.restore(m.point, Restore{})
				wantSame(t, what, describe(t, c.root), m.tree, done.Left...)
				if m.exact && len(done.Left) > 0 || len(done.Changes) != len(preview.Changes) {
					t.Fatalf("%s: %d changes, %d in the preview; left: %q", what, len(done.Changes), len(preview.Changes), done.Left)
				}
				c.spoilCache()
			}
		})
	}
}
