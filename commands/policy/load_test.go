package policy

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func write(t *testing.T, dir, name, text string) string {
	t.Helper()
	file := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

func scratchHome(t *testing.T) string {
	t.Helper()
	home := t.TempDir()
	for _, name := range []string{"HOME", "USERPROFILE", "XDG_CONFIG_HOME", "AppData"} {
		t.Setenv(name, home)
	}
	t.Setenv("WAKEBOOK_CONFIG", "")
	return home
}

func TestPathAndAbsentFiles(t *testing.T) {
	home := scratchHome(t)
	if got, err := Load("", "guard", home); err != nil || !reflect.DeepEqual(got, Default()) {
		t.Fatalf("with no files: %+v, %v", got, err)
	}
	if got, err := Load(filepath.Join(home, "absent"), "guard", ""); err == nil || !got.Guard.Enabled {
		t.Errorf("a named file that is absent: %+v, %v", got, err)
	}
	dir := filepath.Dir(Path())
	for _, name := range []string{"config.json", "config.yml", "config.yaml"} {
		if file := write(t, dir, name, "{}"); Path() != file {
			t.Errorf("Path() = %s, want %s", Path(), file)
		}
	}
	t.Setenv("WAKEBOOK_CONFIG", write(t, home, "other", "guard: {mode: block}"))
	if got, err := Load("", "points", ""); err != nil || got.Guard.Mode != ModeBlock {
		t.Errorf("through WAKEBOOK_CONFIG: %+v, %v", got, err)
	}
}

func TestEveryKeyAsPeopleSaveIt(t *testing.T) {
	home, workspace := scratchHome(t), t.TempDir()
	const inYAML = `# mine
guard:
  enabled: false
  mode: Report
  strict: yes

  toolNames: [pwsh, read]
  workspaceRoots:
    - D:\code
  protectedPaths: [~/照片, data\raw]
  sensitivePaths:
    - ~
  guardExistingLinks: false
  guardSensitiveData: false
  allowExact: git reset --hard
  auditPath: logs/guard.jsonl
  auditIncludeCommand: true
  auditFailClosed: true
points: {maxFileBytes: 1_000, maxFiles: 7, hookSeconds: 0.5, minFreeBytes: 0, keepDays: 2, maxStoreBytes: 9}
`
	const inJSON = `{
	"guard": {
		"enabled":false, "mode":"report", "strict":true, "toolNames":["pwsh","read"], "workspaceRoots":["D:\\code"],
		"protectedPaths":["~/\u7167片","data/raw/"], "sensitivePaths":["~"], "guardExistingLinks":false,
		"guardSensitiveData":false, "allowExact":["git reset --hard"], "auditPath":"logs/guard.jsonl",
		"auditIncludeCommand":true, "auditFailClosed":true
	},
	"points": {"maxFileBytes":1000, "maxFiles":7, "hookSeconds":0.5, "minFreeBytes":0, "keepDays":2, "maxStoreBytes":9}
}`
	want := Default()
	want.Guard = Guard{
		Mode: ModeReport, Strict: true, ToolNames: []string{"pwsh", "read"}, WorkspaceRoots: []string{`D:\code`},
		ProtectedPaths: []string{filepath.Join(home, "照片"), filepath.Join(workspace, "data", "raw")},
		SensitivePaths: []string{home}, AllowExact: []string{"git reset --hard"},
		AuditPath: filepath.Join(workspace, "logs", "guard.jsonl"), AuditIncludeCommand: true, AuditFailClosed: true,
	}
	want.Points = Points{MaxFileBytes: 1000, MaxFiles: 7, HookSeconds: 0.5, KeepDays: 2, MaxStoreBytes: 9}
	for _, text := range []string{inYAML, inJSON} {
		crlf := strings.ReplaceAll(text, "\n", "\r\n")
		wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
		if err != nil {
			t.Fatal(err)
		}
		for i, saved := range []string{text, crlf, "\ufeff" + text, wide, "---\n" + text + "\n---\n"} {
			got, err := Load(write(t, home, "c", saved), "guard", workspace)
			if err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("form %d of %.8q: %v\n got %+v\nwant %+v", i, text, err, got, want)
			}
		}
	}
}

func TestFileWithoutSections(t *testing.T) {
	file := write(t, t.TempDir(), "c", "maxFiles: 9\nstateDir: /x\n")
	got, err := Load(file, "points", "")
	if err != nil || got.Points.MaxFiles != 9 || len(got.Notices) != 1 || !strings.Contains(got.Notices[0], "c:2: stateDir") {
		t.Errorf("got %+v, %v", got, err)
	}
	if _, err := Load(file, "guard", ""); err == nil || !strings.Contains(err.Error(), `belongs in the "points" section`) {
		t.Errorf("under another feature: %v", err)
	}
}

