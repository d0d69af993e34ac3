package main

import (
	"io"

	"github.com/urfave/cli/v2"

	"wakebook/cmd/internal/ui"
	"wakebook/commands/store"
)

func importVerb(c *context) *cli.Command {
	cmd := &cli.Command{Name: "guard-audit", Usage: "add the rows of a guard audit file that the journal lacks", ArgsUsage: "FILE"}
	return family("import", "add history from other tools", c.verb(cmd, 1, 1, c.importAudit), importSessionsVerb(c))
}

func (c *context) importAudit(ctx *cli.Context) error {
	settings, err := c.settings("guard", "")
	if err != nil {
		return err
	}
	if err := c.open(); err != nil {
		return err
	}
	im := store.Import{Name: ctx.Args().First(), KeepCommands: settings.Guard.AuditIncludeCommand}
	collectLess()
	var done store.Imported
	err = c.readFile(im.Name, func(r io.Reader) (err error) {
		done, err = im.Run(c.journal, r)
		return err
	})
	if c.bar.Clear(); err != nil {
		return err
	}
	if c.json {
		c.print(struct {
			Imported       int             `json:"imported"`
			Duplicates     int             `json:"duplicates"`
			Malformed      int             `json:"malformed"`
			MalformedLines []malformedJSON `json:"malformedLines,omitempty"`
		}{done.Added, done.Duplicates, done.Malformed, malformedLines(done.Report)})
		return nil
	}
	c.out.Line("Imported ", ui.Bold.Of(ui.Count(done.Added, "row")), when(done.Duplicates > 0, "; the journal already had "+ui.Number(done.Duplicates)), ".")
	c.warnMalformed(done.Report)
	return nil
}
