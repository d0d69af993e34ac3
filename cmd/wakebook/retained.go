package main

import (
	"maps"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"wakebook/cmd/internal/ui"
	"wakebook/commands/sessions"
	"wakebook/commands/sessions/vault"
	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/projections"
)

func retainedVerb(c *context) *cli.Command {
	filters := func(more ...cli.Flag) []cli.Flag {
		return append([]cli.Flag{
			textFlag("session", "only the files of the session whose ID begins with `ID`"),
			textFlag("since", "only those retained from `TIME` on: RFC 3339, a date, or an age such as 7d"),
			textFlag("until", "only those retained up to `TIME`"),
		}, more...)
	}
	const description = "Name the files by their IDs, or choose them with filters. Without --confirm it only shows what it would do."
	return family("retained", "list, restore and remove the outputs kept from deleted sessions",
		c.verb(&cli.Command{Name: "list", Usage: "list the retained files, oldest first", Flags: filters()}, 0, 0, c.listRetained),
		c.verb(&cli.Command{
			Name: "restore", Usage: "write retained files to their original places, overwriting nothing", ArgsUsage: "[ID...]", Description: description,
			Flags: filters(append(confirmFlags(), textFlag("to", "write them beneath `DIR` instead of their workspace"))...),
		}, 0, anyNumber, func(ctx *cli.Context) error { return c.changeRetained(ctx, "restore") }),
		c.verb(&cli.Command{
			Name: "remove", Usage: "destroy retained files, for good", ArgsUsage: "[ID...]", Description: description, Flags: filters(confirmFlags()...),
		}, 0, anyNumber, func(ctx *cli.Context) error { return c.changeRetained(ctx, "remove") }))
}

// chooseRetained opens the store, and reads the IDs and the filters.
func (c *context) chooseRetained(ctx *cli.Context) (*sessions.Manager, sessions.Chooser, error) {
	c.lenient = true
	// Before the store is open, the filter leaves a session's ID as it was typed. The journal need not have that session.
	f, err := c.filter(ctx)
	if err != nil {
		return nil, nil, err
	}
	m, err := c.manager()
	return m, func(entries []*vault.Entry) (chosen []*vault.Entry, err error) {
		owners := map[string]bool{}
		entries = slices.DeleteFunc(entries, func(e *vault.Entry) bool {
			at := events.TimeOf(e.Time)
			return !strings.HasPrefix(e.Session, f.Session) || f.Workspace != "" && string(e.Workspace) != f.Workspace ||
				f.Since != nil && at < *f.Since || f.Until != nil && at > *f.Until
		})
		for _, e := range entries {
			owners[e.Session] = true
		}
		if owners[f.Session] {
			entries = slices.DeleteFunc(entries, func(e *vault.Entry) bool { return e.Session != f.Session })
		} else if f.Session != "" && len(owners) > 1 {
			return nil, &projections.UnknownError{What: "session", Name: f.Session, Matches: slices.Sorted(maps.Keys(owners))[:2]}
		}
		if ctx.NArg() == 0 {
			return entries, nil
		}
		for _, id := range ctx.Args().Slice() {
			e, err := sessions.FindRetained(entries, strings.TrimSpace(id))
			if err != nil {
				return nil, hinted(err, `"wakebook retained list" gives each file's ID`)
			}
			chosen = append(chosen, e)
		}
		return chosen, nil
	}, err
}

type retainedJSON struct {
	ID        string      `json:"id"`
	Time      events.Time `json:"time"`
	Workspace events.Text `json:"workspace"`
	Path      events.Text `json:"path"`
	Size      int64       `json:"size"`
	SHA256    string      `json:"sha256"`
	Host      string      `json:"host"`
	Session   string      `json:"session"`
	Reason    string      `json:"reason"`
	Original  string      `json:"original"`
}

