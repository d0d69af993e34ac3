package setup

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"wakebook/commands/workspace"
)

// A codexLayer is one folder of the host's settings.
type codexLayer struct {
	path string // of its config.toml
	codexConfig
}

func (in *Inspection) codexLayer(path string) codexLayer {
	layer := codexLayer{path: path}
	in.settings(path, Problem, func(text []byte) error { return parseTOML(text, &layer.codexConfig) })
	return layer
}

// Inspect implements Host.
func (c Codex) Inspect(m Machine) Inspection {
	in := Inspection{Credentials: []string{codexFile(m, "auth.json"), codexFile(m, ".credentials.json")}}
	user, table := in.codexLayer(codexFile(m, "config.toml")), c.hooks(m)
	layers := []codexLayer{user}
	// A project's own settings count only once the person trusts the project.
	if project := filepath.Join(m.Workspace, ".codex", "config.toml"); project != user.path {
		decided := workspace.Nearest(m.Workspace, func(dir string) bool { return user.Projects[dir].Trust != "" })
		if user.Projects[decided].Trust == "trusted" {
			layers = append(layers, in.codexLayer(project))
		} else if off, _ := new(Inspection).codexLayer(project).hooksOff(); off {
			in.note(Warning, "disabled", "remove hooks from [features] in that file", "%s will switch off every hook once you trust the project", project)
		}
	}
	var files []hookFile
	off := ""
	for _, layer := range layers {
		file := in.jsonFile(filepath.Join(filepath.Dir(layer.path), "hooks.json"), Problem)
		codexStrictness(&in, file)
		files = append(files, file, hookFile{path: layer.path, text: jsonText(jsonOf(map[string]any{"hooks": layer.Hooks}))})
		if is, set := layer.hooksOff(); is {
			off = layer.path
		} else if set {
			off = ""
		}
	}
	plugins := pluginHooks(codexPlugins(m, layers))
	table.inspect(&in, slices.Concat(files, plugins), "command", "prompt", "agent", "mcp_tool")
	if off != "" {
		in.note(Problem, "disabled", "remove hooks from [features] in that file", "%s switches off every hook, yours too", off)
	}
	managed := in.codexLayer(codexRequirements(m))
	if off, _ := managed.hooksOff(); off || managed.ManagedOnly {
		in.note(Problem, "disabled", "ask your administrator to add wakebook's hooks there", "%s allows no hooks of your own", managed.path)
	}
	in.aliases(m, "codex", "--disable hooks", "--disable=hooks", "features.hooks=false")
	in.Logs = codexLogs(m)
	if !in.Registered {
		return in
	}
	holdsOurs := func(file hookFile) bool { return len(table.ours(file.text)) > 0 }
	if slices.ContainsFunc(files, holdsOurs) {
		codexTrust(&in, table, user, files)
	}
	if slices.ContainsFunc(plugins, holdsOurs) {
		in.note(Note, "trust", "", "whether you have trusted a plugin's hooks is not checked; /hooks shows it")
	}
	if server := user.Servers[serverName]; !m.isServer(server.Command, server.Args) {
		in.note(Warning, "tools", initFix(c.Name()), "the model has none of wakebook's tools: %s lacks the MCP server", user.path)
	} else if in.runs(server.Command); server.Enabled != nil && !*server.Enabled {
		in.note(Warning, "tools", `remove its "enabled = false"`, "wakebook's MCP server is switched off in %s", user.path)
	}
	in.note(Note, "coverage", "", "no hook sees your own !commands, or text typed into a running command; the guard asks before a shell or interpreter is started for that")
	return in
}

// hooksOff reports whether the settings switch all hooks off, and whether they say either way.
func (c codexConfig) hooksOff() (off, set bool) {
	on, set := c.Features["hooks"].(bool)
	if !set {
		on, set = c.Features["codex_hooks"].(bool) // its former name
	}
	return set && !on, set
}

func codexRequirements(m Machine) string {
	if runtime.GOOS == "windows" {
		return filepath.Join(m.System, "ProgramData", "OpenAI", "Codex", "requirements.toml")
	}
	return filepath.Join(m.System, "etc", "codex", "requirements.toml")
}

// codexStrictness finds valid JSON that the host discards whole.
func codexStrictness(in *Inspection, file hookFile) {
	if raw, _ := readSettings(file.path); bytes.HasPrefix(raw, []byte(byteOrderMark)) {
		in.note(Problem, "malformed", "save it as UTF-8 without one", "%s begins with a byte order mark, so the host ignores all of it", file.path)
	} else if !utf8.Valid(file.text) {
		in.note(Problem, "malformed", "save it as UTF-8", "%s is not UTF-8, so the host ignores all of it", file.path)
	}
	for _, item := range file.text.root().items() {
		if item.key != "hooks" && item.key != "description" {
			in.note(Problem, "malformed", "remove that key", "%s has the key %.40q, so the host ignores all of it", file.path, item.key)
		}
	}
}

