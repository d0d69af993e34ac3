package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
	"github.com/xrash/smetrics"
)

// styleHelp has the library list the verbs by what they are for, and spell a flag that may be repeated once.
func styleHelp(app *cli.App) {
	groups := []struct{ heading, verbs string }{
		{"GET STARTED", "demo init doctor run serve settings completion version"},
		{"SEE WHAT HAPPENED", "status log timeline why diff audit receipts workspaces"},
		{"GO BACK", "undo restore points snapshot reattach"},
		{"GUARD AND TIDY", "guard hygiene sessions retained"},
		{"PROVE AND SHARE", "verify seal export import team"},
		{"LOOK AFTER THE STORE", "backup gc forget rebuild"},
		{"FOR AGENT HOSTS", "hook mcp tool dsh-bundle"},
	}
	var list strings.Builder
	for _, group := range groups {
		fmt.Fprintf(&list, "\n%s:\n", group.heading)
		for name := range strings.FieldsSeq(group.verbs) {
			if verb := app.Command(name); verb != nil {
				fmt.Fprintf(&list, "   %-11s %s\n", name, verb.Usage)
			}
		}
	}
	app.CustomAppHelpTemplate = "{{.Name}} - {{.Usage}}\n\nUSAGE:\n   {{.UsageText}}\n   {{.Name}} VERB --help\n   {{.Name}} --version\n" + list.String() + "\n{{.Description}}\n"

	usual := cli.FlagStringer
	cli.FlagStringer = func(f cli.Flag) string {
		spelling, usage, _ := strings.Cut(usual(f), "\t")
		if once, _, repeats := strings.Cut(spelling, " [ "); repeats {
			return once + "\t" + usage + " (may be repeated)"
		}
		return spelling + "\t" + usage
	}
}

// elsewhere returns our word for a verb or an option that other tools have.
func elsewhere(word string) string {
	return map[string]string{
		"checkpoint": "snapshot", "checkpoints": "points", "snapshots": "points", "rollback": "restore", "rewind": "restore", "revert": "undo",
		"history": "log", "blame": "why", "config": "settings", "install": "init", "uninstall": "init --remove", "web": "serve", "ui": "serve",
		"get": "show", "ls": "list", "list": "show", "show": "list", "rm": "remove", "remove": "delete", "delete": "remove", "restore": "recover",
		"y": "confirm", "yes": "confirm", "f": "confirm", "force": "confirm", "n": "limit", "tail": "limit", "o": "out", "output": "out", "from": "since",
	}[word]
}

// nearest returns the choice that typed is a slip for or another name of, or "".
func nearest(choices []string, typed string) string {
	const longest, leastLikeness = 40, 0.8
	typed = strings.ToLower(typed[:min(len(typed), longest)])
	if ours, _, _ := strings.Cut(elsewhere(typed), " "); slices.Contains(choices, ours) {
		return elsewhere(typed)
	}
	best, bound := "", leastLikeness
	for _, choice := range choices {
		likeness := smetrics.JaroWinkler(typed, choice, 0.7, 4)
		if slices.Equal(slices.Sorted(slices.Values([]byte(typed))), slices.Sorted(slices.Values([]byte(choice)))) {
			likeness = 1 // in a word of three letters, that measure misses a swap
		}
		if likeness > bound {
			best, bound = choice, likeness
		}
	}
	return best
}

// unknownVerb is the error for a word that is none of the verbs.
func (c *context) unknownVerb(verbs []*cli.Command, typed string) error {
	var meant []string
	for _, verb := range verbs {
		if slices.Contains(names(verb.Subcommands), typed) {
			meant = append(meant, verb.Name+" "+typed)
		}
	}
	if near := nearest(names(verbs), typed); len(meant) == 0 && near != "" {
		meant = []string{near}
	}
	switch {
	case len(meant) > 0:
		return c.usage(`unknown verb %q; did you mean "%s"?`, typed, strings.Join(meant, `" or "`))
	case c.name != "":
		return c.usage("unknown verb %q; %s has %s", typed, c.name, strings.Join(names(verbs), ", "))
	}
	return c.usage("unknown verb %q", typed)
}

// unknownOption is the error for an option that the verb lacks, found after so many arguments.
func (c *context) unknownOption(flags []cli.Flag, typed string, arguments int) error {
	if c.name == "guard check" && arguments > 0 {
		return c.usage("unknown option %s; if it is the command's own, put the command in quotes or after --", typed)
	}
	var known []string
	for _, f := range flags {
		known = append(known, f.Names()[0])
	}
	if near := nearest(known, strings.TrimLeft(typed, "-")); near != "" {
		return c.usage("unknown option %s; did you mean --%s?", typed, near)
	}
	if c.name == "" {
		return c.usage("unknown option %s; a verb's own options go after the verb", typed)
	}
	return c.usage("unknown option %s", typed)
}

// extraArgument is the error for an argument too many, with what the person probably wants instead.
func (c *context) extraArgument(arg string) error {
	instead := map[string]string{
		"undo":   `; name the work with --session or --call, or bring one path back with "wakebook restore POINT PATH"`,
		"log":    "; narrow it with --path, --session or --type",
		"forget": "; name what to erase with --path, --session or --event",
		"export": "; name the file with --out",
		"init":   "; name a host with --host",
		"doctor": "; name a host with --host",
		"status": "; name a folder with --workspace",

		"snapshot":      "; name the point with --label, or a folder with --workspace",
		"backup create": "; name the folder with --to",
	}
	return c.usage("unexpected argument %q%s", arg, instead[c.name])
}
