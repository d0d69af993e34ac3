package main

import (
	"errors"
	"slices"

	"github.com/urfave/cli/v2"

	"wakebook/commands/hygiene"
	"wakebook/commands/setup"
	"wakebook/commands/store"
	"wakebook/events"
)

func hygieneVerb(c *context) *cli.Command {
	// Most of the verbs take the workspace as an optional argument.
	verb := func(name, usage string, action func(*cli.Context, *hygiene.Janitor) error, flags ...cli.Flag) *cli.Command {
		return c.verb(&cli.Command{Name: name, Usage: usage, ArgsUsage: "[DIR]", Flags: flags}, 0, 1, func(ctx *cli.Context) error {
			if ctx.NArg() > 0 {
				if ctx.Args().First() == "" || c.workspaceFlag != "" && !setup.SameFile(c.workspaceFlag, ctx.Args().First()) {
					return c.usage("name one workspace, as DIR or with --workspace")
				}
				c.workspaceFlag = ctx.Args().First()
			}
			c.lenient = name == "restore" // a slip in the settings must not stand between people and their files
			return c.withJanitor(func(j *hygiene.Janitor) error { return action(ctx, j) })
		})
	}
	confirm, dryRun := switchFlag("confirm", "change the files"), switchFlag("dry-run", "only show what would change")
	explain := &cli.Command{Name: "explain", Usage: "say why a path is protected, ordinary or a candidate", ArgsUsage: "PATH"}
	return family("hygiene", "find what agents left behind, and clear it away reversibly",
		verb("scan", "assess the files and write the catalog; no source file is changed", c.hygieneScan),
		c.verb(explain, 1, 1, func(ctx *cli.Context) error {
			return c.withJanitor(func(j *hygiene.Janitor) error { return c.hygieneExplain(j, ctx.Args().First()) })
		}),
		verb("plan", "choose the files to act on, and get a token for doing so", c.hygienePlan,
			listFlag("actions", "take the files recommended for `ACTIONS`: retain, archive, delete, review (default: archive,delete)"),
			switchFlag("include-retain", "take the retained files too, for --organize"),
			textFlag("decisions", "override recommendations with a `JSON` object of actions by path")),
		verb("apply", "check each file of a plan again, and act on it", c.hygieneApply,
			textFlag("plan", "the plan's `ID`"), textFlag("token", "the plan's complete `TOKEN`"), confirm, dryRun,
			switchFlag("organize", "also give the plan's retain and review files their suggested names and places")),
		verb("restore", "put back what a run took away or moved", c.hygieneRestore, textFlag("run", "the run's `ID`"), confirm, dryRun),
		verb("purge", "destroy the files that runs put in the quarantine, for good", c.hygienePurge, hygienePurgeFlags()...),
		verb("catalog", "list the catalog's entries, and write its folder again from the journal", c.hygieneCatalog, atFlag(),
			switchFlag("dry-run", "only list the entries")),
		verb("prune", "remove the catalog's stale entries", c.hygienePrune, dryRun, switchFlag("confirm", "not needed: no source file is changed")),
		verb("report", "sum up the latest scan, in Markdown or JSON", c.hygieneReport, atFlag()),
		verb("status", "show the latest scan and run, and the disk accounting", c.hygieneStatus, atFlag()),
		verb("maintain", "run one cycle of idle maintenance, as the end of an agent's turn does", c.hygieneMaintain,
			switchFlag("idle", "first wait for idleSeconds, and give up if an agent is at work")),
	)
}

func (c *context) janitor(h *here) *hygiene.Janitor {
	return &hygiene.Janitor{Keeper: h.Keeper, Views: c.views, Root: h.root, Settings: h.settings}
}

// withJanitor runs a hygiene verb in the current workspace, and gives its refusals their codes.
func (c *context) withJanitor(action func(*hygiene.Janitor) error) error {
	h, err := c.enter("hygiene")
	if err == nil {
		err = action(c.janitor(h))
	}
	if refusal, ok := errors.AsType[*hygiene.Error](err); ok {
		f := &failure{exit: exitRefused, code: refusal.Code, message: err.Error()}
		if f.code == hygiene.NotFound {
			f.exit = exitFailed
		}
		return f
	}
	return err
}

// hygieneShow prints a result as JSON or for a person, unless there is an error.
func hygieneShow[T any](c *context, result T, err error, human func(T)) error {
	switch c.bar.Clear(); {
	case err != nil:
	case c.json:
		c.print(result)
	default:
		human(result)
	}
	return err
}

func (c *context) hygieneScan(_ *cli.Context, j *hygiene.Janitor) error {
	scan, err := j.Scan()
	return hygieneShow(c, scan, err, c.printHygieneScan)
}

func (c *context) hygieneExplain(j *hygiene.Janitor, path string) error {
	if path == "" {
		return c.usage("a path is empty")
	}
	rel, err := relative(j.Root, path)
	if err != nil {
		return &hygiene.Error{Code: hygiene.PathEscape, Message: err.Error()}
	}
	entry, err := j.Explain(rel)
	return hygieneShow(c, entry, err, c.printHygieneEntry)
}

