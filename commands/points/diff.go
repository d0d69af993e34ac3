package points

import (
	"wakebook/events"
	"wakebook/projections/listing"
)

// difference is a path whose state is not what the last point said.
type difference struct {
	path          string
	op            events.Op
	before, after *listing.Node // nil where the path does not exist
}

// differ compares a workspace's last tree with its next, and keeps the totals of info.
type differ struct {
	info  *events.PointInfo
	known *listing.Scope // paths that were examined by name, even if their folder never was
	found []difference
}

// compare adds the differences at and beneath path. absent says that the last
// point would have listed the path had it been there.
func (d *differ) compare(path string, before, after *listing.Node, absent bool) {
	if before != nil && before.Kind == "" {
		before = nil
	}
	if after != nil && after.Kind == "" {
		after = nil
	}
	if before == nil && after == nil {
		return
	}
	op := opOf(before, after, absent || before == nil && path != listing.Root && d.known.Reaches(path))
	if before == nil || after == nil || before.State != after.State || lostName(before, after) {
		d.found = append(d.found, difference{path, op, before, after})
		d.count(before, -1)
		d.count(after, 1)
		if op != "" && op != events.Found {
			d.info.Changed++
		}
	}
	switch {
	case listing.SameDir(before, after):
	case before.Lists() && after != nil && !after.Lists() && (after.Kind == events.Dir || after.Skipped == events.SkipUnreadable):
		// Its contents are no longer watched, which is not to say that they are gone.
		before.Walk(path, func(_ string, n *listing.Node) bool {
			if n != before {
				d.count(n, -1)
			}
			return true
		})
	default:
		absent = op == events.Created || before != nil && (before.Kind != events.Dir || before.Held())
		listing.PairChanged(before, after, func(name string, a, b *listing.Node) {
			if a == nil || b == nil || *a != *b {
				d.compare(listing.Join(path, name), a, b, absent)
			}
		})
	}
}

// lostName reports whether a folder has lost a name without its modification time showing it.
// It is listed all the same, because only its entry can tell a replay when that was.
func lostName(before, after *listing.Node) (lost bool) {
	if after.Lists() && after.Held() && before.Stamp.Ctime != after.Stamp.Ctime && !listing.SameDir(before, after) {
		listing.PairChanged(before, after, func(_ string, _, now *listing.Node) { lost = lost || now == nil })
	}
	return lost
}

func opOf(before, after *listing.Node, absent bool) events.Op {
	switch {
	case after == nil:
		return events.Deleted
	case before == nil && absent && after.Skipped != events.SkipOurs:
		return events.Created
	case before == nil:
		return events.Found
	case before.Held() && after.Held() && after.Kind == events.Dir && before.Kind == events.Dir && before.Mode == after.Mode:
		return "" // a folder's time only echoes its contents
	case before.Held() && after.Held():
		return events.Modified
	case before.Kind != after.Kind && before.Skipped != events.SkipUnreadable && after.Skipped != events.SkipUnreadable,
		before.Kind == events.File && after.Kind == events.File && (before.Size != after.Size || before.Mtime != after.Mtime || before.Mode != after.Mode):
		return events.Modified
	case before.Held() && after.Kind == events.Dir && after.Skipped == events.SkipUnreadable:
		return events.Modified
	case after.Held():
		return events.Found
	}
	return ""
}

func (d *differ) count(n *listing.Node, sign int) {
	switch {
	case n == nil:
	case n.Skipped != "":
		if d.info.Skipped += sign; n.Skipped == events.SkipPending {
			d.info.Pending += sign
		}
	case n.Kind != events.Dir:
		d.info.Files += sign
		d.info.Bytes += int64(sign) * n.Size
	}
}
