// Command plain is what the team's push and pull are measured against: the usual
// way to use JetStream, with one message for each event.
//
//	plain publish URL STORE
//	plain consume URL STREAM
//
// Both print the number of messages. The consumer neither checks nor stores them.
package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"sync/atomic"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"wakebook/events"
	"wakebook/journal"
)

const stream, subject, window = "PLAIN", "plain.events", 8192

func main() {
	n, err := run(context.Background(), os.Args[1:])
	if err != nil {
		fmt.Fprintln(os.Stderr, "plain:", err)
		os.Exit(1)
	}
	fmt.Println(n)
}

func run(ctx context.Context, args []string) (uint64, error) {
	if len(args) != 3 || args[0] != "publish" && args[0] != "consume" {
		return 0, errors.New("usage: plain publish URL STORE, or plain consume URL STREAM")
	}
	conn, err := nats.Connect(args[1])
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	if args[0] == "publish" {
		return publish(ctx, conn, args[2])
	}
	return consume(ctx, conn, args[2])
}

func publish(ctx context.Context, conn *nats.Conn, store string) (n uint64, err error) {
	var failed atomic.Int64
	js, err := jetstream.New(conn, jetstream.WithPublishAsyncMaxPending(window),
		jetstream.WithPublishAsyncErrHandler(func(jetstream.JetStream, *nats.Msg, error) { failed.Add(1) }))
	if err != nil {
		return 0, err
	}
	if _, err := js.CreateStream(ctx, jetstream.StreamConfig{Name: stream, Subjects: []string{subject}}); err != nil {
		return 0, err
	}
	j, err := journal.Open(store)
	if err != nil {
		return 0, err
	}
	err = j.Reader().After(journal.Cursor{}, func(_ *events.Event, r *journal.Record) (err error) {
		record := bytes.Clone(r.Bytes) // the client keeps it for a retry
		for n++; ; {
			if _, err = js.PublishAsync(subject, record); !errors.Is(err, jetstream.ErrTooManyStalledMsgs) {
				return err
			}
		}
	})
	if <-js.PublishAsyncComplete(); err == nil && failed.Load() > 0 {
		err = fmt.Errorf("%d messages were not stored", failed.Load())
	}
	return n, err
}

func consume(ctx context.Context, conn *nats.Conn, stream string) (n uint64, err error) {
	js, err := jetstream.New(conn)
	if err != nil {
		return 0, err
	}
	consumer, err := js.CreateConsumer(ctx, stream, jetstream.ConsumerConfig{AckPolicy: jetstream.AckNonePolicy, MemoryStorage: true})
	if err != nil {
		return 0, err
	}
	s, err := js.Stream(ctx, stream)
	if err != nil {
		return 0, err
	}
	messages, err := consumer.Messages(jetstream.PullMaxMessages(window))
	if err != nil {
		return 0, err
	}
	defer messages.Stop()
	for total := s.CachedInfo().State.Msgs; n < total; n++ {
		if _, err := messages.Next(); err != nil {
			return n, err
		}
	}
	return n, nil
}
