package main

import (
	"bytes"
	"fmt"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"wakebook/commands/policy"
	"wakebook/commands/team"
	"wakebook/events"
	"wakebook/journal"
)

// manyMachinesRow is a team's worst case: each message carries one tool call, as from a follower of a slow agent.
func manyMachinesRow(b *bench) []result {
	const pushes, onlyReading, oneMachine, records = 10, "only reading the messages", "one machine", "the records"
	machines := b.scaled(500)
	job := fmt.Sprintf("Pull %d one-call messages of %d machines", machines*pushes, machines)
	if !b.has(natsServer) {
		return []result{{Job: job, Verdict: notRun}}
	}
	server, js, stop := b.startServer()
	defer stop()
	calls, stores := b.editCalls(pushes), folder(b.scratch, "machines")
	var recordBytes int
	for _, call := range calls {
		var group errgroup.Group
		group.SetLimit(8)
		for n := range machines {
			name := fmt.Sprint("m", n)
			own := make([]*events.Event, len(call))
			for i, e := range call {
				e.ID = events.NewID()
				own[i], recordBytes = &e, recordBytes+len(e.AppendRecord(nil))
			}
			group.Go(func() error {
				j, err := journal.Open(filepath.Join(stores, name))
				if err == nil {
					err = j.Append(own...)
				}
				if err == nil {
					_, err = team.Push{}.Run(b.ctx, j, policy.Team{Server: server.URL(), Machine: name})
				}
				return err
			})
		}
		must(group.Wait())
	}
	stream, err := js.Stream(b.ctx, "WAKEBOOK")
	must(err)

	var reader store
	pulls := b.race(3,
		side{program: wakebook, play: func(t *turn) {
			reader = b.newStore()
			got := decode[struct{ Messages int }](t.time(reader.call("team", "pull", "--json", "--machine", "reader", "--server", server.URL())))
			expect(got.Messages == machines*pushes, "pulled %d messages", got.Messages)
		}},
		side{program: plain, label: onlyReading, play: func(t *turn) {
			expect(decode[int](t.time(call(plain, "consume", server.URL(), "WAKEBOOK"))) == machines*pushes, "not all messages were read")
		}})
	summary := func(label string, want int, args ...string) side {
		return side{wakebook, label, func(t *turn) {
			got := decode[struct{ Records int }](t.time(reader.call(append([]string{"audit", "summary", "--json", "--by", "machine"}, args...)...)))
			expect(got.Records == want, "the summary has %d verdicts, not %d", got.Records, want)
		}}
	}
	summaries := b.race(5, summary("", machines*pushes, "--team"), summary(oneMachine, pushes, "--machine", "m0"))
	return []result{
		timed(job, beside(onlyReading), verbMemory, pulls),
		sized(fmt.Sprintf("Stream size for those, with %d events a call", len(calls[0])), atMost(0, records),
			figure{Name: wakebook, Value: float64(stream.CachedInfo().State.Bytes)}, figure{Name: records, Value: float64(recordBytes)}),
		timed(fmt.Sprintf("Summary of %d machines", machines), beside(oneMachine), verbMemory, summaries),
	}
}

// editCalls returns the events that the hooks record for each of n calls that edit a file.
func (b *bench) editCalls(n int) (calls [][]events.Event) {
	s := b.newSession(b.newStore())
	j, err := journal.Open(string(s.store))
	must(err)
	for i := range n + 1 {
		from, file := j.Reader().Acknowledged()+1, s.tree.source(i)
		fields := s.newCall("Edit", object{"file_path": s.tree.path(file), "old_string": "package ", "new_string": "// edit\npackage "})
		expectPass(b.run(s.hook(s.payload("PreToolUse", fields))))
		s.tree.edit(file)
		fields["tool_response"] = object{}
		expectPass(b.run(s.hook(s.payload("PostToolUse", fields))))
		var call []events.Event
		r := j.Reader()
		must(r.Range(from, r.Acknowledged(), func(e *events.Event, _ *journal.Record) error {
			call = append(call, *e)
			call[len(call)-1].Data = bytes.Clone(e.Data)
			return nil
		}))
		calls = append(calls, call)
	}
	return calls[1:] // the first also records the policy
}
