package main

import (
	"path/filepath"

	"github.com/urfave/cli/v2"

	"wakebook/cmd/internal/ui"
	"wakebook/commands/workspace"
	"wakebook/events"
)

func reattachVerb(c *context) *cli.Command {
	cmd := &cli.Command{
		Name: "reattach", Usage: "give this workspace the history that it had before it was moved or renamed", ArgsUsage: "OLD_DIR",
		Flags: []cli.Flag{switchFlag("force", "even if there is still a folder in the old place")},
	}
	return c.verb(cmd, 1, 1, func(ctx *cli.Context) error {
		h, err := c.enter("points")
		if err != nil {
			return err
		}
		if ctx.Args().First() == "" {
			return c.usage("the folder's name is empty")
		}
		// The old place may now be a link to the new one.
		from := workspace.ResolveParent(filepath.Clean(ctx.Args().First()))
		if err := h.Reattach(from, h.root, ctx.Bool("force")); err != nil {
			return err
		}
		if c.json {
			c.print(map[string]events.Text{"workspace": events.Text(h.root), "from": events.Text(from)})
		} else {
			c.out.Line(ui.Bold.Of(h.root), " now has the history of ", from, ".")
		}
		return nil
	})
}
