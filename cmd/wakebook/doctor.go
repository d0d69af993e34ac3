package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/urfave/cli/v2"

	"wakebook/cmd/internal/ui"
	"wakebook/commands/policy"
	"wakebook/commands/setup"
	"wakebook/commands/store"
	"wakebook/receipts/claudecode"
	"wakebook/receipts/codex"
	"wakebook/receipts/dsh"
)

type doctorJSON struct {
	OK       bool            `json:"ok"`
	Findings []setup.Finding `json:"findings"`
}

func doctorVerb(c *context) *cli.Command {
	cmd := &cli.Command{Name: "doctor", Usage: "check that the hooks fire and the store is sound, changing nothing", Flags: []cli.Flag{
		setupHostFlag(), switchFlag("quick", "do not verify the store, which takes longer the larger it is"),
	}}
	return c.verb(cmd, 0, 0, func(ctx *cli.Context) (err error) {
		p := setup.Patient{Reads: guardReads}
		if p.Hosts, err = c.setupHosts(ctx); err != nil {
			return err
		}
		if p.Machine, p.StoreError, err = c.setupMachine(); err != nil {
			return err
		}
		if p.StoreError == nil {
			p.Journal, p.Views = c.journal, c.views
		}
		p.Settings, p.SettingsError = policy.Load(c.config, "guard", p.Workspace)
		p.Verify = func() (int, error) {
			verified, err := store.Verification{Progress: c.bar.Step("verifying")}.Run(c.journal)
			if err != nil {
				return 0, err
			}
			return len(verified.Problems), nil
		}
		if ctx.Bool("quick") {
			p.Verify = nil
		}
		out := doctorJSON{Findings: setup.Examine(p)}
		out.OK = !slices.ContainsFunc(out.Findings, func(f setup.Finding) bool { return f.Level == setup.Problem })
		if c.bar.Clear(); c.json {
			// The gravest come first, for a reader that keeps only the start of a list.
			order := []setup.Level{setup.Problem, setup.Warning, setup.Note, setup.OK}
			slices.SortStableFunc(out.Findings, func(a, b setup.Finding) int { return slices.Index(order, a.Level) - slices.Index(order, b.Level) })
			c.print(out)
		} else {
			c.printDoctor(out.Findings)
		}
		if !out.OK {
			return exitCode(exitRefused)
		}
		return nil
	})
}

// guardReads reports whether any host has an adapter for a tool. guard.toolNames ignores case.
func guardReads(tool string) bool {
	const arguments = `{"command":"view","code":"","script":"","text":""}` // "view" is a command line, and an operation of an editor
	for _, name := range []string{tool, strings.ToLower(tool), claudeSpelling(tool)} {
		payload := gjson.Parse(fmt.Sprintf(`{"hook_event_name":"PreToolUse","tool_name":%q,"tool_input":%s}`, name, arguments))
		report, err := claudecode.Host{}.Parse(payload, func(string) string { return "" })
		if input := gjson.Parse(arguments); err == nil && report.Starting.Kind != "other" ||
			codex.ToolCall(name, input).Kind != "other" || dsh.ToolCall("", name, input).Kind != "other" {
			return true
		}
	}
	return false
}

// claudeSpelling returns a tool's name with the capitals that Claude Code gives its shell and file tools.
func claudeSpelling(tool string) string {
	for _, name := range []string{"PowerShell", "Monitor", "MultiEdit", "NotebookEdit"} { // other hosts have the rest in lower case
		if strings.EqualFold(name, tool) {
			return name
		}
	}
	return tool
}

func (c *context) printDoctor(findings []setup.Finding) {
	styles := map[setup.Level]ui.Style{setup.OK: ui.Green, setup.Note: ui.Dim, setup.Warning: ui.Yellow, setup.Problem: ui.Red}
	counts := map[setup.Level]int{}
	for i, f := range findings {
		if i == 0 || f.Host != findings[i-1].Host {
			c.out.Line(ui.Bold.Of(f.Host + when(f.Host == "", "wakebook")))
		}
		counts[f.Level]++
		if c.out.Line(styles[f.Level].Of(fmt.Sprintf("  %-9s", f.Level)), f.Message); f.Fix != "" {
			c.out.Line(ui.Dim.Of("           fix: "), f.Fix)
		}
	}
	c.out.Line()
	c.out.Line(ui.Count(counts[setup.Problem], "problem") + ", " + ui.Count(counts[setup.Warning], "warning"))
}
