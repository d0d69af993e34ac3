package main

import (
	"os"

	"github.com/urfave/cli/v2"

	"wakebook/cmd/internal/ui"
	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/receipts/dsh"
)

func dshBundleVerb(c *context) *cli.Command {
	cmd := &cli.Command{Name: "dsh-bundle", Usage: `pack the bundle for DeepSeek Harness's "dsh plugin add"`, ArgsUsage: "FILE.tgz"}
	return c.verb(cmd, 1, 1, func(ctx *cli.Context) error {
		self, err := os.Executable()
		if err != nil {
			return err
		}
		path := workspace.ResolveParent(ctx.Args().First())
		if err := createFile(path, func(f *os.File) error { return dsh.Pack(f, self) }); err != nil {
			return err
		}
		if c.json {
			c.print(map[string]events.Text{"path": events.Text(path)})
		} else {
			c.out.Line("Wrote ", ui.Bold.Of(path), ".")
			c.hint("add it to a profile with: dsh plugin --profile web add %s", ui.Quote(path))
		}
		return nil
	})
}
