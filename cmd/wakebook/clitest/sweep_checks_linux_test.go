//go:build amd64 || arm64

package clitest

import (
	"os"
	"regexp"
	"slices"
	"testing"
)

// The kernel lies about one call, so the verb does harm and cannot know it.
func TestTheSweepsJudgeSeesHarm(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ drill, call, verdict string }{
		{"snapshot", `^write store/blobs/.*tmp`, "verify said"},
		{"hook-stop", `^write store/journal/\*`, "verify said|reported success"},
		{"restore", `^rename project/edited`, "reported success"},
		{"settings", `^write .*config.yaml`, "reported success"},
		{"forget-path", `^remove store/blobs/\*.pack`, "reported success"},
	} {
		t.Run(c.drill, func(t *testing.T) {
			d := drills()[c.drill](newRig(t))
			points := d.points()
			at := slices.IndexFunc(points, func(p faultPoint) bool { return regexp.MustCompile(c.call).MatchString(p.label) })
			if at < 0 {
				t.Fatalf("no call matches %q among %v", c.call, points)
			}
			if _, err := d.try(faultPoint{dropped, points[at].label, 1}); err == nil || !regexp.MustCompile(c.verdict).MatchString(err.Error()) {
				t.Errorf("with %q dropped, the judge said: %v", points[at].label, err)
			}
			d.rewind()
			if err := d.judge(d.feed(d.stdin, d.args...), "sync store/journal/*"); err == nil {
				t.Error("the judge let a failed sync go unreported")
			}
		})
	}
}

// A disk that is really full also cuts writes short, which an injected error does not.
func TestSweepOnAFullDisk(t *testing.T) {
	t.Parallel()
	const page = 4096
	for name, prepare := range drills() {
		if name == "hook-rotate" || *sweepShare == 0 && name != "undo" {
			continue // the first does not fit
		}
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			mountSmallDisk(t, r.home)
			must(t, os.Mkdir(r.workspace, 0o755))
			r.settings("points: {minFreeBytes: 0}")
			d := prepare(r)
			d.learn(func() result { return d.feed(d.stdin, d.args...) })
			for ways, free := 0, 0; ; ways, free = ways+1, free+1+free/16 {
				d.rewind()
				filler := fill(t, r.home)
				must(t, os.Truncate(filler, int64(len(r.read(filler))-page*free)))
				got := d.feed(d.stdin, d.args...)
				r.remove(filler)
				if err := d.judge(got, ""); err != nil {
					t.Errorf("with %d pages free: %v", free, err)
				}
				if got.code == 0 && !admission.MatchString(got.stdout+got.stderr) {
					t.Logf("the disk filled up in %d ways", ways)
					return
				}
				if free > 800 {
					t.Fatalf("it never succeeds: %+v", got)
				}
			}
		})
	}
}
