package setup

import (
	"cmp"
	"errors"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"wakebook/commands/workspace"
	"wakebook/receipts/claudecode"
)

// ClaudeCode takes its hooks from settings.json, and its MCP servers from .claude.json.
type ClaudeCode struct{}

// serverName is what a host calls our MCP server.
const serverName = "wakebook"

var errNameTaken = errors.New(`another MCP server is named "wakebook"; rename or remove it`)

// isServer reports whether a command starts our MCP server.
func (m Machine) isServer(program string, args []string) bool {
	return m.isOurs(program) && len(args) > 0 && args[0] == "mcp"
}

// Name implements Host.
func (ClaudeCode) Name() string { return claudecode.Host{}.Name() }

func claudeHome(m Machine) string { return m.Folder("CLAUDE_CONFIG_DIR", ".claude") }

func claudeState(m Machine) string {
	return filepath.Join(m.Folder("CLAUDE_CONFIG_DIR", ""), ".claude.json")
}

func (c ClaudeCode) hooks(m Machine) hookTable {
	return hookTable{Machine: m, host: c.Name(), hasArgs: true, events: []string{
		"SessionStart", "UserPromptSubmit", "InstructionsLoaded", "PreToolUse", "PermissionRequest", "PermissionDenied", "PostToolUse",
		"PostToolUseFailure", "PostToolBatch", "SubagentStart", "SubagentStop", "PostCompact", "Stop", "StopFailure", "SessionEnd",
	}}
}

// Present implements Host.
func (ClaudeCode) Present(m Machine) bool {
	return exists(claudeState(m)) || Installed(claudeHome(m), "claude")
}

// Files implements Host.
func (c ClaudeCode) Files(m Machine) ([]File, error) {
	return []File{
		{Path: filepath.Join(claudeHome(m), "settings.json"), What: "hooks", Add: c.hooks(m).add, Remove: c.hooks(m).remove},
		{Path: claudeState(m), What: "tools", Add: m.claudeAddServer, Remove: m.claudeRemoveServer},
	}, nil
}

// claudeServer returns the entry under our server's name, and whether it is ours.
func (m Machine) claudeServer(t jsonText) (jsonNode, bool) {
	server := t.root().at("mcpServers", serverName)
	return server, m.isServer(server.at("command").Str, texts(server.at("args").Result))
}

func (m Machine) claudeAddServer(text []byte) ([]byte, error) {
	t, err := parseJSON(text)
	if err == nil {
		t, err = t.object("mcpServers")
	}
	if err != nil {
		return nil, err
	}
	switch server, ours := m.claudeServer(t); {
	case !server.Exists():
		return t.add(t.root().at("mcpServers"), serverName, map[string]any{"type": "stdio", "command": m.Binary, "args": []string{"mcp"}}), nil
	case !ours:
		return nil, errNameTaken
	case server.at("command").Str != m.Binary:
		t = t.splice(server.at("command").Index, server.at("command").end(), jsonOf(m.Binary))
	}
	return t, nil
}

func (m Machine) claudeRemoveServer(text []byte) ([]byte, error) {
	t, err := parseJSON(text)
	if server, ours := m.claudeServer(t); err == nil && ours {
		return t.prune(t.root(), t.root().at("mcpServers"), server), nil
	}
	return text, err
}

// ByHand implements Host.
func (ClaudeCode) ByHand(Machine) []string {
	return []string{"Restart Claude Code if it is running."}
}

// claudeManaged returns the settings that an administrator controls.
func claudeManaged(m Machine) string {
	dir := filepath.Join(m.System, "etc", "claude-code")
	switch runtime.GOOS {
	case "darwin":
		dir = filepath.Join(m.System, "Library", "Application Support", "ClaudeCode")
	case "windows":
		dir = filepath.Join(m.System, "Program Files", "ClaudeCode")
	}
	return filepath.Join(dir, "managed-settings.json")
}

