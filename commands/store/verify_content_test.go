package store

import (
	"os"
	"testing"

	"wakebook/commands/points"
)

func TestVerifyNamesLostContentButNotDropped(t *testing.T) {
	w := newWorld(t)
	w.step(400*day, "back", noise(1, 100), points.Request{})
	w.step(399*day, "back", noise(2, 100), points.Request{})
	w.step(398*day, "back", noise(3, 100), points.Request{})
	w.step(397*day, "kept", noise(4, 100), points.Request{})
	if done := w.gc(); done.Contents != 2 {
		t.Fatalf("gc did %+v", done)
	}
	w.step(0, "back", noise(1, 100), points.Request{})
	if found := must(Verification{}.Run(w.j)); len(found.Problems) > 0 || found.Contents != 3 || found.Dropped != 2 {
		t.Fatalf("verify found %+v and %+v", found, found.Report)
	}

	check(os.RemoveAll(w.j.Path("blobs")))
	problems := must(Verification{}.Run(w.j)).Problems
	if len(problems) != 3 {
		t.Fatalf("verify found %+v", problems)
	}
	for i, p := range problems { // the content that came back counts from then
		if p.Seq != w.taken[2+i] {
			t.Errorf("problem %d is %+v, want one of event %d", i, p, w.taken[2+i])
		}
	}
}
