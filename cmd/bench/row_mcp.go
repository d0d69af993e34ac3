package main

import (
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func mcpRow(b *bench) []result {
	s := b.newSession(b.newStore())
	server := exec.CommandContext(b.ctx, b.programs[wakebook], "mcp")
	server.Dir, server.Env = s.tree.root, slices.Concat(b.env, s.store.call().env)
	client, err := mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(b.ctx, &mcp.CommandTransport{Command: server}, nil)
	must(err)
	defer client.Close()
	check := func(command any) string {
		result, err := client.CallTool(b.ctx, &mcp.CallToolParams{Name: "workspace_guard_check", Arguments: object{"tool": "bash", "command": command}})
		must(err)
		return result.Content[0].(*mcp.TextContent).Text
	}
	expect(strings.Contains(check("git reset --hard"), `"ask"`), "the tool is not judging")
	times := b.race(130, side{program: wakebook, play: func(t *turn) {
		began := time.Now()
		answer := check(s.reading(t.round)["command"])
		t.took += time.Since(began)
		expect(strings.Contains(answer, `"pass"`), "the tool answered %s", answer)
	}}, s.safetyNetReader())
	return []result{timed("An MCP call that judges a command", beside(safetyNet), verbMemory, times)}
}
