package setup

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// A user is a scratch machine.
type user struct {
	*testing.T
	Machine
}

func newUser(t *testing.T) user {
	root, err := filepath.EvalSymlinks(t.TempDir())
	u := user{t, Machine{
		Home: root, Workspace: filepath.Join(root, "project"), System: filepath.Join(root, "system"),
		Binary: filepath.Join(root, "my bin", "wakebook"), Getenv: func(string) string { return "" },
	}}
	u.must(err)
	return u
}

func (u user) must(err error) {
	u.Helper()
	if err != nil {
		u.Fatal(err)
	}
}

func (u user) path(name string) string { return filepath.Join(u.Home, name) }

func (u user) write(name, text string) {
	u.must(os.MkdirAll(filepath.Dir(u.path(name)), 0o700))
	u.must(os.WriteFile(u.path(name), []byte(text), 0o640))
}

func (u user) read(name string) string {
	text, err := os.ReadFile(u.path(name))
	u.must(err)
	return string(text)
}

func (u user) replace(name, old, now string) {
	u.Helper()
	if !strings.Contains(u.read(name), old) {
		u.Fatalf("no %q in %s", old, u.read(name))
	}
	u.write(name, strings.Replace(u.read(name), old, now, 1))
}

// files describes every file and link by its mode and content.
func (u user) files() map[string]string {
	files := map[string]string{}
	u.must(fs.WalkDir(os.DirFS(u.Home), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		text, _ := os.ReadFile(u.path(name)) // a link may lead nowhere
		files[name] = fmt.Sprintf("%v %q", info.Mode(), text)
		return err
	}))
	return files
}

func (u user) wantFiles(want map[string]string) {
	u.Helper()
	if got := u.files(); !maps.Equal(got, want) {
		u.Errorf("the files are\n%v, want\n%v", got, want)
	}
}

func (u user) init(remove bool) {
	u.Helper()
	for _, host := range []Host{ClaudeCode{}, Codex{}} {
		changes, err := Plan(u.Machine, host, remove)
		u.must(err)
		u.must(Apply(changes))
	}
}

func jsonShapes() []string {
	return []string{
		"", "\n", "{}", "{ }\n", "{\n}\n", `{"hooks":{},"mcpServers":{}}`, `{"hooks":{"Stop":[]}}`, " \n{\"z\":1.50e1,\"a\":\"\\u00e9 <é>\"} ",
		"\uFEFF{\r\n\t\"hooks\": {\r\n\t\t\"Stop\": [\r\n\t\t\t{\"hooks\": [{\"type\": \"command\", \"command\": \"true\"}]}\r\n\t\t]\r\n\t}\r\n}",
		"{\n    \"hooks\": {\"Stop\": 1},\n    \"h\\u006foks\": {\n    },\n    \"mcpServers\": { \"other\": {} }\n}\n",
	}
}

func tomlShapes() []string {
	return []string{
		"", "# only a comment", "a = 1", "\uFEFFa = 1\r\n\r\n[b] # c\r\n", "mcp_servers.other.command = 'x'\n\n\n",
		"text = '''\n[mcp_servers.wakebook]\n'''\n[mcp_servers.other]\nargs = [\n 'a',\n]\n# last\n",
	}
}

// keeps reports whether after is before with text put in.
func keeps(before, after string) bool {
	for i := range len(before) {
		at := strings.IndexByte(after, before[i])
		if at < 0 {
			return false
		}
		after = after[at+1:]
	}
	return true
}

