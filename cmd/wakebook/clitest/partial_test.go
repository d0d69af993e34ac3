package clitest

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"
)

type listedPoint struct{ Point, Reason, Coverage string }

func (r *rig) listPoints() []listedPoint {
	r.t.Helper()
	return decodeLines[listedPoint](r.t, r.run("points", "--json"))
}

// await polls until done says so.
func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for limit := time.Now().Add(time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(limit) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// populate writes files, twenty to a folder.
func (r *rig) populate(files int, version string) {
	for i := range files {
		r.write(fmt.Sprintf("dir%d/file%d", i/20, i), version+strconv.Itoa(i))
	}
}

func TestTooLargeForOneHook(t *testing.T) {
	a := newRig(t).agent("one")
	a.settings("points: {hookSeconds: 0.001}")
	a.populate(1000, "first")
	first := a.tree(a.workspace)
	time.Sleep(20 * time.Millisecond) // so that the file system's clock puts the files before the point
	c := a.beginBash("make > made")
	await(t, "a whole point", func() bool {
		return slices.ContainsFunc(a.listPoints(), func(p listedPoint) bool { return p.Coverage == "whole" })
	})
	points := a.listPoints()
	if points[0].Coverage != "partial" || points[len(points)-1].Reason != "continued" {
		t.Fatalf("points: %+v", points)
	}
	a.settings("points: {hookSeconds: 5}")
	a.write("made", "output")
	a.remove("dir7")
	c.end()
	a.wantBlame("made", c.id)
	a.wantBlame("dir1/file20", "") // captured late, and not created

	to := filepath.Join(a.base, "copy")
	a.restore(0, points[0].Point, "--to", to)
	a.wantTree(to, first)
	a.restore(0, points[0].Point)
	a.wantTree(a.workspace, first)
}

func TestTooManyFilesStillProtectsNamedOnes(t *testing.T) {
	a := newRig(t).agent("one")
	a.settings("points: {maxFiles: 10}")
	a.populate(40, "first")
	wantIn(t, a.exits(4, "snapshot").stderr, "points.maxFiles")
	c := a.beginBash("make >> dir0/file0")
	wantIn(t, c.message, "points.maxFiles")
	a.write("dir0/file0", "second")
	c.end()
	point := a.listPoints()[0].Point
	a.run("restore", point, "dir0/file0")
	a.restore(0, point, "dir0/file0")
	a.wantFile("dir0/file0", "first0")
	a.wantFile("dir1/file39", "first39")
}
