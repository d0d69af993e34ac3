package team

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"wakebook/commands/policy"
	"wakebook/journal"
	"wakebook/journal/disk"
)

const (
	pullLock     = "team-pull"
	pullBuffer   = 16 << 20 // bytes asked of the server at once
	maxUnwritten = 48 << 20 // bytes held for all mirrors together
	commitEvery  = 30 * time.Second

	overlappingSyncs = 16
)

// Pulled is what a pull brought.
type Pulled struct {
	Events   int `json:"events"`
	Messages int `json:"messages"`
	Erased   int `json:"erased"`     // records in the mirrors that were replaced with stubs
	Stale    int `json:"stalePages"` // pages whose older messages the server would not delete
	Skipped  int `json:"skipped"`    // messages of a later format, or under no machine's name

	Found []Finding `json:"found,omitempty"` // the problems that are new
}

// A Finding is a problem of a machine.
type Finding struct {
	Machine string `json:"machine"`
	Problem
}

// Pull brings the mirrors up to date with the stream.
type Pull struct {
	All      bool // read the stream from its start
	Progress func(done, total int64)
}

// cursor is the last message that was pulled. Its time tells it from another that got its number after a loss.
type cursor struct {
	Format     int       `json:"format"`
	Seq        uint64    `json:"seq"`
	Stored     time.Time `json:"stored"`
	Created    time.Time `json:"created"`              // of the stream
	Pulled     time.Time `json:"pulled"`               // when the mirrors were last up to date
	Unfinished []string  `json:"unfinished,omitempty"` // machines with an erasure under way

	// Unread has the machines whose messages were passed over because their mirrors would not open.
	Unread map[string]Problem `json:"unread,omitempty"`
}

func cursorPath(j *journal.Journal) string { return j.Path("team", "cursor.json") }

type puller struct {
	*client
	Pull
	j    *journal.Journal
	done Pulled

	cursor    cursor
	receivers map[string]*receiver // those with something to commit
	unwritten int
	gaps      bool
}

// Run pulls once.
func (p Pull) Run(ctx context.Context, j *journal.Journal, s policy.Team) (Pulled, error) {
	c, err := newClient(j, s)
	if err != nil {
		return Pulled{}, err
	}
	defer c.close()
	return (&puller{client: c, Pull: p, j: j}).pull(ctx)
}

// Follow is to Run what the function Follow is to a push.
func (p Pull) Follow(ctx context.Context, j *journal.Journal, s policy.Team, report func(Pulled, error)) error {
	c, err := newFollower(j, s)
	if err != nil {
		return err
	}
	defer c.close()
	follower := &puller{client: c, Pull: p, j: j}
	keep(ctx, followEvery, func() error {
		done, err := follower.pull(ctx)
		if done.Messages+done.Erased+len(done.Found) > 0 {
			report(done, nil)
		}
		return err
	}, func(err error) { report(Pulled{}, err) })
	return nil
}

func (p *puller) pull(ctx context.Context) (Pulled, error) {
	p.done = Pulled{}
	err := p.persist(ctx, func() error { return p.attempt(ctx) })
	return p.done, err
}

func lockMirrors(j *journal.Journal) (disk.Unlock, error) {
	if err := j.Create(); err != nil {
		return nil, err
	}
	return disk.Lock(j.LockPath(pullLock))
}

func (p *puller) attempt(ctx context.Context) error {
	unlock, err := lockMirrors(p.j)
	if err != nil {
		return err
	}
	defer unlock()
	if err := p.open(ctx); err != nil {
		return err
	}
	p.cursor, p.receivers, p.unwritten, p.gaps = cursor{}, map[string]*receiver{}, 0, false
	if err := load(cursorPath(p.j), &p.cursor); err != nil {
		return err
	}
	info := p.stream.CachedInfo()
	mended := p.reopenUnread()
	if holds, err := p.holds(ctx, &p.cursor); err != nil {
		return err
	} else if !holds || p.All || mended {
		p.cursor.Seq = 0 // what the mirrors already have is only compared
	}
	p.cursor.Format, p.cursor.Created = fileFormat, info.Created
	err = p.read(ctx, info.State.LastSeq)
	if _, again := errors.AsType[passing](err); again || ctx.Err() != nil {
		if err := p.commit(); err != nil {
			return err
		}
	}
	if err != nil {
		return err
	}
	if err := p.commit(); err != nil {
		return err
	}
	return p.finishErasures(ctx)
}

// holds reports whether the stream still has, under their numbers, the messages up to a cursor.
func (c *client) holds(ctx context.Context, at *cursor) (bool, error) {
	info := c.stream.CachedInfo()
	if at.Seq == 0 || at.Seq > info.State.LastSeq {
		return at.Seq == 0, nil
	}
	if at.Seq == info.State.LastSeq && info.State.LastTime.Equal(at.Stored) {
		return true, nil
	}
	m, err := c.next(ctx, allSubjects, at.Seq)
	if m.seq == at.Seq {
		return m.time.Equal(at.Stored), err
	}
	return info.Created.Equal(at.Created), err // it has been deleted
}

