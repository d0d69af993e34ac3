package team

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"wakebook/commands/policy"
	"wakebook/journal"
)

const (
	requestTimeout = 5 * time.Second
	patience       = 45 * time.Second // without progress; a cluster elects a leader in under ten seconds
	shortestPause  = 50 * time.Millisecond
	longestPause   = 30 * time.Second
)

// A client makes one request at a time, and connects when it first needs to.
type client struct {
	settings policy.Team
	machine  string

	conn     *nats.Conn
	js       jetstream.JetStream
	stream   jetstream.Stream
	abort    atomic.Pointer[context.CancelCauseFunc] // of the request under way
	progress time.Time                               // when a message was last stored or read
}

func newClient(j *journal.Journal, s policy.Team) (*client, error) {
	if _, err := parseServers(s.Server); err != nil {
		return nil, err
	}
	name, err := Name(j, s)
	return &client{settings: s, machine: name}, err
}

// newFollower is newClient for a job that outlasts every failure, and so must find those of the settings first.
func newFollower(j *journal.Journal, s policy.Team) (*client, error) {
	c, err := newClient(j, s)
	if err == nil {
		_, err = credentials(s)
	}
	return c, err
}

func (c *client) close() {
	if c.conn != nil {
		c.conn.Close()
		c.conn, c.stream = nil, nil
	}
}

func (c *client) connect() (err error) {
	if c.conn != nil && !c.conn.IsClosed() {
		return nil
	}
	c.close()
	// The server answers a request that is not permitted only with an error on the side.
	abort := func(err error) {
		if cancel := c.abort.Load(); cancel != nil {
			(*cancel)(err)
		}
	}
	c.conn, err = dial(c.settings, nats.Name("wakebook "+c.machine), nats.CustomInboxPrefix("_INBOX."+c.machine), nats.NoCallbacksAfterClientClose(),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			if !errors.Is(err, nats.ErrBadHeaderMsg) { // that message still arrives, and is judged
				abort(err)
			}
		}),
		nats.DisconnectErrHandler(func(*nats.Conn, error) { abort(nats.ErrDisconnected) }))
	if err != nil {
		return err
	}
	c.js, err = jetstream.New(c.conn)
	return err
}

// call runs one request, which may take the given time.
func (c *client) call(ctx context.Context, limit time.Duration, request func(context.Context) error) error {
	timed, stop := context.WithTimeout(ctx, limit)
	defer stop()
	own, cancel := context.WithCancelCause(timed)
	defer cancel(nil)
	c.abort.Store(&cancel)
	err := request(own)
	if err != nil {
		err = cmp.Or(context.Cause(own), err)
	}
	return explain(err)
}

// persist connects and runs attempt, and again after each failure that will pass, until it has got nowhere for too long.
func (c *client) persist(ctx context.Context, attempt func() error) error {
	c.progress = time.Now()
	for pause := shortestPause; ; pause = min(2*pause, time.Second) {
		if err := c.connect(); err != nil {
			return err
		}
		before := c.progress
		err := attempt()
		if _, again := errors.AsType[passing](err); !again || ctx.Err() != nil {
			return err
		}
		if time.Since(c.progress) > patience {
			c.close()
			return fail(CodeUnreachable, "most of a cluster's nodes must be up; the journal keeps everything, and the next push catches up",
				"%s has not served the stream for %v: %v", ServerName(c.settings), patience, err)
		}
		if c.progress.After(before) {
			pause = shortestPause
		}
		if !sleep(ctx, pause) {
			return ctx.Err()
		}
	}
}

// keep runs step at intervals until ctx ends. After a failure it waits longer, and it tells of each new one.
func keep(ctx context.Context, every time.Duration, step func() error, failed func(error)) {
	said, pause := "", every
	for {
		switch err := step(); {
		case ctx.Err() != nil:
			return
		case err == nil:
			said, pause = "", every
		default:
			if pause = min(2*pause, longestPause); err.Error() != said {
				said = err.Error()
				failed(err)
			}
		}
		// Machines that lost the server together do not all come back at once.
		if !sleep(ctx, pause/2+rand.N(pause/2)) {
			return
		}
	}
}

func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
