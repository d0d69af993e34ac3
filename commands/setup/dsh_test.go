package setup

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const dshTestEntry = "file:///h/.dsh/wakebook/index.js"

var dshLayouts = []string{
	"",
	"[]\n",
	"# a comment\n[] # another\n",
	"[\n  {id: a, disabled: true}\n]",
	"- id: a\n  disabled: !!js process.env.OFF\n# the end\n",
	"- id: a\r\n  config: {b: 1}\r\n",
	"- id: a",
	"---\n  - insert:\n      - id: a\n        name: b\n...\n",
	"- id: a\n  config:\n    text: |\n      two\n      lines\n",
}

func TestDSHPatchRoundTrip(t *testing.T) {
	for _, text := range dshLayouts {
		old, err := dshAdd([]byte(text), "file:///old/wakebook/index.js")
		if err != nil {
			t.Errorf("%q: %v", text, err)
			continue
		}
		added, _ := dshAdd([]byte(text), dshTestEntry)
		for _, from := range [][]byte{old, added} {
			if again, err := dshAdd(from, dshTestEntry); err != nil || string(again) != string(added) {
				t.Errorf("adding to %q gave %q, %v", from, again, err)
			}
		}
		if left, err := dshRemove(added); err != nil || string(left) != text {
			t.Errorf("removing from %q gave %q, %v", added, left, err)
		}
	}
}