func (c *context) listRetained(ctx *cli.Context) error {
	m, choose, err := c.chooseRetained(ctx)
	if err != nil {
		return err
	}
	entries, err := m.Retained()
	if err == nil {
		entries, err = choose(entries)
	}
	if c.bar.Clear(); err != nil {
		return err
	}
	var rows [][]ui.Cell
	for _, e := range entries {
		at, original := events.TimeOf(e.Time), sessions.Original(e)
		if c.json {
			c.print(retainedJSON{e.ID, at, events.Text(e.Workspace), events.Text(e.Path), e.Size, e.SHA256, e.Host, e.Session, e.Reason, original})
			continue
		}
		style := map[string]ui.Style{sessions.Present: ui.Dim, sessions.Changed: ui.Yellow, sessions.Missing: ui.Red}[original]
		rows = append(rows, []ui.Cell{
			ui.Cyan.Of(events.Cut(e.ID, 10)), ui.Dim.Of(clock(at)), ui.Plain.Of(shortSession(e.Session)), {Text: ui.Bytes(e.Size), Right: true},
			style.Of(original), ui.Plain.Of(workspace.Abs(string(e.Workspace), string(e.Path))),
		})
	}
	if c.out.Table(rows, "ID", "RETAINED", "SESSION", "SIZE", "ORIGINAL", "PATH"); len(entries) == 0 {
		c.hint("no retained files")
	}
	return nil
}

func (c *context) changeRetained(ctx *cli.Context, action string) error {
	if ctx.NArg() == 0 && !slices.ContainsFunc([]string{"session", "since", "until", "workspace"}, ctx.IsSet) {
		return c.usage("%s needs a file's ID, or a filter such as --session", c.name)
	}
	m, choose, err := c.chooseRetained(ctx)
	if err != nil {
		return err
	}
	if m.Confirm, err = c.confirmed(ctx); err != nil {
		return err
	}
	var results []sessions.FileResult
	switch {
	case action == "remove":
		results, err = m.Remove(choose)
	case ctx.IsSet("to"):
		results, err = m.Restore(choose, workspace.Resolve(ctx.String("to")))
	default:
		results, err = m.Restore(choose, "")
	}
	if c.bar.Clear(); err != nil {
		return err
	}
	var outcomes []sessions.Outcome
	for _, r := range results {
		if outcomes = append(outcomes, r.Outcome); !c.json {
			c.out.Line(outcomeLabel(action, r.Outcome), " ", ui.Bold.Of(string(r.Path)), when(r.To != "" && r.Code == "", " at "+string(r.To)), when(r.Reason != "", ": "+string(r.Reason)))
		}
	}
	if c.json {
		c.print(object{"applied": m.Confirm, "results": results})
	}
	return c.endBatch(outcomes, action == "remove")
}

// reminderRows returns what status says of the retained files, and of sessions that their host is about to delete.
func reminderRows(l *sessions.Library, e *sessions.Expiring, remindDays int) (rows [][]ui.Cell) {
	if l.Files > 0 {
		style, text := ui.Plain, ui.Count(l.Files, "file")+" ("+ui.Bytes(l.Bytes)+") from deleted sessions"
		if l.Due+l.Orphaned > 0 {
			style, text = ui.Yellow, text+when(l.Orphaned > 0, "; "+ui.Number(l.Orphaned)+" no longer in their workspace")+
				when(l.Due > 0, "; "+ui.Number(l.Due)+" kept for over "+ui.Count(remindDays, "day"))+`; see "wakebook retained list"`
		}
		rows = append(rows, []ui.Cell{ui.Dim.Of("Retained"), style.Of(text)})
	}
	if e.Sessions > 0 {
		from := "from " + clock(e.Soonest)
		if e.Soonest < events.Now() {
			from = "at its next clean-up"
		}
		rows = append(rows, []ui.Cell{ui.Dim.Of("Expiring"), ui.Yellow.Of("Claude Code will delete " + ui.Count(e.Sessions, "session") + " " + from +
			`; "wakebook sessions archive --expiring --confirm" keeps a copy`)})
	}
	return rows
}
