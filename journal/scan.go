package journal

import (
	"errors"
	"fmt"

	"wakebook/events"
)

// scan is one pass of a Reader. It decodes records and checks their numbering.
type scan struct {
	r     *Reader
	visit Visitor
	event events.Event

	last     uint64 // the highest number seen
	resume   Cursor // if set, the record that must come first
	skipping bool   // records up to last are expected, and passed over
	file     string
	end      int64
}

func (s *scan) run(segments []segment, from place, long bool) error {
	pieces := s.r.pieces(segments, from)
	if long {
		pieces = readAhead(pieces)
	}
	for p := range pieces {
		if err := s.piece(p); errors.Is(err, Stop) {
			return nil
		} else if err != nil {
			return err
		}
		if p.memory != nil {
			spareMemory.Put(p.memory)
		}
	}
	if s.resume.Seq != 0 {
		return ErrCursorLost
	}
	if least := s.r.Acknowledged(); s.last < least {
		s.damage(s.end, "the journal ends early: "+missing(s.last+1, least))
	}
	return nil
}

func (s *scan) piece(p piece) error {
	if p.err != nil {
		return fmt.Errorf("read the journal: %w", p.err)
	}
	if s.resume.Seq != 0 {
		if len(p.records) == 0 || p.records[0].Cursor != s.resume {
			return ErrCursorLost
		}
		p.records, s.resume = p.records[1:], Cursor{}
	}
	if s.file != p.file {
		s.file, s.end = p.file, 0
	}
	if p.broken != "" {
		s.damage(s.end, p.broken)
	}
	reportBad := func(before int64) {
		for ; len(p.bad) > 0 && p.bad[0].from < before; p.bad = p.bad[1:] {
			if !s.skipping {
				s.damage(p.bad[0].from, fmt.Sprintf("%d bytes fail their checksum", p.bad[0].to-p.bad[0].from))
			}
		}
	}
	for i := range p.records {
		rec := &p.records[i]
		if s.skipping && rec.Seq <= s.last {
			reportBad(rec.Offset)
			continue
		}
		s.skipping = false
		reportBad(rec.Offset)
		s.end, rec.File = rec.end(), p.file
		switch {
		case rec.Seq <= s.last:
			s.damage(rec.Offset, fmt.Sprintf("event %d is out of order: it follows event %d", rec.Seq, s.last))
		case rec.Seq > s.last+1:
			s.damage(rec.Offset, missing(s.last+1, rec.Seq-1)+" here")
		}
		if s.event.Decode(rec.Bytes) != nil {
			s.damage(rec.Offset, fmt.Sprintf("event %d is malformed", rec.Seq))
			s.last = rec.Seq
			continue
		}
		s.last = rec.Seq
		if err := s.visit(&s.event, rec); err != nil {
			return err
		}
	}
	reportBad(allDurable)
	s.r.TornBytes = p.torn.to - p.torn.from
	return nil
}

func (s *scan) damage(offset int64, problem string) {
	if s.r.OnDamage != nil {
		s.r.OnDamage(Damage{File: s.file, Offset: offset, Seq: s.last + 1, Problem: problem})
	}
}

func missing(first, last uint64) string {
	if first == last {
		return fmt.Sprintf("event %d is missing", first)
	}
	return fmt.Sprintf("events %d to %d are missing", first, last)
}
