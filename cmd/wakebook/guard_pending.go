package main

import (
	"cmp"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"wakebook/cmd/internal/ui"
	"wakebook/commands/guard"
	"wakebook/commands/record"
	"wakebook/events"
	"wakebook/projections"
	"wakebook/projections/live"
)

type pendingJSON struct {
	ID        events.ID       `json:"id"`
	Time      events.Time     `json:"time"`
	Workspace events.Text     `json:"workspace"`
	Cwd       events.Text     `json:"cwd,omitempty"`
	Host      events.Text     `json:"host"`
	Session   events.Text     `json:"session"`
	Tool      events.Text     `json:"tool"`
	Command   events.Text     `json:"command"`
	Exact     bool            `json:"exact"`
	Findings  []guard.Finding `json:"findings"`
	Asking    bool            `json:"hostIsAsking"`
}

func pendingVerb(c *context) *cli.Command {
	cmd := &cli.Command{Name: "pending", Usage: "list the last day's questions that nobody has answered, newest first", Flags: []cli.Flag{limitFlag()}}
	return c.verb(cmd, 0, 0, func(ctx *cli.Context) error {
		if err := c.open(); err != nil {
			return err
		}
		f, err := c.filter(ctx)
		if err != nil {
			return err
		}
		limit, err := c.limit(ctx)
		if err != nil {
			return err
		}
		questions, err := c.views.Unanswered(f, events.TimeOf(time.Now().Add(-record.ApprovalLife)), limit)
		if c.bar.Clear(); err != nil {
			return err
		}
		if len(questions) == 0 {
			c.hint("no call is waiting for an answer")
			return nil
		}
		state, err := live.Load(c.journal)
		if err != nil {
			return err
		}
		var rows [][]ui.Cell
		for _, q := range questions {
			if c.json {
				c.print(newPendingJSON(&q, state))
				continue
			}
			rows = append(rows, []ui.Cell{
				ui.Yellow.Of(q.ID.String()), ui.Dim.Of(clock(q.Time)), ui.Plain.Of(q.Origin.Workspace), ui.Bold.Of(callText(&q.Judged)), ui.Dim.Of(strings.Join(q.Judged.Findings, ", ")),
			})
		}
		c.out.Table(rows)
		c.hint(`"wakebook guard approve ID" lets one run once`)
		return nil
	})
}

func newPendingJSON(q *projections.Question, state *live.State) pendingJSON {
	call, open := &q.Judged, state.Session(q.Origin.Session).Call(q.Origin.Call)
	out := pendingJSON{
		ID: q.ID, Time: q.Time, Workspace: events.Text(q.Origin.Workspace), Cwd: events.Text(call.Cwd), Host: events.Text(q.Origin.Host),
		Session: events.Text(q.Origin.Session), Tool: events.Text(call.Tool), Findings: []guard.Finding{},
		Command: events.Text(cmp.Or(call.Command, call.Preview, strings.Join(call.Paths, " "))), Exact: call.Exact, Asking: open != nil && open.Event == q.ID,
	}
	for i, rule := range call.Findings[:min(len(call.Findings), len(call.Reasons))] {
		out.Findings = append(out.Findings, guard.Finding{Rule: rule, Reason: call.Reasons[i]})
	}
	return out
}
