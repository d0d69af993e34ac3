package store

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"wakebook/commands/points"
	"wakebook/events"
	"wakebook/journal"
	"wakebook/projections"
)

// shownMatches is how many matches of an ambiguous name are given.
const shownMatches = 5

// aim works out what a forget is of, and counts the events that it would erase.
func (f *forgetting) aim(asked Forget) (err error) {
	switch {
	case asked.Path != "":
		f.target.Path = asked.Path
	case asked.Event != "":
		err = f.findEvent(asked.Event)
	default:
		err = f.findSession(asked.Session)
	}
	if err != nil || !f.j.Exists() {
		return err
	}
	if f.stubs, err = newStubber(f.j, f.target); err != nil {
		return err
	} else if asked.Path != "" {
		return f.noteBackupsOfRetained()
	}
	var first uint64
	r := f.j.Reader()
	if f.target.Event == 0 {
		r.OnDamage = func(d journal.Damage) { f.h.doubt(d.File) }
	}
	err = r.Range(max(f.target.Event, 1), ^uint64(0), func(e *events.Event, _ *journal.Record) error {
		if f.stubs.stub(e) != nil {
			if f.Events++; first == 0 {
				first = e.Seq
			}
		}
		if first != 0 {
			f.noteBackup(e, first)
		}
		if first != 0 && e.Type == events.TypeExportWritten {
			if written, _ := events.As[events.ExportWritten](e); written.Through >= first && written.Events > 0 {
				f.Exports = append(f.Exports, Copy{File: written.File, Time: e.Time})
			}
		}
		return nil
	})
	if f.Events > 0 {
		f.Torn = len(f.j.TornCopies())
	}
	return err
}

func (f *forgetting) findEvent(name string) error {
	var matches []string
	visit := func(e *events.Event, _ *journal.Record) error {
		if f.Event == nil {
			f.Event = new(*e)
			f.Event.Data, f.Event.Leaf = slices.Clone(e.Data), slices.Clone(e.Leaf)
		}
		if matches = append(matches, e.ID.String()); len(matches) == shownMatches {
			return journal.Stop
		}
		return nil
	}
	// An ID begins with 0, and no sequence number does.
	seq, err := strconv.ParseUint(name, 10, 64)
	if err == nil && name[0] != '0' {
		err = f.j.Reader().Range(seq, seq, visit)
	} else {
		prefix := strings.ToUpper(name)
		var text [26]byte
		err = f.j.Reader().After(journal.Cursor{}, func(e *events.Event, rec *journal.Record) error {
			if e.ID.MarshalTextTo(text[:]) != nil || len(prefix) > len(text) || string(text[:len(prefix)]) != prefix {
				return nil
			}
			return visit(e, rec)
		})
	}
	switch {
	case err != nil:
		return err
	case len(matches) != 1:
		return &projections.UnknownError{What: "event", Name: name, Matches: matches}
	case essential(f.Event.Type):
		return &points.Refusal{Reason: fmt.Sprintf("event %d is a %s, which the store cannot do without", f.Event.Seq, f.Event.Type)}
	}
	f.target.Event = f.Event.Seq
	return nil
}

func (f *forgetting) findSession(name string) error {
	unknown := &projections.UnknownError{What: "session", Name: name}
	if !f.j.Exists() {
		return unknown
	}
	keyed, err := f.j.Keyed()
	if err != nil {
		return err
	}
	digest, exact, matches := keyed.Session(name), false, map[string]bool{}
	err = f.j.Reader().After(journal.Cursor{}, func(e *events.Event, _ *journal.Record) error {
		// The whole ID of a session that is already forgotten must not pass for the start of another's.
		if exact = e.Session == name; !exact && e.Type == events.TypeForgetStarted {
			started, _ := events.As[events.ForgetStarted](e)
			exact = started.Session == digest
		}
		if exact {
			return journal.Stop
		}
		if len(matches) < shownMatches && strings.HasPrefix(e.Session, name) {
			matches[e.Session] = true
		}
		return nil
	})
	switch unknown.Matches = slices.Sorted(maps.Keys(matches)); {
	case err != nil:
		return err
	case exact:
		f.Session = name
	case len(matches) == 1:
		f.Session = unknown.Matches[0]
	default:
		return unknown
	}
	f.target.Session = keyed.Session(f.Session)
	return nil
}
