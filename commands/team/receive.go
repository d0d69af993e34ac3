package team

import (
	"context"
	"errors"
	"fmt"
	"time"

	"wakebook/commands/store"
	"wakebook/journal"
)

// A receiver judges the messages under one machine's name, and adds the sound ones to its mirror.
type receiver struct {
	state
	*puller
	name   string
	mirror *journal.Mirror // nil until a key is pinned
}

func (p *puller) receiver(name string) (*receiver, error) {
	if r := p.receivers[name]; r != nil {
		return r, nil
	}
	s, err := loadState(p.j, name)
	if err != nil {
		return nil, err
	}
	r := &receiver{state: s, puller: p, name: name}
	j, err := journal.Open(mirrorDir(p.j, name))
	if err == nil && (j.IsMirror() || s.Key != "") {
		err = r.pin(s.Key)
	}
	if err == nil {
		p.receivers[name] = r
	}
	return r, err
}

// soundReceiver returns nil if the machine's mirror will not open, which must not stop the pull of the others.
func (p *puller) soundReceiver(name string) *receiver {
	if _, unread := p.cursor.Unread[name]; unread {
		return nil
	}
	r, err := p.receiver(name)
	if err == nil {
		return r
	}
	problem := Problem{Kind: Damaged, Time: time.Now().UTC(), Detail: fmt.Sprintf(
		"its mirror here is not updated: %v; repair or remove %s, and the next pull catches up", err, mirrorDir(p.j, name))}
	if p.cursor.Unread == nil {
		p.cursor.Unread = map[string]Problem{}
	}
	p.cursor.Unread[name], p.done.Found = problem, append(p.done.Found, Finding{name, problem})
	return nil
}

// reopenUnread reports whether a mirror that was passed over opens again, so that its messages must be read again.
func (p *puller) reopenUnread() (mended bool) {
	for name := range p.cursor.Unread {
		if _, err := p.receiver(name); err == nil {
			delete(p.cursor.Unread, name)
			delete(p.receivers, name) // it may have been dropped, and then nothing is to be saved for it
			mended = true
		}
	}
	return mended
}

// pin opens the mirror, which takes the key only if it is new.
func (r *receiver) pin(key string) (err error) {
	if r.mirror, err = journal.OpenMirror(mirrorDir(r.j, r.name), key); err != nil {
		return fmt.Errorf("open the mirror of %s: %w", r.name, err)
	}
	r.Key = r.mirror.Key
	return nil
}

func (r *receiver) report(kind string, at time.Time, detail string, seals ...string) {
	if p := (Problem{Kind: kind, Detail: detail, Time: at.UTC(), Seals: seals}); r.note(p) {
		r.done.Found = append(r.done.Found, Finding{r.name, p})
	}
}

func (r *receiver) reportFork(at time.Time, detail, seal string) {
	r.report(Fork, at, detail, r.mirror.LastSeal().Text, seal)
}

func (r *receiver) take(m stored) error {
	if r.mirror == nil && m.Kind == kindEvents {
		if err := r.pin(m.Key); err != nil {
			return err
		}
	}
	switch {
	case m.Key != r.Key:
		r.report(Impostor, m.time, "published under this name, with a key that is not the pinned one: "+m.Key)
		return nil
	case m.Kind == kindFork:
		r.reportFork(m.time, fmt.Sprintf("history was rewritten: its journal of %d events does not extend the %d that it published", m.AsOf, r.mirror.Size()), m.Seal)
	case m.Kind == kindEvents:
		if err := r.takeEvents(m); err != nil {
			return err
		}
	}
	if m.time.After(r.Heard) {
		r.Heard = m.time.UTC()
	}
	return nil
}

func (r *receiver) takeEvents(m stored) error {
	parcel := m.parcel()
	if r.forked() && (m.Seal == "" || m.Edge != nil) {
		r.reportFork(m.time, "nothing shows which history its latest events belong to", m.Seal)
		return nil
	}
	before := r.mirror.Unwritten()
	taken, err := r.mirror.Add(parcel)
	r.unwritten += r.mirror.Unwritten() - before
	switch {
	case errors.Is(err, journal.ErrBadParcel):
		r.report(Forged, m.time, "the machine signed a "+err.Error())
		return nil
	case errors.Is(err, journal.ErrDiverged), errors.Is(err, journal.ErrGap) && r.forked():
		r.reportFork(m.time, err.Error(), m.Seal)
		return nil
	case errors.Is(err, journal.ErrGap):
		r.gaps = true
	case err != nil:
		return fmt.Errorf("add to the mirror of %s: %w", r.name, err)
	case taken.Damaged:
		r.report(Damaged, m.time, fmt.Sprintf("its journal is damaged, and not all of events %d to %d are here or can be proved", m.First, m.Last))
	}
	// Older messages may go only once an unbroken run of checked ones has taken their place.
	if m.First > r.Next || err != nil {
		clear(r.Resent)
	}
	if err == nil && parcel.StartsPage() && m.First <= r.Seen {
		r.Resent[journal.PageOf(m.Last)] = m.seq
	}
	for page := journal.PageOf(m.First); taken.Inferior && page <= journal.PageOf(m.Last); page++ {
		delete(r.Resent, page)
	}
	r.Next, r.Seen, r.AsOf = m.Last+1, max(r.Seen, m.Last), max(r.AsOf, m.AsOf)
	r.done.Events += taken.Events
	return nil
}

func (r *receiver) flush() error {
	if r.mirror != nil {
		if err := r.mirror.Flush(); err != nil {
			return fmt.Errorf("write the mirror of %s: %w", r.name, err)
		}
		r.Events, r.Sealed = r.mirror.Size(), r.mirror.LastSeal().Size
	}
	return save(statePath(r.j, r.name), &r.state)
}

// unfinished reports whether an erasure has yet to reach the mirror or the stream.
func (r *receiver) unfinished() bool {
	return r.mirror != nil && (r.mirror.Unsettled() || len(r.Resent) > 0 && !r.forked())
}

// finish applies erasures, once the push that brought them has come in whole.
func (r *receiver) finish(ctx context.Context) error {
	if r.mirror.Size() < r.AsOf || r.Next <= r.Seen {
		return nil
	}
	erased, err := r.mirror.Settle(func() error { return store.RemoveDerived(r.mirror.Journal()) })
	if r.done.Erased += erased; errors.Is(err, journal.ErrDiverged) {
		r.report(Fork, r.Heard, err.Error())
	} else if err != nil {
		return fmt.Errorf("erase from the mirror of %s: %w", r.name, err)
	}
	if r.forked() { // its older messages are the evidence
		return nil
	}
	err = r.supersede(ctx, r.name, r.Key, r.Resent)
	if err == nil {
		r.done.Stale += len(r.Resent)
	}
	return err
}
