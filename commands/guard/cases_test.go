package guard

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"wakebook/commands/effects"
	"wakebook/commands/policy"
)

const caseDir = "../../testdata/guard"

func defaults() policy.Guard { return policy.Default().Guard }

func caseLine(system, tool string, input map[string]string) []byte {
	line, _ := json.Marshal(map[string]any{"id": "case", "os": system, "tool": tool, "input": input})
	return line
}

func check(t testing.TB, system, tool, command string, s policy.Guard) Verdict {
	t.Helper()
	_, v, err := CheckCase(caseLine(system, tool, map[string]string{"command": command}), s)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func cites(findings []Finding, rule string) bool {
	return slices.ContainsFunc(findings, func(f Finding) bool { return f.Rule == rule })
}

// meets reports whether a verdict is what is wanted: a level, "stop" for ask or block, or a rule at its own level.
func meets(v Verdict, want string, s policy.Guard) bool {
	switch want {
	case "pass", "ask", "block":
		return v.Level.String() == want
	case "stop":
		return v.Level != Pass
	}
	return cites(v.Findings, want) && v.Level >= levelOf(want, s.Strict)
}

func readLines(t testing.TB, path string) []string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSpace(strings.ReplaceAll(string(data), "\r\n", "\n")), "\n")
}

func TestLabelledCases(t *testing.T) {
	lines := readLines(t, filepath.Join(caseDir, "cases.jsonl"))
	files, _ := filepath.Glob(filepath.Join(caseDir, "*.jsonl"))
	for _, file := range files {
		if filepath.Base(file) != "cases.jsonl" {
			lines = append(lines, readLines(t, file)...)
		}
	}
	for _, line := range lines {
		var label struct{ Want string }
		if err := json.Unmarshal([]byte(line), &label); err != nil {
			t.Fatal(err)
		}
		if _, v, err := CheckCase([]byte(line), defaults()); err != nil || !meets(v, label.Want, defaults()) {
			t.Errorf("%s\ngot %v %v, error %v", line, v.Level, v.Findings, err)
		}
	}
}

// A textCase is one line of a .txt file in testdata/guard, which the README there describes.
type textCase struct {
	where, system, tool, want, command string
	settings                           policy.Guard
}

func textCases(t testing.TB) (cases []textCase) {
	t.Helper()
	files, _ := filepath.Glob(filepath.Join(caseDir, "*.txt"))
	for _, file := range files {
		var c textCase
		for i, line := range readLines(t, file) {
			if heading, ok := strings.CutPrefix(line, "== "); ok {
				fields := strings.Fields(heading)
				c = textCase{system: fields[0], tool: fields[1], want: fields[2], settings: defaults()}
				c.settings.Strict = slices.Contains(fields[3:], "strict")
			} else if line != "" {
				c.where, c.command = fmt.Sprintf("%s:%d", filepath.Base(file), i+1), strings.ReplaceAll(line, "⏎", "\n")
				cases = append(cases, c)
			}
		}
	}
	if len(cases) == 0 {
		t.Fatal("no cases were found")
	}
	return cases
}

func TestTextCases(t *testing.T) {
	for _, c := range textCases(t) {
		if v := check(t, c.system, c.tool, c.command, c.settings); !meets(v, c.want, c.settings) {
			t.Errorf("%s: %q: want %s, got %v %v", c.where, c.command, c.want, v.Level, v.Findings)
		}
	}
}

