package main

import (
	"io"
	"os"

	"github.com/urfave/cli/v2"

	"wakebook/cmd/internal/demo"
	"wakebook/cmd/internal/ui"
	"wakebook/events"
)

func demoVerb(c *context) *cli.Command {
	cmd := &cli.Command{Name: "demo", Usage: "watch a scripted agent damage a scratch project, and get it back"}
	return c.verb(cmd, 0, 0, func(*cli.Context) error {
		self, err := os.Executable()
		if err != nil {
			return err
		}
		d := demo.Demo{Binary: self, Out: c.out, Shown: os.Stdout}
		if c.json {
			d.Out, d.Shown = ui.Discard(), io.Discard
		}
		if err := d.Run(); err != nil {
			return err
		}
		if c.json {
			c.print(map[string]any{"ok": true, "workspace": events.Text(d.Workspace), "store": events.Text(d.Store)})
		}
		return nil
	})
}
