package store

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"time"

	"wakebook/events"
)

const (
	day = 24 * time.Hour
	// recent is how long every point is kept, and how long undo points and deleted files are protected.
	recent = 7 * day

	itemsPerEvent = 16 << 10
)

// protects reports whether point i of c is one that no limit expires.
func (h *history) protects(c *chain, i int, now events.Time) bool {
	p := &c.points[i]
	if p.labelled || p.undoes && now.Sub(p.time) <= recent || i == len(c.points)-1 && h.current[c.root] == c {
		return true
	}
	for _, r := range h.restores {
		if slices.Contains(r.points, p.seq) {
			return true
		}
	}
	return false
}

// keeping counts the points of c whose content is wanted. One that has expired still gives back the files that it has left.
func (h *history) keeping(c *chain, now events.Time) tally {
	return c.tally(func(i int, p *point) bool { return !p.released || h.protects(c, i, now) })
}

// eachNeeded visits the versions whose content must stay.
func (h *history) eachNeeded(now events.Time, visit func(*chain, *version)) {
	for _, c := range h.chains {
		kept := h.keeping(c, now)
		for i := range c.versions {
			if v := &c.versions[i]; !v.buried && !v.released && (v.spared || kept.any(c.span(v)) || v.justGone(now)) {
				visit(c, v)
			}
		}
	}
}

func (v *version) justGone(now events.Time) bool { return v.gone != 0 && now.Sub(v.gone) <= recent }

// needed says of each content whether it must stay.
func (h *history) needed(now events.Time) []bool {
	needed := make([]bool, len(h.contents))
	h.eachNeeded(now, func(_ *chain, v *version) { needed[v.content] = true })
	for _, r := range h.restores {
		for _, i := range r.contents {
			needed[i] = true
		}
	}
	return needed
}

// hashes yields the contents that are chosen, among those that have not been dropped.
func (h *history) hashes(chosen func(i int) bool) iter.Seq[events.Hash] {
	return func(yield func(events.Hash) bool) {
		for i := range h.contents {
			if !h.contents[i].dropped && chosen(i) && !yield(h.contents[i].hash) {
				return
			}
		}
	}
}

// releaseByAge lets go of the points that are too old, or that thinning passes over.
// What hygiene took out of a workspace is spared for the whole term.
func (h *history) releaseByAge(now events.Time, keep time.Duration) {
	date := func(p *point) [2]int { at := p.time.UTC().Local(); return [2]int{at.Year(), at.YearDay()} }
	for _, c := range h.chains {
		first, last := map[int32]int{}, map[int32]int{}
		for i, p := range c.points {
			if _, seen := first[p.session]; !seen {
				first[p.session] = i
			}
			last[p.session] = i
		}
		for i := range c.points {
			p := &c.points[i]
			next := &c.points[min(i+1, len(c.points)-1)]
			landmark := next == p || date(next) != date(p) || p.session != 0 && (first[p.session] == i || last[p.session] == i)
			// The last point before a long rest is the way back from whatever ended that rest.
			tooOld := now.Sub(max(p.time, next.time)) > keep
			p.released = tooOld || !landmark && now.Sub(p.time) > recent
		}
		for i := range c.versions {
			v := &c.versions[i]
			at, ok := h.tidied[h.contents[v.content].hash]
			v.spared = ok && now.Sub(at) <= max(keep, recent)
		}
	}
}

// holding counts, for each point of c, the versions in it whose content is doomed.
func (c *chain) holding(doomed []bool) []int32 {
	counts := make([]int32, len(c.points)+1)
	for i := range c.versions {
		if v := &c.versions[i]; !v.buried && doomed[v.content] {
			if from, to := c.span(v); from < to {
				counts[from]++
				counts[to]--
			}
		}
	}
	for i := range c.points {
		counts[i+1] += counts[i]
	}
	return counts
}

// expiring returns the points of one root's chains that hold doomed content and have not expired yet, and counts them.
func expiring(chains []*chain, doomed []bool) (ranges []events.SeqRange, n int) {
	type standing struct {
		seq     uint64
		expires bool
	}
	var points []standing
	for _, c := range chains {
		holding := c.holding(doomed)
		points = slices.Grow(points, len(c.points))
		for i := range c.points {
			if p := &c.points[i]; !p.expired {
				points = append(points, standing{p.seq, holding[i] > 0})
			}
		}
	}
	// After a move, the points of two chains may alternate under one root.
	slices.SortFunc(points, func(a, b standing) int { return cmp.Compare(a.seq, b.seq) })
	for i, p := range points {
		if !p.expires {
			continue
		}
		if n++; i == 0 || !points[i-1].expires {
			ranges = append(ranges, events.SeqRange{First: p.seq})
		}
		ranges[len(ranges)-1].Last = p.seq
	}
	return ranges, n
}

// Loss is what is given up.
type Loss struct {
	Points   int // that expire
	Contents int // distinct versions of files

	events []*events.Event
	doomed []bool // by content
}

// giveUp returns the loss of the chosen contents that are not needed. Its events
// expire the points first, so that a crash between them leaves no point without its content.
func (h *history) giveUp(now events.Time, reason string, chosen func(i int) bool) (loss Loss) {
	loss.doomed = h.needed(now)
	for i, needed := range loss.doomed {
		loss.doomed[i] = !needed && !h.contents[i].dropped && chosen(i)
	}
	doomed := func(i int) bool { return loss.doomed[i] }
	byRoot := map[string][]*chain{}
	for _, c := range h.chains {
		byRoot[c.root] = append(byRoot[c.root], c)
	}
	for _, root := range slices.Sorted(maps.Keys(byRoot)) {
		ranges, n := expiring(byRoot[root], loss.doomed)
		loss.Points += n
		for some := range slices.Chunk(ranges, itemsPerEvent) {
			loss.events = append(loss.events, events.New(events.Origin{Workspace: root}, events.PointsExpired{Ranges: some, Reason: reason}))
		}
	}
	var some []events.Hash
	flush := func() {
		loss.events = append(loss.events, events.New(events.Origin{}, events.ContentDropped{Reason: reason, Hashes: some}))
		loss.Contents, some = loss.Contents+len(some), some[:0]
	}
	for hash := range h.hashes(doomed) {
		if some = append(some, hash); len(some) == itemsPerEvent {
			flush()
		}
	}
	if len(some) > 0 {
		flush()
	}
	return loss
}
