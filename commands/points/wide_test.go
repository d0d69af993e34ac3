//go:build unix

package points

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"wakebook/events"
)

func TestEveryPointOfAWideFolderComesBack(t *testing.T) {
	r := newRig(t)
	name := func(i int) string { return fmt.Sprintf("wide/%04d", i) }
	each := func(from, to, step int, do func(name string)) {
		for i := from; i < to; i += step {
			do(name(i))
		}
	}
	write := func(name string) { r.write(name, name) }
	remove := func(name string) { must(t, os.RemoveAll(r.path(name))) }
	var moments []moment
	note := func(changed int) {
		t.Helper()
		tick()
		p := r.whole()
		if len(moments) > 0 && p.Changed != changed {
			t.Fatalf("point %d has %d changes, want %d", len(moments), p.Changed, changed)
		}
		moments = append(moments, moment{point: p, tree: describe(t, r.root)})
	}
	each(100, 2300, 2, write) // three pages
	note(0)
	r.write(name(1500), "in place")
	note(1)
	each(1, 901, 2, write) // before the first page, which splits
	r.write(name(9000)+"/inner", "after the last")
	note(450 + 2)
	each(900, 1800, 2, remove) // a whole page and more
	note(450)

	// A call's point sees that a name went before it, on a page that the call does not touch.
	remove(name(2200))
	tick()
	before := r.take(Request{Reason: events.BeforeCall, Named: []string{name(1)}})
	if entries, _ := events.EntriesOf(before.Event); before.Changed != 1 || entries[len(entries)-1].Path != name(2200) {
		t.Fatalf("the point before the call found %+v", entries)
	}
	write(name(1001))
	r.take(Request{Reason: events.AfterCall, Named: []string{name(1001)}})
	r.write(name(9000)+"/inner", "deep")
	must(t, os.Mkdir(r.path("wide/node_modules"), 0o755))
	tick()
	_, left, err := r.Snapshot(r.root, "")
	if must(t, err); len(left) != 1 || left[0].Path != "wide/node_modules" {
		t.Errorf("left out: %v", left)
	}
	remove("wide/node_modules")

	to := filepath.Join(t.TempDir(), "copy")
	r.restore(moments[3].point, Restore{To: to})
	wantSame(t, "a copy", describe(t, to), moments[3].tree)
	for _, i := range []int{1, 2} {
		r.restore(moments[i].point, Restore{})
		wantSame(t, fmt.Sprint("point ", i), describe(t, r.root), moments[i].tree)
	}
}
