package main

import (
	"errors"
	"os"
	"slices"

	"github.com/urfave/cli/v2"

	"wakebook/cmd/internal/ui"
	"wakebook/commands/guard"
	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/projections"
)

func guardVerb(c *context) *cli.Command {
	return family("guard", "try the guard, list its rules, and answer it",
		checkVerb(c), pendingVerb(c),
		c.verb(&cli.Command{Name: "rules", Usage: "list the rules"}, 0, 0, c.guardRules),
		c.verb(&cli.Command{Name: "approve", Usage: "allow, once, the exact call that the guard asked about", ArgsUsage: "ID"}, 1, 1, c.approve),
		c.verb(&cli.Command{
			Name: "grant", Usage: "let this workspace's agents write in another folder too", ArgsUsage: "DIR",
			Flags: []cli.Flag{switchFlag("revoke", "take the grant away")},
		}, 1, 1, c.grant),
		replayVerb(c),
	)
}

func levelCell(level guard.Level) ui.Cell {
	return [...]ui.Style{guard.Pass: ui.Green, guard.Ask: ui.Yellow, guard.Block: ui.Red}[level].Of(level.String())
}

func (c *context) guardRules(*cli.Context) error {
	if c.json {
		c.print(map[string][]guard.Rule{"rules": guard.Rules()})
		return nil
	}
	var rows [][]ui.Cell
	for _, rule := range guard.Rules() {
		rows = append(rows, []ui.Cell{ui.Plain.Of(rule.ID), levelCell(rule.Level), levelCell(rule.Strict), ui.Plain.Of(rule.Summary)})
	}
	c.out.Table(rows, "RULE", "DEFAULT", "STRICT", "THE CALL")
	return nil
}

func asRefusal(err error) error {
	if errors.Is(err, guard.ErrRefused) {
		return refused("", "%v", err)
	}
	return err
}

func (c *context) approve(ctx *cli.Context) error {
	if err := c.open(); err != nil {
		return err
	}
	verdict, err := c.views.Event("verdict", ctx.Args().First(), &projections.LogQuery{Types: []string{string(events.TypeCallJudged)}})
	if err != nil {
		return err
	}
	call, err := guard.Approve(c.journal, verdict)
	switch {
	case err != nil:
		return asRefusal(err)
	case c.json:
		c.print(map[string]any{"approved": verdict.ID, "workspace": events.Text(verdict.Workspace), "preview": events.Text(call.Preview)})
	default:
		c.out.Line("Approved once, within a day, in ", verdict.Workspace, ": ", ui.Bold.Of(callText(&call)))
	}
	return nil
}

func (c *context) grant(ctx *cli.Context) error {
	h, err := c.enter("guard")
	if err != nil {
		return err
	}
	if ctx.Args().First() == "" {
		return c.usage("the folder's name is empty")
	}
	dir, revoke := workspace.Resolve(ctx.Args().First()), ctx.Bool("revoke")
	if info, err := os.Stat(dir); err == nil && !info.IsDir() && !revoke {
		return c.usage("%s is a file; grant the folder that holds it", dir)
	}
	if revoke && !slices.Contains(h.Live.Workspace(h.root).Grants, dir) {
		return &failure{exit: exitFailed, code: "NOT_FOUND", message: dir + " was not granted to " + h.root}
	}
	switch err := guard.Grant(c.journal, h.root, dir, revoke); {
	case err != nil:
		return asRefusal(err)
	case c.json:
		c.print(map[string]any{"workspace": events.Text(h.root), "root": events.Text(dir), "granted": !revoke})
	default:
		c.out.Line("Agents in ", h.root, " may ", when(revoke, "no longer "), "write in ", ui.Bold.Of(dir), ".")
		if _, err := os.Stat(dir); err != nil && !revoke {
			c.hint("that folder is not there yet; if it is a slip, add --revoke")
		}
	}
	return nil
}