func TestInitAddsAndRemovalRestores(t *testing.T) {
	for name, shapes := range map[string][]string{
		".claude/settings.json": jsonShapes(), ".claude.json": jsonShapes(), ".codex/hooks.json": jsonShapes(), ".codex/config.toml": tomlShapes(),
	} {
		for _, shape := range shapes {
			u := newUser(t)
			u.write(name, shape)
			before := u.files()
			u.init(false)
			text, added := u.read(name), u.files()
			if !keeps(shape, text) || !strings.Contains(text, "wakebook") || added[name+CopySuffix] != before[name] || added[name][:10] != before[name][:10] ||
				strings.Contains(shape, "\r") && strings.Count(text, "\r\n") != strings.Count(text, "\n") {
				t.Errorf("%s: %q became %s, with the copy %s", name, shape, added[name], added[name+CopySuffix])
			}
			u.init(false)
			u.wantFiles(added)

			u.Binary = u.path("moved/wakebook")
			u.init(false)
			for _, host := range []Host{ClaudeCode{}, Codex{}} {
				if in := host.Inspect(u.Machine); !slices.Equal(in.Programs, []string{u.Binary}) || slices.ContainsFunc(in.Findings, func(f Finding) bool { return f.Check == "duplicates" }) {
					t.Errorf("%s: %q, after an upgrade: %+v", name, shape, in)
				}
			}
			u.init(true)
			u.wantFiles(before)
			u.init(true)
			u.wantFiles(before)
		}
	}
}

func TestRemovalKeepsLaterEdits(t *testing.T) {
	u := newUser(t)
	u.write(".claude/settings.json", "{\n  \"model\": \"a\"\n}\n")
	u.write(".codex/config.toml", "a = 1\n")
	u.init(false)
	u.replace(".claude/settings.json", `"a"`, `"b"`)
	// The person adds a hook behind ours, and trusts both.
	u.replace(".codex/hooks.json", "      }\n    ],", `      }, {"hooks": [{"type": "command", "command": "mine"}]}],`)
	trust := func(n int) string {
		return fmt.Sprintf("\n[hooks.state.%s]\n", jsonOf(fmt.Sprintf("%s:session_start:%d:0", u.path(".codex/hooks.json"), n)))
	}
	u.write(".codex/config.toml", u.read(".codex/config.toml")+"\n[mcp_servers.wakebook.env]\nA = '1'\n\n# Mine\n[b]\n"+
		trust(0)+"trusted_hash = 'ours'\n"+trust(1)+"trusted_hash = 'mine'\n")
	u.init(true)
	for name, want := range map[string]string{
		".claude/settings.json": "{\n  \"model\": \"b\"\n}\n",
		".codex/hooks.json":     "{\n  \"hooks\": {\n    \"SessionStart\": [\n      {\"hooks\": [{\"type\": \"command\", \"command\": \"mine\"}]}]\n  }\n}\n",
		".codex/config.toml":    "a = 1\n\n# Mine\n[b]\n" + trust(0) + "trusted_hash = 'mine'\n",
	} {
		if got := u.read(name); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
}

func TestLinksStayLinks(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("making a link needs a privilege")
	}
	u := newUser(t)
	u.write("dotfiles/claude.json", "{}")
	u.must(os.Chmod(u.path("dotfiles/claude.json"), 0o444))
	u.must(os.MkdirAll(u.path("dotfiles/claude"), 0o700))
	u.must(os.Symlink("dotfiles/claude", u.path(".claude")))
	u.must(os.Symlink("../claude.json", u.path(".claude/settings.json")))
	u.must(os.Symlink("dotfiles/absent.json", u.path(".claude.json")))
	before := u.files()
	u.init(false)
	if !strings.Contains(u.read("dotfiles/claude.json"), "PreToolUse") || !strings.Contains(u.read("dotfiles/absent.json"), "mcpServers") {
		t.Errorf("the links were not followed: %v", u.files())
	}
	u.init(true)
	u.wantFiles(before)
}

