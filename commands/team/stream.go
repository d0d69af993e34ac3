package team

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// slowestLink is the bytes a second below which a message counts as stuck.
const slowestLink = 20 << 10

// find looks the stream up, and reports whether there is one.
func (c *client) find(ctx context.Context) (bool, error) {
	err := c.call(ctx, requestTimeout, func(ctx context.Context) (err error) {
		c.stream, err = c.js.Stream(ctx, streamName)
		return err
	})
	if enabled, _ := c.conn.ConnectedServerJetStream(); errors.Is(err, nats.ErrNoResponders) && !enabled && c.conn.IsConnected() {
		return false, errNoJetStream
	}
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return false, nil
	}
	return err == nil, err
}

// open finds the stream or creates it.
func (c *client) open(ctx context.Context) error {
	found, err := c.find(ctx)
	if err != nil {
		return err
	}
	if found {
		return checkStream(c.stream.CachedInfo().Config)
	}
	config := jetstream.StreamConfig{
		Name: streamName, Description: "wakebook journals", Subjects: []string{allSubjects}, Storage: jetstream.FileStorage,
		Discard: jetstream.DiscardNew, AllowDirect: true, Replicas: c.settings.Replicas,
	}
	if config.Replicas == 0 && c.conn.ConnectedClusterName() != "" {
		config.Replicas = 3
	}
	err = c.call(ctx, requestTimeout, func(ctx context.Context) (err error) {
		c.stream, err = c.js.CreateStream(ctx, config)
		return err
	})
	switch code := apiCode(err); {
	case hasCode(err, CodeNotPermitted):
		return fail(CodeNotPermitted, `"wakebook team pull" with a reader's credentials creates it`, "the server has no stream %s, and these credentials may not create it", streamName)
	case code == errNotClustered, code == errOverlap, code == errLimitRequired:
		return fail(CodeBadStream, "check team.replicas, or create the stream yourself as docs/team.md describes", "cannot create the stream %s: %v", streamName, err)
	}
	return err
}

// checkStream refuses a stream that drops old messages: a mirror needs them all, and pushers would refill it without end.
func checkStream(s jetstream.StreamConfig) error {
	if s.Retention != jetstream.LimitsPolicy || s.MaxAge > 0 || s.MaxMsgsPerSubject > 0 || s.Discard == jetstream.DiscardOld && (s.MaxBytes > 0 || s.MaxMsgs > 0) {
		return fail(CodeBadStream, `give it the retention "limits", no limit on age or per subject, and the discard policy "new"`, "the stream %s is set to drop old messages", streamName)
	}
	return nil
}

// count returns how many messages each subject within filter has.
func (c *client) count(ctx context.Context, filter string) (counts map[string]uint64, err error) {
	err = c.call(ctx, requestTimeout, func(ctx context.Context) error {
		info, err := c.stream.Info(ctx, jetstream.WithSubjectFilter(filter))
		if err == nil {
			counts = info.State.Subjects
		}
		return err
	})
	return counts, err
}

// A stored message is one that was read back from the stream.
type stored struct {
	*message // nil unless it is sound
	seq      uint64
	time     time.Time
	subject  string
	empty    bool
}

// get returns the zero value if there is no such message.
func (c *client) get(ctx context.Context, fetch func(context.Context) (*jetstream.RawStreamMsg, error)) (s stored, err error) {
	err = c.call(ctx, 3*requestTimeout, func(ctx context.Context) error {
		raw, err := fetch(ctx)
		if err == nil {
			s.message, _ = decode(raw.Subject, raw.Data)
			s.seq, s.time, s.subject, s.empty = raw.Sequence, raw.Time, raw.Subject, len(raw.Data) == 0
		}
		return err
	})
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return s, nil
	}
	return s, err
}

func (c *client) latest(ctx context.Context, filter string) (stored, error) {
	return c.get(ctx, func(ctx context.Context) (*jetstream.RawStreamMsg, error) {
		return c.stream.GetLastMsgForSubject(ctx, filter)
	})
}

// next returns the first message within filter from the given sequence number on. It asks the stream's leader.
// The client's GetMsg asks any replica, which may lag, and lets a stored message's headers pass for the server's answer.
func (c *client) next(ctx context.Context, filter string, from uint64) (stored, error) {
	return c.get(ctx, func(ctx context.Context) (*jetstream.RawStreamMsg, error) {
		request, err := json.Marshal(map[string]any{"seq": from, "next_by_subj": filter})
		if err != nil {
			return nil, err
		}
		reply, err := c.conn.RequestWithContext(ctx, jetstream.DefaultAPIPrefix+"STREAM.MSG.GET."+streamName, request)
		if err != nil {
			return nil, err
		}
		var answer struct {
			Error   *jetstream.APIError
			Message struct {
				Subject string
				Seq     uint64
				Data    []byte
				Time    time.Time
			}
		}
		if err := json.Unmarshal(reply.Data, &answer); err != nil {
			return nil, err
		}
		if answer.Error != nil {
			return nil, answer.Error
		}
		m := answer.Message
		return &jetstream.RawStreamMsg{Subject: m.Subject, Sequence: m.Seq, Data: m.Data, Time: m.Time}, nil
	})
}

// publish stores a message only if the latest on its subject is the one expected, so that a retry cannot double it.
func (c *client) publish(ctx context.Context, subject string, data []byte, expected uint64) (seq uint64, err error) {
	err = c.call(ctx, requestTimeout+time.Duration(len(data)/slowestLink)*time.Second, func(ctx context.Context) error {
		ack, err := c.js.Publish(ctx, subject, data, jetstream.WithExpectLastSequencePerSubject(expected), jetstream.WithExpectStream(streamName))
		if err == nil {
			seq, c.progress = ack.Sequence, time.Now()
		}
		return err
	})
	return seq, err
}

// editions says, for each page that was sent again, at which message of the stream that began.
type editions map[uint64]uint64

// supersede overwrites and deletes the older messages of those pages, and takes each page off the list once that is done.
// It stops without an error if the server will not delete. What the key did not sign stays, as evidence.
func (c *client) supersede(ctx context.Context, machine, key string, pages editions) error {
	for page, start := range pages {
		subject := laneOf(machine, key).page(page)
		newer, err := c.next(ctx, subject, start)
		// A stream that has lost data since may have other messages under those numbers.
		valid := newer.seq == start && newer.message != nil && newer.Key == key && newer.parcel().StartsPage()
		for from := uint64(1); err == nil && valid; {
			var old stored
			if old, err = c.next(ctx, subject, from); err != nil || old.seq == 0 || old.seq >= start {
				break
			}
			if from = old.seq + 1; old.message != nil && old.Key == key {
				err = c.erase(ctx, old.seq)
			}
		}
		if hasCode(err, CodeNotPermitted) || errors.Is(err, errUndeletable) {
			return nil
		}
		if err != nil {
			return err
		}
		delete(pages, page)
	}
	return nil
}

var errUndeletable = errors.New("the stream denies deletion")

func (c *client) erase(ctx context.Context, seq uint64) error {
	if c.stream.CachedInfo().Config.DenyDelete {
		return errUndeletable
	}
	// If another client has just deleted it, this fails, and the next attempt no longer finds it.
	err := c.call(ctx, requestTimeout, func(ctx context.Context) error { return c.stream.SecureDeleteMsg(ctx, seq) })
	if err == nil {
		c.progress = time.Now()
	}
	return err
}