// codexTrust checks that the person has accepted each of our hooks as it now stands.
func codexTrust(in *Inspection, table hookTable, user codexLayer, files []hookFile) {
	states, _ := user.Hooks["state"].(map[string]any)
	var untrusted, modified, disabled []string
	for _, file := range files {
		for _, handler := range table.ours(file.text) {
			var state map[string]any
			for _, key := range codexKeys(file.path, handler) {
				if found, ok := states[key].(map[string]any); ok {
					state = found
				}
			}
			switch enabled, set := state["enabled"].(bool); {
			case set && !enabled:
				disabled = append(disabled, handler.event.key)
			case state["trusted_hash"] == nil:
				untrusted = append(untrusted, handler.event.key)
			case state["trusted_hash"] != codexHash(handler):
				modified = append(modified, handler.event.key)
			}
		}
	}
	const fix = `start "codex" and trust wakebook's hooks when it asks, or under /hooks`
	if len(untrusted) > 0 {
		which := "the hooks for " + strings.Join(untrusted, ", ")
		if len(untrusted) >= len(table.events) {
			which = "the hooks"
		}
		in.note(Problem, "trust", fix, "%s are not trusted yet, and the host skips them without a word", which)
	}
	if len(modified) > 0 {
		in.note(Problem, "trust", fix, "these hooks were changed or moved after you trusted them, and the host skips them: %s", strings.Join(modified, ", "))
	}
	if len(disabled) > 0 {
		in.note(Problem, "disabled", "switch them on under /hooks", "%s switches these hooks off: %s", user.path, strings.Join(disabled, ", "))
	}
	if len(untrusted)+len(modified)+len(disabled) == 0 {
		in.note(OK, "trust", "", "every hook is trusted")
	}
}

func snakeCase(name string) string {
	var snake strings.Builder
	for i, r := range name {
		if i > 0 && unicode.IsUpper(r) {
			snake.WriteByte('_')
		}
		snake.WriteRune(unicode.ToLower(r))
	}
	return snake.String()
}

// codexKeys returns the names under which the host may note its trust in a handler. It resolves links in CODEX_HOME, and not in HOME.
func codexKeys(path string, h hookHandler) []string {
	place := fmt.Sprintf(":%s:%d:%d", snakeCase(h.event.key), h.nth, h.position)
	return []string{workspace.ResolveParent(path) + place, path + place}
}

// codexHash returns the host's fingerprint of a handler: the SHA-256 of it and its event, as compact JSON with sorted keys.
func codexHash(h hookHandler) string {
	const usualSeconds = 600
	seconds := cmp.Or(h.at("timeout").Int(), usualSeconds)
	if short, ok := (Codex{}).hooks(Machine{}).seconds[h.event.key]; ok {
		seconds = min(cmp.Or(h.at("timeout").Int(), 1), int64(short))
	}
	handler := map[string]any{"type": "command", "command": h.at("command").Str, "async": h.at("async").Bool(), "timeout": seconds}
	for _, key := range []string{"onFailure", "statusMessage"} {
		if h.at(key).Str != "" {
			handler[key] = h.at(key).Str
		}
	}
	identity := map[string]any{"event_name": snakeCase(h.event.key), "hooks": []any{handler}}
	if matcher := h.group.at("matcher"); matcher.Exists() && !slices.Contains([]string{"UserPromptSubmit", "Stop", "Interrupt"}, h.event.key) {
		identity["matcher"] = matcher.Str
	}
	return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(jsonOf(identity))))
}

// codexLogs lists the transcripts, which are named rollout-TIME-ID.jsonl in folders by year, month and day.
func codexLogs(m Machine) (logs []Log) {
	const idLength = 36
	for _, path := range filesIn(codexFile(m, "sessions"), 3, ".jsonl") {
		if name := strings.TrimSuffix(filepath.Base(path), ".jsonl"); len(name) > idLength {
			logs = append(logs, Log{Session: name[len(name)-idLength:], Path: path, Subagent: func() bool { return codexSubagent(path) }})
		}
	}
	return logs
}

// codexSubagent reads from the start of a transcript whether it is a subagent's.
func codexSubagent(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	start, _ := io.ReadAll(io.LimitReader(f, 8<<10)) // the source comes before the long fields
	return gjson.GetBytes(start, "payload.source.subagent").Exists()
}