func TestDSHPatchAfterTheUsersEdits(t *testing.T) {
	const row = "- insert:\n    - id: wakebook\n      name: /x/wakebook/index.js\n"
	for text, want := range map[string]string{row + "# theirs\n- id: a\n": "# theirs\n- id: a\n", "# theirs\n" + row: "# theirs\n[]\n"} {
		if got, err := dshRemove([]byte(text)); err != nil || string(got) != want {
			t.Errorf("%q: got %q, %v", text, got, err)
		}
	}
	if got, err := dshRemove([]byte(row + "    - {id: theirs, name: y}\n")); err == nil {
		t.Errorf("another row went too: %q", got)
	}
	for _, text := range []string{"a: b\n", "- [\n", "- text\n", "-\n- id: a\n", "[]\n---\n[]\n"} {
		if got, err := dshAdd([]byte(text), dshTestEntry); err == nil {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestDSHPatchLeavesAnotherRowOfOurName(t *testing.T) {
	const theirs = "- insert: [{id: wakebook, name: '@deepseek-ai/dsh-mcp-client', config: {command: mine}}]\n"
	if got, err := dshAdd([]byte(theirs), dshTestEntry); err == nil {
		t.Errorf("the row became %q", got)
	}
	if got, err := dshRemove([]byte(theirs)); err != nil || string(got) != theirs {
		t.Errorf("removal left %q, %v", got, err)
	}
}

func FuzzDSHPatch(f *testing.F) {
	for _, text := range dshLayouts {
		f.Add([]byte(text))
	}
	f.Add([]byte("\r\r[]"))
	f.Add([]byte("\r\r- insert: [{id: wakebook}]"))
	f.Fuzz(func(t *testing.T, text []byte) {
		_, _ = dshRemove(text)
		added, err := dshAdd(text, dshTestEntry)
		if err != nil {
			return
		}
		if again, err := dshAdd(added, dshTestEntry); err != nil || string(again) != string(added) {
			t.Errorf("adding to %q gave %q, %v", added, again, err)
		}
	})
}

// dshMachine returns a user with the bundle installed, and a function that appends to a file in the host's folder.
func dshMachine(t *testing.T) (Machine, func(name, text string)) {
	m := Machine{Home: filepath.Join(t.TempDir(), "a b#"), Binary: "/installed/wakebook", Getenv: func(string) string { return "" }}
	put := func(name, text string) {
		path := filepath.Join(dshHome(m), name)
		old, _ := os.ReadFile(path)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, append(old, text...), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	files, _ := DSH{}.Files(m)
	for _, f := range files {
		if f.Add != nil {
			f.Content, _ = f.Add(nil)
		}
		put(strings.TrimPrefix(f.Path, dshHome(m)), string(f.Content))
	}
	return m, put
}

func TestDSHInspect(t *testing.T) {
	const manifest, packaged = "profiles/web/package.json", `{"dsh":{"profile":{"bundles":["dsh-wakebook"]}}}`
	for name, c := range map[string]struct {
		remove string
		put    []string
		copied bool // the web profile has the package's files
		want   string
	}{
		"sound":             {want: "ok hooks"},
		"no row":            {remove: dshPatchFile, want: "problem hooks"},
		"disabled":          {put: []string{dshPatchFile, "- {id: wakebook, disabled: true}\n"}, want: "problem disabled"},
		"enabled again":     {put: []string{dshPatchFile, "- {id: wakebook, disabled: true}\n- {id: wakebook, disabled: false}\n"}, want: "ok hooks"},
		"unreadable":        {put: []string{"profiles/web/" + dshPatchFile, "a: b"}, want: "problem settings"},
		"code gone":         {remove: "wakebook/calls.js", want: "problem bundle"},
		"code changed":      {put: []string{"wakebook/calls.js", "//"}, want: "warning bundle, ok hooks"},
		"one profile":       {remove: dshPatchFile, put: []string{manifest, packaged}, copied: true, want: "problem profiles"},
		"package gone":      {remove: dshPatchFile, put: []string{manifest, packaged}, want: "problem bundle, problem profiles"},
		"package not a row": {remove: dshPatchFile, put: []string{manifest, `{"dependencies":{"dsh-wakebook":"1"}}`}, want: "warning profiles, problem hooks"},
		"twice":             {put: []string{manifest, packaged}, copied: true, want: "warning duplicates, ok hooks"},
		"mcp":               {put: []string{dshPatchFile, "- insert: [{id: m, name: '@deepseek-ai/dsh-mcp-client', config: {command: wakebook}}]\n"}, want: "warning bridges, ok hooks"},
		"hook bridge": {
			put:  []string{"h.json", "wakebook hook codex", dshPatchFile, "- insert: [{id: h, name: dsh-hooks-codex, config: {configPath: ~/.dsh/h.json}}]\n"},
			want: "warning bridges, ok hooks",
		},
		"a plugin that we replace": {put: []string{manifest, `{"dsh":{"profile":{"bundles":["dsh-workspace-hygiene"]}}}`}, want: "warning plugins, ok hooks"},
		"newer host":               {put: []string{"profiles/node_modules/@deepseek-ai/dsh-base/package.json", `{"version":"9"}`}, want: "ok hooks, note version"},
	} {
		m, put := dshMachine(t)
		for pair := range slices.Chunk(c.put, 2) {
			put(pair[0], pair[1])
		}
		var err error
		if c.copied {
			err = os.CopyFS(filepath.Join(dshHome(m), "profiles/web/node_modules/dsh-wakebook"), os.DirFS(dshBundleFolder(m)))
		}
		if err == nil && c.remove != "" {
			err = os.Remove(filepath.Join(dshHome(m), c.remove))
		}
		var got []string
		for _, f := range (DSH{}).Inspect(m).Findings {
			if got = append(got, string(f.Level)+" "+f.Check); f.Fix == "" && (f.Level == Problem || f.Level == Warning) {
				t.Errorf("%s: no fix for %q", name, f.Message)
			}
		}
		if err != nil || strings.Join(got, ", ") != c.want {
			t.Errorf("%s: got %q, want %q (%v)", name, got, c.want, err)
		}
	}
}

func TestDSHProgramsAndLogs(t *testing.T) {
	m, put := dshMachine(t)
	if got := (DSH{}).Inspect(m).Programs; !slices.Equal(got, []string{m.Binary}) {
		t.Errorf("the programs are %q", got)
	}
	put(dshPatchFile, "- {id: wakebook, config: {binary: /other/wakebook}}\n")
	for _, name := range []string{"session-1/session.jsonl.zstd", "session-1/session.v3.jsonl.zstd", "session-1/session.lock", "child/session.jsonl.zstd"} {
		put("sessions/p/"+name, "")
	}
	got := DSH{}.Inspect(m)
	if !slices.Equal(got.Programs, []string{"/other/wakebook"}) || len(got.Logs) != 1 || filepath.Base(got.Logs[0].Path) != "session.v3.jsonl.zstd" {
		t.Errorf("got %+v", got)
	}
}
