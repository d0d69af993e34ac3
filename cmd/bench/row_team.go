package main

import (
	"os/exec"
	"path/filepath"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"wakebook/cmd/internal/natsd"
)

const (
	natsServer = natsd.Program
	plain      = "plain"
	perEvent   = "a message per event"
)

// startServer builds the plain client, and starts one server on loopback.
func (b *bench) startServer() (server *natsd.Node, js jetstream.JetStream, stop func()) {
	bin := folder(b.scratch, "bin")
	b.goTool("build", "-o", bin, "wakebook/cmd/bench/plain")
	var err error
	b.programs[plain], err = exec.LookPath(filepath.Join(bin, plain))
	must(err)
	nodes, err := natsd.Configure(b.scratch, 1, "")
	must(err)
	server = nodes[0]
	must(server.Start())
	conn, err := nats.Connect(server.URL())
	if err == nil {
		js, err = jetstream.New(conn)
	}
	if err != nil {
		server.Kill()
	}
	must(err)
	return server, js, func() {
		conn.Close()
		server.Kill()
	}
}

func teamRow(b *bench) []result {
	job := "Push and pull " + b.audit().count() + " events"
	if !b.has(natsServer) {
		return []result{{Job: job, Verdict: notRun}}
	}
	server, js, stop := b.startServer()
	defer stop()
	sizes := []figure{{Name: wakebook}, {Name: perEvent}}
	weighAndDelete := func(name string, size *figure) {
		stream, err := js.Stream(b.ctx, name)
		must(err)
		size.Value = float64(stream.CachedInfo().State.Bytes)
		must(js.DeleteStream(b.ctx, name))
	}
	source, rows := b.newStore(), len(b.audit().facts)
	source.importAudit(b.run, b.audit())
	times := b.race(3,
		side{program: wakebook, play: func(t *turn) {
			type count struct{ Events int }
			reader := b.newStore()
			pushed := decode[count](t.time(source.call("team", "push", "--json", "--machine", "bench", "--server", server.URL())))
			pulled := decode[count](t.time(reader.call("team", "pull", "--json", "--machine", "reader", "--server", server.URL())))
			expect(pushed.Events >= rows && pulled == pushed, "of %d rows, %d events were pushed and %d pulled", rows, pushed.Events, pulled.Events)
			if t.warm { // every pull has checked the seals
				b.expectSummary(store(filepath.Join(string(reader), "team", "mirror-bench")))
			}
			weighAndDelete("WAKEBOOK", &sizes[0])
		}},
		side{program: plain, label: perEvent, play: func(t *turn) {
			published := decode[int](t.time(call(plain, "publish", server.URL(), string(source))))
			consumed := decode[int](t.time(call(plain, "consume", server.URL(), "PLAIN")))
			expect(published >= rows && consumed == published, "of %d rows, %d events were published and %d consumed", rows, published, consumed)
			weighAndDelete("PLAIN", &sizes[1])
		}})
	return []result{
		timed(job, faster(2, perEvent), verbMemory, times),
		sized("Stream size for "+b.audit().count()+" events", beside(perEvent), sizes...),
	}
}
