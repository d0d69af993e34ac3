package main

import (
	"strings"

	"github.com/urfave/cli/v2"

	"wakebook/cmd/internal/ui"
	"wakebook/commands/points"
	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/replay"
)

func restoreVerb(c *context) *cli.Command {
	cmd := &cli.Command{
		Name: "restore", Usage: "bring the workspace, or some paths, back to a point", ArgsUsage: "POINT|TIME [PATH...]",
		Description: "POINT is an ID, the start of one, a snapshot's label, or \"latest\".\nA TIME, such as 10m, 08:15 or 2026-09-06, means the last point at or before it.\nWithout --confirm it only shows what it would do.",
		Flags:       append(changeFlags(), textFlag("to", "write into the empty or new folder `DIR` instead")),
	}
	return c.verb(cmd, 1, anyNumber, c.restore)
}

func changeFlags() []cli.Flag {
	return []cli.Flag{
		switchFlag("confirm", "change the files"),
		switchFlag("dry-run", "only show what would change, as without --confirm"),
		textFlag("plan", "refuse unless the changes are those of the preview whose JSON had the plan `DIGEST`"),
		listFlag("exclude", "leave `PATH` as it is"),
		switchFlag("any-branch", "go on even on another branch, or during a merge or rebase"),
	}
}

func (c *context) restore(ctx *cli.Context) (err error) {
	r := points.Restore{AnyBranch: ctx.Bool("any-branch"), Agreed: ctx.String("plan")}
	if r.Confirm, err = c.confirmed(ctx); err != nil {
		return err
	}
	c.lenient = true // a slip in the settings must not stand between people and their files
	h, err := c.enter("points")
	if err != nil {
		return err
	}
	p, err := c.findPoint(h.root, ctx.Args().First())
	if err != nil {
		return err
	}
	if p.Unavailable && ctx.NArg() == 1 && !ctx.IsSet("exclude") {
		return refused(`"wakebook points" shows which are not`, "that point is unavailable: this store came out of a backup, which holds no content of points")
	}
	r.Root, r.Point, r.Expired = p.Workspace, p.Seq, p.Expired
	if r.Through, err = c.views.Settled(&p); err != nil {
		return err
	}
	if r.Paths, err = relativeAll(r.Root, ctx.Args().Tail()); err != nil {
		return err
	}
	if r.Except, err = relativeAll(r.Root, ctx.StringSlice("exclude")); err != nil {
		return err
	}
	if to := ctx.String("to"); to != "" {
		r.To = workspace.Resolve(to)
	}
	done, err := h.Restore(r)
	if c.bar.Clear(); err != nil {
		return err
	}
	if c.json {
		c.print(newRestoreJSON(done, r.Confirm))
	} else {
		c.printRestore(done, r)
	}
	if done.Unsure {
		c.warn("this point examined only some paths, and no point has seen the whole workspace since; the others are as an earlier point knew them")
	}
	if r.Confirm && len(done.Left) > 0 {
		return exitCode(exitRefused)
	}
	return nil
}

type changeJSON struct {
	Path   events.Text   `json:"path"`
	Action replay.Action `json:"action"`
	Kind   events.Kind   `json:"kind"`
}

func kindOf(change replay.Change) events.Kind {
	if change.To != nil {
		return change.To.Kind
	}
	return change.From.Kind
}

func changesJSON(changes []replay.Change) []changeJSON {
	out := make([]changeJSON, len(changes))
	for i, change := range changes {
		out[i] = changeJSON{events.Text(change.Path), change.Action, kindOf(change)}
	}
	return out
}

type restoreJSON struct {
	Point     events.ID     `json:"point"`
	Workspace events.Text   `json:"workspace"`
	Applied   bool          `json:"applied"`
	Plan      string        `json:"plan"`
	Changes   []changeJSON  `json:"changes"`
	Left      []replay.Left `json:"left"`
	Skipped   []replay.Left `json:"skipped"`
	UndoPoint *events.ID    `json:"undoPoint"`
}

func newRestoreJSON(done *points.Restored, applied bool) restoreJSON {
	out := restoreJSON{done.Point.ID, events.Text(done.Point.Workspace), applied, done.Digest(), changesJSON(done.Changes), list(done.Left), list(done.Skipped), nil}
	if !done.Undo.IsZero() {
		out.UndoPoint = &done.Undo
	}
	return out
}

// printChanges lists a plan. In a long one, a folder that is made or removed stands for what it holds.
func (c *context) printChanges(changes []replay.Change) {
	styles := map[replay.Action]ui.Style{replay.Create: ui.Green, replay.Replace: ui.Yellow, merge: ui.Yellow, replay.Delete: ui.Red, replay.Adjust: ui.Dim}
	for i := 0; i < len(changes); i++ {
		change, inside := changes[i], 0
		path := change.Path + when(kindOf(change) == events.Dir, "/")
		if len(changes) > defaultLimit && kindOf(change) == events.Dir && (change.Action == replay.Create || change.Action == replay.Delete) {
			for ; i+1 < len(changes) && strings.HasPrefix(changes[i+1].Path, path); i++ {
				inside++
			}
		}
		note := when(inside > 0, "with "+ui.Count(inside, "path")+" inside") + when(change.Action == replay.Adjust, "mode or time")
		c.out.Row([]int{9}, styles[change.Action].Of("  "+string(change.Action)), ui.Plain.Of(path), ui.Dim.Of(note))
	}
}

func (c *context) printRestore(done *points.Restored, r points.Restore) {
	c.out.Line(either(r.Confirm, "Restored ", "Would restore "), ui.Bold.Of(r.Root), " to point ", ui.Green.Of(shortID(done.Point.ID)), " of ", clock(done.Point.Time),
		when(r.To != "", ", in "+r.To), ": ", ui.Count(len(done.Changes), "change"), ".")
	c.printChanges(done.Changes)
	c.printLeft(ui.Dim, "left out", done.Skipped)
	c.printLeft(ui.Red, "NOT restored", done.Left)
	c.hintAfter(len(done.Changes), r.Confirm, done.Undo)
}

// hintAfter says how to go on from a preview, or back from a change.
func (c *context) hintAfter(changes int, confirmed bool, undo events.ID) {
	switch {
	case changes == 0:
	case !confirmed:
		c.hint("nothing was changed; add --confirm to do it")
	case !undo.IsZero():
		c.hint(`point %s holds the files as they were before this; "wakebook restore %[1]s" can take it back`, shortID(undo))
	}
}
