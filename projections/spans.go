package projections

import (
	"cmp"
	"slices"

	"wakebook/events"
)

// Spans returns, in order, runs of events outside which q chooses nothing. For a
// session they also take in the points of others that list changes of its own.
func (s *Store) Spans(q *LogQuery) ([]events.SeqRange, error) {
	found, err := ask(s, func(v *view) []span {
		spans := v.spans(func(z *zone) bool { return z.mayMatch(q) })
		if q.Session == "" {
			return spans
		}
		for _, root := range v.sessions.row(textKey(q.Session)).Changed {
			for _, row := range v.history.deeds.forward(actorPrefix(root, q.Session, ""), "") {
				seq := decode[deed](row).Seq
				spans = append(spans, span{seq, seq})
			}
		}
		return spans
	})
	slices.SortFunc(found, func(a, b span) int { return cmp.Compare(a.first, b.first) })
	var runs []events.SeqRange
	for _, sp := range found {
		// Reading across a short gap is cheaper than starting again.
		if n := len(runs); n > 0 && sp.first <= runs[n-1].Last+zoneSize+1 {
			runs[n-1].Last = max(runs[n-1].Last, sp.last)
		} else {
			runs = append(runs, events.SeqRange{First: sp.first, Last: sp.last})
		}
	}
	return runs, err
}
