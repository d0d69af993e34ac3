package main

import (
	"strconv"
	"time"

	"github.com/urfave/cli/v2"

	"wakebook/cmd/internal/ui"
	"wakebook/events"
	"wakebook/journal"
)

const followEvery = 100 * time.Millisecond

func logVerb(c *context) *cli.Command {
	cmd := &cli.Command{
		Name: "log", Usage: "list events, oldest first",
		Flags: append(append(logFlags(), teamFlags()...), limitFlag(), switchFlag("follow", "go on printing events as they are recorded")),
	}
	return c.verb(cmd, 0, 0, func(ctx *cli.Context) error {
		if onTeam(ctx) {
			return c.teamLog(ctx)
		}
		q, err := c.logQuery(ctx)
		if err != nil {
			return err
		}
		limit, err := c.limit(ctx)
		if err != nil {
			return err
		}
		p := logPrinter{c: c}
		cursor, err := c.views.Log(&q, limit, p.print)
		if err != nil {
			return err
		}
		p.explain(ctx, limit)
		for ctx.Bool("follow") && err == nil {
			if err = c.out.Flush(); err == nil {
				time.Sleep(followEvery)
				err = c.journal.Reader().After(cursor, func(e *events.Event, r *journal.Record) error {
					if cursor = r.Cursor; !q.Takes(e) {
						return nil
					}
					return p.print(e, r)
				})
			}
		}
		return err
	})
}

type logPrinter struct {
	c         *context
	count     int
	workspace string
	line      []byte

	machine, shownMachine string // under --team
}

// explain says why the list is empty or may be short.
func (p *logPrinter) explain(ctx *cli.Context, limit int) {
	switch {
	case ctx.Bool("follow"):
	case p.count == 0:
		p.c.hint("no events%s", when(ctx.IsSet("type"), "; a type is such as call.judged, or its first word: call, point, session, restore, hygiene"))
	default:
		p.c.hintLimit(ctx, p.count == limit)
	}
}

func (p *logPrinter) print(e *events.Event, _ *journal.Record) (err error) {
	if p.count++; p.count == 1 {
		p.c.bar.Clear()
	}
	out := p.c.out
	if p.c.json {
		if p.line = p.line[:0]; p.machine != "" { // a name needs no escapes
			p.line = append(append(append(p.line, `{"machine":"`...), p.machine...), '"')
		}
		start := len(p.line)
		if p.line, err = e.AppendJSON(p.line); err != nil {
			p.c.views.Damaged = true
			return nil
		}
		if start > 0 {
			p.line[start] = ','
		}
		p.line = append(p.line, '\n')
		_, err = out.Write(p.line)
		return err
	}
	if e.Workspace != p.workspace && e.Workspace != "" || p.machine != p.shownMachine {
		p.workspace, p.shownMachine = e.Workspace, p.machine
		out.Line(ui.Bold.Of(phrase(p.machine, e.Workspace)))
	}
	style, text := describe(e)
	out.Row([]int{7, 19, 8, 20},
		ui.Cell{Text: strconv.FormatUint(e.Seq, 10), Style: ui.Dim, Right: true}, ui.Dim.Of(clock(e.Time)),
		ui.Cyan.Of(shortSession(e.Session)), style.Of(string(e.Type)), ui.Plain.Of(text))
	return nil
}
