package store

import (
	"bytes"
	"slices"
	"strings"

	"wakebook/events"
	"wakebook/journal"
)

// stubber decides what is left of the events that one forget erases.
type stubber struct {
	events.ForgetStarted
	keyed   *journal.Keyed
	matches map[string]bool // of the sessions met lately
	verdict events.Verdict
}

func newStubber(j *journal.Journal, target events.ForgetStarted) (*stubber, error) {
	keyed, err := j.Keyed()
	return &stubber{ForgetStarted: target, keyed: keyed, matches: map[string]bool{}}, err
}

// forgets reports whether a session's name is to go from the events concerned.
func (s *stubber) forgets(session string) bool {
	if session == "" || s.Event != 0 {
		return session != ""
	}
	match, known := s.matches[session]
	if !known {
		const remembered = 4096
		if len(s.matches) == remembered {
			clear(s.matches)
		}
		match = s.keyed.Session(session) == s.Session
		s.matches[session] = match
	}
	return match
}

// essential reports whether the store goes by events of a type for ever: without
// one, a restore would run again, a grant come back, a loss go unexplained, or a file that hygiene removed be lost.
func essential(t events.Type) bool {
	family, _, _ := strings.Cut(string(t), ".")
	switch family {
	case "restore", "workspace", "root", "points", "content", "gc", "forget":
		return true
	}
	return t == events.TypeHygieneStarted || t == events.TypeHygieneFinished || t == events.TypeBackupRestored
}

// stub returns what is left of e, or nil if e has nothing to lose.
func (s *stubber) stub(e *events.Event) *events.Event {
	if s.Event != 0 && e.Seq != s.Event || e.Type == events.TypeEventErased {
		return nil
	}
	own := s.Event != 0 || s.forgets(e.Session)
	isPoint := e.Type == events.TypePointTaken || e.Type == events.TypePointListed
	if own && !isPoint && !essential(e.Type) {
		var erased events.EventErased
		if key, ok := rowOf(e, &s.verdict); ok {
			erased.Row = key[:]
		}
		if fact, ok := events.FactOf(e); ok && s.Event != 0 { // a session has its tombstone
			erased.Fact = fact[:]
		}
		stub := &events.Event{Type: erased.EventType(), Version: 1, Data: events.Marshal(erased)}
		if s.verdict.Read(e) && string(s.verdict.Decision) == events.ApprovedDispatch && !e.Cause.IsZero() {
			stub.Workspace = e.Workspace // where the approval that is its cause stays used up
		}
		return stub
	}
	origin, payload := e.Origin, s.scrub(e, own)
	if own {
		origin = events.Origin{Workspace: e.Workspace}
	}
	if payload == nil && origin == e.Origin {
		return nil
	}
	stub := &events.Event{Type: e.Type, Version: e.Version, Origin: origin, Data: e.Data}
	if payload != nil {
		stub.Data = events.Marshal(payload)
	}
	return stub
}

// scrub returns the payload of e without the sessions to forget, or nil if it names none.
func (s *stubber) scrub(e *events.Event, own bool) events.Payload {
	has := func(key string) bool { return bytes.Contains(e.Data, []byte(key)) }
	switch e.Type {
	case events.TypePointTaken:
		return changed(e, func(p *events.PointTaken) bool {
			labelled := own && p.Label != ""
			if labelled {
				p.Label = ""
			}
			return s.scrubEntries(p.List) || labelled
		})
	case events.TypePointListed:
		if has("session") || has("author") {
			return changed(e, func(p *events.PointListed) bool { return s.scrubEntries(p.Entries) })
		}
	case events.TypeRestoreListed:
		return changed(e, func(p *events.RestoreListed) bool { return s.scrubEntries(p.Entries) })
	case events.TypeRestoreStarted:
		return changed(e, func(p *events.RestoreStarted) bool {
			named := p.Reverts != nil && s.forgets(p.Reverts.Session)
			if named {
				p.Reverts.Session, p.Reverts.Call = "", ""
			}
			return named
		})
	case events.TypeCallJudged:
		if has("within") { // a run's call has the name of its session
			return changed(e, func(p *events.CallJudged) bool {
				named := s.forgets(p.Within)
				p.Within = ""
				return named
			})
		}
	}
	return nil
}

// changed returns the payload of e as edit leaves it, if edit says that it changed it.
func changed[P events.Payload](e *events.Event, edit func(*P) bool) events.Payload {
	if p, ok := events.As[P](e); ok && edit(&p) {
		return p
	}
	return nil
}

func (s *stubber) scrubEntries(entries []events.Entry) (changed bool) {
	for i := range entries {
		e := &entries[i]
		if s.forgets(e.Session) {
			e.Attribution, e.Session, e.Call, changed = events.Ambiguous, "", "", true
		}
		suspects := len(e.Suspects)
		e.Suspects = slices.DeleteFunc(e.Suspects, func(who events.Suspect) bool { return s.forgets(who.Session) })
		changed = changed || len(e.Suspects) < suspects
		for _, state := range []*events.State{&e.State, e.Was} {
			if state != nil && s.forgets(state.Author) {
				state.Author, state.Base, state.Created, changed = "", events.Hash{}, false, true
			}
		}
	}
	return changed
}
