package main

import (
	"cmp"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/projections"
)

func receiptsVerb(c *context) *cli.Command {
	cmd := &cli.Command{
		Name: "receipts", Usage: "list the instruction files that entered sessions, or compare two sessions", ArgsUsage: "[diff SESSION SESSION]",
		Flags: append(append(filterFlags(), teamFlags()...),
			textFlag("file", "only the sessions that loaded `PATH`"),
			switchFlag("in-force", "only the latest receipt of each file that a session still has"),
			atFlag(), limitFlag()),
	}
	return c.verb(cmd, 0, 3, func(ctx *cli.Context) error {
		if err := c.open(); err != nil {
			return err
		}
		past, err := c.receiptsAsOf(ctx)
		switch {
		case err != nil:
			return err
		case ctx.NArg() == 0 && onTeam(ctx):
			return c.teamReceipts(ctx, past)
		case ctx.NArg() == 0:
			return c.listReceipts(ctx, past)
		case ctx.Args().First() != "diff":
			return c.usage("unexpected argument %q; name a session with --session, or a file with --file", ctx.Args().First())
		case ctx.NArg() != 3:
			return c.usage("receipts diff needs two sessions")
		}
		for _, flag := range []string{"session", "host", "since", "until", "file", "limit"} {
			if ctx.IsSet(flag) {
				return c.usage("receipts diff takes no --%s", flag)
			}
		}
		return c.diffReceipts(ctx, ctx.Args().Get(1), ctx.Args().Get(2), past)
	})
}

// A trailCut leaves of a trail what --at asks for.
type trailCut func(projections.Trail) projections.Trail

// receiptsAsOf reads atFlag. A receipt never changes, so nothing is replayed, and an imported one counts from its own time.
func (c *context) receiptsAsOf(ctx *cli.Context) (trailCut, error) {
	if !ctx.IsSet("at") {
		return func(t projections.Trail) projections.Trail { return t }, nil
	}
	if seq, err := strconv.ParseUint(strings.TrimSpace(ctx.String("at")), 10, 64); err == nil && seq <= c.journal.Reader().Acknowledged() && !onTeam(ctx) {
		return func(t projections.Trail) projections.Trail {
			return slices.DeleteFunc(t, func(r projections.Receipt) bool { return r.Seq > seq })
		}, nil
	}
	at, err := c.timeFlag(ctx, "at", true)
	return func(t projections.Trail) projections.Trail { return t.Until(*at) }, err
}

// findAgent returns the session, or else the subagent, whose ID begins with name.
func (c *context) findAgent(views *projections.Store, name string) (session, subagent string, err error) {
	if name == "" {
		return "", "", c.usage("a session's ID is empty")
	}
	found, err := views.Session(name)
	if notFound(err) {
		session, subagent, err = views.Subagent(name)
		if notFound(err) {
			err = &failure{exitFailed, "NOT_FOUND", err.Error(), `"wakebook import sessions" adds the sessions that no hook saw`}
		}
		return session, subagent, err
	}
	return found.ID, "", err
}

// receiptsOfFile looks for a path on this machine. A name that is no file here may be one as a host spells it.
func (c *context) receiptsOfFile(views *projections.Store, path string) (projections.Trail, error) {
	place := path
	if c.workspaceFlag != "" {
		root := workspace.Resolve(c.workspaceFlag)
		if rel, err := relative(root, path); err == nil {
			place = workspace.Abs(root, rel)
		}
	}
	trail, err := views.ReceiptsOfFile(workspace.Resolve(place), workspace.ResolveParent(place))
	if _, missing := os.Lstat(place); err == nil && len(trail) == 0 && missing != nil {
		return views.ReceiptsOfFile(path)
	}
	return trail, err
}

func (c *context) listReceipts(ctx *cli.Context, past trailCut) (err error) {
	var session, subagent string
	if ctx.IsSet("session") {
		if session, subagent, err = c.findAgent(c.views, ctx.String("session")); err != nil {
			return err
		}
		_ = ctx.Set("session", "") // it is a text flag; the filter need not look again
	}
	filter, err := c.filter(ctx)
	if err != nil {
		return err
	}
	filter.Session = session
	trail, shown, err := c.chooseReceipts(ctx, c.views, filter, subagent, past)
	if err != nil {
		return err
	}
	return c.showReceipts(ctx, trail, shown, session, subagent)
}

