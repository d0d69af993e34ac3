package export

import (
	"bytes"
	"slices"

	"wakebook/events"
	"wakebook/journal"
	"wakebook/projections"
	"wakebook/projections/listing"
)

// excerpt is the payload of a point of which only some entries are shown.
type excerpt struct {
	Excerpt bool           `msgpack:"excerpt"` // first: see IsExcerpt
	Reason  string         `msgpack:"reason,omitempty"`
	Head    string         `msgpack:"head,omitempty"`
	Branch  string         `msgpack:"branch,omitempty"`
	Changed int            `msgpack:"changed"`
	Entries []events.Entry `msgpack:"entries,omitempty"`
}

// IsExcerpt reports whether e is an excerpt of a point, and so not what the journal holds.
func IsExcerpt(e *events.Event) bool {
	return isPoint(e) && len(e.Data) > 0 && bytes.HasPrefix(e.Data[1:], []byte("\xa7excerpt\xc3"))
}

func isPoint(e *events.Event) bool {
	return e.Type == events.TypePointTaken || e.Type == events.TypePointListed
}

// Changes returns the entries of a point that somebody changed, and nothing for any other event.
func Changes(e *events.Event) []events.Entry {
	if !isPoint(e) || !bytes.Contains(e.Data, []byte("attribution")) { // a first listing is long, and has no changes
		return nil
	}
	entries, _ := events.EntriesOf(e)
	return slices.DeleteFunc(entries, func(entry events.Entry) bool { return !entry.Changed() })
}

// cutter takes out of points what lies outside a selection.
type cutter struct {
	*Source
	hosts map[string]string // by session
}

// newCutter returns nil if every point that the source chooses can be shown whole.
func newCutter(s *Source) *cutter {
	if q := &s.Query; q.Session == "" && q.Host == "" && q.Path == nil && !q.Timed() {
		return nil
	}
	return &cutter{s, map[string]string{}}
}

// byActor reports whether the selection depends on who acted.
func (c *cutter) byActor() bool { return c.Query.Session != "" || c.Query.Host != "" }

// mayConcern reports whether a point that was taken for someone else is worth decoding.
func (c *cutter) mayConcern(e *events.Event) bool {
	return c.byActor() && bytes.Contains(e.Data, []byte("attribution")) && bytes.Contains(e.Data, []byte(c.Query.Session))
}

// chooses reports whether a session's work is in the selection.
func (c *cutter) chooses(session string) bool {
	if c.Query.Session != "" && session != c.Query.Session {
		return false
	}
	if c.Query.Host == "" {
		return true
	}
	host, known := c.hosts[session]
	if !known {
		if found, err := c.Views.Session(session); err == nil && found.ID == session {
			host = found.Host
		}
		c.hosts[session] = host
	}
	return host == c.Query.Host
}

// point returns e itself, an excerpt of it, or nil if nothing of it is in the
// selection. own says that e was chosen, rather than only some of its changes.
func (c *cutter) point(e *events.Event, record []byte, own bool) (*events.Event, []byte, error) {
	var p events.PointTaken
	if !e.Is(e.Type) {
		return nil, nil, nil // of a later version, whose entries cannot be told apart
	} else if err := events.Unmarshal(e.Data, &p); err != nil {
		return nil, nil, err
	}
	outside := c.outside(e)
	whole := own && !slices.ContainsFunc(p.Scope, outside)
	repeats := p.Full || e.Type == events.TypePointListed
	// What a later point sees for the first time may be the work of an earlier call.
	findsOthers := (c.byActor() || c.Query.Timed()) && (p.Parent != 0 || e.Type == events.TypePointListed)
	part := excerpt{Excerpt: true}
	for i := range p.List {
		entry := &p.List[i]
		// An entry of a full listing repeats what earlier events told.
		if outside(entry.Path) || repeats && entry.Op == "" || findsOthers && entry.Op == events.Found || !c.takes(entry, own) {
			whole = false
			continue
		}
		if c.hideOthers(entry, e, own) {
			whole = false
		}
		if entry.Op == "" { // a folder's new time, which may be another's doing
			continue
		}
		if part.Entries = append(part.Entries, *entry); entry.Changed() {
			part.Changed++
		}
	}
	switch empty := len(part.Entries) == 0; {
	case whole, c.WholePoints && (own || !empty):
		return e, record, nil
	case empty && (!own || e.Type == events.TypePointListed):
		return nil, nil, nil
	}
	shown := &events.Event{Seq: e.Seq, ID: e.ID, Time: e.Time, Type: e.Type, Version: e.Version, Origin: events.Origin{Workspace: e.Workspace}}
	if own {
		shown.Origin, shown.Cause = e.Origin, e.Cause
		part.Reason, part.Head, part.Branch = p.Reason, p.Head, p.Branch
	}
	leaf := journal.LeafOf(record)
	shown.Data, shown.Leaf = events.Marshal(part), leaf[:]
	return shown, shown.AppendRecord(nil), nil
}

// outside returns a test of whether a path in e's workspace has nothing to do with the chosen one.
func (c *cutter) outside(e *events.Event) func(name string) bool {
	path := listing.Root
	if c.Query.Path != nil {
		path = c.Query.Path(e.Workspace)
	}
	return func(name string) bool { return !listing.Under(name, path) && !listing.Under(path, name) }
}

// Beyond returns a function that picks, of the changes that an exported point lists,
// those outside the selection. There are none unless points are kept whole.
func (s *Source) Beyond() func(e *events.Event, changes []events.Entry) map[string]bool {
	c := newCutter(s)
	return func(e *events.Event, changes []events.Entry) map[string]bool {
		if c == nil || !s.WholePoints || len(changes) == 0 {
			return nil
		}
		own, outside, paths := s.Query.Takes(e), c.outside(e), map[string]bool{}
		for i := range changes {
			if change := &changes[i]; outside(change.Path) || !c.takes(change, own) {
				paths[change.Path] = true
			}
		}
		return paths
	}
}

// takes reports whether an entry is in the selection. What nobody is blamed for belongs to the point that found it.
func (c *cutter) takes(entry *events.Entry, own bool) bool {
	actors := projections.Actors(entry)
	if len(actors) == 0 {
		return own
	}
	return slices.ContainsFunc(actors, func(who events.Suspect) bool { return c.chooses(who.Session) })
}

// hideOthers removes the names of sessions that are not in the selection, and reports whether there were any.
func (c *cutter) hideOthers(entry *events.Entry, e *events.Event, own bool) bool {
	suspects := len(entry.Suspects)
	entry.Suspects = slices.DeleteFunc(entry.Suspects, func(who events.Suspect) bool { return !c.chooses(who.Session) })
	hidden := len(entry.Suspects) < suspects
	for _, state := range []*events.State{&entry.State, entry.Was} {
		if state != nil && state.Author != "" && state.Author != entry.Session && (!own || state.Author != e.Session) {
			state.Author, state.Base, state.Created, hidden = "", events.Hash{}, false, true
		}
	}
	return hidden
}
