package main

import (
	"os"

	"github.com/urfave/cli/v2"

	"wakebook/cmd/internal/ui"
	"wakebook/commands/setup"
	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/receipts/dsh"
)

func dshBundleVerb(c *context) *cli.Command {
	cmd := &cli.Command{Name: "dsh-bundle", Usage: `pack the bundle for DeepSeek Harness's "dsh plugin add"`, ArgsUsage: "FILE.tgz", Flags: []cli.Flag{
		switchFlag("portable", "run the wakebook that is on DeepSeek Harness's PATH, not this one"),
	}}
	return c.verb(cmd, 1, 1, func(ctx *cli.Context) error {
		self, err := ownPath()
		switch {
		case ctx.Bool("portable"):
			self = "wakebook"
		case err != nil:
			return err
		case setup.Temporary(self):
			return refused(`install wakebook first, or add --portable`, `this program was built by "go run", and Go will delete it: the bundle would have nothing to run`)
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
