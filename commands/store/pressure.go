package store

import (
	"cmp"
	"iter"
	"slices"
	"sort"

	"wakebook/events"
)

const (
	// churnShare: a file churns if its in-between versions come to one part in so many of the limit.
	churnShare = 100
	// smallVersion is the size under which a version is small, unless the limit's churnShare is less.
	smallVersion = 1 << 20
	// slackShare: over the limit, one part in so many of it is freed as well, so that the next gc is not due at once.
	slackShare = 10
)

// A rank says how late a version goes under size pressure.
type rank uint8

const (
	churning rank = iota
	large
	small
	tidied // hygiene removed the file on the promise that it can be had back
)

// sacrifice is a version that size pressure may take.
type sacrifice struct {
	*version
	rank  rank
	churn int64  // the size of its file's in-between versions, if it is churning
	until uint64 // the last point that holds it
}

// releaseBySize lets go of single versions if what is needed is over the limit,
// and returns the size of what is needed then.
func (h *history) releaseBySize(now events.Time, limit int64, measure func(iter.Seq[events.Hash]) int64) int64 {
	size := func() int64 {
		needed := h.needed(now)
		return measure(h.hashes(func(i int) bool { return needed[i] }))
	}
	if size := size(); size <= limit {
		return size
	}
	order := h.sacrifices(now, limit/churnShare)
	after := func(n int) int64 {
		for i, s := range order {
			s.released = i < n
		}
		return size()
	}
	through := func(r rank) int { return sort.Search(len(order), func(i int) bool { return order[i].rank > r }) }
	// A later rank is drawn on only if the limit itself calls for it, and can then be met.
	for _, r := range []rank{churning, large, small, tidied} {
		n := through(r)
		least := after(n)
		if least > limit {
			continue
		}
		// If the slack cannot be had, nothing is given up for its sake.
		target := limit - limit/slackShare
		if least > target {
			target = limit
		}
		return after(sort.Search(n, func(n int) bool { return after(n) <= target }))
	}
	return after(through(large))
}

// sacrifices returns the versions that are kept but not protected, in the order in which
// they go: by rank, then the file that churns most, then the oldest. A file churns from least bytes on.
func (h *history) sacrifices(now events.Time, least int64) (order []sacrifice) {
	between := func(v *version) bool { return v.follows && v.last != stillOpen && v.gone == 0 && !v.spared }
	protected, weight := map[*chain]tally{}, map[*node]int64{}
	for _, c := range h.chains {
		protected[c] = c.tally(func(i int, _ *point) bool { return h.protects(c, i, now) })
	}
	h.eachNeeded(now, func(c *chain, v *version) {
		from, to := c.span(v)
		content := &h.contents[v.content]
		if content.dropped || v.justGone(now) || protected[c].any(from, to) {
			return
		}
		order = append(order, sacrifice{version: v, until: c.points[max(to-1, 0)].seq})
		if between(v) {
			weight[v.node] += content.size
		}
	})
	for i := range order {
		switch s := &order[i]; {
		case s.spared:
			s.rank = tidied
		case between(s.version) && weight[s.node] >= least:
			s.rank, s.churn = churning, weight[s.node]
		case h.contents[s.content].size >= min(least, smallVersion):
			s.rank = large
		default:
			s.rank = small
		}
	}
	slices.SortStableFunc(order, func(a, b sacrifice) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(b.churn, a.churn), cmp.Compare(a.until, b.until))
	})
	return order
}
