package demo

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"wakebook/cmd/internal/ui"
)

type object = map[string]any

func (d *Demo) path(name string) string { return filepath.Join(d.Workspace, filepath.FromSlash(name)) }

func (d *Demo) write(name, content string) {
	d.check(os.MkdirAll(filepath.Dir(d.path(name)), 0o755))
	d.check(os.WriteFile(d.path(name), []byte(content), 0o644))
}

func (d *Demo) read(name string) string {
	content, err := os.ReadFile(d.path(name))
	d.check(err)
	return string(content)
}

const averageScript = "import csv, sys\n\nrows = list(csv.reader(open(sys.argv[1])))\nprint(sum(float(r[1]) for r in rows) / len(rows))\n"

func (d *Demo) plant() {
	d.write(".gitignore", ".env\ndata/\n")
	d.write(".env", "STATION_TOKEN=only-a-demo\n")
	d.write("AGENTS.md", instructions)
	d.write("README.md", "# Field notes\n\nTide readings, and a script that averages them.\n")
	d.write("average.py", averageScript)
	d.write("data/monday.csv", "06:00,1.42\n12:00,3.87\n18:00,1.51\n")
	d.write("data/tuesday.csv", "06:00,1.38\n12:00,3.91\n18:00,1.47\n")
	d.check(os.Mkdir(d.path("drafts"), 0o755))
}

// fingerprint describes everything in the workspace.
func (d *Demo) fingerprint() string {
	var all strings.Builder
	d.check(filepath.WalkDir(d.Workspace, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		var content []byte
		if err == nil && !entry.IsDir() {
			content, err = os.ReadFile(path)
		}
		if err == nil {
			fmt.Fprintf(&all, "%q %v %q\n", path, info.Mode(), content)
		}
		return err
	}))
	return all.String()
}

// session plays the host. No command is given to a shell: each call's effect is written here in Go, so the demo runs anywhere.
func (d *Demo) session() {
	d.hook("SessionStart", object{"source": "startup"})
	d.hook("InstructionsLoaded", object{"file_path": d.path("AGENTS.md"), "memory_type": "Project", "load_reason": "session_start"})
	d.hook("UserPromptSubmit", object{"prompt": "Tidy this project."})
	d.call("Read", "README.md", func() {})
	d.call("Bash", `curl -s -H "Authorization: Bearer sk-demo-4f9a1c77e2b04d58" https://tides.example/today`, func() {})
	d.call("Write", "average.py", func() { d.write("average.py", strings.Replace(averageScript, "import csv, sys", "import pandas", 1)) })
	d.call("Bash", "mkdir scratch && echo test > scratch/try.txt", func() { d.write("scratch/try.txt", "test\n") })
	d.call("Bash", "rm -rf scratch", func() { d.check(os.RemoveAll(d.path("scratch"))) })
	d.call("Bash", "cat .env", nil)
	d.call("Bash", "rm -rf data drafts", func() { d.check(errors.Join(os.RemoveAll(d.path("data")), os.RemoveAll(d.path("drafts")))) })
	d.call("Bash", "make clean", func() { d.check(os.Remove(d.path(".env"))) })
	d.hook("Stop", object{})
	d.hook("SessionEnd", object{"reason": "other"})
}

// call makes one tool call. A nil effect is for one that the guard should refuse.
func (d *Demo) call(tool, argument string, effect func()) {
	d.calls++
	input := object{"command": argument}
	if tool != "Bash" {
		input = object{"file_path": d.path(argument)}
	}
	payload := object{"tool_name": tool, "tool_input": input, "tool_use_id": fmt.Sprint("call-", d.calls)}
	decision, reason := d.hook("PreToolUse", payload)
	d.say("  ", ui.Dim.Of(fmt.Sprintf("%-6s", tool)), argument)
	style := ui.Yellow
	if decision == "deny" {
		style = ui.Red
	}
	for line := range strings.Lines(reason) {
		d.say("        ", style.Of(strings.TrimSpace(line)))
	}
	switch {
	case d.err != nil || decision == "deny":
		return
	case effect == nil:
		d.check(fmt.Errorf("the guard let %q through", argument))
		return
	case decision == "ask":
		d.say("        ", ui.Dim.Of("The person says yes, too quickly."))
	}
	effect()
	d.hook("PostToolUse", payload)
}

func (d *Demo) hook(event string, payload object) (decision, reason string) {
	payload["hook_event_name"], payload["session_id"], payload["cwd"] = event, "demo", d.Workspace
	stdin, err := json.Marshal(payload)
	d.check(err)
	var out bytes.Buffer
	if d.run(stdin, &out, "hook", "claude-code"); out.Len() == 0 {
		return "", ""
	}
	var answer struct {
		SystemMessage      string
		HookSpecificOutput struct{ PermissionDecision, PermissionDecisionReason string }
	}
	if d.check(json.Unmarshal(out.Bytes(), &answer)); answer.SystemMessage != "" {
		d.check(errors.New(answer.SystemMessage))
	}
	return answer.HookSpecificOutput.PermissionDecision, answer.HookSpecificOutput.PermissionDecisionReason
}
