package main

import (
	"github.com/urfave/cli/v2"

	"wakebook/cmd/internal/ui"
	"wakebook/events"
	"wakebook/projections"
	"wakebook/replay"
)

// printLeft lists paths with the reason why each was passed over.
func (c *context) printLeft(style ui.Style, label string, left []replay.Left) {
	const maxListed = 20
	var rows [][]ui.Cell
	for i, l := range left {
		if i == maxListed && style == ui.Dim {
			rows = append(rows, []ui.Cell{{}, ui.Dim.Of("and " + ui.Number(len(left)-i) + " more"), ui.Dim.Of("--json lists all")})
			break
		}
		rows = append(rows, []ui.Cell{style.Of("  " + label), ui.Plain.Of(string(l.Path)), ui.Dim.Of(l.Reason)})
	}
	c.out.Table(rows)
}

type pointJSON struct {
	Point    events.ID   `json:"point"`
	Seq      uint64      `json:"seq"`
	Time     events.Time `json:"time"`
	Session  events.Text `json:"session"`
	Call     events.Text `json:"call"`
	Reason   string      `json:"reason"`
	Label    events.Text `json:"label,omitempty"`
	Files    int         `json:"files"`
	Bytes    int64       `json:"bytes"`
	Changed  int         `json:"changed"`
	Coverage string      `json:"coverage"`
	Expired  bool        `json:"expired"`
	Head     string      `json:"head,omitempty"`
	Branch   events.Text `json:"branch,omitempty"`

	Unavailable bool `json:"unavailable,omitempty"`
}

func newPointJSON(p *projections.Point) *pointJSON {
	return &pointJSON{
		p.ID, p.Seq, p.Time, events.Text(p.Session), events.Text(p.Call), p.Reason, events.Text(p.Label),
		p.Files, p.Bytes, p.Changed, coverage(&p.PointInfo), p.Expired, p.Head, events.Text(p.Branch), p.Unavailable,
	}
}

// coverage says how much of its workspace a point examined.
func coverage(p *events.PointInfo) string {
	switch {
	case p.Complete():
		return "whole"
	case p.Whole || p.Cut:
		return "partial"
	}
	return "named"
}

func pointsVerb(c *context) *cli.Command {
	cmd := &cli.Command{Name: "points", Usage: "list the workspace's restore points, oldest first", Flags: append(filterFlags(), limitFlag(), atFlag())}
	return c.verb(cmd, 0, 0, func(ctx *cli.Context) error {
		h, err := c.enter("points")
		if err != nil {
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
		if _, err := c.rewind(ctx); err != nil {
			return err
		}
		f.Workspace = h.root
		found, err := c.views.Points(f, limit)
		if c.bar.Clear(); err != nil {
			return err
		}
		calls, err := c.views.CallsAround(found)
		if err != nil {
			return err
		}
		if c.json {
			for i := range found {
				c.print(struct {
					*pointJSON
					Tool    events.Text `json:"tool,omitempty"`
					Command events.Text `json:"command,omitempty"`
				}{newPointJSON(&found[i]), events.Text(calls[i].Tool), events.Text(calls[i].Text())})
			}
			return nil
		}
		c.printPoints(found, calls)
		if len(found) == 0 {
			c.hint(`no restore points of %s; "wakebook snapshot" takes one`, h.root)
		}
		c.hintLimit(ctx, len(found) == limit)
		return nil
	})
}

func (c *context) printPoints(found []projections.Point, calls []projections.Call) {
	var rows [][]ui.Cell
	for i, p := range found {
		rows = append(rows, []ui.Cell{
			ui.Green.Of(shortID(p.ID)), ui.Dim.Of(clock(p.Time)), ui.Cyan.Of(shortSession(p.Session)), ui.Figure(p.Files), ui.Figure(p.Changed),
			ui.Plain.Of(p.Reason), ui.Plain.Of(phrase(when(p.Unavailable, "(unavailable)"), when(p.Expired && !p.Unavailable, "(expired)"), when(coverage(&p.PointInfo) == "partial", "(partial)"), p.Label, calls[i].Tool, events.Cut(calls[i].Text(), 60))),
		})
	}
	c.out.Table(rows, "POINT", "TIME", "SESSION", "FILES", "CHANGED", "TAKEN", "")
}
