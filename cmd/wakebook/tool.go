package main

import (
	stdcontext "context"
	"encoding/json"
	"io"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
	"github.com/urfave/cli/v2"

	"wakebook/cmd/internal/tools"
	"wakebook/cmd/internal/ui"
	"wakebook/commands/policy"
	"wakebook/commands/workspace"
	"wakebook/projections/live"
)

// toolCaller returns a function that describes the session's workspace under the settings of the moment.
func (c *context) toolCaller(session string) (func() tools.Caller, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	// The store is not opened here: a tool that needs it says what is wrong with it.
	root, err := c.locate(live.New(nil))
	config := c.config
	if config != "" {
		config = workspace.Resolve(config)
	}
	return func() tools.Caller {
		settings, _ := policy.Load(config, "hygiene", root) // they are safe even so, and the verb names the fault
		return tools.Caller{
			Binary: self, Config: config, Workspace: root, Session: session, AnyWorkspace: settings.Hygiene.AllowPathOverride,
			Autonomous: settings.Hygiene.AutonomousMode, Moves: settings.Hygiene.Value.Organization.MoveFiles,
		}
	}, err
}

func mcpVerb(c *context) *cli.Command {
	return c.verb(&cli.Command{Name: "mcp", Usage: "serve the model-facing tools over MCP on standard input and output"}, 0, 0, func(*cli.Context) error {
		if c.workspaceFlag == "" {
			c.workspaceFlag = os.Getenv("CLAUDE_PROJECT_DIR")
		}
		caller, err := c.toolCaller(os.Getenv("CLAUDE_CODE_SESSION_ID"))
		if err != nil {
			return err
		}
		return tools.NewServer(version(), caller).Run(stdcontext.Background(), &mcp.StdioTransport{})
	})
}

func toolVerb(c *context) *cli.Command {
	call := &cli.Command{
		Name: "call", Usage: "run a tool, with its arguments as JSON on standard input", ArgsUsage: "NAME",
		Flags: []cli.Flag{
			textFlag("session", "the calling session's `ID`"), textFlag("call", "the host's `ID` for the call"),
			switchFlag("approved", "the person has approved this call"),
		},
	}
	return family("tool", "list and call the model-facing tools, for a host without MCP",
		c.verb(&cli.Command{Name: "list", Usage: "list the tools"}, 0, 0, c.listTools), c.verb(call, 1, 1, c.callTool))
}

func (c *context) listTools(*cli.Context) error {
	type toolJSON struct {
		Name         string          `json:"name"`
		Description  string          `json:"description"`
		InputSchema  json.RawMessage `json:"inputSchema"`
		ChangesFiles bool            `json:"changesFiles"`
	}
	var listed []toolJSON
	var rows [][]ui.Cell
	for _, t := range tools.All() {
		listed = append(listed, toolJSON{t.Name, t.Description, t.Schema(), t.ChangesFiles})
		rows = append(rows, []ui.Cell{ui.Bold.Of(t.Name), ui.Plain.Of(t.Description)})
	}
	if c.json {
		c.print(map[string][]toolJSON{"tools": listed})
	} else {
		c.out.Table(rows)
	}
	return nil
}

func (c *context) callTool(ctx *cli.Context) error {
	c.json = true
	caller, err := c.toolCaller(ctx.String("session"))
	if err != nil {
		return err
	}
	arguments, err := io.ReadAll(io.LimitReader(os.Stdin, tools.MaxArguments+1))
	if err != nil {
		return err
	}
	result := caller().Call(ctx.Context, ctx.Args().First(), arguments, ctx.Bool("approved"))
	if result.Question != "" { // for the host to put to the person
		c.print(map[string]any{"error": json.RawMessage(gjson.GetBytes(result.JSON, "error").Raw), "question": result.Question})
		return exitCode(exitFailed)
	}
	if c.print(json.RawMessage(result.JSON)); result.Failed {
		return exitCode(exitFailed)
	}
	return nil
}
