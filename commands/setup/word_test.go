package setup

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/shell"
)

const awkwardFolder = "Program Files (x86)/O'Neil & Sons; [1],a=b^c/\u2019\u6587"

func TestAWindowsHookLineIsReadBack(t *testing.T) {
	for _, path := range []string{"C:/bin/wakebook.exe", "C:/" + awkwardFolder + "/wakebook.exe", "//server/a share/wakebook (1).exe"} {
		word, err := windowsWord(path)
		if got, _ := shell.Fields(word, os.Getenv); err != nil || word[0] == '"' || !slices.Equal(got, []string{path}) {
			t.Errorf("%s is spelt %s (%v), which reads as %q", path, word, err, got)
		}
	}
	for _, path := range []string{"C:/$Work/wakebook.exe", "C:/%temp%/wakebook.exe"} {
		if word, err := windowsWord(path); err == nil {
			t.Errorf("%s is spelt %s, which a shell would expand", path, word)
		}
	}
}

func TestPowerShellRunsAWindowsHookLine(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the stand-in for the program is a shell script; cmd/wakebook/wintest runs the real line")
	}
	if _, err := exec.LookPath("pwsh"); err != nil && os.Getenv("WAKEBOOK_REQUIRE_TOOLS") != "1" {
		t.Skip(err)
	}
	home := t.TempDir()
	program := filepath.Join(home, awkwardFolder, "wakebook")
	if err := os.MkdirAll(filepath.Dir(program), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(program, []byte("#!/bin/sh\necho ran \"$@\"\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	word, err := windowsWord(program)
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command("pwsh", "-NoProfile", "-Command", word+" hook codex")
	cmd.Env = append(os.Environ(), "HOME="+home, "POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off")
	if out, err := cmd.CombinedOutput(); err != nil || strings.TrimSpace(string(out)) != "ran hook codex" {
		t.Errorf("%s gave %q (%v)", word, out, err)
	}
}