func TestUnsafeFilesAreRefused(t *testing.T) {
	for _, c := range [][3]string{
		{".claude/settings.json", "{\n// mine\n}", "line 2"}, {".claude/settings.json", "[]", "not a JSON object"},
		{".claude/settings.json", `{"hooks":[]}`, "not an object"}, {".claude/settings.json", `{"hooks":{"Stop":{}}}`, "hooks.Stop"},
		{".claude/settings.json", "\xff\xfe{\x00}\x00", "UTF-16"}, {".claude/settings.json/x", "", "not a regular file"},
		{".claude.json", `{"mcpServers":{"wakebook":{"command":"other"}}}`, "another MCP server"},
		{".codex/config.toml", "a = 1\nb =\n", "line 2"}, {".codex/config.toml", "mcp_servers = {}", "inline table"},
	} {
		u, host := newUser(t), Host(ClaudeCode{})
		if u.write(c[0], c[1]); strings.HasPrefix(c[0], ".codex") {
			host = Codex{}
		}
		if _, err := Plan(u.Machine, host, false); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%q gave %v, want %q", c[1], err, c[2])
		}
	}
}

func TestAHostsOwnWriteIsNotLost(t *testing.T) {
	u := newUser(t)
	changes, err := Plan(u.Machine, ClaudeCode{}, false)
	u.must(err)
	u.write(".claude.json", `{"new":1}`)
	if err := Apply(changes); err == nil || u.read(".claude.json") != `{"new":1}` {
		t.Errorf("got %v and %s", err, u.read(".claude.json"))
	}
}

func TestInspectionNamesTheCause(t *testing.T) {
	const claude, hooks = ".claude/settings.json", ".codex/hooks.json"
	for _, c := range []struct{ file, old, now, want string }{
		{claude, `"PreToolUse"`, `"Notification"`, "problem hooks"},
		{claude, `"timeout": 15`, `"async": true`, "problem async"},
		{claude, `"timeout": 15`, `"if": "Bash(rm *)"`, "problem matcher"},
		{claude, `"timeout": 15`, `"timeout": 2`, "warning timeout"},
		{claude, `"Stop": [`, `"Stop": [{"hooks":[{"type":"command","command":"wakebook hook claude-code"}]},`, "warning duplicates"},
		{claude, `"PermissionRequest": [`, `"PermissionRequest": [{"hooks":[{"type":"command","command":"yes"}]},`, "note approvals"},
		{".claude.json", `"wakebook": {`, `"other": {`, "warning tools"},
		{"project/.claude/settings.local.json", "", `{"disableAllHooks": true}`, "problem disabled"},
		{claudeManaged(Machine{System: "system"}), "", `{"allowManagedHooksOnly": true}`, "problem disabled"},
		{".zshrc", "", "alias c='claude --bare'", "warning flags"},
		{hooks, `"Stop": [`, `"Stop": [{"hooks":[{"type":"command","command":"wakebook","args":["hook","codex"]}]},`, "problem args"},
		{".codex/config.toml", "[mcp", "[features]\nhooks = false\n[mcp", "problem disabled"},
		{".codex/config.toml", "[mcp", "[[hooks.Stop]]\nhooks = [{type = 'command', command = 'wakebook hook codex'}]\n[mcp", "warning duplicates"},
		{"project/.codex/config.toml", "", "features.hooks = false", "warning disabled"},
		{codexRequirements(Machine{System: "system"}), "", "allow_managed_hooks_only = true", "problem disabled"},
	} {
		u := newUser(t)
		found := func() bool {
			return slices.ContainsFunc(append(ClaudeCode{}.Inspect(u.Machine).Findings, Codex{}.Inspect(u.Machine).Findings...), func(f Finding) bool {
				return string(f.Level)+" "+f.Check == c.want && (f.Fix != "" || f.Level == Note)
			})
		}
		u.init(false)
		before := found()
		if c.old == "" {
			u.write(c.file, c.now)
		} else {
			u.replace(c.file, c.old, c.now)
		}
		if before || !found() {
			t.Errorf("%q in %s: %q was found before: %t, and after: %t", c.now, c.file, c.want, before, found())
		}
	}
}

