package wintest

import (
	"bufio"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
)

func TestTheHookLineThatInitWritesRuns(t *testing.T) {
	r := newRig(t)
	program, err := os.ReadFile(*binary)
	must(t, err)
	r.program = []string{filepath.Join(r.home, "My Tools (x64)", "wakebook.exe")}
	r.write(r.program[0], string(program))
	settings := filepath.Join(r.home, ".claude", "settings.json")
	r.write(settings, "\ufeff{\r\n  \"theme\": \"dark\"\r\n}\r\n")
	r.write(filepath.Join(r.home, ".codex", "config.toml"), "")
	r.run("init")

	text, err := os.ReadFile(filepath.Join(r.home, ".codex", "hooks.json"))
	must(t, err)
	line := decode[struct {
		Hooks map[string][]struct{ Hooks []struct{ Command string } }
	}](t, string(text)).Hooks["PreToolUse"][0].Hooks[0].Command
	// Codex starts the session's shell, in these ways.
	shells := []*exec.Cmd{exec.Command("cmd")}
	shells[0].SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd /C "` + line + `"`}
	for _, name := range []string{"pwsh", "powershell"} {
		// Wine has a program of that name which does nothing.
		if out, _ := exec.Command(name, "-NoProfile", "-Command", "1+1").Output(); len(out) > 0 {
			shells = append(shells, exec.Command(name, "-NoProfile", "-Command", line))
		}
	}
	for _, shell := range shells {
		shell.Dir, shell.Env = r.workspace, r.env
		call := object{"tool_name": "Bash", "tool_input": object{"command": `Remove-Item -Recurse -Force C:\`}, "tool_use_id": shell.Args[0]}
		wantIn(t, r.finish(0, shell, r.payload("PreToolUse", call)), `"deny"`)
	}

	r.hook("UserPromptSubmit", nil)
	out, _ := r.command("doctor", "--json").Output() // the hosts themselves are not installed
	found := map[string]string{}
	for _, f := range decode[struct {
		Findings []struct{ Host, Check, Level string }
	}](t, string(out)).Findings {
		found[f.Host+" "+f.Check] = f.Level
	}
	if found["claude-code hooks"] != "ok" || found["codex hooks"] != "ok" {
		t.Errorf("doctor found %s", out)
	}
	r.run("init", "--remove")
	r.wantFile(settings, "\ufeff{\r\n  \"theme\": \"dark\"\r\n}\r\n")
}

func TestServeAnswersAndItsPlaceIsFreedByAKill(t *testing.T) {
	r := newRig(t)
	for range 2 {
		cmd := r.command("serve", "--port", "0", "--json")
		out, err := cmd.StdoutPipe()
		must(t, err)
		must(t, cmd.Start())
		stop := func() { _, _ = cmd.Process.Kill(), cmd.Wait() }
		t.Cleanup(stop)
		first, err := bufio.NewReader(out).ReadString('\n')
		must(t, err)
		link, err := url.Parse(decode[struct{ URL string }](t, first).URL)
		must(t, err)
		response, err := http.Get("http://" + link.Host + "/")
		must(t, err)
		page, err := io.ReadAll(response.Body)
		must(t, err)
		response.Body.Close()
		wantIn(t, string(page), "<title>")
		stop()
	}
}

func (r *rig) backUp() (point, file string) {
	r.write("file", "content")
	point = r.snapshot()
	return point, decode[struct{ Path string }](r.t, r.run("backup", "create", "--to", `..\backups`, "--json")).Path
}

func TestABackupIsVerified(t *testing.T) {
	r := newRig(t)
	_, file := r.backUp()
	r.run("backup", "verify", file)
}

func TestABackupIsRestored(t *testing.T) {
	r := newRig(t)
	point, file := r.backUp()
	r.run("backup", "restore", file, "--to", `..\restored`, "--confirm")
	r.env = append(r.env, "WAKEBOOK_HOME="+r.path(`..\restored\store`))
	wantIn(t, r.run("log", "--json"), point)
}

func TestGCAndForget(t *testing.T) {
	r := newRig(t)
	r.write("private", "to be forgotten")
	var point string
	for _, content := range []string{"first", "second"} {
		r.write("file", content)
		point = r.snapshot()
	}
	r.run("gc", "--confirm")
	r.run("forget", "--path", "private", "--confirm")
	r.remove("file", "private")
	r.exits(4, "restore", point, "private", "--confirm")
	r.run("restore", point, "file", "--confirm")
	r.wantFile("file", "second")
	wantIn(t, r.run("verify", "--content", "--json"), `"ok":true`)
}

func TestDemo(t *testing.T) {
	r := newRig(t)
	r.needsRemoveAll()
	wantIn(t, r.run("demo"), "$env:WAKEBOOK_HOME")
}
