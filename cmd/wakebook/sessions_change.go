package main

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"wakebook/cmd/internal/ui"
	"wakebook/commands/policy"
	"wakebook/commands/sessions"
	"wakebook/commands/workspace"
	"wakebook/events"
)

var reviewers = []string{policy.ReviewOffline, policy.ReviewEndpoint, policy.ReviewDSH, sessions.NoReview}

func confirmFlags() []cli.Flag {
	return []cli.Flag{switchFlag("confirm", "do it"), switchFlag("dry-run", "only show what would happen, as without --confirm")}
}

func (c *context) sessionAction(action, usage string, flags ...cli.Flag) *cli.Command {
	cmd := &cli.Command{
		Name: action, Usage: usage, ArgsUsage: "[ID...]",
		Description: "Name the sessions, or choose them with filters. Without --confirm it only shows what it would do.",
		Flags:       slices.Concat(sessionFilterFlags(), flags, confirmFlags()),
	}
	return c.verb(cmd, 0, anyNumber, func(ctx *cli.Context) error { return c.changeSessions(ctx, action) })
}

func (c *context) changeSessions(ctx *cli.Context, action string) error {
	c.lenient = action == sessions.Recover || action == sessions.Unarchive // a slip in the settings must not stand between people and their sessions
	m, err := c.manager()
	if err != nil {
		return err
	}
	if m.Confirm, err = c.confirmed(ctx); err != nil {
		return err
	}
	choose, err := c.chooseSessions(ctx, action)
	if err != nil {
		return err
	}
	if ctx.IsSet("review") {
		if m.Settings.Review, err = c.oneOf("review", ctx.String("review"), reviewers...); err != nil {
			return err
		}
	}
	for _, path := range ctx.StringSlice("keep") {
		if m.Keep = append(m.Keep, workspace.ResolveParent(path)); ctx.NArg() != 1 {
			return c.usage("--keep goes with one session's ID")
		}
	}
	results, err := m.Do(action, choose)
	if c.bar.Clear(); err != nil {
		return err
	}
	var outcomes []sessions.Outcome
	for _, r := range results {
		if outcomes = append(outcomes, r.Outcome); !c.json {
			c.printSessionResult(action, &r)
		}
	}
	if c.json {
		c.print(object{"applied": m.Confirm, "results": results})
	} else if action == sessions.Delete && slices.ContainsFunc(outcomes, func(o sessions.Outcome) bool { return o.Status == sessions.Done }) {
		c.hint(`"wakebook sessions recover" undoes it, and "wakebook retained list" shows what was kept`)
	}
	return c.endBatch(outcomes, action == sessions.Purge)
}

// chooseSessions reads the IDs or the filters. It takes care that a verb with neither acts on nothing.
func (c *context) chooseSessions(ctx *cli.Context, action string) (func(*sessions.Catalog) ([]*sessions.Session, error), error) {
	usual := map[string][]string{
		sessions.Archive: {sessions.Active, sessions.Archived}, sessions.Unarchive: {sessions.Archived}, sessions.Delete: {sessions.Active, sessions.Archived},
		sessions.Recover: {sessions.Deleted}, sessions.Purge: {sessions.Deleted},
	}
	q, err := c.sessionQuery(ctx, usual[action]...)
	filtered := slices.ContainsFunc([]string{"since", "until", "state", "archived"}, ctx.IsSet) || q.Expiring
	switch {
	case err != nil:
		return nil, err
	case ctx.NArg() > 0 && filtered:
		return nil, c.usage("name sessions or choose them with filters, not both")
	case ctx.NArg() == 0 && !filtered && q.Host == "" && q.Workspace == "":
		return nil, c.usage("%s needs a session's ID, or a filter such as --workspace or --until", c.name)
	}
	return func(catalog *sessions.Catalog) (chosen []*sessions.Session, err error) {
		c.bar.Clear()
		c.warnOfUnread(catalog) // such a log may be a subagent's, which would be left behind
		if ctx.NArg() == 0 {
			return catalog.Select(q), nil
		}
		for _, id := range ctx.Args().Slice() {
			s, err := findSession(catalog, q.Host, id)
			if err != nil {
				return nil, err
			} else if q.Workspace != "" && s.Workspace != q.Workspace {
				return nil, refused("leave out --workspace", "the session %s belongs to %s, not to %s", s.ID, s.Workspace, q.Workspace)
			}
			chosen = append(chosen, s)
		}
		return chosen, nil
	}, nil
}

