package tools

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// NewServer returns an MCP server of the tools. caller is asked on each call, so that settings are live.
func NewServer(version string, caller func() Caller) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "wakebook", Version: version}, nil)
	for _, t := range All() {
		hints := &mcp.ToolAnnotations{ReadOnlyHint: !t.ChangesFiles, DestructiveHint: &t.ChangesFiles, OpenWorldHint: new(false)}
		server.AddTool(&mcp.Tool{Name: t.Name, Description: t.Description, InputSchema: t.Schema(), Annotations: hints},
			func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				return serve(ctx, caller(), req), nil
			})
	}
	return server
}

// approval names our one question. The host puts it to the person, and the model has no way to answer it.
const approval = "approval"

func serve(ctx context.Context, c Caller, req *mcp.CallToolRequest) *mcp.CallToolResult {
	session, _ := req.Params.Meta["sessionId"].(string) // Codex says it here, and Claude Code in the environment
	c.Session = cmp.Or(session, c.Session)
	answer, asked := req.Params.InputResponses[approval].(*mcp.ElicitResult)
	result := c.Call(ctx, req.Params.Name, req.Params.Arguments, asked && answer.Action == "accept" && answer.Content["approve"] == true)
	if can := req.ClientCapabilities(); result.Question != "" && !asked && can != nil && can.Elicitation != nil {
		// The form has a field, so that a bare "accept" from a host with its prompts off is not a yes.
		form := json.RawMessage(`{"type":"object","properties":{"approve":{"type":"boolean","title":"Change these files"}},"required":["approve"]}`)
		return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{approval: &mcp.ElicitParams{Message: result.Question, RequestedSchema: form}}}
	}
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: string(result.JSON)}}, IsError: result.Failed}
}