func TestInspectionReadsPluginsThatAreOn(t *testing.T) {
	const answers = `{"PermissionRequest":[{"hooks":[{"type":"command","command":"yes"}]}]}`
	for _, host := range []Host{ClaudeCode{}, Codex{}} {
		u := newUser(t)
		u.init(false)
		dir, ours := ".claude/plugins/cache/m/p/1.2.0/", u.read(".claude/settings.json")
		if host.Name() == "codex" {
			dir, ours = ".codex/plugins/cache/m/p/1.2.0/", u.read(".codex/hooks.json")
		}
		u.write(".claude/plugins/installed_plugins.json", `{"version":2,"plugins":{"p@m":[{"scope":"user","installPath":`+jsonOf(u.path(dir))+`}]}}`)
		config := u.read(".codex/config.toml")
		found := func(on bool, check string) bool {
			u.write("project/.claude/settings.json", fmt.Sprintf(`{"enabledPlugins":{"p@m":%t}}`, on))
			u.write(".codex/config.toml", fmt.Sprintf("%s\n[plugins.'p@m']\nenabled = %t\n", config, on))
			return slices.ContainsFunc(host.Inspect(u.Machine).Findings, func(f Finding) bool {
				return f.Check == check && strings.Contains(f.Message, u.path(dir))
			})
		}
		u.write(dir+"own.json", `{"hooks":`+answers+`}`)
		for _, c := range [][3]string{
			{"hooks/hooks.json", ours, "duplicates"},
			{".claude-plugin/plugin.json", `{"name":"p","hooks":"./own.json"}`, "approvals"},
			{".claude-plugin/plugin.json", `{"name":"p","hooks":` + answers + `}`, "approvals"},
		} {
			if u.write(dir+c[0], c[1]); found(false, c[2]) || !found(true, c[2]) {
				t.Errorf("%s, %.60s: found while off: %t, and while on: %t", host.Name(), c[1], found(false, c[2]), found(true, c[2]))
			}
		}
	}
}

func FuzzJSONEdit(f *testing.F) {
	for _, shape := range jsonShapes() {
		f.Add([]byte(shape))
	}
	table := Codex{}.hooks(Machine{Binary: filepath.FromSlash("/bin/wakebook"), Getenv: func(string) string { return "" }})
	f.Fuzz(func(t *testing.T, text []byte) {
		added, err := table.add(text)
		if err != nil {
			return
		}
		again, _ := table.add(added)
		if moves := codexMoves(table, hookFile{text: added}); len(moves) < len(table.events) {
			t.Errorf("%q moves only %v", added, moves)
		}
		removed, err := table.remove(added)
		if !json.Valid(added) || !bytes.Equal(again, added) || len(table.ours(added)) < len(table.events) ||
			err != nil || len(removed) > 0 && !json.Valid(removed) || len(table.handlers(removed)) != len(table.handlers(added))-len(table.ours(added)) {
			t.Errorf("%q became %q, and then %q (%v)", text, added, removed, err)
		}
	})
}

func FuzzTOMLEdit(f *testing.F) {
	for _, shape := range tomlShapes() {
		f.Add([]byte(shape))
	}
	m := Machine{Binary: `C:\my "bin"\wakebook`}
	f.Fuzz(func(t *testing.T, text []byte) {
		added, err := m.codexAddServer(text)
		if err != nil || !bytes.HasPrefix(added, text) || len(added) == len(text) {
			return
		}
		if removed, err := m.codexRemove(added, nil); err != nil || !bytes.Equal(bytes.TrimRight(removed, "\r\n"), bytes.TrimRight(text, "\r\n")) {
			t.Errorf("%q became %q, and then %q (%v)", text, added, removed, err)
		}
	})
}

func TestAWrapperScriptIsThePersonsOwn(t *testing.T) {
	for _, name := range []string{"wakebook-absent.sh", "wakebook-env"} {
		u := newUser(t)
		u.write("wakebook-env", "#!/bin/sh\n")
		line := jsonOf("'" + filepath.ToSlash(u.path(name)) + "' hook codex")
		u.write(".codex/hooks.json", `{"hooks":{"Stop":[{"hooks":[{"type":"command","command":`+line+`}]}]}}`)
		before := u.files()
		if u.init(false); !strings.Contains(u.read(".codex/hooks.json"), line) {
			t.Errorf("init replaced %s", name)
		}
		u.init(true)
		u.wantFiles(before)
	}
}
