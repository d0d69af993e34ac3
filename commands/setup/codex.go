package setup

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"wakebook/receipts/codex"
)

// Codex takes its hooks from hooks.json. Its MCP servers, and the person's trust in each hook, are in config.toml.
type Codex struct{}

// codexConfig is what we read of a config.toml.
type codexConfig struct {
	Servers map[string]struct {
		Command string   `toml:"command"`
		Args    []string `toml:"args"`
		Enabled *bool    `toml:"enabled"`
	} `toml:"mcp_servers"`
	Hooks    map[string]any `toml:"hooks"`
	Features map[string]any `toml:"features"`
	Projects map[string]struct {
		Trust string `toml:"trust_level"`
	} `toml:"projects"`
	Plugins map[string]struct {
		Enabled *bool `toml:"enabled"`
	} `toml:"plugins"`
	ManagedOnly bool `toml:"allow_managed_hooks_only"`
}

// Name implements Host.
func (Codex) Name() string { return codex.Host{}.Name() }

func codexFile(m Machine, name string) string {
	return filepath.Join(m.Folder("CODEX_HOME", ".codex"), name)
}

func (c Codex) hooks(m Machine) hookTable {
	short := int(codex.ShortPatience.Seconds())
	return hookTable{Machine: m, host: c.Name(), seconds: map[string]int{"SessionEnd": short, "Interrupt": short}, events: []string{
		"SessionStart", "UserPromptSubmit", "PreToolUse", "PermissionRequest", "PostToolUse",
		"SubagentStart", "SubagentStop", "PostCompact", "Stop", "Interrupt", "SessionEnd",
	}}
}

// Present implements Host.
func (Codex) Present(m Machine) bool { return Installed(codexFile(m, ""), "codex") }

// Files implements Host.
func (c Codex) Files(m Machine) ([]File, error) {
	hooks, table := codexFile(m, "hooks.json"), c.hooks(m)
	moves := codexMoves(table, new(Inspection).jsonFile(hooks, Problem))
	remove := func(text []byte) ([]byte, error) { return m.codexRemove(text, moves) }
	return []File{
		{Path: hooks, What: "hooks", Add: table.add, Remove: table.remove},
		{Path: codexFile(m, "config.toml"), What: "tools", Add: m.codexAddServer, Remove: remove},
	}, nil
}

// codexMoves returns what removing our hooks does to the keys under which the host
// notes its trust: ours become "", and those of the hooks behind them move up.
func codexMoves(table hookTable, file hookFile) map[string]string {
	left, _ := table.remove(file.text) // it has been parsed
	moves, after := map[string]string{}, table.handlers(left)
	for _, handler := range table.handlers(file.text) {
		for i, key := range codexKeys(file.path, handler) {
			if moves[key] = ""; handler.program == "" {
				moves[key] = codexKeys(file.path, after[0])[i]
			}
		}
		if handler.program == "" {
			after = after[1:]
		}
	}
	return moves
}

func (m Machine) codexAddServer(text []byte) ([]byte, error) {
	var config codexConfig
	if err := parseTOML(text, &config); err != nil {
		return nil, err
	}
	server, found := config.Servers[serverName]
	switch {
	case !found:
		// The host gives a server no other variables than these and a few of its own.
		text = tomlAppend(text, "[mcp_servers."+serverName+"]", "command = "+jsonOf(m.Binary), `args = ["mcp"]`,
			`env_vars = ["WAKEBOOK_HOME", "WAKEBOOK_CONFIG", "XDG_STATE_HOME", "XDG_CONFIG_HOME", "CODEX_HOME", "CLAUDE_CONFIG_DIR", "DSH_HOME"]`)
		if parseTOML(text, new(codexConfig)) != nil {
			return nil, errors.New("mcp_servers is an inline table, to which nothing can be added; write it as [mcp_servers.NAME] tables")
		}
		return text, nil
	case !m.isServer(server.Command, server.Args):
		return nil, errNameTaken
	case server.Command == m.Binary:
		return text, nil
	}
	for _, table := range tomlTables(text) {
		if at, ok := table.strings["command"]; ok && slices.Equal(table.name, []string{"mcp_servers", serverName}) {
			return tomlSet(text, at, m.Binary), nil
		}
	}
	return nil, fmt.Errorf("the MCP server %q runs %s, and is not a table of its own; remove it", serverName, server.Command)
}

// codexRemove takes out our server, and makes the moves of codexMoves.
func (m Machine) codexRemove(text []byte, moves map[string]string) ([]byte, error) {
	var config codexConfig
	if err := parseTOML(text, &config); err != nil {
		return nil, err
	}
	if server := config.Servers[serverName]; m.isServer(server.Command, server.Args) {
		text = tomlCut(text, func(t tomlTable) bool { return t.under("mcp_servers", serverName) })
	}
	before := len(text)
	moved := func(t tomlTable) (to string, ok bool) {
		if len(t.name) == 3 && t.under("hooks", "state") {
			to, ok = moves[t.name[2]]
		}
		return to, ok && to != t.name[2]
	}
	text = tomlCut(text, func(t tomlTable) bool {
		to, ok := moved(t)
		return ok && to == ""
	})
	for _, t := range slices.Backward(tomlTables(text)) {
		if to, ok := moved(t); ok {
			text = tomlSet(text, t.last, to)
		}
	}
	// The host writes a bare header above its first such note.
	if len(text) < before && !slices.ContainsFunc(tomlTables(text), func(t tomlTable) bool { return t.under("hooks", "state") && t.keys > 0 }) {
		text = tomlCut(text, func(t tomlTable) bool { return t.under("hooks", "state") })
	}
	return text, nil
}

// ByHand implements Host. Trust is reported by Inspect, for as long as it is lacking.
func (Codex) ByHand(Machine) []string { return []string{"Restart Codex if it is running."} }
