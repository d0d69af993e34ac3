package main

import (
	"github.com/urfave/cli/v2"

	"wakebook/cmd/internal/ui"
	"wakebook/commands/hygiene"
)

func hygienePurgeFlags() []cli.Flag {
	return []cli.Flag{
		textFlag("run", "those of the run `ID`"),
		textFlag("until", "those of every run up to `TIME`, such as 30d or now"),
		switchFlag("confirm", "destroy them"),
		switchFlag("dry-run", "only show what would go, as without --confirm"),
	}
}

func (c *context) hygienePurge(ctx *cli.Context, j *hygiene.Janitor) (err error) {
	p := hygiene.Purge{Run: ctx.String("run")}
	if ctx.IsSet("run") == ctx.IsSet("until") {
		return c.usage("hygiene purge takes one of --run and --until")
	}
	if p.Until, err = c.timeFlag(ctx, "until", true); err != nil {
		return err
	}
	if p.Confirm, err = c.confirmed(ctx); err != nil {
		return err
	}
	done, err := j.Purge(p)
	if err = hygieneShow(c, done, err, c.printHygienePurged); err == nil && p.Confirm && len(done.Left) > 0 {
		return exitCode(exitRefused)
	}
	return err
}

func (c *context) printHygienePurged(done *hygiene.Purged) {
	c.out.Line(either(done.Applied, "Destroyed ", "Would destroy "), ui.Bold.Of(hygieneAmount(done.Amount)), " in the quarantine.")
	for _, run := range done.Runs {
		c.out.Line("Run ", run.ID.String(), " of ", clock(run.Time), ": ", hygieneAmount(run.Amount))
		for _, path := range run.Paths[:min(len(run.Paths), defaultLimit)] {
			c.out.Line("  ", string(path))
		}
		if more := len(run.Paths) - defaultLimit; more > 0 {
			c.out.Line("  and ", ui.Number(more), " more; --json lists all")
		}
	}
	for _, path := range done.Left {
		c.out.Line(ui.Red.Of("left  "), string(path), ui.Dim.Of("  it has been changed, or cannot be removed"))
	}
	if done.Files > 0 && !done.Applied {
		c.hint("nothing was changed; add --confirm to do it, which cannot be undone: these may be the only copies")
	}
}