func TestBrokenFileKeepsOnlyProtections(t *testing.T) {
	const loose = "guard:\n  enabled: false\n  guardSensitiveData: false\n  allowExact: [x]\n  workspaceRoots: [/]\n  strict: true\n"
	const kept = loose + "  protectedPaths:\n    - keep\n"
	for _, c := range []struct{ text, message string }{
		{kept + "  mode: of\n", `c:9: mode: want ask, block or report, not "of"`},
		{kept + "  mode: report\n  mood: x\n", `c:10: unknown key "mood"; did you mean "mode"?`},
		{kept + "  enabled: true\n", `c:9: key "enabled" is already set on line 2`},
		{kept + "  auditFailClosed:\n", "c:9: auditFailClosed: want true or false"},
		{kept + "    - {a: b}\n", "c:7: protectedPaths: want text"},
		{kept + "    - \"D:\\temp\"\n", "control character"},
		{kept + "    - \"D:\\code\"\n", "c:9: found unknown escape character (write a Windows path"},
		{kept + "\tmode: ask\n", "tab"},
		{kept + "points: {hookSeconds: 6}\n", "c:9: hookSeconds: want a number above 0 and at most 5"},
		{kept + "points: {hookSeconds: .nan}\n", "hookSeconds"},
		{kept + "points: {maxFiles: 1.5}\n", "maxFiles: want a whole number"},
		{kept + "points: {maxFileBytes: 0}\n", "maxFileBytes: want a whole number of at least 1"},
		{kept + "points: 3\n", "c:9: points must hold"},
		{kept + "---\nguard: {workspaceRoots: [src]}\n", "must be an absolute path"},
		{kept + strings.Repeat("#\n", maxUserBytes), "larger than the limit"},
		{loose + "  protected_paths: [keep]\n", `did you mean "protectedPaths"?`},
		{loose + "protectedPaths: [keep]\n", `c:7: key "protectedPaths" belongs in the "guard" section`},
		{strings.Replace(kept, "guard", "guadr", 1), `c:1: unknown key "guadr"; did you mean "guard"?`},
		{"{\n\"enabled\": false\n\"strict\": true,\n\"protectedPaths\": [\n\"keep\"\n]\n}", "c:"},
	} {
		dir := t.TempDir()
		got, err := Load(write(t, dir, "c", c.text), "guard", dir)
		if err == nil || !strings.Contains(err.Error(), c.message) {
			t.Errorf("error %v, want %q", err, c.message)
		}
		want := Default()
		want.Guard.Strict, want.Guard.ProtectedPaths = true, []string{filepath.Join(dir, "keep")}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v", c.message, got)
		}
	}
}

func TestWorkspaceFileOnlyAddsProtections(t *testing.T) {
	dir := t.TempDir()
	user := write(t, dir, "c", "guard: {protectedPaths: [mine], allowExact: [x]}")
	for extra, message := range map[string]string{
		"":                    "",
		"enabled: false":      ":4: enabled cannot be set",
		"workspaceRoots: [/]": "workspaceRoots cannot be set",
		"auditPath: /x":       "auditPath cannot be set",
		"stateDir: /x":        "stateDir cannot be set",
		"maxFiles: 1":         "maxFiles cannot be set",
		"mode: report":        "mode: a workspace's file cannot loosen",
		"strict: false":       "strict: a workspace's file can only",
		"}":                   WorkspaceFile,
	} {
		write(t, dir, WorkspaceFile, "mode: block\nstrict: true\nprotectedPaths: [data]\n"+extra)
		got, err := Load(user, "points", dir)
		if (err == nil) != (message == "") || err != nil && !strings.Contains(err.Error(), message) {
			t.Errorf("%q: error %v, want %q", extra, err, message)
		}
		want := Default()
		want.Guard.Mode, want.Guard.Strict, want.Guard.AllowExact = ModeBlock, true, []string{"x"}
		want.Guard.ProtectedPaths = []string{filepath.Join(dir, "mine"), filepath.Join(dir, "data")}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v", extra, got)
		}
	}
}

func TestFingerprint(t *testing.T) {
	a, b := Default().Guard, Default().Guard
	a.ProtectedPaths, b.ProtectedPaths = []string{"/b", "/a"}, []string{"/a", "/b", "/a"}
	if a.Fingerprint() != b.Fingerprint() || a.ProtectedPaths[0] != "/b" {
		t.Error("the order of a list counts, or was changed")
	}
	b.ProtectedPaths, b.SensitivePaths = nil, b.ProtectedPaths
	if a.Fingerprint() == b.Fingerprint() {
		t.Error("different settings share a fingerprint")
	}
	if got, want := Default().Guard.Fingerprint(), "96b54e800adf"; got != want {
		t.Errorf("the default fingerprint is %s, but journals hold %s", got, want)
	}
}

func FuzzWorkspaceFile(f *testing.F) {
	f.Add("guard:\n  mode: report\n  protectedPaths: &a [x, *a]\n")
	f.Add("{\"enabled\": false,\n\"strict\": [")
	f.Fuzz(func(t *testing.T, text string) {
		got := Default()
		got.Guard.Strict, got.Guard.ProtectedPaths = true, []string{"/mine"}
		want := got
		d := decoder{settings: &got, feature: "guard", workspace: "/w", untrusted: true}
		_ = d.read(strings.NewReader(text), maxWorkspaceBytes)
		if got.Guard.Mode == ModeReport || !slices.Contains(got.Guard.ProtectedPaths, "/mine") {
			t.Fatalf("loosened: %+v", got)
		}
		got.Guard.Mode, got.Guard.ProtectedPaths, got.Guard.SensitivePaths = ModeAsk, want.Guard.ProtectedPaths, nil
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("changed more than protections: %+v", got)
		}
	})
}
