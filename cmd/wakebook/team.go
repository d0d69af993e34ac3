package main

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"wakebook/cmd/internal/ui"
	"wakebook/commands/policy"
	"wakebook/commands/team"
	"wakebook/events"
)

func teamVerb(c *context) *cli.Command {
	verb := func(cmd *cli.Command, args int, action func(*cli.Context, policy.Team) error) *cli.Command {
		cmd.Flags = append(cmd.Flags, textFlag("server", "the NATS server is `URL`, or any of several with commas between"), textFlag("machine", "this machine is `NAME`"))
		return c.verb(cmd, args, args, func(ctx *cli.Context) error {
			settings, err := c.teamSettings(ctx)
			if err == nil {
				err = action(ctx, settings)
			}
			return teamFailure(err)
		})
	}
	confirm := func(usage string) []cli.Flag {
		return []cli.Flag{switchFlag("confirm", usage), switchFlag("dry-run", "only show it, as without --confirm")}
	}
	return family("team", "share journals through a NATS server, and audit every machine",
		verb(&cli.Command{
			Name: "push", Usage: "send this machine's events and seals, never file contents",
			Flags: []cli.Flag{
				switchFlag("follow", "go on pushing until interrupted"), switchFlag("all", "send everything again"),
				&cli.BoolFlag{Name: "until-input-ends", Hidden: true}, // for serve
			},
		}, 0, c.teamPush),
		verb(&cli.Command{
			Name: "pull", Usage: "mirror every machine here, and check its seals",
			Flags: []cli.Flag{switchFlag("follow", "go on pulling until interrupted"), switchFlag("all", "read the stream again from its start")},
		}, 0, c.teamPull),
		verb(&cli.Command{
			Name: "status", Usage: "show lag, silent machines and forks",
			Flags: []cli.Flag{switchFlag("offline", "do not ask the server"), textFlag("silent-after", "a machine is silent after `AGE` (default: 1d)")},
		}, 0, c.teamStatus),
		verb(&cli.Command{Name: "dismiss", Usage: "mark a machine's problems as seen", ArgsUsage: "MACHINE", Flags: confirm("mark them")}, 1, c.teamDismiss),
		verb(&cli.Command{Name: "drop", Usage: "remove a machine's messages, mirror and pinned key", ArgsUsage: "MACHINE", Flags: confirm("remove them")}, 1, c.teamDrop))
}

func (c *context) teamSettings(ctx *cli.Context) (policy.Team, error) {
	if err := c.open(); err != nil {
		return policy.Team{}, err
	}
	settings, err := c.settings("team", "")
	s := settings.Team
	if ctx.IsSet("server") {
		s.Server = ctx.String("server")
	}
	if err == nil && ctx.IsSet("machine") {
		s.Machine, err = c.machineName(ctx.String("machine"))
	}
	return s, err
}

func (c *context) machineName(typed string) (string, error) {
	name, err := policy.MachineName(typed)
	if err != nil {
		return "", c.usage("%v", err)
	}
	return name, nil
}

func teamFailure(err error) error {
	e, ok := errors.AsType[*team.Error](err)
	if !ok {
		return err
	}
	f := &failure{exitFailed, e.Code, e.Message, e.Hint}
	switch e.Code {
	case team.CodeFork, team.CodeDamaged:
		f.exit = exitDamage
	case team.CodeNameTaken, team.CodeRenamed:
		f.exit = exitRefused
	}
	return f
}

// following shows one step of a verb that goes on after a failure.
func (c *context) following(err error, show func()) {
	if err == nil {
		show()
		_ = c.out.Flush() // finish reports a failed write
		return
	}
	f := classify(teamFailure(err))
	if c.warn(f.message + "; still trying"); f.hint != "" {
		c.hint("%s", f.hint)
	}
}

func (c *context) teamPush(ctx *cli.Context, s policy.Team) error {
	collectLess()
	if ctx.Bool("all") || !ctx.Bool("follow") {
		done, err := team.Push{All: ctx.Bool("all"), Progress: c.bar.Step("pushing")}.Run(ctx.Context, c.journal, s)
		if c.bar.Clear(); err != nil {
			return err
		}
		if c.printPushed(done); !ctx.Bool("follow") && done.Lost > 0 {
			return exitCode(exitDamage)
		}
	}
	if !ctx.Bool("follow") {
		return nil
	}
	alive, stop := untilInterrupted(ctx)
	defer stop()
	if ctx.Bool("until-input-ends") {
		go afterInput(stop)
	}
	return team.Follow(alive, c.journal, s, func(done team.Pushed, err error) { c.following(err, func() { c.printPushed(done) }) })
}

