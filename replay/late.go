package replay

import (
	"iter"

	"wakebook/events"
	"wakebook/projections"
	"wakebook/projections/listing"
)

// unread yields each path's changes whose point saw the new file, but lacked the time, room or calm to read it.
func unread(w *projections.Work) iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		for path, steps := range w.Paths {
			for i := range steps {
				why := steps[i].Skipped
				if steps[i].Kind == events.File && (why == events.SkipPending || why == events.SkipNoSpace || why == events.SkipUnstable) && !yield(path, i) {
					return
				}
			}
		}
	}
}

// HasUnread reports whether ReadLate has anything to do.
func HasUnread(w *projections.Work) bool {
	for range unread(w) {
		return true
	}
	return false
}

// ReadLate gives such changes the content that a later point read. That reading is nobody's
// change, so it shows only as what the next change replaced, or else as what is there now.
func ReadLate(w *projections.Work, now *listing.Node) {
	for path, i := range unread(w) {
		steps, read := w.Paths[path], new(events.State)
		if i+1 < len(steps) {
			read = earlier(&steps[i+1].Entry)
		} else if n := now.Find(path); n != nil {
			read = &n.State
		}
		if seen := &steps[i].State; read.Held() && read.Kind == events.File && read.Size == seen.Size && read.Mtime == seen.Mtime {
			seen.Hash, seen.Secret, seen.Skipped = read.Hash, read.Secret, ""
		}
	}
}