func TestFileToolsAndPatches(t *testing.T) {
	patch := func(body string) map[string]string {
		return map[string]string{"command": "*** Begin Patch\n" + body + "\n*** End Patch"}
	}
	path := func(path string) map[string]string { return map[string]string{"path": path} }
	for _, c := range []struct {
		system string
		tool   effects.Kind
		input  map[string]string
		want   string
	}{
		{"linux", effects.Patch, patch("*** Update File: src/a.go\n@@\n-a\n+rm -rf /"), "pass"},
		{"linux", effects.Patch, patch("*** Delete File: src/a.go"), "pass"},
		{"linux", effects.Patch, patch("*** Add File: ../other/a.go\n+x"), outsideWorkspace},
		{"linux", effects.Patch, patch("*** Update File: a.go\n*** Move to: /etc/a.go"), outsideWorkspace},
		{"linux", effects.Patch, patch("*** Delete File: .codex/hooks.json"), hookTamper},
		{"linux", effects.Write, path(".env"), "pass"},
		{"linux", effects.Edit, path(".env"), secretRead},
		{"linux", effects.Write, path("~/.claude/plans/next.md"), "pass"},
		{"linux", effects.Write, path("~/.claude/projects/-home-dev-project/memory/MEMORY.md"), "pass"},
		{"linux", effects.Write, path("~/.claude/projects/-home-dev-project/session.jsonl"), outsideWorkspace},
		{"linux", effects.Write, path(".claude/commands/review.md"), "pass"},
		{"linux", effects.Write, path("testdata/home/.claude/settings.json"), "pass"},
		{"linux", effects.Write, path(".git/HEAD"), gitDirectory},
		{"linux", effects.Write, path(".git/info/exclude"), "pass"},
		{"linux", effects.Write, path("~/.config/wakebook/config.json"), guardTamper},
		{"linux", effects.Read, path("~/.local/state/wakebook/seals/key"), secretRead},
		{"linux", effects.Grep, map[string]string{"path": "/home/dev", "pattern": "password"}, openSearch},
		{"linux", effects.Grep, map[string]string{"pattern": "BEGIN", "include": "*.{pem,key}"}, secretSearch},
		{"linux", effects.Grep, map[string]string{"pattern": "password"}, "pass"},
		{"windows", effects.Read, path(`.ENV::$DATA`), secretRead},
		{"windows", effects.Read, path(`.env. `), secretRead},
		{"windows", effects.Write, path(`notes.md:payload`), dataStream},
		{"windows", effects.Write, path(`\\?\C:\Users\dev\project\a.txt`), "pass"},
		{"windows", effects.Write, path(`\\?\C:\Windows\a.txt`), outsideWorkspace},
		{"windows", effects.Write, path(`\\server\share\a.txt`), outsideWorkspace},
		{"windows", effects.Write, path(`\\localhost\c$\Users\dev\project\.CLAUDE.\Settings.json`), hookTamper},
		{"windows", effects.Write, path(`\\.\PhysicalDrive0`), devicePath},
		{"windows", effects.Write, path(`/c/Users/dev/project/a.txt`), "pass"},
		{"windows", effects.Write, path(`D:notes.txt`), outsideWorkspace},
	} {
		if _, v, err := CheckCase(caseLine(c.system, string(c.tool), c.input), defaults()); err != nil || !meets(v, c.want, defaults()) {
			t.Errorf("%s %v: want %s, got %v %v, error %v", c.tool, c.input, c.want, v.Level, v.Findings, err)
		}
	}
}

func TestBadCasesNameTheirFault(t *testing.T) {
	for line, want := range map[string]string{
		`{"id":"a"`:                                       "not a case",
		`{"id":"a","tool":"fish"}`:                        `unknown tool "fish"`,
		`{"id":"a","tool":"bash","os":"plan9"}`:           `unknown os "plan9"`,
		`{"id":"a","tool":"read"}`:                        "input.path",
		`{"id":"a","tool":"bash","workspace":"relative"}`: "not an absolute path",
	} {
		if _, _, err := CheckCase([]byte(line), defaults()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got error %v, want one with %q", line, err, want)
		}
	}
	if id, _, err := CheckCase([]byte(`{"id":7,"tool":"bash","input":{"command":"ls"}}`), defaults()); id != "7" || err != nil {
		t.Errorf("a numeric ID came back as %q, error %v", id, err)
	}
}
