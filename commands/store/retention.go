package store

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"sort"
	"time"

	"wakebook/events"
)

const (
	day = 24 * time.Hour
	// recent is how long every point is kept, and how long undo points and deleted files are protected.
	recent = 7 * day

	// churnShare: a file churns if its in-between versions come to one part in so many of the limit.
	churnShare = 100
	// slackShare: over the limit, one part in so many of it is freed as well, so that the next gc is not due at once.
	slackShare = 10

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

// keeping counts the points of c that must stay restorable.
func (h *history) keeping(c *chain, now events.Time) tally {
	return c.tally(func(i int, p *point) bool { return !p.expired && (!p.released || h.protects(c, i, now)) })
}

// eachNeeded visits the versions whose content must stay.
func (h *history) eachNeeded(now events.Time, visit func(*chain, *version)) {
	for _, c := range h.chains {
		kept := h.keeping(c, now)
		for i := range c.versions {
			if v := &c.versions[i]; !v.buried && (kept.any(c.span(v)) || v.gone != 0 && now.Sub(v.gone) <= recent) {
				visit(c, v)
			}
		}
	}
}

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
	}
}

// stretch is some neighbouring points of a chain.
type stretch struct {
	*chain
	from, to int
}

// releaseBySize lets go of further points if what is needed is over the limit,
// and returns the size of what is needed then.
func (h *history) releaseBySize(now events.Time, limit int64, measure func(iter.Seq[events.Hash]) int64) int64 {
	size := func() int64 {
		needed := h.needed(now)
		return measure(h.hashes(func(i int) bool { return needed[i] }))
	}
	if size := size(); size <= limit {
		return size
	}
	steps := append(h.churn(now, limit/churnShare), h.oldestFirst()...)
	byAge := map[*chain][]point{}
	for _, c := range h.chains {
		byAge[c] = slices.Clone(c.points)
	}
	after := func(n int) int64 {
		for c, points := range byAge {
			copy(c.points, points)
		}
		eachPoint(steps[:n], func(p *point) { p.released = true })
		return size()
	}
	// If the slack cannot be had, nothing is given up for its sake.
	target := limit - limit/slackShare
	if after(len(steps)) > target {
		target = limit
	}
	return after(sort.Search(len(steps), func(n int) bool { return after(n) <= target }))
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

// churn returns the points that hold each in-between version of the files whose
// such versions come to least bytes or more: the heaviest file first, and its oldest version first.
func (h *history) churn(now events.Time, least int64) (steps []stretch) {
	type candidate struct {
		*chain
		*version
	}
	var candidates []candidate
	weight := map[*node]int64{}
	for _, c := range h.chains {
		kept, protected := h.keeping(c, now), c.tally(func(i int, _ *point) bool { return h.protects(c, i, now) })
		for i := range c.versions {
			v := &c.versions[i]
			if v.follows && v.last != stillOpen && v.gone == 0 && !v.buried && kept.any(c.span(v)) && !protected.any(c.span(v)) {
				candidates = append(candidates, candidate{c, v})
				weight[v.node] += h.contents[v.content].size
			}
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(weight[b.node], weight[a.node]) })
	for _, c := range candidates {
		if from, to := c.span(c.version); weight[c.node] >= least {
			steps = append(steps, stretch{c.chain, from, to})
		}
	}
	return steps
}

func (h *history) oldestFirst() (steps []stretch) {
	for _, c := range h.chains {
		for i, p := range c.points {
			if !p.expired && !p.released {
				steps = append(steps, stretch{c, i, i + 1})
			}
		}
	}
	slices.SortFunc(steps, func(a, b stretch) int { return cmp.Compare(a.points[a.from].seq, b.points[b.from].seq) })
	return steps
}

// Loss is what is given up.
type Loss struct {
	Points   int // that expire
	Contents int // distinct versions of files

	events []*events.Event
}

// giveUp returns the loss of the chosen contents that are not needed. Its events
// expire the points first, so that a crash between them leaves no point without its content.
func (h *history) giveUp(now events.Time, reason string, chosen func(i int) bool) (loss Loss) {
	needed := h.needed(now)
	doomed := func(i int) bool { return !needed[i] && !h.contents[i].dropped && chosen(i) }
	var holders []stretch
	byRoot := map[string][]*point{}
	for _, c := range h.chains {
		for i := range c.versions {
			if v := &c.versions[i]; !v.buried && doomed(int(v.content)) {
				from, to := c.span(v)
				holders = append(holders, stretch{c, from, to})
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
			loss.events = append(loss.events, events.New(events.Origin{Workspace: root}, events.PointsExpired{Ranges: some}))
		}
	}
	for some := range slices.Chunk(slices.Collect(h.hashes(doomed)), itemsPerEvent) {
		loss.Contents += len(some)
		loss.events = append(loss.events, events.New(events.Origin{}, events.ContentDropped{Reason: reason, Hashes: some}))
	}
	return loss
}
