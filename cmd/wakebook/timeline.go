package main

import (
	"cmp"
	"encoding/json"

	"github.com/urfave/cli/v2"

	"wakebook/cmd/internal/ui"
	"wakebook/events"
	"wakebook/projections"
)

func timelineVerb(c *context) *cli.Command {
	cmd := &cli.Command{Name: "timeline", Usage: "show a session step by step, with what each call changed", ArgsUsage: "SESSION", Flags: []cli.Flag{limitFlag()}}
	return c.verb(cmd, 1, 1, func(ctx *cli.Context) error {
		if err := c.open(); err != nil {
			return err
		}
		limit, err := c.limit(ctx)
		if err != nil {
			return err
		}
		session, err := c.views.Session(ctx.Args().First())
		if err != nil {
			return err
		}
		t, err := c.views.Timeline(&session, limit)
		if c.bar.Clear(); err != nil {
			return err
		}
		if c.json {
			c.print(newTimelineJSON(&session, &t))
			return nil
		}
		if c.printTimeline(&t); t.Earlier {
			c.hint("these are the latest steps; --limit 0 shows all")
		}
		return nil
	})
}

func (c *context) printTimeline(t *projections.Timeline) {
	columns := []int{19, 18}
	for _, m := range t.Moments {
		style, text := describe(m.Event)
		var end string
		if m.End != nil {
			_, end = describe(m.End)
		}
		c.out.Row(columns, ui.Dim.Of(clock(m.Time)), style.Of(string(m.Type)), ui.Plain.Of(text), ui.Dim.Of(end))
		for _, change := range m.Changes {
			c.out.Row(columns, ui.Cell{}, ui.Cyan.Of("  "+string(change.Op)), ui.Plain.Of(change.Path), ui.Dim.Of(when(change.Attribution == events.Ambiguous, "ambiguous")))
		}
		if more := m.Changed - len(m.Changes); more > 0 {
			c.out.Row(columns, ui.Cell{}, ui.Cell{}, ui.Dim.Of("and "+ui.Number(more)+" more"))
		}
	}
	for _, undo := range t.Undos {
		c.out.Row(columns, ui.Dim.Of(clock(events.TimeOf(undo.ID.Timestamp()))), ui.Yellow.Of("undo"), ui.Plain.Of(when(undo.Call != "", "call "+undo.Call)))
	}
}

type timelineJSON struct {
	Session   events.Text        `json:"session"`
	Host      events.Text        `json:"host"`
	Workspace events.Text        `json:"workspace"`
	Changed   []events.Text      `json:"changedWorkspaces"`
	Steps     []momentJSON       `json:"steps"`
	Undos     []timelineUndoJSON `json:"undos"`
	Earlier   bool               `json:"earlier"`
}

type momentJSON struct {
	Event     json.RawMessage    `json:"event"`
	End       json.RawMessage    `json:"end,omitempty"`
	Workspace events.Text        `json:"workspace"`
	Before    *pointJSON         `json:"pointBefore,omitempty"`
	Changes   []momentChangeJSON `json:"changes,omitempty"`
	Changed   int                `json:"changed"`
}

type momentChangeJSON struct {
	Path        events.Text        `json:"path"`
	Op          events.Op          `json:"op"`
	Kind        events.Kind        `json:"kind"`
	Attribution events.Attribution `json:"attribution"`
}

type timelineUndoJSON struct {
	Time events.Time `json:"time"`
	Call events.Text `json:"call,omitempty"`
}

func newTimelineJSON(session *projections.Session, t *projections.Timeline) timelineJSON {
	out := timelineJSON{
		Session: events.Text(session.ID), Host: events.Text(session.Host), Workspace: events.Text(session.Workspace),
		Changed: []events.Text{}, Steps: []momentJSON{}, Undos: []timelineUndoJSON{}, Earlier: t.Earlier,
	}
	for _, root := range session.Changed {
		out.Changed = append(out.Changed, events.Text(root))
	}
	for _, undo := range t.Undos {
		out.Undos = append(out.Undos, timelineUndoJSON{events.TimeOf(undo.ID.Timestamp()), events.Text(undo.Call)})
	}
	for _, m := range t.Moments {
		step := momentJSON{Workspace: events.Text(m.Root), Changed: m.Changed}
		step.Event, _ = m.AppendJSON(nil) // one that cannot be read is left out, as log leaves it
		if m.End != nil {
			step.End, _ = m.End.AppendJSON(nil)
		}
		if m.Before != nil {
			step.Before = newPointJSON(m.Before)
		}
		for _, change := range m.Changes {
			kind := cmp.Or(change.Kind, cmp.Or(change.Was, &events.State{}).Kind)
			step.Changes = append(step.Changes, momentChangeJSON{events.Text(change.Path), change.Op, kind, change.Attribution})
		}
		if step.Event != nil {
			out.Steps = append(out.Steps, step)
		}
	}
	return out
}
