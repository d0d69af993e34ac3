package main

import (
	"fmt"
	"strconv"
	"strings"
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
		Flags: append(logFlags(), limitFlag(), switchFlag("follow", "go on printing events as they are recorded")),
	}
	return c.verb(cmd, 0, 0, func(ctx *cli.Context) error {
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
		switch {
		case err != nil:
			return err
		case ctx.Bool("follow"):
		case p.count == 0:
			c.hint("no events")
		case p.count == limit && !ctx.IsSet("limit"):
			c.hint("these are the latest %d; --limit 0 shows all", limit)
		}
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
}

func (p *logPrinter) print(e *events.Event, _ *journal.Record) (err error) {
	if p.count++; p.count == 1 {
		p.c.bar.Clear()
	}
	out := p.c.out
	if p.c.json {
		if p.line, err = e.AppendJSON(p.line[:0]); err != nil {
			p.c.views.Damaged = true
			return nil
		}
		p.line = append(p.line, '\n')
		_, err = out.Write(p.line)
		return err
	}
	if e.Workspace != p.workspace && e.Workspace != "" {
		p.workspace = e.Workspace
		out.Line(ui.Bold.Of(e.Workspace))
	}
	style, text := describe(e)
	out.Row([]int{7, 19, 8, 20},
		ui.Cell{Text: strconv.FormatUint(e.Seq, 10), Style: ui.Dim, Right: true}, ui.Dim.Of(clock(e.Time)),
		ui.Cyan.Of(shortSession(e.Session)), style.Of(string(e.Type)), ui.Plain.Of(text))
	return nil
}

func clock(t events.Time) string { return t.UTC().Local().Format(time.DateTime) }

// shortID is enough of an ID to name it: the millisecond, and a little more.
func shortID(id fmt.Stringer) string { return id.String()[:12] }

func shortSession(id string) string {
	length := 8
	if prefix := "session-"; strings.HasPrefix(id, prefix) { // as all of DeepSeek Harness's do
		length += len(prefix)
	}
	if letters := []rune(id); len(letters) > length {
		return string(letters[:length])
	}
	return id
}
