package main

import (
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"wakebook/cmd/internal/ui"
	"wakebook/commands/store"
)

func gcVerb(c *context) *cli.Command {
	cmd := &cli.Command{
		Name: "gc", Usage: "expire old points, keep the store within its size, and merge its files",
		Description: "It acts at once, on the whole store, under points.keepDays and points.maxStoreBytes.",
		Flags: []cli.Flag{
			switchFlag("dry-run", "only show what would go"),
			switchFlag("confirm", "has no effect: gc needs no confirmation"),
			&cli.BoolFlag{Name: "if-due", Hidden: true},
		},
	}
	return c.verb(cmd, 0, 0, func(ctx *cli.Context) error {
		if _, err := c.confirmed(ctx); err != nil {
			return err
		}
		// No workspace's file has a say, and a slip in the person's own must not pass for the defaults.
		settings, err := c.settings("points", "")
		if err != nil {
			return err
		}
		paceCollector()
		if err := c.open(); err != nil {
			return err
		}
		g := store.GC{Limits: settings.Points, DryRun: ctx.Bool("dry-run"), Automatic: ctx.Bool("if-due"), Progress: c.bar.Step("reading")}
		done, err := g.Run(c.journal)
		if c.bar.Clear(); err != nil {
			return err
		}
		c.printCollected(g, done)
		switch {
		case len(done.Damaged) > 0:
			c.warn(fmt.Sprintf(`%s: damaged, so whatever is in doubt stays; "wakebook verify" says more`, strings.Join(done.Damaged, ", ")))
			return exitCode(exitDamage)
		case done.Paused && !g.DryRun:
			return exitCode(exitRefused)
		}
		return nil
	})
}

// collect starts a gc that outlives the hook.
func collect(config string) error { return background(config, "gc", "--if-due") }

func (c *context) printCollected(g store.GC, done store.Collected) {
	switch {
	case c.json:
		c.print(struct {
			Applied     bool     `json:"applied"`
			Expired     int      `json:"expiredPoints"`
			Dropped     int      `json:"droppedVersions"`
			Before      int64    `json:"bytesBefore"`
			After       int64    `json:"bytesAfter"`
			PacksBefore int      `json:"packsBefore"`
			PacksAfter  int      `json:"packsAfter"`
			Limit       int64    `json:"limit"`
			Paused      bool     `json:"paused"`
			Damaged     []string `json:"damaged"`
		}{!g.DryRun, done.Points, done.Contents, done.Before, done.After, done.PacksBefore, done.PacksAfter, g.Limits.MaxStoreBytes, done.Paused, list(done.Damaged)})
	case g.DryRun:
		c.out.Line("Would expire ", ui.Bold.Of(ui.Count(done.Points, "point")), " and drop ", ui.Count(done.Contents, "file version"), ".")
		c.out.Line("Stored content takes ", ui.Bytes(done.Before), ", of which ", ui.Bytes(done.After), " would be kept.")
	default:
		c.out.Line("Expired ", ui.Bold.Of(ui.Count(done.Points, "point")), " and dropped ", ui.Count(done.Contents, "file version"), ".")
		c.out.Line("Stored content took ", ui.Bytes(done.Before), " in ", ui.Count(done.PacksBefore, "pack"),
			", and takes ", ui.Bold.Of(ui.Bytes(done.After)), " in ", ui.Number(done.PacksAfter), ".")
	}
	if done.Paused {
		c.warn(fmt.Sprintf("what must be kept is over points.maxStoreBytes (%s), so points %s capture no new content",
			ui.Bytes(g.Limits.MaxStoreBytes), either(g.DryRun, "would", "will")))
		c.hint(`raise the limit, or erase large files with "wakebook forget --path PATH" and run gc again`)
	}
}
