package codex

import (
	"cmp"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/tidwall/gjson"

	"wakebook/receipts"
)

// shellTool is the hooks' name for every command, whichever shell runs it.
const shellTool = "Bash"

// ToolCall says what a tool's arguments mean, as a hook or as the model spells them.
// The caller sets the ID. A tool that is not listed here may write anything.
func ToolCall(tool string, input gjson.Result) receipts.Call {
	c := receipts.Call{Tool: tool, Kind: "other"}
	in := receipts.FieldsOf(input)
	switch tool {
	case shellTool, "exec_command":
		// A command that is not a string is not one that we have read.
		if in["command"].Type == gjson.String || in["cmd"].Type == gjson.String {
			c.Kind, c.Command = cmp.Or(shellKind(in.Text("shell")), usualShell()), cmp.Or(in.Text("command"), in.Text("cmd"))
		}
	case "apply_patch":
		c.Kind, c.Command = "patch", cmp.Or(in.Text("command"), in.Text("input"), input.Str)
	case "view_image":
		c.Kind, c.Path = "read", in.Text("path")
	case "spawn_agent", "send_input", "send_message", "followup_task", "resume_agent", // an agent's own calls come to the hook one by one
		"wait", "wait_agent", "list_agents", "close_agent", "interrupt_agent",
		"update_plan", "request_user_input", "request_permissions", "web_search", "tool_search", "get_goal", "create_goal", "update_goal",
		"list_mcp_resources", "list_mcp_resource_templates", "read_mcp_resource":
		c.Kind = "inert"
	}
	return c
}

func usualShell() string {
	if runtime.GOOS == "windows" {
		return "pwsh"
	}
	return "bash"
}

// launchedKind is shellKind for a command that is about to run. Outside Windows the host takes only the kind of
// shell from its name, minding case, and looks for that kind on the PATH. If there is none, a POSIX shell runs the command.
func launchedKind(program string) string {
	if runtime.GOOS == "windows" {
		return shellKind(program)
	}
	installed := func(name string) bool {
		_, err := exec.LookPath(name)
		return err == nil
	}
	switch name, _, _ := strings.Cut(filepath.Base(program), "."); {
	case (name == "pwsh" || name == "powershell") && (installed("pwsh") || installed("powershell")):
		return "pwsh"
	case name == "cmd" && installed("cmd"):
		return "cmd"
	}
	return ""
}

// shellKind returns the language of a shell's program, or "" if it is not known.
func shellKind(program string) string {
	switch strings.TrimSuffix(strings.ToLower(program[strings.LastIndexAny(program, `/\`)+1:]), ".exe") {
	case "pwsh", "powershell":
		return "pwsh"
	case "cmd":
		return "cmd"
	case "bash", "sh", "zsh":
		return "bash"
	}
	return ""
}
