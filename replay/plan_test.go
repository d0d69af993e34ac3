package replay

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"wakebook/events"
	"wakebook/projections/listing"
)

// entry reads "path=content" as a file and "path/" as a folder. Either may end in "!" and why it is not held.
func entry(text string) events.Entry {
	text, skipped, _ := strings.Cut(text, "!")
	path, content, isFile := strings.Cut(text, "=")
	e := events.Entry{Path: strings.TrimSuffix(path, "/"), State: events.State{Kind: events.Dir, Skipped: events.Skip(skipped)}}
	if isFile {
		e.Kind, e.Size = events.File, int64(len(content))
		copy(e.Hash[:], content)
	}
	return e
}

func tree(entries string) *listing.Node {
	root := listing.Empty()
	for text := range strings.FieldsSeq("./ " + entries) {
		e := entry(text)
		root.Apply(e.Path, e.State)
	}
	return root
}

func TestPlans(t *testing.T) {
	for _, c := range []struct{ now, then, want string }{
		{"a=1 b=1", "a=2 c=1", "replace a, delete b, create c"},
		{"a/ a/b=1", "a=1", "replace a, delete a/b"},
		{"a=1", "a/ a/b=1", "replace a, create a/b"},
		// Not captured never means absent.
		{"d/ d/a=1 d/b=1", "d/!pending d/a=2", "replace d/a, left d"},
		{"d/ d/a=1", "d/!unreadable", ""},
		{"a=1", "a=22!too-large", "left a"},
		// Nothing is destroyed that the undo point does not hold.
		{"a=1!unstable", "a=2", "left a"},
		{"d/ d/a=1 d/b=1!too-large", "", "delete d/a, left d/b"},
		{"d/ d/.git/!git", "d=1", "left d, skipped d/.git"},
		{"d/!regenerable", "", "skipped d"},
		{"d/!regenerable", "d/ d/a=1", "left d"},
		{"db=1 db-wal=1!unstable", "db=2", "left db, left db-wal"},
	} {
		plan := NewPlan(tree(c.now), tree(c.then), listing.Everything(), nil)
		var steps []string
		for _, change := range plan.Changes {
			steps = append(steps, fmt.Sprint(change.Action, " ", change.Path))
		}
		for _, left := range plan.Left {
			steps = append(steps, "left "+string(left.Path))
		}
		for _, skipped := range plan.Skipped {
			steps = append(steps, "skipped "+string(skipped.Path))
		}
		if got := strings.Join(steps, ", "); got != c.want {
			t.Errorf("from %q to %q: %s; want %s", c.now, c.then, got, c.want)
		}
	}
}

func TestHindsightBelievesOnlyWhatIsOlderThanThePoint(t *testing.T) {
	taken := time.Unix(1000, 0)
	m := &Moment{Root: tree("named=1 early=1 late=1"), examined: listing.NewScope("named"), settled: map[string]bool{}}
	m.Point.Time = events.TimeOf(taken)
	changed := func(text string, after time.Duration) events.Entry {
		e := entry(text)
		e.Op, e.Ctime = events.Modified, taken.Add(after).UnixNano()
		return e
	}
	m.Learn(&events.PointInfo{Whole: true}, []events.Entry{changed("early=2", -time.Second), changed("late=2", 0), changed("named=2", -time.Second)})
	for path, want := range map[string]events.State{"named": entry("=1").State, "early": entry("=2").State, "late": {Kind: events.File, Skipped: Unexamined}} {
		if got := m.Root.Find(path).State; got != want {
			t.Errorf("%s was %+v, want %+v", path, got, want)
		}
	}
}