// Inspect implements Host.
func (c ClaudeCode) Inspect(m Machine) Inspection {
	home := claudeHome(m)
	in := Inspection{Credentials: []string{filepath.Join(home, ".credentials.json"), claudeState(m)}}
	// From the weakest to the strongest.
	files := []hookFile{in.jsonFile(filepath.Join(home, "settings.json"), Problem)}
	for _, path := range []string{
		filepath.Join(m.Workspace, ".claude", "settings.json"), filepath.Join(m.Workspace, ".claude", "settings.local.json"), claudeManaged(m),
	} {
		if path != files[0].path {
			files = append(files, in.jsonFile(path, Warning))
		}
	}
	c.hooks(m).inspect(&in, slices.Concat(files, pluginHooks(claudePlugins(m, files))), "command", "http", "prompt", "agent", "mcp_tool")
	for _, file := range files {
		if key := claudeMistyped(file.text); key != "" && len(c.hooks(m).ours(file.text)) > 0 {
			in.note(Problem, "malformed", "mend or remove that setting", "in %s, %s has a value of the wrong type, so the host may ignore the whole file", file.path, key)
		}
	}
	claudeSwitches(&in, m, files)
	for _, path := range filesIn(filepath.Join(home, "projects"), 1, ".jsonl") {
		if name := strings.TrimSuffix(filepath.Base(path), ".jsonl"); !strings.HasPrefix(name, "agent-") {
			in.Logs = append(in.Logs, Log{Session: name, Path: path})
		}
	}
	if !in.Registered {
		return in
	}
	state := in.jsonFile(claudeState(m), Warning)
	projects := state.text.root().at("projects")
	if server, ours := m.claudeServer(state.text); !ours {
		in.note(Warning, "tools", initFix(c.Name()), "the model has none of wakebook's tools: %s lacks the MCP server", state.path)
	} else if in.runs(server.at("command").Str); slices.Contains(texts(projects.at(filepath.ToSlash(m.Workspace), "disabledMcpServers").Result), serverName) {
		in.note(Warning, "tools", "enable it with /mcp", "wakebook's MCP server is switched off in %s", m.Workspace)
	}
	trusted := func(dir string) bool { return projects.at(filepath.ToSlash(dir), "hasTrustDialogAccepted").Bool() }
	if workspace.Nearest(m.Workspace, trusted) == "" && !workspace.Broad(m.Workspace) {
		in.note(Warning, "trust", `start "claude" there and trust the folder`, "in a terminal the host runs no hook in %s until the folder is trusted", m.Workspace)
	}
	in.note(Note, "coverage", "", "no hook sees your own !commands, @file mentions, or shell lines in custom commands; restore points still cover their changes")
	return in
}

// claudeMistyped returns the first of the host's common settings whose value has the wrong type, or "".
func claudeMistyped(t jsonText) string {
	// Each has the characters that its value may begin with.
	for _, setting := range [][2]string{
		{"model", `"`}, {"outputStyle", `"`}, {"apiKeyHelper", `"`}, {"env", "{"}, {"statusLine", "{"}, {"sandbox", "{"}, {"enabledPlugins", "{"},
		{"permissions", "{"}, {"permissions.allow", "["}, {"permissions.deny", "["}, {"permissions.ask", "["}, {"permissions.defaultMode", `"`},
		{"cleanupPeriodDays", "0123456789"}, {"disableAllHooks", "tf"}, {"includeCoAuthoredBy", "tf"},
	} {
		if value := t.root().at(strings.Split(setting[0], ".")...); value.Exists() && !strings.Contains(setting[1], value.Raw[:1]) {
			return setting[0]
		}
	}
	return ""
}

// claudeSwitches finds what turns every hook off.
func claudeSwitches(in *Inspection, m Machine, files []hookFile) {
	off := ""
	for _, file := range files {
		if setting := file.text.root().at("disableAllHooks"); setting.Bool() {
			off = file.path
		} else if setting.Exists() {
			off = ""
		}
	}
	if off != "" {
		in.note(Problem, "disabled", `remove "disableAllHooks" from that file`, "%s switches off every hook, yours too", off)
	}
	managed := files[len(files)-1]
	if managed.text.root().at("allowManagedHooksOnly").Bool() && len(ClaudeCode{}.hooks(m).ours(managed.text)) == 0 {
		in.note(Problem, "disabled", "ask your administrator to add wakebook's hooks there", "%s allows only its own hooks", managed.path)
	}
	// These are what --bare and --safe-mode set.
	for _, variable := range []string{"CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"} {
		value, place := m.Getenv(variable), ""
		for _, file := range files {
			if setting := file.text.root().at("env", variable); setting.Exists() {
				value, place = setting.String(), file.path
			}
		}
		if slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(value)) {
			in.note(Problem, "disabled", "unset it", "%s is set in %s, which switches every hook off", variable, cmp.Or(place, "the environment"))
		}
	}
	in.aliases(m, "claude", "--bare", "--safe-mode")
}
