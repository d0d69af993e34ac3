package watch

import "math/rand/v2"

// maxRecorded bounds a record. A walk is as quick as examining that many paths.
const maxRecorded = 1 << 16

// record is which paths have changed, and when. Its clock ticks at each answer.
type record struct {
	now     Position
	oldest  uint64            // the earliest Seq that it can answer for
	changed map[string]uint64 // the Seq of the first answer that has each path's last change
}

// restart forgets everything, so that no earlier position is answered for.
func (r *record) restart() {
	*r = record{now: Position{Record: rand.Uint64() | 1}, changed: map[string]uint64{}}
}

func (r *record) note(path string) {
	if len(r.changed) >= maxRecorded {
		r.restart()
	}
	r.changed[path] = r.now.Seq + 1
}

// since answers for a position, and forgets what came before it. What came
// after is kept, because the asker may die before it has made its point.
func (r *record) since(p Position) Answer {
	a := Answer{Complete: p.Record == r.now.Record && r.oldest <= p.Seq && p.Seq <= r.now.Seq}
	r.now.Seq++
	if a.Now = r.now; !a.Complete {
		return a
	}
	// A new map, because going over one costs as much as it has ever held.
	kept := map[string]uint64{}
	for path, seq := range r.changed {
		if seq > p.Seq {
			kept[path], a.Changed = seq, append(a.Changed, path)
		}
	}
	r.oldest, r.changed = p.Seq, kept
	return a
}