func (c *context) printPushed(done team.Pushed) {
	switch {
	case c.json:
		c.print(done)
	case done.Messages == 0:
		c.out.Line("Nothing to push: the stream has ", ui.Count(done.Through, "event"), " of ", ui.Bold.Of(done.Machine), ".")
	default:
		c.out.Line("Pushed ", ui.Count(done.Events, "event"), " as ", ui.Bold.Of(done.Machine), " (", ui.Bytes(done.Bytes),
			when(done.Resent > 0, "; "+ui.Number(done.Resent)+" sent again"), ").")
	}
	if done.Lost > 0 {
		c.warn(fmt.Sprintf(`%s could not be sent because of damage; "wakebook verify" says where`, ui.Count(done.Lost, "event")))
	}
	if done.Stale > 0 {
		c.hint(`the stream keeps the older copies until a reader's "wakebook team pull" deletes them`)
	}
}

func (c *context) teamPull(ctx *cli.Context, s policy.Team) error {
	collectLess()
	pull := team.Pull{All: ctx.Bool("all")}
	if ctx.Bool("follow") {
		alive, stop := untilInterrupted(ctx)
		defer stop()
		return pull.Follow(alive, c.journal, s, func(done team.Pulled, err error) {
			c.following(err, func() {
				if c.json {
					c.print(done)
				}
				c.printPulled(done)
				for _, found := range done.Found {
					c.printProblem(found.Machine, found.Problem)
				}
			})
		})
	}
	pull.Progress = c.bar.Step("pulling")
	done, err := pull.Run(ctx.Context, c.journal, s)
	if c.bar.Clear(); err != nil {
		return err
	}
	machines, err := team.Machines(c.journal, team.DefaultSilence)
	if err != nil {
		return err
	}
	if c.json {
		c.print(struct {
			team.Pulled
			Machines []team.Machine `json:"machines"`
		}{done, machines})
	}
	c.printPulled(done)
	return c.printProblems(machines)
}

func (c *context) printPulled(done team.Pulled) {
	if !c.json {
		c.out.Line("Pulled ", ui.Bold.Of(ui.Count(done.Events, "event")), when(done.Erased > 0, ", and erased "+ui.Number(done.Erased)+" from the mirrors"), ".")
	}
	if done.Stale > 0 {
		c.warn("the server would not delete messages that newer ones replace, so the stream may still hold erased events")
	}
	if done.Skipped > 0 {
		c.warn(fmt.Sprintf(`skipped %s that this release cannot read; after an upgrade, "wakebook team pull --all" reads them`, ui.Count(done.Skipped, "message")))
	}
}

func (c *context) printProblem(machine string, p team.Problem) {
	if !c.json {
		c.out.Line(ui.Red.Of(p.Kind), " ", ui.Bold.Of(machine), ": ", p.Detail, ui.Dim.Of("  "+clock(events.TimeOf(p.Time))))
	}
}

// printProblems ends a verb with exit code 3 if there are any.
func (c *context) printProblems(machines []team.Machine) error {
	kinds := map[string]bool{}
	for _, m := range machines {
		for _, p := range m.Problems {
			c.printProblem(m.Name, p)
			kinds[p.Kind] = true
		}
	}
	if len(kinds) == 0 {
		return nil
	}
	if kinds[team.Gap] {
		c.hint(`the machine's next push fills a gap; if one stays, run "wakebook team pull --all" here, and then "wakebook team push --all" there`)
	}
	if delete(kinds, team.Gap); len(kinds) > 0 {
		c.hint(`"wakebook team dismiss MACHINE" marks problems as seen, and "wakebook team drop MACHINE" lets it start afresh`)
	}
	return exitCode(exitDamage)
}

