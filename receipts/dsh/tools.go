package dsh

import (
	"cmp"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/tidwall/gjson"

	"wakebook/receipts"
)

// ToolCall says what a tool's arguments mean. A tool that is not listed here may write anything.
// The host has not checked the arguments yet, so they may be of any type.
func ToolCall(id, tool string, arguments gjson.Result) receipts.Call {
	c := receipts.Call{ID: id, Tool: tool, Kind: "other"}
	in := receipts.FieldsOf(arguments)
	code := func(kind string, text gjson.Result) {
		if text.Type == gjson.String {
			c.Kind, c.Command, c.Background = kind, text.Str, in["run_in_background"].Bool()
		}
	}
	switch tool {
	case "bash", "pwsh":
		code(tool, in["command"])
	case "terminal_send":
		if runtime.GOOS == "windows" {
			code("pwsh", in["text"])
		} else {
			code("bash", in["text"])
		}
	case "run_code":
		code("javascript", in["code"])
	case "workflow":
		code("javascript", in["script"])
	case "cordis_define":
		code("javascript", in["code"].Get("host"))
	case "read", "read_image", "lsp":
		c.Kind, c.Path = "read", in["file_path"].Str
	case "write":
		c.Kind, c.Path, c.Content = "write", in["file_path"].Str, in["content"].Str
	case "edit":
		c.Kind, c.Path, c.Content = "edit", in["file_path"].Str, in["new_string"].Str
	case "str_replace_editor":
		switch c.Path = in["path"].Str; in["command"].Str {
		case "view":
			c.Kind = "read"
		case "create":
			c.Kind, c.Content = "write", in["file_text"].Str
		default: // str_replace, insert, and whatever a later version adds
			c.Kind, c.Content = "edit", cmp.Or(in["new_str"].Str, in["file_text"].Str)
		}
	case "glob":
		c.Kind, c.Path, c.Pattern = "glob", in["path"].Str, in["pattern"].Str
	case "grep":
		c.Kind, c.Path, c.Pattern, c.Include = "grep", in["path"].Str, in["pattern"].Str, in["include"].Str
	case "subagent", "subagent_fork", "ralph", "skill", // their own calls come to the hook one by one
		"send_message", "interrupt_agent", "list_agents", "report", "ask_user_question", "exit_plan_mode", "present",
		"todo_write", "create_goal", "get_goal", "update_goal", "schedule_create", "schedule_delete", "schedule_list",
		"job_list", "job_output", "job_kill", "web_search", "web_fetch",
		"terminal_open", "terminal_read", "terminal_signal", "terminal_close", "terminal_list",
		"cordis_inspect_list", "cordis_inspect_query", "cordis_inspect_self", "cordis_stop", "cordis_undefine":
		c.Kind = "inert"
	}
	return c
}

// readCall reads the bundle's account of a call, and returns it with the folder in which it starts.
func readCall(call gjson.Result, cwd string) (receipts.Call, string) {
	f := receipts.FieldsOf(call)
	c := ToolCall(name(f["id"]), f["name"].Str, f["arguments"])
	c.Within = name(f["within"])
	if own := f["own"]; own.Exists() && !own.Get("changesFiles").Bool() {
		c.Kind = "inert"
	}
	var dir string
	switch shell := f["shell"]; {
	case c.Kind != "bash" && c.Kind != "pwsh":
	case shell.Exists(): // it lasts, and takes no workdir
		c.Command, c.Earlier, dir = shell.Get("typed").Str+c.Command, []string{}, shell.Get("cwd").Str
		if c.Tool == "terminal_send" {
			c.Command = asEntered(c.Command)
		}
		for _, command := range shell.Get("earlier").Array() {
			c.Earlier = append(c.Earlier, command.Str)
		}
	default:
		dir = f["arguments"].Get("workdir").Str
	}
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(cwd, dir)
	}
	return c, dir
}

// asEntered returns the lines that a shell gets when keys are typed at its terminal.
// A line that is abandoned is kept as a line of its own, and so is judged too.
func asEntered(keys string) string {
	var text []rune
	for _, key := range strings.ReplaceAll(keys, "\r\n", "\n") {
		switch key {
		case '\r', '\x03', '\x15': // Enter, Ctrl-C, Ctrl-U
			text = append(text, '\n')
		case '\b', '\x7f':
			if n := len(text) - 1; n >= 0 && text[n] != '\n' {
				text = text[:n]
			}
		default:
			text = append(text, key)
		}
	}
	return string(text)
}
