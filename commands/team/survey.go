package team

import (
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"wakebook/events"
	"wakebook/journal"
)

// survey finds the latest message up to which the stream is whole and holds nothing that has since been erased.
func (p *pusher) survey(ctx context.Context) error {
	own := laneOf(p.machine, p.feed.Key)
	// The counts come second, so that they include the message.
	at, err := p.latest(ctx, own.pages())
	if err != nil {
		return err
	}
	counts, err := p.count(ctx, machineSubjects(p.machine))
	if err != nil {
		return err
	}
	p.pages = map[uint64]uint64{}
	others := map[lane]bool{}
	for subject, n := range counts {
		if l, page, ok := splitPage(subject); ok && l == own {
			p.pages[page] = n
		} else if ok {
			others[l] = true
		}
	}
	if err := p.claim(ctx, others); err != nil {
		return err
	}
	if len(p.pages) > 0 && (at.message == nil || at.Key != p.feed.Key) {
		p.unproved = true
	}
	if p.at, err = p.walkBack(ctx, at); err == nil {
		p.surveyed = time.Now()
	}
	return err
}

// walkBack goes from the latest message to the last of each earlier page, until one will do.
func (p *pusher) walkBack(ctx context.Context, at stored) (_ stored, err error) {
	pages := slices.Sorted(maps.Keys(p.pages))
	var held uint64 // messages on those pages
	for _, n := range p.pages {
		held += n
	}
	keepBelow := func(page uint64) {
		for ; len(pages) > 0 && pages[len(pages)-1] >= page; pages = pages[:len(pages)-1] {
			held -= p.pages[pages[len(pages)-1]]
		}
	}
	var erased uint64 // the first event that must go again; 0 until a message of ours is found
	for {
		if at.message != nil && at.Key == p.feed.Key {
			if erased == 0 {
				if err := p.checkHistory(ctx, at.message); err != nil {
					return at, err
				}
				if erased, err = p.erasedSince(at.message); err != nil || p.All {
					return stored{}, err
				}
				p.known = max(p.known, at.Last)
			}
			page := journal.PageOf(at.Last)
			if keepBelow(page + 1); held >= at.Number && at.Last < erased {
				return at, nil
			}
			keepBelow(min(page, journal.PageOf(erased)))
		}
		if len(pages) == 0 {
			return stored{}, nil
		}
		page := pages[len(pages)-1]
		if at, err = p.latest(ctx, laneOf(p.machine, p.feed.Key).page(page)); err != nil {
			return at, err
		}
		if at.message == nil || at.Key != p.feed.Key {
			keepBelow(page)
		}
	}
}

// erasedSince returns the first event that a forget has erased since m was sent, or the highest number if none.
func (p *pusher) erasedSince(m *message) (first uint64, err error) {
	first, from := uint64(math.MaxUint64), m.AsOf
	if from > p.feed.Size { // the store was put back from a backup
		from = m.Last
	}
	err = p.j.Reader().Range(from+1, p.feed.Size, func(e *events.Event, _ *journal.Record) error {
		if e.Type == events.TypeForgetListed {
			listed, _ := events.As[events.ForgetListed](e)
			first = max(slices.Min(append(listed.Seqs, first)), 1)
		}
		return nil
	})
	return first, err
}

// checkHistory makes sure that the journal extends what it has published. If not, it tells the team.
func (p *pusher) checkHistory(ctx context.Context, m *message) error {
	own, err := p.feed.Seek(min(m.Last, p.feed.Size))
	if err != nil {
		return err
	}
	published, unsealed := journal.ParseSeal(m.Seal)
	if m.Last <= p.feed.Size && (unsealed != nil || own.Text == "" || own.Root == published.Root) {
		p.unproved = p.unproved || unsealed != nil || own.Text == ""
		return nil
	}
	if err := p.notify(ctx, kindFork, own.Text); err != nil {
		return err
	}
	return fail(CodeFork, `the team has been told; after looking into it, a reader runs "wakebook team drop `+p.machine+`", and the next push starts afresh`,
		"this journal does not extend the %d events that %s has published: it was rewritten, put back from a copy, or copied to a second machine", m.Last, p.machine)
}

// claim makes sure that the store may take the name, the first time that it pushes under it.
func (p *pusher) claim(ctx context.Context, others map[lane]bool) error {
	was, err := membershipOf(p.j)
	server := ServerName(p.settings)
	if err != nil || was.Machine == p.machine && (was.Server == server || len(p.pages) > 0) {
		return err
	}
	if was.Machine != p.machine && len(p.pages) == 0 {
		if err := p.checkFree(ctx, others); err != nil {
			return err
		}
		if was.Machine != "" {
			if err := p.checkLeft(ctx, was.Machine); err != nil {
				return err
			}
		}
	}
	if len(p.pages) > 0 { // it joined before, and a fork must be found before anything is added
		return save(p.j.Path("team", "self.json"), membership{fileFormat, p.machine, server})
	}
	if err := join(p.j, p.machine, server); err != nil {
		return err
	}
	return p.feed.Refresh()
}

// checkLeft makes sure that the stream has none of this store's events under a former name, by any key that it has had.
func (p *pusher) checkLeft(ctx context.Context, former string) error {
	keys, err := p.j.PublicKeys()
	for _, key := range keys {
		if counts, err := p.count(ctx, laneOf(former, key).pages()); err != nil {
			return err
		} else if len(counts) > 0 {
			return fail(CodeRenamed, `keep that name, or have a reader run "wakebook team drop `+former+`" first`,
				"this store has published as %s, and as %s its events would count twice", former, p.machine)
		}
	}
	return err
}

func (p *pusher) checkFree(ctx context.Context, others map[lane]bool) error {
	for other := range others {
		theirs, err := p.latest(ctx, other.pages())
		if err != nil {
			return err
		}
		if theirs.message == nil {
			continue
		}
		if err := p.notify(ctx, kindClaim, ""); err != nil {
			return err
		}
		return fail(CodeNameTaken, `set team.machine to another name; if this machine was reinstalled, a reader can run "wakebook team drop `+p.machine+`"`,
			"another store already publishes as %s, with the key %s; no events were sent, and the team has been told", p.machine, theirs.Key)
	}
	return nil
}

// notify publishes a message without events, unless the stream already has one of its kind from this key.
func (p *pusher) notify(ctx context.Context, kind, seal string) error {
	m := &message{head: head{Kind: kind, Machine: p.machine, Key: p.feed.Key, AsOf: p.feed.Size, Seal: seal}}
	last, err := p.latest(ctx, m.subject())
	if err != nil || last.message != nil {
		return err
	}
	data, err := m.encode(p.feed.Sign)
	if err == nil {
		_, err = p.publish(ctx, m.subject(), data, last.seq)
	}
	return err
}
