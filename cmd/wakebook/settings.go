package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"wakebook/cmd/internal/ui"
	"wakebook/commands/policy"
	"wakebook/events"
	"wakebook/journal/disk"
)

func settingsVerb(c *context) *cli.Command {
	set := &cli.Command{
		Name: "set", Usage: "give a key a value in your settings file", ArgsUsage: "KEY VALUE",
		Description: "KEY is written with its section, as in guard.mode. VALUE is YAML or JSON: block, true, '[data, ~/photos]'.",
	}
	return family("settings", "show and change your settings",
		c.verb(&cli.Command{Name: "show", Usage: "list the settings, with their defaults; or one key or section", ArgsUsage: "[KEY]"}, 0, 1, func(ctx *cli.Context) error {
			return c.showSettings(ctx.Args().First())
		}),
		c.verb(set, 2, 2, func(ctx *cli.Context) error {
			return c.changeSettings(ctx, func(file string) error { return policy.Set(file, ctx.Args().Get(0), ctx.Args().Get(1)) })
		}),
		c.verb(&cli.Command{Name: "unset", Usage: "return a key to its default", ArgsUsage: "KEY"}, 1, 1, func(ctx *cli.Context) error {
			return c.changeSettings(ctx, func(file string) error { return policy.Unset(file, ctx.Args().First()) })
		}))
}

func (c *context) settingsFile() (string, error) {
	if file := cmp.Or(c.config, policy.Path()); file != "" {
		return file, nil
	}
	return "", errors.New("there is no folder for settings; set WAKEBOOK_CONFIG")
}

type settingsJSON struct {
	Path     events.Text    `json:"path"`
	Fault    events.Text    `json:"fault,omitempty"`
	Written  map[string]any `json:"written"`
	Defaults map[string]any `json:"defaults"`
}

// showSettings prints the key or section that is named, or else all.
func (c *context) showSettings(only string) error {
	file, err := c.settingsFile()
	if err != nil {
		return err
	}
	out := settingsJSON{Path: events.Text(file), Written: map[string]any{}, Defaults: policy.Defaults()}
	written, _ := policy.Written(file) // Load names the fault
	for key, value := range written {
		if text, _ := value.(string); strings.Contains(text, "@") {
			value = events.Redact(text) // a server's address may have its password in it
		}
		out.Written[key] = value
	}
	other := func(key string, _ any) bool { return only != "" && key != only && !strings.HasPrefix(key, only+".") }
	maps.DeleteFunc(out.Written, other)
	if maps.DeleteFunc(out.Defaults, other); len(out.Written)+len(out.Defaults) == 0 {
		return &failure{exitFailed, "NOT_FOUND", fmt.Sprintf("no key or section %q", only), `"wakebook settings show" lists them`}
	}
	if _, err := policy.Load(c.config, "guard", ""); err != nil {
		out.Fault = events.Text(err.Error())
	}
	if c.json {
		c.print(out)
		return nil
	}
	all := maps.Clone(out.Defaults)
	maps.Copy(all, out.Written)
	var rows [][]ui.Cell
	for _, key := range slices.Sorted(maps.Keys(all)) {
		value, _ := json.Marshal(all[key]) // plain values
		style := ui.Dim
		if _, set := out.Written[key]; set {
			style = ui.Bold
		}
		rows = append(rows, []ui.Cell{ui.Plain.Of(key), style.Of(string(value)), ui.Dim.Of(when(style == ui.Dim, "default"))})
	}
	c.out.Line(ui.Bold.Of(file))
	if c.out.Table(rows); out.Fault != "" {
		c.warn(string(out.Fault))
	}
	return nil
}

func (c *context) changeSettings(ctx *cli.Context, change func(file string) error) error {
	file, err := c.settingsFile()
	if err != nil {
		return err
	}
	// Two changes at once must not lose one. Settings can be changed even if the store cannot be used.
	if c.open() == nil && c.journal.Exists() {
		if unlock, err := disk.Lock(c.journal.LockPath("settings")); err == nil {
			defer unlock()
		}
	}
	if err := change(file); err != nil {
		return &failure{exit: exitFailed, code: "BAD_SETTINGS", message: err.Error()}
	}
	if c.json {
		return c.showSettings("")
	}
	c.out.Line("Saved ", ui.Bold.Of(ctx.Args().First()), " in ", file, ". It applies from the next call.")
	return nil
}
