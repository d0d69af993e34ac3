package main

import (
	"github.com/urfave/cli/v2"

	"wakebook/cmd/internal/ui"
	"wakebook/events"
	"wakebook/replay"
)

func snapshotVerb(c *context) *cli.Command {
	cmd := &cli.Command{Name: "snapshot", Usage: "take a restore point now", Flags: []cli.Flag{textFlag("label", "name the point `TEXT`")}}
	return c.verb(cmd, 0, 0, func(ctx *cli.Context) error {
		h, err := c.enter("points")
		if err != nil {
			return err
		}
		p, skipped, err := h.Snapshot(h.root, ctx.String("label"))
		if c.bar.Clear(); err != nil {
			return err
		}
		if c.json {
			c.print(struct {
				Point     events.ID     `json:"point"`
				Workspace events.Text   `json:"workspace"`
				Files     int           `json:"files"`
				Bytes     int64         `json:"bytes"`
				Changed   int           `json:"changed"`
				Skipped   []replay.Left `json:"skipped"`
			}{p.Event.ID, events.Text(h.root), p.Files, p.Bytes, p.Changed, list(skipped)})
		} else {
			c.out.Line("Point ", ui.Green.Of(shortID(p.Event.ID)), " holds ", ui.Count(p.Files, "file"), " (", ui.Bytes(p.Bytes), ") of ", h.root,
				when(p.Parent != 0, "; "+ui.Number(p.Changed)+" changed"), ".")
			c.printLeft(ui.Dim, "left out", skipped)
		}
		for _, left := range skipped {
			if left.Why == events.SkipNoSpace {
				c.warn("the store has no room, so the point lacks some files; \"wakebook status\" shows its size")
				return exitCode(exitRefused)
			}
		}
		return nil
	})
}