// chooseReceipts returns one journal's trail, and the receipts in it that the flags ask for.
func (c *context) chooseReceipts(ctx *cli.Context, views *projections.Store, filter projections.Filter, subagent string, past trailCut) (trail projections.Trail, shown []projections.Receipt, err error) {
	if ctx.IsSet("file") {
		if trail, err = c.receiptsOfFile(views, ctx.String("file")); err == nil && ctx.Bool("in-force") {
			trail, err = views.WithCompactions(trail)
		}
	} else {
		trail, err = views.Receipts(filter.Session)
	}
	if c.bar.Clear(); err != nil {
		return nil, nil, err
	}
	trail = past(trail)
	shown = trail.Loads()
	if ctx.Bool("in-force") {
		shown = receiptsInForce(trail)
	}
	query := projections.LogQuery{Filter: filter}
	return trail, slices.DeleteFunc(shown, func(r projections.Receipt) bool {
		return subagent != "" && r.Subagent != subagent ||
			!query.Takes(&events.Event{Time: r.Time, Origin: events.Origin{Workspace: r.Workspace, Host: r.Host, Session: r.Session}})
	}), nil
}

func (c *context) showReceipts(ctx *cli.Context, trail projections.Trail, shown []projections.Receipt, session, subagent string) error {
	limit, err := c.limit(ctx)
	if err != nil {
		return err
	}
	cut := limit > 0 && len(shown) > limit
	if cut {
		shown = shown[len(shown)-limit:]
	}
	if c.json {
		for i := range shown {
			c.print(newReceiptJSON(&shown[i]))
		}
		return nil
	}
	if c.printReceipts(shown, session == ""); session != "" && !ctx.IsSet("file") {
		c.printReceiptGaps(trail, subagent)
	}
	c.hintLimit(ctx, cut)
	return nil
}

// receiptsInForce returns what each agent of each session still had at the trail's end.
func receiptsInForce(trail projections.Trail) (files []projections.Receipt) {
	agents := map[[2]string]projections.Trail{}
	for _, r := range trail {
		agent := [2]string{r.Session, r.Subagent}
		agents[agent] = append(agents[agent], r)
	}
	for agent, own := range agents {
		files = append(files, own.InForce(agent[1])...)
	}
	slices.SortFunc(files, func(a, b projections.Receipt) int {
		return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.Seq, b.Seq))
	})
	return files
}

func (c *context) diffReceipts(ctx *cli.Context, nameA, nameB string, past trailCut) error {
	var sides [2]receiptSideJSON
	var files [2][]projections.Receipt
	for i, name := range [...]string{nameA, nameB} {
		views, err := c.viewsOfAgent(ctx, name)
		if err != nil {
			return err
		}
		session, subagent, err := c.findAgent(views, name)
		if err != nil {
			return err
		}
		trail, err := views.Receipts(session)
		if err != nil {
			return err
		}
		files[i] = past(trail).InForce(subagent)
		sides[i] = receiptSideJSON{events.Text(session), events.Text(subagent), files[i] != nil}
	}
	c.bar.Clear()
	c.printReceiptDiff(sides, projections.DiffReceipts(files[0], files[1]))
	return nil
}

// addReceipts gives each change that a call made the instructions that its agent then had.
func (c *context) addReceipts(changes []whyJSON) error {
	var sessions []string
	for _, change := range changes {
		sessions = append(sessions, string(change.Session))
	}
	trails, err := c.views.ReceiptsOfSessions(sessions)
	if err != nil {
		return err
	}
	for i, change := range changes {
		if change.Session == "" {
			continue
		}
		trail := trails[string(change.Session)]
		if files := trail.Until(change.Time).InForce(string(change.Subagent)); files != nil {
			changes[i].Receipts = make([]receiptJSON, len(files))
			for n := range files {
				changes[i].Receipts[n] = newReceiptJSON(&files[n])
			}
		}
	}
	return nil
}