func (c *context) teamStatus(ctx *cli.Context, s policy.Team) error {
	silence := team.DefaultSilence
	if ctx.IsSet("silent-after") {
		var ok bool
		if silence, ok = events.ParseAge(ctx.String("silent-after")); !ok {
			return c.usage("--silent-after takes an age such as 90m or 3d, not %q", ctx.String("silent-after"))
		}
	}
	st, err := team.Look(ctx.Context, c.journal, s, silence, !ctx.Bool("offline"))
	if err != nil {
		return err
	}
	if c.json {
		c.print(st)
	} else {
		c.printTeamStatus(st)
	}
	var unanswered *failure
	if st.Unanswered != nil {
		unanswered = classify(teamFailure(st.Unanswered))
		if c.warn(unanswered.message); unanswered.hint != "" {
			c.hint("%s", unanswered.hint)
		}
	}
	err = c.printProblems(st.Machines)
	if err == nil && unanswered != nil && !slices.Contains([]string{team.CodeUnreachable, "FAILED"}, unanswered.code) {
		return exitCode(exitFailed) // being offline is no fault, but wrong credentials are
	}
	return err
}

func (c *context) printTeamStatus(st *team.Status) {
	if !st.Configured {
		c.out.Line("No team server is set, so nothing leaves this machine.")
	} else {
		c.out.Line(ui.Dim.Of("server   "), st.Server)
	}
	if self := st.Self; self.Unpushed != nil {
		c.out.Line(ui.Dim.Of("machine  "), ui.Bold.Of(self.Machine), ": ", ui.Count(self.Events, "event"), ", ", ui.Number(*self.Unpushed), " not pushed")
	}
	pulled := "never"
	if !st.LastPull.IsZero() {
		pulled = clock(events.TimeOf(st.LastPull))
	}
	if st.Unpulled != nil && *st.Unpulled > 0 {
		pulled += "; " + ui.Count(*st.Unpulled, "message") + " waiting"
	}
	if st.Configured || len(st.Machines) > 0 {
		c.out.Line(ui.Dim.Of("pulled   "), pulled)
	}
	var rows [][]ui.Cell
	for _, m := range st.Machines {
		style, heard := ui.Red, "never"
		switch m.State {
		case team.OK:
			style = ui.Green
		case team.Behind, team.Silent:
			style = ui.Yellow
		}
		if !m.LastHeard.IsZero() {
			heard = m.LastHeard.Local().Format(time.DateTime)
		}
		rows = append(rows, []ui.Cell{ui.Bold.Of(m.Name), style.Of(m.State), ui.Figure(int(m.Events)), ui.Figure(int(m.Lag)), ui.Plain.Of(heard), ui.Dim.Of(m.KeyID())})
	}
	c.section(rows, "MACHINE", "STATE", "EVENTS", "LAG", "LAST HEARD", "KEY")
	if len(rows) == 0 && st.Unpulled != nil && *st.Unpulled > 0 {
		c.hint(`on a reader, "wakebook team pull" brings the machines into this list`)
	}
}

// teamTarget reads the arguments of a verb that acts on a machine.
func (c *context) teamTarget(ctx *cli.Context) (machine string, confirm bool, err error) {
	if confirm, err = c.confirmed(ctx); err == nil {
		machine, err = c.machineName(ctx.Args().First())
	}
	return machine, confirm, err
}

func (c *context) teamDismiss(ctx *cli.Context, _ policy.Team) error {
	machine, confirm, err := c.teamTarget(ctx)
	if err != nil {
		return err
	}
	seen, err := team.Dismiss(c.journal, machine, confirm)
	if err != nil {
		return err
	}
	if c.json {
		c.print(object{"machine": machine, "applied": confirm, "problems": list(seen)})
		return nil
	}
	for _, p := range seen {
		c.printProblem(machine, p)
	}
	if c.out.Line(either(confirm, "Dismissed ", "Would dismiss "), ui.Count(len(seen), "problem"), "."); !confirm {
		c.hint("nothing was changed; add --confirm to do it")
	}
	return nil
}

func (c *context) teamDrop(ctx *cli.Context, s policy.Team) error {
	machine, confirm, err := c.teamTarget(ctx)
	if err != nil {
		return err
	}
	done, err := team.Drop(ctx.Context, c.journal, s, machine, confirm)
	if err != nil {
		return err
	}
	if c.json {
		c.print(done)
		return nil
	}
	c.out.Line(either(confirm, "Dropped ", "Would drop "), ui.Bold.Of(machine), ": ",
		ui.Count(done.Messages, "message"), " in the stream, and a mirror of ", ui.Count(done.Events, "event"), ".")
	if !confirm {
		c.hint(`nothing was changed; "wakebook export --machine %s" keeps the evidence, and --confirm drops it for good`, machine)
	}
	return nil
}
