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
				spans = append(spans, span{First: seq, Last: seq})
			}
		}
		return spans
	})
	return joined(found, zoneSize+1), err // reading across a short gap is cheaper than starting again
}

// joined sorts spans, and makes one of any two of which the second begins within reach of the first one's end.
func joined(spans []span, reach uint64) (runs []span) {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.First, b.First) })
	for _, sp := range spans {
		if n := len(runs); n > 0 && sp.First <= runs[n-1].Last+reach {
			runs[n-1].Last = max(runs[n-1].Last, sp.Last)
		} else {
			runs = append(runs, sp)
		}
	}
	return runs
}
