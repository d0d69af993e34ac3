package main

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"
)

// anyNumber is the most arguments of a verb that has no limit.
const anyNumber = 1 << 30

// verb completes a command that takes from least to most arguments.
func (c *context) verb(cmd *cli.Command, least, most int, action func(*cli.Context) error) *cli.Command {
	cmd.Flags = append(cmd.Flags, commonFlags()...)
	cmd.HideHelpCommand = true
	cmd.OnUsageError = func(_ *cli.Context, err error, _ bool) error { return c.usage("%v", err) }
	cmd.Action = func(ctx *cli.Context) error {
		switch n := ctx.NArg(); {
		case n < least:
			return c.usage("%s needs %s", c.name, cmd.ArgsUsage)
		case n > most:
			return c.extraArgument(ctx.Args().Get(most))
		}
		c.workspaceFlag, c.config = ctx.String("workspace"), ctx.String("config")
		if err := c.checkConfig(); err != nil {
			return err
		}
		return action(ctx)
	}
	return cmd
}

// checkConfig fails if --config names no file, so that a slip shows even in a verb that reads no settings.
func (c *context) checkConfig() error {
	// These go on and report it in their own way, or make the file.
	if c.config == "" || slices.Contains([]string{"hook", "capture", "mcp", "tool call", "doctor", "settings set"}, c.name) {
		return nil
	}
	if _, err := os.Stat(c.config); errors.Is(err, fs.ErrNotExist) {
		return &failure{exit: exitFailed, code: "BAD_SETTINGS", message: "there is no settings file " + c.config}
	}
	return nil
}

func commonFlags() []cli.Flag {
	return []cli.Flag{
		switchFlag("json", "print JSON"),
		textFlag("workspace", "the workspace is `DIR`"),
		textFlag("config", "read settings from `FILE`"),
	}
}

func switchFlag(name, usage string) cli.Flag {
	return &cli.BoolFlag{Name: name, Usage: usage, DisableDefaultText: true}
}

func textFlag(name, usage string) cli.Flag { return &cli.StringFlag{Name: name, Usage: usage} }

func listFlag(name, usage string) cli.Flag {
	return &cli.StringSliceFlag{Name: name, Usage: usage, KeepSpace: true}
}

// family returns a verb that only leads to others.
func family(name, usage string, verbs ...*cli.Command) *cli.Command {
	return &cli.Command{Name: name, Usage: usage, UsageText: "wakebook " + name + " VERB [options] [arguments]", Subcommands: verbs, HideHelpCommand: true}
}

// arrange puts the verb first, then the flags, then the arguments. The library
// stops reading flags at the first argument, and would ignore those that follow.
func (c *context) arrange(app *cli.App, args []string) ([]string, error) {
	var verbs, flags, rest []string
	choices, known := app.Commands, commonFlags()
	var failure error
	given := map[string]string{}
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if len(verbs) == 0 && (arg == "--version" || arg == "-v") {
			arg = "version"
		}
		name, value, hasValue := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		switch {
		case arg == "--":
			rest, i = append(rest, args[i+1:]...), len(args)
		case arg == "help" && len(choices) > 0, arg == "-h", arg == "--help":
			flags = append(flags, "--help")
		case len(arg) > 1 && arg[0] == '-':
			at := slices.IndexFunc(known, func(f cli.Flag) bool { return f.Names()[0] == name })
			if flags = append(flags, arg); at < 0 {
				failure = cmp.Or(failure, c.unknownOption(known, strings.TrimSuffix(arg, "="+value), len(rest)))
			} else if _, isSwitch := known[at].(*cli.BoolFlag); !isSwitch {
				if !hasValue && i+1 < len(args) {
					i++
					value, flags = args[i], append(flags, args[i])
				}
				// An unset variable in a script must not widen or redirect what a verb does.
				if value == "" {
					failure = cmp.Or(failure, c.usage("--%s needs a value", name))
				}
				failure = cmp.Or(failure, c.checkValue(known[at], value))
				// The library would keep the last, and the result would pass for that of both.
				if _, isList := known[at].(*cli.StringSliceFlag); !isList && cmp.Or(given[name], value) != value {
					failure = cmp.Or(failure, c.usage("--%s is given twice, and takes one value", name))
				}
				given[name] = value
			} else if hasValue {
				failure = cmp.Or(failure, c.checkValue(known[at], value))
			}
			c.json = c.json || name == "json" && value != "false"
		case len(choices) > 0:
			at := slices.IndexFunc(choices, func(cmd *cli.Command) bool { return cmd.Name == arg })
			if at < 0 {
				failure, choices = cmp.Or(failure, c.unknownVerb(choices, arg)), nil
				continue
			}
			verbs = append(verbs, arg)
			if c.name = strings.Join(verbs, " "); len(choices[at].Subcommands) == 0 {
				known = choices[at].Flags
			}
			choices = choices[at].Subcommands
		case c.name == "run": // the rest is the command's own
			rest, i = append(rest, args[i:]...), len(args)
		default:
			rest = append(rest, arg)
		}
	}
	switch {
	case failure != nil:
		return nil, failure
	case slices.Contains(flags, "--help") || len(args) == 0:
		styleHelp(app)
		return append(verbs, "--help"), nil
	case len(choices) > 0:
		return nil, c.usage("choose a verb: %s", strings.Join(names(choices), ", "))
	}
	return slices.Concat(verbs, flags, []string{"--"}, rest), nil
}

func names(verbs []*cli.Command) (names []string) {
	for _, verb := range verbs {
		if !verb.Hidden {
			names = append(names, verb.Name)
		}
	}
	return names
}

// checkValue refuses what the library would, in words that say what the flag takes.
func (c *context) checkValue(f cli.Flag, value string) error {
	name := f.Names()[0]
	switch f.(type) {
	case *cli.BoolFlag:
		if _, err := strconv.ParseBool(value); err != nil {
			return c.usage("--%s takes no value, or true or false, not %q", name, value)
		}
	case *cli.IntFlag:
		if _, err := strconv.ParseInt(value, 0, strconv.IntSize); err != nil {
			return c.usage("--%s takes a whole number, not %q", name, value)
		}
	}
	return nil
}

// oneOf returns a flag's value in lower case, if it is among the choices or not given.
func (c *context) oneOf(flag, value string, choices ...string) (string, error) {
	if value = strings.ToLower(strings.TrimSpace(value)); value != "" && !slices.Contains(choices, value) {
		return "", c.usage("--%s takes %s, not %q", flag, strings.Join(choices, ", "), value)
	}
	return value, nil
}

// words returns the values of a flag that may be repeated, or hold several with commas between.
func words(ctx *cli.Context, flag string) []string {
	return strings.FieldsFunc(strings.ToLower(strings.Join(ctx.StringSlice(flag), ",")), func(r rune) bool { return r == ',' || r == ' ' })
}

// confirmed reports whether a verb is to change files.
func (c *context) confirmed(ctx *cli.Context) (bool, error) {
	if ctx.Bool("confirm") && ctx.Bool("dry-run") {
		return false, c.usage("--confirm and --dry-run contradict each other")
	}
	return ctx.Bool("confirm"), nil
}
