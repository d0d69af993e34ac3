package claudecode

import (
	"cmp"

	"github.com/tidwall/gjson"

	"wakebook/receipts"
)

// readCall says what a tool's arguments mean. A tool that is not listed here may write anything.
func readCall(f fields) receipts.Call {
	c := receipts.Call{ID: f.name("tool_use_id"), Tool: f.text("tool_name"), Kind: "other"}
	in := fieldsOf(f["tool_input"])
	switch c.Tool {
	case "Bash":
		c.Kind, c.Command, c.Background = "bash", in.text("command"), in["run_in_background"].Bool()
	case "PowerShell":
		c.Kind, c.Command, c.Background = "pwsh", in.text("command"), in["run_in_background"].Bool()
	case "Monitor":
		if c.Kind, c.Command = "inert", in.text("command"); c.Command != "" {
			c.Kind, c.Background = "bash", true
		}
	case "Read":
		c.Kind, c.Path = "read", in.text("file_path")
	case "Write":
		c.Kind, c.Path, c.Content = "write", in.text("file_path"), in.text("content")
	case "Edit", "MultiEdit": // older versions of the host have MultiEdit
		c.Kind, c.Path, c.Content = "edit", in.text("file_path"), cmp.Or(in.text("new_string"), in["edits"].Raw)
	case "NotebookEdit":
		c.Kind, c.Path, c.Content = "edit", in.text("notebook_path"), in.text("new_source")
	case "Glob":
		c.Kind, c.Path, c.Pattern = "glob", in.text("path"), in.text("pattern")
	case "Grep":
		c.Kind, c.Path, c.Pattern, c.Include = "grep", in.text("path"), in.text("pattern"), in.text("glob")
		if c.Include == "" && in.text("type") != "" {
			c.Include = "*." + in.text("type")
		}
		c.NamesOnly = in.text("output_mode") != "content" // the default lists files
	case "Agent", "Task", "Skill", "Workflow", // their own calls come to the hook one by one
		"WebFetch", "WebSearch", "ToolSearch", "AskUserQuestion", "EnterPlanMode", "ExitPlanMode", "SendMessage", "LSP",
		"TodoWrite", "TaskCreate", "TaskGet", "TaskList", "TaskUpdate", "TaskOutput", "TaskStop", "BashOutput", "KillShell",
		"CronCreate", "CronDelete", "CronList", "ScheduleWakeup", "ListMcpResourcesTool", "ReadMcpResourceTool":
		c.Kind = "inert"
	}
	// A command that is not a string is not one that we have read.
	if (c.Kind == "bash" || c.Kind == "pwsh") && in["command"].Type != gjson.String {
		c.Kind = "other"
	}
	return c
}
