package projections

import (
	"fmt"
	"slices"
	"strings"

	"github.com/oklog/ulid/v2"

	"wakebook/events"
	"wakebook/journal"
)

// Log visits the events that q chooses, oldest first: all of them, or with a
// limit the latest so many. It returns where the journal ended when it began.
func (s *Store) Log(q *LogQuery, limit int, visit journal.Visitor) (journal.Cursor, error) {
	var cursor journal.Cursor
	spans, err := ask(s, func(v *view) []span {
		cursor = v.cursor
		return v.spans(func(z *zone) bool { return z.mayMatch(q) })
	})
	if err == nil && limit > 0 {
		spans, err = s.latest(spans, q, limit)
	}
	if err != nil {
		return cursor, err
	}
	return cursor, s.read(spans, q, visit)
}

// read visits what q chooses within the spans.
func (s *Store) read(spans []span, q *LogQuery, visit journal.Visitor) error {
	r := s.j.Reader()
	r.OnDamage = func(journal.Damage) { s.Damaged = true }
	for i := 0; i < len(spans); i++ {
		run := spans[i]
		for ; i+1 < len(spans) && spans[i+1].First == run.Last+1; i++ {
			run.Last = spans[i+1].Last
		}
		err := r.Range(run.First, run.Last, func(e *events.Event, rec *journal.Record) error {
			if !q.Takes(e) {
				return nil
			}
			return visit(e, rec)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// latest narrows the spans to those that hold the last limit events that q chooses.
func (s *Store) latest(spans []span, q *LogQuery, limit int) ([]span, error) {
	// It looks back twice as far each time, so that a rare event is found in one pass's time.
	for to, step := len(spans), 1; to > 0; to, step = max(to-step, 0), 2*step {
		from := max(to-step, 0)
		var found []uint64
		err := s.read(spans[from:to], q, func(e *events.Event, _ *journal.Record) error {
			found = append(found, e.Seq)
			return nil
		})
		if err != nil {
			return nil, err
		}
		if len(found) >= limit {
			first := found[len(found)-limit]
			spans = slices.DeleteFunc(spans, func(sp span) bool { return sp.Last < first })
			spans[0].First = first
			break
		}
		limit -= len(found)
	}
	return spans, nil
}

// SeqAt returns the last event that the journal had by a time, or 0. An imported event counts from its import.
func (s *Store) SeqAt(at events.Time) (seq uint64, err error) {
	made := uint64(max(at, 0) / 1000)
	spans, err := ask(s, func(v *view) []span { return v.spans(func(z *zone) bool { return z.firstMade <= made }) })
	for i := len(spans) - 1; i >= 0 && seq == 0 && err == nil; i-- {
		err = s.read(spans[i:i+1], &LogQuery{}, func(e *events.Event, _ *journal.Record) error {
			if e.ID.Time() <= made && e.Time <= at {
				seq = e.Seq
			}
			return nil
		})
	}
	return seq, err
}

// UnknownError reports a name that matches nothing, or more than one thing.
type UnknownError struct {
	What, Name string
	Matches    []string // some of them, if there are several
}

func (e *UnknownError) Error() string {
	if len(e.Matches) > 0 {
		return fmt.Sprintf("more than one %s begins with %q: %s", e.What, e.Name, strings.Join(e.Matches, ", "))
	}
	return fmt.Sprintf("no %s %q", e.What, e.Name)
}

// maxMatches is how many matches of an ambiguous prefix are named.
const maxMatches = 5

// only returns an error unless there is exactly one match.
func only(what, name string, matches []string) error {
	if len(matches) == 1 {
		return nil
	}
	return &UnknownError{What: what, Name: name, Matches: matches[:min(len(matches), maxMatches)]}
}

// An idRange is the IDs that begin with some text. An ID begins with the time at which it was made.
type idRange struct{ low, high events.ID }

func idsWith(prefix string) (ids idRange, ok bool) {
	text := strings.ToUpper(prefix)
	padding := max(ulid.EncodedSize-len(text), 0)
	low, err := ulid.ParseStrict(text + strings.Repeat("0", padding))
	high, _ := ulid.ParseStrict(text + strings.Repeat("Z", padding)) // valid if low is
	return idRange{low, high}, err == nil && prefix != ""
}

func (r idRange) has(id events.ID) bool { return id.Compare(r.low) >= 0 && id.Compare(r.high) <= 0 }

func (r idRange) mayBeIn(z *zone) bool {
	return z.firstMade <= r.high.Time() && r.low.Time() <= z.lastMade
}

// Event returns the one event that q chooses whose ID begins with prefix.
func (s *Store) Event(what, prefix string, q *LogQuery) (*events.Event, error) {
	named, ok := idsWith(prefix)
	if !ok {
		return nil, only(what, prefix, nil)
	}
	spans, err := ask(s, func(v *view) []span {
		return v.spans(func(z *zone) bool { return named.mayBeIn(z) && z.mayMatch(q) })
	})
	if err != nil {
		return nil, err
	}
	var found events.Event
	var matches []string
	err = s.read(spans, q, func(e *events.Event, _ *journal.Record) error {
		if named.has(e.ID) && len(matches) < maxMatches {
			found, matches = *e, append(matches, e.ID.String())
			found.Data = slices.Clone(e.Data)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return &found, only(what, prefix, matches)
}