// endBatch gives the last word on a batch, and its exit code.
func (c *context) endBatch(outcomes []sessions.Outcome, forGood bool) error {
	var end error
	planned := false
	for _, o := range outcomes {
		if planned = planned || o.Status == sessions.Planned; o.Code == sessions.CodeDamaged {
			end = exitCode(exitDamage)
		} else if o.Code != "" && end == nil {
			end = exitCode(exitRefused)
		}
	}
	if len(outcomes) == 0 {
		c.hint("nothing matches")
	} else if planned {
		c.hint("nothing was changed; add --confirm to do it%s", when(forGood, ", which cannot be undone"))
	}
	return end
}

// outcomeLabel says how an action ended. The action's name is a regular verb.
func outcomeLabel(action string, o sessions.Outcome) ui.Cell {
	past := strings.TrimSuffix(action, "e") + "ed"
	switch o.Status {
	case sessions.Planned:
		return ui.Plain.Of("Would " + action)
	case sessions.Done:
		return ui.Green.Of(strings.ToUpper(past[:1]) + past[1:])
	case sessions.Unchanged:
		return ui.Dim.Of("Nothing to " + action + " for")
	}
	return ui.Red.Of("Cannot " + action)
}

func (c *context) printSessionResult(action string, r *sessions.Result) {
	size := when(r.Files > 0 && r.Status != sessions.Unchanged, ": "+ui.Count(r.Files, "file")+", "+ui.Bytes(r.Bytes))
	if r.Code != "" {
		size = ": " + string(r.Reason)
	}
	c.out.Line(outcomeLabel(action, r.Outcome), " ", ui.Bold.Of(string(r.Session)), " (", r.Host, ")", size)
	for _, note := range r.Notes {
		c.out.Line("  ", ui.Yellow.Of(string(note)))
	}
	if r.Code != "" || r.Review == nil {
		return
	}
	if r.Review.To != "" && r.Status == sessions.Planned {
		c.out.Line("  ", ui.Yellow.Of("The names of "+ui.Count(r.Review.Sent, "file")+", with redacted excerpts, would be sent to "+r.Review.To+"."), " --json shows the excerpts.")
	}
	var rows [][]ui.Cell
	for _, o := range r.Outputs[:min(len(r.Outputs), 4*defaultLimit)] {
		fate := ui.Yellow.Of("send")
		if o.Keep != nil && *o.Keep {
			fate = ui.Green.Of("retain")
		} else if o.Keep != nil {
			fate = ui.Dim.Of("leave")
		}
		rows = append(rows, []ui.Cell{{}, fate, ui.Plain.Of(string(o.Path)), {Text: ui.Bytes(o.Size), Right: true}, ui.Dim.Of(string(o.Reason))})
	}
	c.out.Table(rows)
	if more := len(r.Outputs) - len(rows); more > 0 {
		c.out.Line("  and ", ui.Count(more, "more output"), "; --json lists all")
	}
}

// describeCustody is describe for the events about what was done to a session.
func describeCustody(e *events.Event) string {
	var what events.Custody
	_ = events.Unmarshal(e.Data, &what) // one that cannot be read is shown by its type alone
	return phrase(what.Action, what.Path, when(what.Files > 0, ui.Count(what.Files, "file")), when(what.To != "", "to "+what.To), what.Code,
		when(what.Recovered, "after an interruption"))
}
