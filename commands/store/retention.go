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
	date := func(p *point) string { return p.time.UTC().Local().Format(time.DateOnly) }
	for _, c := range h.chains {
		first, last := map[string]int{}, map[string]int{}
		for i, p := range c.points {
			if _, seen := first[p.session]; !seen {
				first[p.session] = i
			}
			last[p.session] = i
		}
		for i := range c.points {
			p := &c.points[i]
			next := &c.points[min(i+1, len(c.points)-1)]
			landmark := next == p || date(next) != date(p) || p.session != "" && (first[p.session] == i || last[p.session] == i)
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

// stretch is some neighbouring points of a chain.
type stretch struct {
	*chain
	from, to int
}

// eachPoint visits the points in some stretches, once each.
func eachPoint(stretches []stretch, visit func(*point)) {
	edges := map[*chain][]int32{}
	for _, s := range stretches {
		if edges[s.chain] == nil {
			edges[s.chain] = make([]int32, len(s.points)+1)
		}
		if s.from < s.to {
			edges[s.chain][s.from]++
			edges[s.chain][s.to]--
		}
	}
	for c, edge := range edges {
		var depth int32
		for i := range c.points {
			if depth += edge[i]; depth > 0 {
				visit(&c.points[i])
			}
		}
	}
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
	var holders []stretch
	byRoot := map[string][]*point{}
	for _, c := range h.chains {
		for i := range c.versions {
			if v := &c.versions[i]; !v.buried && doomed(int(v.content)) {
				from, to := c.span(v)
				if s := (stretch{c, from, to}); len(holders) == 0 || holders[len(holders)-1] != s {
					holders = append(holders, s)
				}
			}
		}
		for i := range c.points {
			if !c.points[i].expired {
				byRoot[c.root] = append(byRoot[c.root], &c.points[i])
			}
		}
	}
	expiring := map[*point]bool{}
	eachPoint(holders, func(p *point) { expiring[p] = true })
	for _, root := range slices.Sorted(maps.Keys(byRoot)) {
		// After a move, the points of two chains may alternate under one root.
		points := byRoot[root]
		slices.SortFunc(points, func(a, b *point) int { return cmp.Compare(a.seq, b.seq) })
		var ranges []events.SeqRange
		for i, p := range points {
			if !expiring[p] {
				continue
			}
			if loss.Points++; i == 0 || !expiring[points[i-1]] {
				ranges = append(ranges, events.SeqRange{First: p.seq})
			}
			ranges[len(ranges)-1].Last = p.seq
		}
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
