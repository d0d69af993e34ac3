package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"wakebook/cmd/internal/ui"
	"wakebook/commands/store"
	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/projections"
	"wakebook/replay/bundle"
	"wakebook/replay/export"
)

func exportVerb(c *context) *cli.Command {
	cmd := &cli.Command{
		Name: "export", Usage: "write events out, as evidence that a stranger can verify or as lines for other tools",
		Flags: append(append(logFlags(), teamFlags()...),
			textFlag("format", "write `FORMAT`: bundle (the default, unless --out ends in .jsonl or .csv), jsonl, csv, ocsf or otlp"),
			textFlag("out", "write the new `FILE` instead of standard output"),
			listFlag("after", "only events after number `SEQ`, to go on from an earlier export; for a team, MACHINE=SEQ"),
			switchFlag("with-content", "put into a bundle what the changed files held, except for credentials"),
			switchFlag("whole-points", "keep points whole, though they tell of files and sessions outside the selection"),
			listFlag("against", "have a bundle prove that it extends the seal in `FILE`")),
	}
	return c.verb(cmd, 0, 0, func(ctx *cli.Context) error {
		paceCollector()
		format, err := c.exportFormat(ctx)
		if err != nil {
			return err
		}
		sources, err := c.exportSources(ctx)
		if err != nil {
			return err
		}
		if onTeam(ctx) {
			defer c.closeSources(sources)
		}
		x, err := c.exportOf(ctx, format, sources)
		if err != nil {
			return err
		}
		var done store.Exported
		if x.File == "" {
			x.NoHeader = hasContent(os.Stdout)
			done, err = x.Write(c.journal, os.Stdout)
		} else {
			err = createFile(x.File, func(f *os.File) (err error) {
				done, err = x.Write(c.journal, &flushAhead{file: f})
				return err
			})
		}
		switch c.bar.Clear(); {
		case errors.Is(err, bundle.ErrEmpty):
			return &failure{exitFailed, "NOT_FOUND", err.Error(), `"wakebook log" shows what was recorded`}
		case errors.Is(err, bundle.ErrTooManyContents):
			return &failure{exitRefused, "TOO_LARGE", err.Error(), "choose a session, a path or a shorter time"}
		case err != nil:
			return err
		}
		if err := errors.Join(done.Unsealed, x.Record(c.journal, done)); err != nil {
			c.warn("the events were written, but the store could not seal its latest events or note the export: " + err.Error())
		}
		if c.printExported(&x, &done); len(done.Damaged.Problems) > 0 {
			c.warn(fmt.Sprintf(`the export lacks what is damaged (%v); "wakebook verify" lists it`, &done.Damaged.Problems[0]))
			return exitCode(exitDamage)
		}
		return nil
	})
}

var exportFormats = []string{"bundle", "jsonl", "csv", "ocsf", "otlp"}

// exportFormat reads --format. Without it, a name that says what a file is decides.
func (c *context) exportFormat(ctx *cli.Context) (export.Format, error) {
	name, err := c.oneOf("format", ctx.String("format"), exportFormats...)
	named := map[string]export.Format{".jsonl": export.JSONL, ".ndjson": export.JSONL, ".csv": export.CSV}[strings.ToLower(filepath.Ext(ctx.String("out")))]
	format := cmp.Or(export.Format(name), named, export.Bundle)
	for _, flag := range []string{"with-content", "against"} {
		if err == nil && format != export.Bundle && ctx.IsSet(flag) {
			err = c.usage("--%s is for a bundle, not for %s", flag, format)
		}
	}
	if err == nil && onTeam(ctx) && ctx.Bool("with-content") {
		err = c.usage("--with-content and --team do not go together: file contents never leave their machine")
	}
	return format, err
}

// exportSources opens the store, and returns its journal or the team's mirrors.
func (c *context) exportSources(ctx *cli.Context) ([]source, error) {
	if onTeam(ctx) {
		return c.teamSources(ctx)
	}
	q, err := c.logQuery(ctx)
	return []source{{Part: projections.Part{Journal: c.journal, Views: c.views, Query: q}}}, err
}

// exportOf reads the rest of the flags.
func (c *context) exportOf(ctx *cli.Context, format export.Format, sources []source) (x store.Export, err error) {
	x.Format, x.Content = format, ctx.Bool("with-content")
	x.Voice = export.Voice{Version: version(), Escape: ui.Escape, Count: ui.Count[int], Describe: func(e *events.Event) string {
		_, text := describe(e)
		return text
	}}
	for _, name := range ctx.StringSlice("against") {
		seal, err := readSeal(name)
		if err != nil {
			return x, err
		}
		x.Against = append(x.Against, seal)
	}
	terminal := ui.IsTerminal(os.Stdout)
	switch out := ctx.String("out"); {
	case out == "-" && x.Format == export.Bundle && terminal:
		return x, c.usage("a bundle is a ZIP file, and standard output is a terminal")
	case out == "" && x.Format == export.Bundle && (terminal || c.json):
		x.File = workspace.ResolveParent("wakebook-" + time.Now().Format("20060102-150405") + ".zip")
	case out != "" && out != "-":
		x.File = workspace.ResolveParent(out)
	}
	for _, from := range sources {
		s := &export.Source{Machine: from.Machine, Journal: from.Journal, Views: from.Views, Query: from.Query, WholePoints: ctx.Bool("whole-points")}
		if x.Sources = append(x.Sources, s); x.File != "" || !terminal {
			s.Progress = c.bar.Step("exporting")
		}
	}
	x.Selection = selectionOf(ctx, &sources[0].Query)
	if !onTeam(ctx) {
		x.Workspace = sources[0].Query.Workspace
	}
	return x, c.resume(words(ctx, "after"), x.Sources)
}

// resume reads --after. Each machine of a team numbers its own events, and one that is not named starts from its first.
func (c *context) resume(places []string, sources []*export.Source) error {
	for _, place := range places {
		machine, number, named := strings.Cut(place, "=")
		if !named {
			machine, number = sources[0].Machine, place
		}
		seq, err := strconv.ParseUint(number, 10, 64)
		at := slices.IndexFunc(sources, func(s *export.Source) bool { return s.Machine == machine })
		switch {
		case err != nil:
			return c.usage("--after takes the number of an event, not %q", number)
		case !named && len(sources) > 1:
			return c.usage("each machine numbers its own events: give --after MACHINE=SEQ for each")
		case at < 0:
			return c.usage("--after names the machine %q, which is not being exported", machine)
		}
		sources[at].After = seq
	}
	return nil
}

// selectionOf says what was asked for, for a bundle's manifest.
func selectionOf(ctx *cli.Context, q *projections.LogQuery) bundle.Selection {
	instant := func(t *events.Time) string {
		if t == nil {
			return ""
		}
		return t.UTC().Format(time.RFC3339Nano)
	}
	return bundle.Selection{
		Session: events.Text(q.Session), Host: events.Text(q.Host), Workspace: events.Text(q.Workspace), Path: events.Text(ctx.String("path")),
		Since: instant(q.Since), Until: instant(q.Until), Types: q.Types, After: words(ctx, "after"), Machines: words(ctx, "machine"),
	}
}