// read takes the messages after the cursor, up to end at least.
func (p *puller) read(ctx context.Context, end uint64) error {
	if more, err := p.passEmpty(ctx, end); !more {
		return err
	}
	var messages jetstream.MessagesContext
	var name string
	err := p.call(ctx, requestTimeout, func(ctx context.Context) error {
		consumer, err := p.stream.CreateConsumer(ctx, jetstream.ConsumerConfig{
			DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: p.cursor.Seq + 1,
			AckPolicy: jetstream.AckNonePolicy, Replicas: 1, MemoryStorage: true, InactiveThreshold: time.Minute,
		})
		if err == nil {
			messages, err = consumer.Messages(jetstream.PullMaxBytes(pullBuffer))
			name = consumer.CachedInfo().Name
		}
		return err
	})
	if err != nil {
		return err
	}
	defer messages.Stop()
	from, committed := p.cursor.Seq, time.Now()
	for delivered := uint64(1); ; delivered++ {
		msg, meta, err := p.receive(ctx, messages)
		if err != nil {
			return err
		}
		if meta.Sequence.Consumer != delivered {
			return passing{errors.New("a message was lost on its way")}
		}
		if err := p.dispatch(&jetstream.RawStreamMsg{
			Subject: msg.Subject(), Header: msg.Headers(), Data: msg.Data(), Sequence: meta.Sequence.Stream, Time: meta.Timestamp,
		}); err != nil {
			return err
		}
		if p.Progress != nil {
			p.Progress(int64(min(p.cursor.Seq, end)-from), int64(end-from))
		}
		if p.unwritten > maxUnwritten || time.Since(committed) > commitEvery {
			if err := p.commit(); err != nil {
				return err
			}
			committed = time.Now()
		}
		// What fills a gap may have been published since the pull began.
		if meta.NumPending > 0 && (p.cursor.Seq < end || p.gaps) {
			continue
		}
		if m, err := p.upcoming(ctx, end); m.seq == 0 {
			// A consumer that is left behind expires by itself.
			_ = p.call(ctx, time.Second, func(ctx context.Context) error { return p.stream.DeleteConsumer(ctx, name) })
			return err
		}
	}
}

// upcoming returns the message after the cursor, if one is still to come. The one numbered end may have been deleted.
func (p *puller) upcoming(ctx context.Context, end uint64) (stored, error) {
	if p.cursor.Seq >= end {
		return stored{}, nil
	}
	return p.next(ctx, allSubjects, p.cursor.Seq+1)
}

// passEmpty takes the empty messages that come next, and reports whether another follows. A consumer
// takes one with a Status header for a notice of the server's, so an attempt fails there, and the next begins here.
func (p *puller) passEmpty(ctx context.Context, end uint64) (more bool, err error) {
	for {
		m, err := p.upcoming(ctx, end)
		if !m.empty {
			return m.seq != 0, err
		}
		if err := p.dispatch(&jetstream.RawStreamMsg{Subject: m.subject, Sequence: m.seq, Time: m.time}); err != nil {
			return false, err
		}
	}
}

func (p *puller) receive(ctx context.Context, messages jetstream.MessagesContext) (msg jetstream.Msg, meta *jetstream.MsgMetadata, err error) {
	err = p.call(ctx, 3*requestTimeout, func(ctx context.Context) (err error) {
		if msg, err = messages.Next(jetstream.NextContext(ctx)); err == nil {
			meta, err = msg.Metadata()
		}
		return err
	})
	return msg, meta, err
}

func (p *puller) dispatch(msg *jetstream.RawStreamMsg) error {
	if name, ok := machineOf(msg.Subject); !ok {
		p.done.Skipped++
	} else if r := p.soundReceiver(name); r != nil {
		m, err := decode(msg.Subject, msg.Data)
		if msg.Header.Get(jetstream.SubjectHeader) != "" {
			// Permissions do not cover the subject to which a client has the server send an answer.
			err = errors.New("it is the server's copy of another message")
		}
		if err != nil {
			r.report(Forged, msg.Time, "a message under this name was ignored: "+err.Error())
		} else if err := r.take(stored{message: m, seq: msg.Sequence, time: msg.Time}); err != nil {
			return err
		}
	}
	p.done.Messages++
	p.cursor.Seq, p.cursor.Stored, p.progress = msg.Sequence, msg.Time, time.Now()
	return nil
}

// commit makes the mirrors durable, and then the cursor. After a crash in between, messages are met again.
func (p *puller) commit() error {
	if len(p.receivers) == 0 {
		return nil
	}
	var group errgroup.Group
	group.SetLimit(overlappingSyncs)
	for _, r := range p.receivers {
		group.Go(r.flush)
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for name, r := range p.receivers {
		if r.unfinished() && !slices.Contains(p.cursor.Unfinished, name) {
			p.cursor.Unfinished = append(p.cursor.Unfinished, name)
		}
	}
	clear(p.receivers)
	p.unwritten, p.All = 0, false
	return save(cursorPath(p.j), &p.cursor)
}

// finishErasures goes on after a mirror that fails, which must not keep the others' erased events.
func (p *puller) finishErasures(ctx context.Context) error {
	var left []string
	var failed error
	p.done.Stale = 0
	for _, name := range p.cursor.Unfinished {
		r, err := p.receiver(name)
		if delete(p.receivers, name); err == nil && r.unfinished() {
			err = errors.Join(r.finish(ctx), r.flush())
		}
		if _, again := errors.AsType[passing](err); again {
			return err
		}
		if failed = cmp.Or(failed, err); err != nil || r.unfinished() {
			left = append(left, name)
		}
	}
	// An idle follower does not write at every turn.
	if p.done.Messages == 0 && len(left) == len(p.cursor.Unfinished) && time.Since(p.cursor.Pulled) < commitEvery {
		return failed
	}
	p.cursor.Unfinished, p.cursor.Pulled = left, time.Now().UTC()
	return cmp.Or(save(cursorPath(p.j), &p.cursor), failed)
}
