package main

import (
	"embed"
	"maps"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"wakebook/commands/hygiene"
	"wakebook/commands/policy"
	"wakebook/events"
	"wakebook/projections"
)

// The scripts only ask the verb "complete", so an installed copy stays right across upgrades. The library's
// own completion is not used: it puts a flag after the typed words, and after "--" that runs the command.
//
//go:embed completions/wakebook.*
var completionScripts embed.FS

const shells = "bash|zsh|fish|powershell"

func completionVerb(c *context) *cli.Command {
	cmd := &cli.Command{
		Name: "completion", Usage: "print the script that completes wakebook's commands in a shell", ArgsUsage: shells,
		Description: `Add one line to the shell's start-up file:

  bash        eval "$(wakebook completion bash)"
  zsh         eval "$(wakebook completion zsh)"     (after compinit)
  fish        wakebook completion fish | source
  PowerShell  wakebook completion powershell | Out-String | Invoke-Expression`,
	}
	return c.verb(cmd, 1, 1, func(ctx *cli.Context) error {
		shell := strings.ToLower(ctx.Args().First())
		if shell == "powershell" || shell == "pwsh" {
			shell = "ps1"
		}
		script, err := completionScripts.ReadFile("completions/wakebook." + shell)
		switch {
		case err != nil:
			return c.usage("unknown shell %q: choose from %s", ctx.Args().First(), shells)
		case c.json:
			c.print(map[string]string{"script": string(script)})
		default:
			_, _ = c.out.Write(script) // finish reports a failed write
		}
		return nil
	})
}

// What the shell is to offer. Installed scripts read these, so they never change.
const (
	offerWords    = "words"
	offerFiles    = "files"
	offerFolders  = "folders"
	offerPrograms = "programs"
)

// offer is the answer to a press of Tab.
type offer struct {
	kind  string
	words []string // each with a tab and a description, if it has one
}

// completeVerb takes the word under the cursor and then those before it. It prints the offer's kind, and then a
// word on each line. The first argument has a colon before it, since older PowerShells drop an empty one.
// It reads neither the store nor the settings.
func completeVerb(c *context) *cli.Command {
	return c.verb(&cli.Command{Name: "complete", ArgsUsage: "-- :WORD [EARLIER...]", Hidden: true}, 1, anyNumber, func(ctx *cli.Context) error {
		answer := complete(ctx.App.Commands, ctx.Args().Tail(), strings.TrimPrefix(ctx.Args().First(), ":"))
		_, _ = c.out.WriteString(strings.Join(append([]string{answer.kind}, answer.words...), "\n") + "\n") // finish reports a failed write
		return nil
	})
}

// cursor is the place on a command line that the earlier words lead to.
type cursor struct {
	verb     string
	command  *cli.Command
	pending  cli.Flag // the flag whose value comes next
	argument int      // how many came before
	literal  bool     // no more flags can come
}

func (at *cursor) flags() []cli.Flag {
	if len(at.command.Subcommands) > 0 {
		return commonFlags()
	}
	return at.command.VisibleFlags()
}

// takingValue returns the flag that a word names, unless it is a switch.
func (at *cursor) takingValue(word string) cli.Flag {
	for _, flag := range at.flags() {
		if flag.Names()[0] == strings.TrimLeft(word, "-") && flag.(cli.DocGenerationFlag).TakesValue() {
			return flag
		}
	}
	return nil
}

func (at *cursor) pass(word string) {
	switch {
	case at.pending != nil:
		if word != "=" { // bash makes three words of --flag=value
			at.pending = nil
		}
	case word == "--" && !at.literal:
		at.literal = true
	case strings.HasPrefix(word, "-") && !at.literal:
		at.pending = at.takingValue(word)
	case len(at.command.Subcommands) == 0:
		at.argument, at.literal = at.argument+1, at.literal || at.verb == "run"
	case word != "help":
		at.verb = strings.TrimSpace(at.verb + " " + word)
		if at.command = at.command.Command(word); at.command == nil {
			at.command, at.literal = &cli.Command{}, true
		}
	}
}

