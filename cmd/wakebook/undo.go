package main

import (
	"strings"

	"github.com/urfave/cli/v2"

	"wakebook/cmd/internal/ui"
	"wakebook/commands/points"
	"wakebook/events"
	"wakebook/projections"
	"wakebook/replay"
)

func workFlags() []cli.Flag {
	return []cli.Flag{
		textFlag("session", "all that the session `ID` and its subagents did"),
		textFlag("call", "what the call `ID` did"),
		&cli.IntFlag{Name: "turns", Usage: "the last `N` turns that changed something, of --session or else of the latest session", DefaultText: "1"},
		switchFlag("include-ambiguous", "changes that may have been someone else's too"),
	}
}

// workQuery reads workFlags. With none of them it is the last turn.
func (c *context) workQuery(ctx *cli.Context, root string) (projections.WorkQuery, error) {
	q := projections.WorkQuery{Root: root, Call: ctx.String("call"), Turns: ctx.Int("turns")}
	switch {
	case ctx.IsSet("turns") && q.Turns < 1:
		return q, c.usage("--turns takes a number from 1 up")
	case ctx.IsSet("turns") && q.Call != "":
		return q, c.usage("give --turns or --call, but not both")
	case ctx.IsSet("session"):
		session, err := c.views.Session(ctx.String("session"))
		q.Session = session.ID
		return q, err
	case q.Call == "":
		q.Turns = max(q.Turns, 1)
	}
	return q, nil
}

func undoVerb(c *context) *cli.Command {
	cmd := &cli.Command{
		Name: "undo", Usage: "take back an agent's last turn, a call or a session, and keep everyone else's work",
		Description: "Without --confirm it only shows what it would do.",
		Flags:       append(workFlags(), changeFlags()...),
	}
	return c.verb(cmd, 0, 0, func(ctx *cli.Context) (err error) {
		u := points.Undo{IncludeAmbiguous: ctx.Bool("include-ambiguous"), AnyBranch: ctx.Bool("any-branch"), Agreed: ctx.String("plan")}
		if u.Confirm, err = c.confirmed(ctx); err != nil {
			return err
		}
		c.lenient = true
		h, err := c.enter("points")
		if err != nil {
			return err
		}
		if u.WorkQuery, err = c.workQuery(ctx, h.root); err != nil {
			return err
		}
		if u.Except, err = relativeAll(h.root, ctx.StringSlice("exclude")); err != nil {
			return err
		}
		done, err := h.Undo(c.views, u)
		if c.bar.Clear(); err != nil {
			return err
		}
		if c.json {
			c.print(newUndoJSON(done, u))
		} else {
			c.printUndo(done, u)
		}
		if len(done.Left) > 0 {
			return exitCode(exitRefused)
		}
		return nil
	})
}

type undoJSON struct {
	Workspace  events.Text   `json:"workspace"`
	Session    events.Text   `json:"session"`
	Call       events.Text   `json:"call,omitempty"`
	Applied    bool          `json:"applied"`
	Plan       string        `json:"plan"`
	Changes    []changeJSON  `json:"changes"`
	Conflicts  []replay.Left `json:"conflicts"`
	Skipped    []replay.Left `json:"skipped"`
	UndoPoint  *events.ID    `json:"undoPoint"`
	GitCommand events.Text   `json:"gitCommand,omitempty"`
	Elsewhere  []events.Text `json:"otherWorkspaces,omitempty"`
}

func newUndoJSON(done *points.Undone, u points.Undo) undoJSON {
	out := undoJSON{
		Workspace: events.Text(u.Root), Session: events.Text(done.Work.Session), Call: events.Text(done.Work.Call), Applied: !done.Undo.IsZero(),
		Plan: done.Digest(), Changes: changesJSON(showMerges(done)), Conflicts: list(done.Left), Skipped: list(done.Skipped), GitCommand: events.Text(shellLine(done.GitCommand)),
	}
	if out.Applied {
		out.UndoPoint = &done.Undo
	}
	for _, root := range done.Work.Elsewhere {
		out.Elsewhere = append(out.Elsewhere, events.Text(root))
	}
	return out
}

// merge is how a replacement is shown when it keeps someone else's edits.
const merge replay.Action = "merge"

func showMerges(done *points.Undone) []replay.Change {
	for i, change := range done.Changes {
		if done.Merged[change.Path] && change.Action == replay.Replace {
			done.Changes[i].Action = merge
		}
	}
	return done.Changes
}

func shellLine(args []string) string {
	var quoted []string
	for _, arg := range args {
		quoted = append(quoted, ui.Quote(arg))
	}
	return strings.Join(quoted, " ")
}

func (c *context) printUndo(done *points.Undone, u points.Undo) {
	what := "session " + shortSession(done.Work.Session)
	switch {
	case done.Work.Session == "":
		c.out.Line("No agent has changed anything that points hold in ", u.Root, ".")
		return
	case done.Work.Call != "":
		what = "call " + done.Work.Call + " of " + what
	case u.Turns == 1:
		what = "the last turn of " + what
	case u.Turns > 1:
		what = "the last " + ui.Count(u.Turns, "turn") + " of " + what
	}
	verb := "Would undo "
	if len(done.Changes) == 0 {
		verb = "No file to change for "
	} else if u.Confirm {
		verb = "Undid "
	}
	c.out.Line(verb, ui.Bold.Of(what), " in ", u.Root, ": ", ui.Count(len(done.Changes), "change"), when(len(done.Left) > 0, ", "+ui.Count(len(done.Left), "conflict")), ".")
	c.printChanges(showMerges(done))
	c.printLeft(ui.Dim, "left alone", done.Skipped)
	c.printLeft(ui.Red, "CONFLICT", done.Left)
	if done.GitCommand != nil {
		c.out.Line("It also moved HEAD, which undo leaves to git: ", ui.Bold.Of(shellLine(done.GitCommand)))
	}
	if done.MovedOn {
		c.out.Line("It also moved HEAD, from ", done.Work.Before.Head[:12], ". Others have moved it too, so take its commits back with git revert.")
	}
	for _, root := range done.Work.Elsewhere {
		c.hint("the session also changed another workspace; add --workspace %s to undo that", ui.Quote(root))
	}
	if len(done.Changes)+len(done.Left)+len(done.Skipped)+len(done.GitCommand) == 0 && u.Turns > 0 {
		c.hint("that is already undone, or left no trace; --turns %d goes further back", u.Turns+1)
	}
	c.hintAfter(len(done.Changes), u.Confirm, done.Undo)
}
