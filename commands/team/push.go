package team

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"wakebook/commands/policy"
	"wakebook/commands/store"
	"wakebook/journal"
	"wakebook/journal/disk"
)

const (
	followEvery = 2 * time.Second
	surveyEvery = 2 * time.Minute // an idle follower checks that the stream still has everything
)

// Pushed is what a push sent.
type Pushed struct {
	Machine  string `json:"machine"`
	Events   uint64 `json:"events"`
	Resent   uint64 `json:"resent"` // those of Events that were sent again, after an erasure or a loss
	Messages int    `json:"messages"`
	Bytes    int64  `json:"bytes"`
	Through  uint64 `json:"through"`    // the last event that the stream has
	Lost     uint64 `json:"lost"`       // events left out because they are damaged
	Stale    int    `json:"stalePages"` // pages whose older messages these credentials may not delete
}

// Push sends what the stream lacks of a journal.
type Push struct {
	All      bool // send everything again
	Progress func(done, total int64)
}

type pusher struct {
	*client
	Push
	j    *journal.Journal
	feed *journal.Feed
	done Pushed

	at         stored // the latest message; without a message, the next one starts the journal
	pages      map[uint64]uint64
	known      uint64 // the last event that the stream was seen to have had
	surveyed   time.Time
	reconnects uint64
	resent     editions
	unproved   bool // the journal could not be compared with the latest message, so what is resent may be another history
}

// Run pushes once. It outlasts the loss of a node, but fails at once if no server can be reached.
func (p Push) Run(ctx context.Context, j *journal.Journal, s policy.Team) (Pushed, error) {
	c, err := newClient(j, s)
	if err != nil {
		return Pushed{}, err
	}
	defer c.close()
	return (&pusher{client: c, Push: p, j: j, resent: editions{}}).push(ctx)
}

// Follow pushes until ctx ends, and then returns nil. Its only errors are those of the settings.
// report, if set, hears of each push that sent something, and of each new failure.
func Follow(ctx context.Context, j *journal.Journal, s policy.Team, report func(Pushed, error)) error {
	c, err := newFollower(j, s)
	if err != nil {
		return err
	}
	defer c.close()
	if report == nil {
		report = func(Pushed, error) {}
	}
	p := &pusher{client: c, j: j, resent: editions{}}
	keep(ctx, followEvery, func() error {
		if p.current() && j.Reader().Acknowledged() <= p.through() {
			return nil
		}
		done, err := p.push(ctx)
		if done.Messages > 0 {
			report(done, nil)
		}
		return err
	}, func(err error) { report(Pushed{Machine: c.machine}, err) })
	return nil
}

// current reports whether the last survey can still be relied on.
func (p *pusher) current() bool {
	return p.conn != nil && p.conn.Stats().Reconnects == p.reconnects && time.Since(p.surveyed) < surveyEvery
}

func (p *pusher) through() uint64 {
	if p.at.message == nil {
		return 0
	}
	return p.at.Last
}

func (p *pusher) push(ctx context.Context) (Pushed, error) {
	p.done = Pushed{Machine: p.machine}
	err := p.persist(ctx, func() error {
		err := p.attempt(ctx)
		if err != nil {
			p.surveyed = time.Time{}
		}
		return err
	})
	if err != nil {
		p.surveyed = time.Time{}
	}
	p.done.Through = p.through()
	return p.done, err
}

func (p *pusher) attempt(ctx context.Context) error {
	current := p.current()
	if !current {
		if err := p.open(ctx); err != nil {
			return err
		}
		p.reconnects = p.conn.Stats().Reconnects
	}
	if !p.j.Exists() {
		return nil
	}
	if err := p.publishAll(ctx, current); err != nil {
		return err
	}
	if p.done.Lost > 0 { // the older messages may be the only copy of those
		clear(p.resent)
	}
	var err error
	if !p.unproved {
		err = p.supersede(ctx, p.machine, p.feed.Key, p.resent)
	}
	if err == nil {
		p.done.Stale, p.unproved = len(p.resent), false // a reader's pull deletes them
		clear(p.resent)
	}
	return err
}

func (p *pusher) publishAll(ctx context.Context, current bool) error {
	unlock, err := disk.Lock(p.j.LockPath("team-push"))
	if err != nil {
		return err
	}
	defer unlock()
	// A message says as of when its records are, which must not be in the middle of an erasure.
	defer store.HoldOffForget(p.j)()
	if p.feed == nil {
		p.feed, err = p.j.Feed()
	} else {
		err = p.feed.Refresh()
	}
	if err != nil {
		p.feed = nil
		return err
	}
	if current && p.at.message != nil {
		erased, err := p.erasedSince(p.at.message)
		if err != nil {
			return err
		}
		current = erased > p.at.Last
	}
	if !current || p.at.message == nil {
		if err := p.survey(ctx); err != nil {
			return err
		}
	}
	if _, err := p.feed.Seek(p.through()); err != nil {
		return err
	}
	return p.send(ctx)
}

// send reads, hashes and compresses on one core while the other waits for the server.
func (p *pusher) send(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	parcels, from := make(chan journal.Parcel, 8), p.through()
	p.feed.Lost = 0
	group.Go(func() error {
		defer close(parcels)
		return p.feed.Send(func(parcel journal.Parcel) error {
			select {
			case parcels <- parcel:
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		})
	})
	group.Go(func() error {
		for parcel := range parcels {
			if err := p.sendParcel(ctx, &parcel); err != nil {
				return err
			}
			if p.Progress != nil {
				p.Progress(int64(parcel.Last-from), int64(p.feed.Size-from))
			}
		}
		return nil
	})
	err := group.Wait()
	p.done.Lost = max(p.done.Lost, p.feed.Lost)
	return err
}

func (p *pusher) sendParcel(ctx context.Context, parcel *journal.Parcel) error {
	m := &message{block: parcel.Block, head: head{
		Kind: kindEvents, Machine: p.machine, Key: p.feed.Key, First: parcel.First, Last: parcel.Last, AsOf: p.feed.Size, Number: 1, Seal: parcel.Seal, Edge: parcel.Edge,
	}}
	page, expected := journal.PageOf(m.Last), uint64(0)
	if p.at.message != nil {
		m.Number = p.at.Number + 1
	}
	switch {
	case !parcel.StartsPage():
		expected = p.at.seq
	case p.pages[page] > 0:
		last, err := p.latest(ctx, m.subject())
		if err != nil {
			return err
		}
		expected = last.seq
	}
	data, err := m.encode(p.feed.Sign)
	if err != nil {
		return err
	}
	seq, err := p.publish(ctx, m.subject(), data, expected)
	if err != nil {
		return err
	}
	if parcel.StartsPage() && expected != 0 {
		p.resent[page] = seq
	}
	p.at, p.All = stored{message: m, seq: seq}, false
	p.done.Messages++
	p.done.Bytes += int64(len(data))
	p.done.Events += m.Last - m.First + 1
	p.done.Resent += min(m.Last, max(p.known, m.First-1)) - (m.First - 1)
	return nil
}
