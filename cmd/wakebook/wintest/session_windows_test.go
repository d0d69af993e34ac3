package wintest

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

func TestASession(t *testing.T) {
	r := newRig(t)
	const script = "one\r\ntwo\r\nthree\r\nfour\r\nfive\r\n"
	r.write(`src\Main.ps1`, script)
	r.write(`data\results.csv`, "a,b\r\n")
	r.write(".env", "KEY=made-up")
	before, first := r.tree(r.workspace), r.snapshot()

	r.hook("UserPromptSubmit", object{"prompt": "tidy up"})
	// Hosts spell a path as the model did.
	edited := strings.Replace(script, "one", "ONE", 1)
	r.use("edit", "Write", object{"file_path": strings.ToLower(r.path(`src\Main.ps1`)), "content": edited}, func() { r.write(`src\Main.ps1`, edited) })
	r.use("clean", "PowerShell", object{"command": `Remove-Item -Recurse -Force .\data`}, func() { r.remove(`data\results.csv`, "data") })
	if got := r.use("wipe", "PowerShell", object{"command": `Remove-Item -Recurse -Force C:\`}, func() {}); got != "deny" {
		t.Errorf("wiping a drive was answered with %q", got)
	}
	r.hook("Stop", nil)

	wantIn(t, r.run("why", `SRC\main.ps1`, "--json"), `"call":"edit"`, `"attribution":"call"`)
	wantIn(t, r.run("why", r.path(`data\results.csv`), "--json"), `"call":"clean"`)
	wantIn(t, r.run("diff", first), "--- a/src/Main.ps1", "+ONE")
	summary := decode[struct{ Decisions map[string]int }](t, r.run("audit", "summary", "--json"))
	if summary.Decisions["allowed"] != 1 || summary.Decisions["approval-requested"] != 1 || summary.Decisions["blocked-hard"] != 1 {
		t.Errorf("the summary is %+v", summary)
	}

	r.write(`src\Main.ps1`, edited+"the person's line\r\n")
	r.run("undo", "--confirm")
	r.wantFile(`src\Main.ps1`, script+"the person's line\r\n")
	r.wantFile(`data\results.csv`, "a,b\r\n")
	r.remove(".env")
	r.run("restore", first, "--confirm")
	r.wantTree(r.workspace, before)

	r.run("seal")
	r.run("export", "--out", `..\proof.zip`)
	wantIn(t, r.run("verify", `..\proof.zip`, "--json"), `"ok":true`)
	wantIn(t, r.run("verify", "--content", "--json"), `"ok":true`)
	segments, _ := filepath.Glob(filepath.Join(r.store, "journal", "0*"))
	if len(segments) == 0 {
		t.Fatal("the store is not in %LocalAppData%")
	}
	records, err := os.ReadFile(segments[0])
	must(t, err)
	records[len(records)/2] ^= 1
	r.write(segments[0], string(records))
	r.exits(3, "verify")
}

// The commands are only judged.
func TestTheGuardReadsWindowsPaths(t *testing.T) {
	r := newRig(t)
	r.write(`.git\HEAD`, "ref: refs/heads/main\n")
	r.write("notes.txt", "notes")
	gitBash := "/" + strings.ToLower(r.workspace[:1]) + filepath.ToSlash(r.workspace[2:])
	for _, c := range []struct{ tool, command, want string }{
		{"PowerShell", `Get-ChildItem -Recurse C:\Windows | Select-Object -First 3`, "pass"},
		{"PowerShell", `Set-Content "` + strings.ToUpper(r.path("notes.txt")) + `" new`, "pass"},
		{"PowerShell", `Remove-Item -Recurse -Force $env:USERPROFILE`, "block"},
		{"PowerShell", `Remove-Item -Recurse -Force "` + r.store + `"`, "block"},
		{"PowerShell", `Remove-Item -Recurse -Force .GIT.`, "block"},
		{"PowerShell", `Set-Content notes.txt:hidden text`, "block"},
		{"cmd", `dir /s C:\ && type notes.txt`, "pass"},
		{"cmd", `rd /s /q C:\Windows`, "block"},
		{"cmd", `rd /s /q "%LOCALAPPDATA%\WAKEBOOK"`, "block"},
		{"cmd", `rd /s /q "\\?\` + r.path(".git") + `"`, "block"},
		{"Bash", `echo new > "` + gitBash + `/notes.txt"`, "pass"},
		{"Bash", `rm -rf "` + gitBash + `/.git"`, "block"},
		{"Bash", `rm -rf /c/`, "block"},
	} {
		out, _ := r.command("guard", "check", "--json", "--tool", c.tool, c.command).Output() // it exits 4 unless the call passes
		if got := decode[struct{ Verdict string }](t, string(out)).Verdict; got != c.want {
			t.Errorf("%s %s: want %s, got %s", c.tool, c.command, c.want, out)
		}
	}
}

// Locks are mandatory here, and an open file is in everyone's way.
func TestHooksAndQueriesAtOnce(t *testing.T) {
	r := newRig(t)
	r.write("file", "content")
	const writers, calls = 3, 3
	var wg sync.WaitGroup
	try := func(stdin string, args ...string) {
		cmd := r.command(args...)
		cmd.Stdin = strings.NewReader(stdin)
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("%q: %v: %s", args, err, out)
		}
	}
	for w := range writers {
		wg.Go(func() {
			for i := range calls {
				call := object{"session_id": fmt.Sprint("s", w), "tool_use_id": fmt.Sprint(w, "-", i), "tool_name": "Read", "tool_input": object{"file_path": r.path("file")}}
				try(r.payload("PreToolUse", call), "hook", "claude-code")
			}
		})
	}
	for _, verb := range []string{"snapshot", "status", "verify"} {
		wg.Go(func() { try("", verb) })
	}
	wg.Wait()
	if got := decode[struct{ Records int }](t, r.run("audit", "summary", "--json")).Records; got != writers*calls {
		t.Errorf("%d verdicts were recorded", got)
	}
	wantIn(t, r.run("verify", "--content", "--json"), `"ok":true`)
}

func TestRunRecordsAProgram(t *testing.T) {
	r := newRig(t)
	r.write("job.cmd", "@echo made> made.txt\r\n@exit 7\r\n")
	r.exits(7, "run", "--", "cmd", "/c", "job.cmd")
	r.wantFile("made.txt", "made\r\n")
	r.run("undo", "--confirm")
	if _, err := os.Stat(r.path("made.txt")); err == nil {
		t.Error("the program's file was not taken back")
	}
}

func TestToolsAnswerOverMCP(t *testing.T) {
	r := newRig(t)
	cmd := r.command("mcp")
	in, err := cmd.StdinPipe()
	must(t, err)
	out, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	replies := json.NewDecoder(out)
	ask := func(lines string) string {
		var reply json.RawMessage
		fmt.Fprint(in, lines)
		must(t, replies.Decode(&reply))
		return string(reply)
	}
	wantIn(t, ask(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`+"\r\n"), "wakebook")
	wantIn(t, ask(`{"jsonrpc":"2.0","method":"notifications/initialized"}`+"\r\n"+`{"jsonrpc":"2.0","id":2,"method":"tools/list"}`+"\r\n"), "inputSchema")
	must(t, in.Close())
	must(t, cmd.Wait())
}
