package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"wakebook/cmd/internal/ui"
	"wakebook/commands/setup"
	"wakebook/projections/live"
)

type initHostJSON struct {
	Host    string         `json:"host"`
	Changes []setup.Change `json:"changes"`
	ByHand  []string       `json:"byHand"`
	Error   string         `json:"error,omitempty"`
}

type initJSON struct {
	Program string         `json:"program"`
	Applied bool           `json:"applied"`
	Hosts   []initHostJSON `json:"hosts"`
	Error   *initErrorJSON `json:"error,omitempty"`
}

// initErrorJSON has the form of every verb's failure, and names each host that was not done.
type initErrorJSON struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

func setupHostNames() (names []string) {
	for _, host := range setup.Hosts() {
		names = append(names, host.Name())
	}
	return names
}

func setupHostFlag() cli.Flag {
	return listFlag("host", "only `HOST`: "+strings.Join(setupHostNames(), ", "))
}

// setupHosts returns the hosts that --host names, or all of them.
func (c *context) setupHosts(ctx *cli.Context) ([]setup.Host, error) {
	named := words(ctx, "host")
	for _, name := range named {
		if _, err := c.oneOf("host", name, setupHostNames()...); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(setup.Hosts(), func(h setup.Host) bool { return ctx.IsSet("host") && !slices.Contains(named, h.Name()) }), nil
}

// setupMachine describes this user. It opens the store, if that can be done, to find the workspace.
func (c *context) setupMachine() (m setup.Machine, storeErr, err error) {
	m = setup.Machine{Getenv: os.Getenv, System: os.Getenv("SystemDrive") + string(filepath.Separator)}
	if m.Home, err = os.UserHomeDir(); err != nil {
		return m, nil, fmt.Errorf("find the hosts' settings: %w", err)
	}
	if m.Binary, err = ownPath(); err != nil {
		return m, nil, err
	}
	state := live.New(nil)
	if storeErr = c.open(); storeErr == nil {
		var known *live.State
		if known, storeErr = live.Load(c.journal); storeErr == nil {
			state = known
		}
	}
	m.Workspace, err = c.locate(state)
	return m, storeErr, err
}

// ownPath returns this program's path. It prefers a link on the PATH, which a package manager keeps across upgrades.
func ownPath() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", fmt.Errorf("find this program: %w", err)
	}
	for _, name := range []string{"wakebook", os.Args[0]} {
		if path, err := filepath.Abs(setup.Runnable(name)); err == nil && setup.SameFile(path, self) {
			return path, nil
		}
	}
	return self, nil
}

func initVerb(c *context) *cli.Command {
	cmd := &cli.Command{Name: "init", Usage: "add wakebook's hooks and tools to the installed agent hosts", Flags: []cli.Flag{
		setupHostFlag(), switchFlag("dry-run", "show what would change"), switchFlag("remove", "take out what init added"),
	}}
	return c.verb(cmd, 0, 0, func(ctx *cli.Context) error {
		hosts, err := c.setupHosts(ctx)
		if err != nil {
			return err
		}
		m, _, err := c.setupMachine()
		if err != nil {
			return err
		}
		remove := ctx.Bool("remove")
		if !remove && setup.Temporary(m.Binary) {
			return refused(`run "go install ./cmd/wakebook", and then "wakebook init"`, `this program was built by "go run", and Go will delete it: the hooks would stop without a word`)
		}
		if !ctx.IsSet("host") {
			hosts = slices.DeleteFunc(hosts, func(h setup.Host) bool { return !h.Present(m) })
		}
		if len(hosts) == 0 && !remove {
			return &failure{exitFailed, "NOT_FOUND", "no agent host was found", "name one with --host: " + strings.Join(setupHostNames(), ", ")}
		}
		if c.config != "" {
			c.warn("the hooks do not get --config; set WAKEBOOK_CONFIG in the host's environment instead")
		}
		out := initJSON{Program: m.Binary, Applied: !ctx.Bool("dry-run"), Hosts: []initHostJSON{}}
		var faults []string
		for _, host := range hosts {
			done := c.initHost(m, host, remove, out.Applied)
			if out.Hosts = append(out.Hosts, done); done.Error != "" {
				faults = append(faults, done.Host+": "+done.Error)
			}
		}
		if len(faults) > 0 {
			out.Error = &initErrorJSON{"REFUSED", strings.Join(faults, "\n")}
		}
		if c.json {
			c.print(out)
		} else {
			c.printInit(out)
		}
		switch {
		case out.Error != nil:
			return exitCode(exitRefused)
		case len(out.Hosts) == 0:
			c.hint("no agent host was found, so there is nothing to remove")
		case out.Applied && !remove:
			c.hint(`"wakebook doctor" checks that the hooks fire, and "wakebook import sessions" adds earlier history`)
		}
		return nil
	})
}

func (c *context) initHost(m setup.Machine, host setup.Host, remove, apply bool) initHostJSON {
	out := initHostJSON{Host: host.Name(), Changes: []setup.Change{}, ByHand: []string{}}
	changes, err := setup.Plan(m, host, remove)
	if err != nil {
		out.Error = err.Error() + "; nothing of this host was changed"
		return out
	}
	if apply {
		if err := setup.Apply(changes); err != nil {
			out.Error = err.Error() + "; mend that, and run this again"
			return out
		}
	}
	if out.Changes = changes; !apply {
		return out
	}
	if slices.ContainsFunc(changes, func(change setup.Change) bool { return change.Action != setup.Unchanged }) {
		out.ByHand = append(out.ByHand, host.ByHand(m)...)
		if c.journal == nil {
			c.warn(`the store cannot be opened; "wakebook doctor" says why`)
		} else if err := setup.Record(c.journal, m, host, remove); err != nil {
			c.warn("the change was not recorded: " + err.Error())
		}
	}
	for _, f := range host.Inspect(m).Findings {
		if f.Level == setup.Problem && !remove {
			out.ByHand = append(out.ByHand, strings.ToUpper(f.Fix[:1])+f.Fix[1:]+": "+f.Message+".")
		}
	}
	return out
}

func (c *context) printInit(out initJSON) {
	for _, host := range out.Hosts {
		if host.Error != "" {
			c.tell(ui.Red, "error", host.Host+": "+host.Error)
			continue
		}
		c.out.Line(ui.Bold.Of(host.Host))
		var rows [][]ui.Cell
		for i, change := range host.Changes {
			// Files of one kind in one folder, such as a bundle's, share a row.
			if i > 0 && change.What == host.Changes[i-1].What && change.Action == host.Changes[i-1].Action {
				rows[len(rows)-1][2].Text = filepath.Dir(change.Path) + string(filepath.Separator)
				continue
			}
			action := ui.Green.Of(when(!out.Applied, "would be ") + change.Action)
			if change.Action == setup.Unchanged {
				action = ui.Dim.Of(change.Action)
			}
			rows = append(rows, []ui.Cell{
				ui.Plain.Of(""), action, ui.Plain.Of(change.Path), ui.Dim.Of(change.What + when(change.Copy != "", "; a copy is in "+filepath.Base(change.Copy))),
			})
		}
		c.out.Table(rows)
		for _, step := range host.ByHand {
			c.out.Line(ui.Yellow.Of("  to do: "), step)
		}
	}
}
