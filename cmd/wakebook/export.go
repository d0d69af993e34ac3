package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"wakebook/cmd/internal/ui"
	"wakebook/commands/store"
	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/journal/disk"
)

func exportVerb(c *context) *cli.Command {
	cmd := &cli.Command{
		Name: "export", Usage: "seal the journal and write its events out",
		Flags: append(logFlags(), textFlag("format", "write `FORMAT`: jsonl"), textFlag("out", "write the new `FILE` instead of standard output")),
	}
	return c.verb(cmd, 0, 0, func(ctx *cli.Context) error {
		if _, err := c.oneOf("format", ctx.String("format"), "jsonl"); err != nil {
			return err
		}
		q, err := c.logQuery(ctx)
		if err != nil {
			return err
		}
		x := store.Export{Query: q}
		var done store.Exported
		if out := ctx.String("out"); out == "" || out == "-" {
			done, err = x.Write(c.journal, os.Stdout)
		} else {
			x.File, x.Progress = workspace.ResolveParent(out), c.bar.Step("exporting")
			err = createFile(x.File, func(f *os.File) (err error) {
				done, err = x.Write(c.journal, f)
				return err
			})
		}
		if c.bar.Clear(); err != nil {
			return err
		}
		if err := errors.Join(done.Unsealed, x.Record(c.journal, done)); err != nil {
			c.warn("the events were written, but the store could not note that: " + err.Error())
		}
		switch {
		case x.File == "":
		case c.json:
			c.print(struct {
				Path   events.Text `json:"path"`
				Events int         `json:"events"`
				Seal   string      `json:"seal"`
			}{events.Text(x.File), done.Events, done.Seal.Text})
		default:
			c.out.Line("Wrote ", ui.Bold.Of(ui.Count(done.Events, "event")), " to ", x.File, ".")
		}
		if len(done.Damaged.Problems) > 0 {
			c.warn(fmt.Sprintf(`the export lacks events that are damaged (%v); "wakebook verify" lists them`, &done.Damaged.Problems[0]))
			return exitCode(exitDamage)
		}
		return nil
	})
}

// createFile makes a private file that appears whole or not at all, and never in place of another.
func createFile(path string, write func(*os.File) error) error {
	exists := refused("choose another name, or remove it first", "%s already exists", path)
	if _, err := os.Lstat(path); err == nil {
		return exists
	}
	dir, err := workspace.OpenDir(filepath.Dir(path))
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	defer dir.Close()
	f, err := os.CreateTemp(filepath.Dir(path), ".wakebook-*"+disk.TempSuffix)
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	if err := errors.Join(write(f), f.Sync(), f.Close()); err != nil {
		return err
	}
	if err := dir.Rename(filepath.Base(f.Name()), filepath.Base(path)); errors.Is(err, fs.ErrExist) {
		return exists
	} else if err != nil {
		return err
	}
	return dir.Sync()
}
