package claudecode

import (
	"cmp"

	"github.com/tidwall/gjson"

	"wakebook/receipts"
)

// readCall says what a tool's arguments mean. A tool that is not listed here may write anything.
func readCall(f receipts.Fields) receipts.Call {
	c := receipts.Call{ID: f.Name("tool_use_id"), Tool: f.Text("tool_name"), Kind: "other"}
	in := receipts.FieldsOf(f["tool_input"])
	switch c.Tool {
	case "Bash":
		c.Kind, c.Command, c.Background = "bash", in.Text("command"), in["run_in_background"].Bool()
	case "PowerShell":
		c.Kind, c.Command, c.Background = "pwsh", in.Text("command"), in["run_in_background"].Bool()
	case "Monitor":
		if c.Kind, c.Command = "inert", in.Text("command"); c.Command != "" {
			c.Kind, c.Background = "bash", true
		}
	case "Read":
		c.Kind, c.Path = "read", in.Text("file_path")
	case "Write":
		c.Kind, c.Path, c.Content = "write", in.Text("file_path"), in.Text("content")
	case "Edit", "MultiEdit": // older versions of the host have MultiEdit
		c.Kind, c.Path, c.Content = "edit", in.Text("file_path"), cmp.Or(in.Text("new_string"), in["edits"].Raw)
	case "NotebookEdit":
		c.Kind, c.Path, c.Content = "edit", in.Text("notebook_path"), in.Text("new_source")
	case "Glob":
		c.Kind, c.Path, c.Pattern = "glob", in.Text("path"), in.Text("pattern")
	case "Grep":
		c.Kind, c.Path, c.Pattern, c.Include = "grep", in.Text("path"), in.Text("pattern"), in.Text("glob")
		if c.Include == "" && in.Text("type") != "" {
			c.Include = "*." + in.Text("type")
		}
		c.NamesOnly = in.Text("output_mode") != "content" // the default lists files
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
