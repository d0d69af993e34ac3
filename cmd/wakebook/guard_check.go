package main

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/urfave/cli/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"wakebook/cmd/internal/ui"
	"wakebook/commands/effects"
	"wakebook/commands/guard"
	"wakebook/commands/record"
	"wakebook/receipts"
)

var checkedTools = []string{"bash", "pwsh", "cmd", "patch", "read", "write", "edit", "glob", "grep"}

func checkVerb(c *context) *cli.Command {
	cmd := &cli.Command{
		Name: "check", Usage: "judge a call without running or recording it", ArgsUsage: "[COMMAND]",
		Flags: []cli.Flag{
			textFlag("tool", "the `TOOL`: bash, pwsh, cmd, patch, read, write, edit, glob or grep; for the last two, COMMAND is the pattern"),
			textFlag("path", "the `PATH` that a file tool is given"),
			textFlag("include", "the `GLOB` that narrows a grep"),
			switchFlag("batch", "judge the JSON cases on standard input, one a line, by their text alone"),
		},
	}
	return c.verb(cmd, 0, anyNumber, func(ctx *cli.Context) error {
		if ctx.Bool("batch") {
			return c.checkBatch(ctx)
		}
		call, err := c.callToCheck(ctx)
		if err != nil {
			return err
		}
		h, err := c.enter("guard")
		if err != nil {
			return err
		}
		verdict, err := (&record.Recorder{Workspace: h.root, Config: c.config}).Check(call)
		if err != nil {
			return err
		}
		if c.json {
			c.print(newVerdictJSON(verdict))
		} else {
			c.out.Line(levelCell(verdict.Level))
			for _, f := range verdict.Findings {
				c.out.Line("  ", ui.Bold.Of(f.Rule), ": ", f.Reason)
			}
		}
		if verdict.Level != guard.Pass {
			return exitCode(exitRefused)
		}
		return nil
	})
}

// ownTool turns a host's name for a tool into ours. The text of DeepSeek Harness's editor is its operation.
func ownTool(name, text string) (tool, rest string) {
	switch name {
	case "powershell":
		return "pwsh", text
	case "apply_patch":
		return "patch", text
	case "read_image":
		return "read", text
	case "str_replace_editor":
		return cmp.Or(map[string]string{"view": "read", "create": "write"}[text], "edit"), ""
	}
	return name, text
}

func (c *context) callToCheck(ctx *cli.Context) (effects.Call, error) {
	shell := effects.Shell
	if runtime.GOOS == "windows" {
		shell = effects.PowerShell
	}
	tool, text := ownTool(strings.ToLower(cmp.Or(ctx.String("tool"), string(shell))), strings.Join(ctx.Args().Slice(), " "))
	tool, err := c.oneOf("tool", tool, checkedTools...)
	call := effects.Call{Tool: tool, Kind: effects.Kind(tool), Path: ctx.String("path"), Include: ctx.String("include")}
	switch call.Kind {
	case "":
	case effects.Glob, effects.Grep:
		call.Pattern = text
	case effects.Read, effects.Write, effects.Edit:
		if call.Path == "" {
			call.Path, text = text, ""
		}
		if call.Content = text; call.Path == "" {
			err = c.usage("--tool %s needs --path", tool)
		}
	default:
		if call.Command = text; call.Path != "" {
			err = c.usage("--path is for a file tool; name one with --tool")
		} else if ctx.NArg() == 0 {
			err = c.usage("guard check needs a COMMAND")
		}
	}
	return call, err
}

type verdictJSON struct {
	ID       *string         `json:"id,omitempty"`
	Verdict  guard.Level     `json:"verdict"`
	Decision string          `json:"decision,omitempty"`
	Findings []guard.Finding `json:"findings"`
	Error    string          `json:"error,omitempty"`
}

func newVerdictJSON(v guard.Verdict) verdictJSON {
	return verdictJSON{Verdict: v.Level, Decision: v.Decision, Findings: list(v.Findings)}
}

// checkBatch answers every line. One that is not a case does not pass, and says why.
func (c *context) checkBatch(ctx *cli.Context) error {
	if ctx.NArg() > 0 || ctx.IsSet("tool") || ctx.IsSet("path") {
		return c.usage("--batch takes its cases on standard input")
	}
	settings, err := c.settings("guard", "")
	if err != nil {
		return err
	}
	lines := bufio.NewScanner(transform.NewReader(os.Stdin, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(make([]byte, 64<<10), receipts.MaxPayload)
	for n := 1; lines.Scan(); n++ {
		if len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		id, verdict, err := guard.CheckCase(lines.Bytes(), settings.Guard)
		out := newVerdictJSON(verdict)
		if out.ID = &id; err != nil {
			out.Verdict, out.Error = guard.Ask, fmt.Sprintf("line %d: %v", n, err)
		}
		c.print(out)
		if err := c.out.Flush(); err != nil { // the caller may wait for each answer
			return err
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("read the cases, each of at most 64 MiB: %w", err)
	}
	return nil
}