func complete(verbs []*cli.Command, earlier []string, word string) offer {
	at := cursor{command: &cli.Command{Subcommands: verbs}}
	for _, word := range earlier {
		at.pass(word)
	}
	answer, prefix := offer{kind: offerWords}, ""
	name, _, hasValue := strings.Cut(word, "=")
	switch isFlag := strings.HasPrefix(word, "-") && !at.literal; {
	case at.pending != nil:
		answer = flagValues(at.verb, at.pending)
	case isFlag && hasValue:
		if flag := at.takingValue(name); flag != nil {
			answer, prefix = flagValues(at.verb, flag), name+"="
		}
	case isFlag:
		for _, flag := range at.flags() {
			answer.words = append(answer.words, "--"+flag.Names()[0]+"\t"+strings.ReplaceAll(flag.(cli.DocGenerationFlag).GetUsage(), "`", ""))
		}
		if answer.words = append(answer.words, "--help\tshow help"); at.verb == "" {
			answer.words = append(answer.words, "--version\tprint the version")
		}
	case len(at.command.Subcommands) > 0:
		for _, verb := range at.command.VisibleCommands() {
			answer.words = append(answer.words, verb.Name+"\t"+verb.Usage)
		}
	default:
		answer = argumentValues(at.command.ArgsUsage, at.argument)
	}
	var fitting []string
	for _, choice := range answer.words {
		if strings.HasPrefix(prefix+choice, word) {
			fitting = append(fitting, prefix+choice)
		}
	}
	return offer{answer.kind, fitting}
}

func flagValues(verb string, flag cli.Flag) offer {
	var words []string
	switch flag.Names()[0] {
	case "actions":
		words = hygiene.Actions[:]
	case "by":
		words = projections.Groupings[:]
	case "decision":
		words = events.Decisions[:]
	case "format":
		words = exportFormats
	case "review":
		words = reviewers
	case "state":
		words = append(slices.Clone(sessionStates), "all")
	case "tool":
		words = checkedTools
	case "host":
		if words = setupHostNames(); verb != "init" && verb != "doctor" && verb != "import sessions" {
			words = append(words, "run")
		}
	default:
		_, placeholder, _ := strings.Cut(flag.(cli.DocGenerationFlag).GetUsage(), "`")
		placeholder, _, _ = strings.Cut(placeholder, "`")
		return offer{kind: pathKind(placeholder)}
	}
	return offer{offerWords, words}
}

// argumentValues reads what comes at a place from a verb's usage, such as "POINT|TIME [PATH...]".
func argumentValues(usage string, place int) offer {
	places := strings.Fields(strings.NewReplacer("[", "", "]", "", "-- ", "").Replace(usage))
	if len(places) == 0 || place >= len(places) && !strings.HasSuffix(places[len(places)-1], "...") {
		return offer{kind: offerWords}
	}
	switch name := places[min(place, len(places)-1)]; {
	case name == "COMMAND..." && place == 0:
		return offer{kind: offerPrograms}
	case name == "COMMAND...":
		return offer{kind: offerFiles}
	case name == "KEY":
		return offer{offerWords, slices.Sorted(maps.Keys(policy.Defaults()))}
	case strings.HasPrefix(name, "POINT"):
		return offer{offerWords, []string{"latest"}}
	case name == strings.ToLower(name):
		return offer{offerWords, strings.Split(name, "|")}
	default:
		return offer{kind: pathKind(name)}
	}
}

func pathKind(placeholder string) string {
	switch {
	case strings.Contains(placeholder, "DIR"):
		return offerFolders
	case strings.Contains(placeholder, "FILE"), strings.Contains(placeholder, "PATH"), placeholder == "BUNDLE", placeholder == "KEY":
		return offerFiles
	}
	return offerWords
}
