// Package export chooses events of a journal for someone else to see, and
// writes them in the formats that other tools take. It changes nothing.
package export

import (
	"fmt"

	"wakebook/events"
	"wakebook/journal"
	"wakebook/projections"
	"wakebook/projections/listing"
)

// Source is the part of one journal that is to be exported.
type Source struct {
	Machine string // the journal's name in a team; empty for this store's own
	Journal *journal.Journal
	// Views says where in the journal to look. Every event is read from the journal itself.
	Views *projections.Store
	Query projections.LogQuery
	After uint64 // only later events
	// Seal is where the export ends. Without one it goes to the end of the journal.
	Seal journal.Seal

	// WholePoints keeps points as they are, with whatever they tell of others.
	WholePoints bool
	// Explained adds, to the events about a path, the calls that changed it and their sessions' receipts.
	Explained bool

	OnDamage func(journal.Damage)
	Progress func(done, total int64)

	causes *causes
}

// Visitor receives an event and its record. Both are reused, apart from strings.
type Visitor func(e *events.Event, record []byte) error

// Each visits the chosen events in order. A point that also tells of what was not chosen comes as an excerpt.
func (s *Source) Each(visit Visitor) (err error) {
	if s.Explained && s.Query.Path != nil && s.causes == nil {
		found := &causes{calls: map[events.Suspect]bool{}, sessions: map[string]bool{}}
		if err := s.each(func(e *events.Event, _ []byte) error { found.note(e, &s.Query); return nil }); err != nil {
			return err
		}
		s.causes = found
	}
	return s.each(visit)
}

func (s *Source) each(visit Visitor) error {
	anyPath, anyone := s.Query, s.Query
	anyPath.Path, anyone.Session, anyone.Host = nil, "", ""
	spans, err := s.spans()
	if err != nil {
		return err
	}
	r, cut := s.Journal.Reader(), newCutter(s)
	r.OnDamage = s.OnDamage
	total := int64(r.Acknowledged())
	choose := func(e *events.Event, rec *journal.Record) error {
		if s.Progress != nil && e.Seq%1024 == 0 {
			s.Progress(int64(e.Seq), total)
		}
		chosen := s.Query.Takes(e)
		if !isPoint(e) || cut == nil {
			if chosen || s.causes != nil && s.causes.has(e) && anyPath.Takes(e) {
				return visit(e, rec.Bytes)
			}
			return nil
		}
		// A point lists every change since the one before, whoever's call it was taken for.
		if !chosen && (!cut.mayConcern(e) || !anyone.Takes(e)) {
			return nil
		}
		part, record, err := cut.point(e, rec.Bytes, chosen)
		if err != nil {
			s.damaged(e.Seq)
		}
		if part == nil {
			return nil
		}
		return visit(part, record)
	}
	for _, span := range spans {
		if err := r.Range(span.First, span.Last, choose); err != nil {
			return err
		}
	}
	return nil
}

// spans returns the runs of events that have to be read.
func (s *Source) spans() (spans []events.SeqRange, err error) {
	all, q := events.SeqRange{First: s.After + 1, Last: ^uint64(0)}, s.Query
	if s.Seal.Text != "" {
		all.Last = s.Seal.Size
	}
	q.Host = "" // another host's points may list this one's changes
	found := []events.SeqRange{all}
	if q.Narrows() || len(q.Types) > 0 {
		found, err = s.Views.Spans(&q)
	}
	for _, span := range found {
		if span.First, span.Last = max(span.First, all.First), min(span.Last, all.Last); span.First <= span.Last {
			spans = append(spans, span)
		}
	}
	return spans, err
}

func (s *Source) damaged(seq uint64) {
	if s.OnDamage != nil {
		s.OnDamage(journal.Damage{Seq: seq, Problem: fmt.Sprintf("event %d is malformed", seq)})
	}
}

// causes are the calls that named or changed a path, and the sessions that changed it.
type causes struct {
	calls    map[events.Suspect]bool
	sessions map[string]bool
}

func (c *causes) note(e *events.Event, q *projections.LogQuery) {
	if !isPoint(e) {
		c.calls[events.Suspect{Session: e.Session, Call: e.Call}] = true
		return
	}
	path := q.Path(e.Workspace)
	for _, change := range Changes(e) {
		for _, actor := range projections.Actors(&change) {
			if listing.Under(change.Path, path) {
				c.calls[actor], c.sessions[actor.Session] = true, true
			}
		}
	}
}

func (c *causes) has(e *events.Event) bool {
	switch e.Type {
	case events.TypeCallJudged, events.TypeCallFinished, events.TypeCallAmended, events.TypePermissionRequested:
		return e.Call != "" && c.calls[events.Suspect{Session: e.Session, Call: e.Call}]
	case events.TypeSessionStarted, events.TypeSessionCompacted, events.TypeInstructionLoaded:
		return c.sessions[e.Session]
	}
	return false
}
