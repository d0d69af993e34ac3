package main

import (
	"github.com/urfave/cli/v2"

	"wakebook/cmd/internal/ui"
	"wakebook/commands/store"
)

func rebuildVerb(c *context) *cli.Command {
	return c.verb(&cli.Command{Name: "rebuild", Usage: "make the projections again by replaying the journal"}, 0, 0, func(*cli.Context) error {
		if err := c.open(); err != nil {
			return err
		}
		n, err := store.Rebuild(c.journal, c.views)
		if err == nil {
			c.hygieneRewrite()
		}
		switch c.bar.Clear(); {
		case err != nil:
			return err
		case c.json:
			c.print(map[string]uint64{"events": n})
		default:
			c.out.Line("Rebuilt the projections from ", ui.Bold.Of(ui.Count(n, "event")), ".")
		}
		if c.views.Damaged {
			return exitCode(exitDamage)
		}
		return nil
	})
}