func (c *context) hygienePlan(ctx *cli.Context, j *hygiene.Janitor) (err error) {
	sel := hygiene.Selection{Actions: words(ctx, "actions")}
	for _, action := range sel.Actions {
		if _, err := c.oneOf("actions", action, hygiene.Actions[:]...); err != nil {
			return err
		}
	}
	if !ctx.IsSet("actions") {
		sel.Actions = []string{events.ActionArchive, events.ActionDelete}
	}
	if ctx.Bool("include-retain") {
		sel.Actions = append(sel.Actions, events.ActionRetain)
	}
	if ctx.IsSet("decisions") {
		if sel.Decisions, err = hygiene.ParseDecisions(ctx.String("decisions")); err != nil {
			return err
		}
	}
	plan, err := j.Plan(sel)
	return hygieneShow(c, plan, err, c.printHygienePlan)
}

// hygieneConfirmed tells a real run from a dry one. One of the two must be asked for, with all the named flags.
func (c *context) hygieneConfirmed(ctx *cli.Context, flags ...string) (bool, error) {
	if !ctx.Bool("confirm") && !ctx.Bool("dry-run") {
		return false, &hygiene.Error{Code: hygiene.ConfirmationRequired, Message: "nothing was changed: add --confirm, or --dry-run to see what would be"}
	}
	if i := slices.IndexFunc(flags, func(flag string) bool { return !ctx.IsSet(flag) }); i >= 0 {
		return false, &hygiene.Error{Code: hygiene.ConfirmationRequired, Message: "nothing was changed: " + c.name + " needs --" + flags[i]}
	}
	return c.confirmed(ctx)
}

func (c *context) hygieneApply(ctx *cli.Context, j *hygiene.Janitor) error {
	confirm, err := c.hygieneConfirmed(ctx, "plan", "token")
	if err != nil {
		return err
	}
	defer store.HoldOffForget(c.journal)() // or it could miss a copy that is on its way to the quarantine
	return c.hygieneRan(j.Apply(hygiene.Apply{Plan: ctx.String("plan"), Token: ctx.String("token"), Confirm: confirm, Organize: ctx.Bool("organize")}))
}

func (c *context) hygieneRestore(ctx *cli.Context, j *hygiene.Janitor) error {
	confirm, err := c.hygieneConfirmed(ctx, "run")
	if err != nil {
		return err
	}
	return c.hygieneRan(j.Restore(ctx.String("run"), confirm))
}

func (c *context) hygieneRan(run *hygiene.Run, err error) error {
	if err = hygieneShow(c, run, err, c.printHygieneRun); err == nil && run.Failed > 0 {
		return exitCode(exitRefused)
	}
	return err
}

type hygieneEntries struct {
	Entries []hygiene.Entry `json:"entries"`
}

func (c *context) hygieneCatalog(ctx *cli.Context, j *hygiene.Janitor) error {
	past, err := c.rewind(ctx)
	if err != nil {
		return err
	}
	entries, err := j.Catalog(!past && !ctx.Bool("dry-run"))
	return hygieneShow(c, hygieneEntries{entries}, err, func(hygieneEntries) {
		if c.printHygieneEntries(entries, len(entries)); len(entries) == 0 {
			c.out.Line("The catalog has no entries.")
		}
	})
}

func (c *context) hygienePrune(ctx *cli.Context, j *hygiene.Janitor) error {
	preview := ctx.Bool("dry-run")
	entries, err := j.Prune(preview)
	result := struct {
		Pruned int  `json:"pruned"`
		DryRun bool `json:"dryRun"`
		hygieneEntries
	}{len(entries), preview, hygieneEntries{entries}}
	return hygieneShow[any](c, result, err, func(any) { c.printHygienePruned(entries, preview) })
}

func (c *context) hygieneReport(ctx *cli.Context, j *hygiene.Janitor) error {
	if _, err := c.rewind(ctx); err != nil {
		return err
	}
	report, err := j.Report()
	return hygieneShow(c, report, err, c.printHygieneReport)
}

func (c *context) hygieneStatus(ctx *cli.Context, j *hygiene.Janitor) error {
	if _, err := c.rewind(ctx); err != nil {
		return err
	}
	status, err := j.Status()
	return hygieneShow(c, status, err, func(s *hygiene.Status) { c.out.Line(hygieneSummary(s)) })
}

func (c *context) hygieneMaintain(ctx *cli.Context, j *hygiene.Janitor) (err error) {
	if ctx.Bool("idle") {
		if idle, err := j.AwaitIdle(); !idle {
			return err
		}
		// The person may have changed their mind during the wait.
		if j.Settings, err = c.settings("hygiene", j.Root); err != nil {
			return err
		}
	}
	defer store.HoldOffForget(c.journal)()
	run, err := j.Maintain()
	if run == nil {
		run = &hygiene.Run{Results: []hygiene.Result{}}
	}
	return c.hygieneRan(run, err)
}

// hygieneDetach starts a process that outlives the hook and runs idle maintenance in root.
func hygieneDetach(root, config string) error {
	return background(config, "hygiene", "maintain", "--idle", "--workspace", root)
}

// hygieneRewrite writes the current workspace's catalog again, if it has one.
func (c *context) hygieneRewrite() {
	c.lenient = true
	h, err := c.enter("hygiene")
	if err == nil {
		_, err = c.janitor(h).Catalog(true)
	}
	if err != nil {
		c.warn("the hygiene catalog was not written: " + err.Error())
	}
}
