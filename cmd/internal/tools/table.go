// Package tools is what a model may ask of wakebook. Each tool is one verb of
// the command line, so MCP and DeepSeek Harness get the same answers as a script.
package tools

import "encoding/json"

// Tool is one row of the table.
type Tool struct {
	Name, Description string
	// ChangesFiles says that the tool moves or deletes the person's files, with their approval.
	ChangesFiles bool

	verb   []string
	params []param
	omit   []string // fields that tell a model nothing that the others do not
	lines  string   // the verb prints one object a line, and they are listed under this key
}

type kind string

const (
	text    kind = "string"
	truth   kind = "boolean"
	mapping kind = "object"
	list    kind = "array"
)

// param is an argument of a tool, and how the verb is given it.
type param struct {
	name     string
	kind     kind
	flag     string // or positional, or handled by Call
	about    string
	required bool
}

const (
	positional = "-"
	handled    = ""
)

// All returns the table.
func All() []Tool {
	where := param{name: "workspace", kind: text, about: "Leave out. Another workspace is refused unless the person has set allowPathOverride."}
	dryRun := param{name: "dryRun", kind: truth, flag: "dry-run", about: "Only show what would happen."}
	confirm := param{name: "confirm", kind: truth, about: "Ask the person to approve it, and then do it."}
	path := func(about string) param {
		return param{name: "path", kind: text, flag: positional, about: about + ", relative to the workspace.", required: true}
	}
	detail := []string{"directory", "name", "suggestedName", "suggestedPath", "physicalSuggestedPath", "fingerprint", "sha256", "observed", "tokenHint"}
	return []Tool{{
		Name: "workspace_hygiene_scan", verb: []string{"hygiene", "scan"}, omit: detail, params: []param{where},
		Description: "List the workspace's probable leftovers, with what to do about each. Changes no source file.",
	}, {
		Name: "workspace_hygiene_plan", verb: []string{"hygiene", "plan"}, omit: detail,
		Description: "Plan a clean-up, and get the planId and short-lived token that applying it needs. Changes no source file.",
		params: []param{
			where,
			{name: "actions", kind: list, flag: "actions", about: "Plan only these: archive, delete, retain, review."},
			{name: "includeRetain", kind: truth, flag: "include-retain", about: "List the files to keep too."},
			{name: "decisions", kind: mapping, flag: "decisions", about: "Overrides, from a relative path to retain, archive, delete or review."},
		},
	}, {
		Name: "workspace_hygiene_apply", verb: []string{"hygiene", "apply"}, ChangesFiles: true,
		Description: "Carry out a plan, checking each file again. The person is asked first, unless they have set autonomousMode.",
		params: []param{
			where, dryRun, confirm,
			{name: "planId", kind: text, flag: "plan", about: "From workspace_hygiene_plan.", required: true},
			{name: "token", kind: text, flag: "token", about: "The plan's whole token.", required: true},
			{name: "organize", kind: truth, flag: "organize", about: "Also move files to their suggested names and places."},
		},
	}, {
		Name: "workspace_hygiene_restore", verb: []string{"hygiene", "restore"}, ChangesFiles: true,
		Description: "Put back the files that a clean-up archived, moved or deleted. The person is asked first.",
		params:      []param{where, dryRun, confirm, {name: "runId", kind: text, flag: "run", about: "From workspace_hygiene_apply.", required: true}},
	}, {
		Name: "workspace_hygiene_status", verb: []string{"status"}, params: []param{where},
		Description: "Show the workspace's latest clean-up, restore points, disk use, and what is not protected.",
	}, {
		Name: "workspace_hygiene_explain", verb: []string{"hygiene", "explain"}, params: []param{where, path("The file")},
		Description: "Say why a file is protected, ordinary, or a candidate for clean-up.",
	}, {
		Name: "workspace_guard_check", verb: []string{"guard", "check"},
		Description: "Find out whether the guard would pass, ask about or block a call, without running it.",
		params: []param{
			{name: "tool", kind: text, flag: "tool", about: "bash, pwsh, cmd, patch, read, write, edit, glob, grep or str_replace_editor. The default is this system's shell."},
			{name: "command", kind: text, flag: positional, about: "The command or patch, or the pattern of a glob or grep."},
			{name: "operation", kind: text, flag: positional, about: "For str_replace_editor: view, create, str_replace or insert."},
			{name: "path", kind: text, flag: "path", about: "The path that a file tool is given."},
			{name: "include", kind: text, flag: "include", about: "The glob that narrows a grep."},
		},
	}, {
		Name: "workspace_guard_doctor", verb: []string{"doctor"},
		Description: "Check that wakebook's hooks are installed and firing, and that its store is sound. Each finding has its fix.",
	}, {
		Name: "workspace_guard_audit_summary", verb: []string{"audit", "summary"},
		Description: "Count the guard's decisions in this workspace, and the rules behind them.",
		params: []param{
			{name: "since", kind: text, flag: "since", about: "RFC 3339, a date, or an age such as 7d."},
			{name: "until", kind: text, flag: "until", about: "The same forms; inclusive."},
			{name: "session", kind: text, flag: "session", about: "Only this session."},
			{name: "decisions", kind: list, flag: "decision", about: "Only these, such as blocked-hard or approval-requested."},
			{name: "by", kind: text, flag: "by", about: "Divide by day, rule, session or host."},
		},
	}, {
		Name: "workspace_receipts", verb: []string{"receipts"}, lines: "receipts",
		Description: "List the instruction files that entered a session, with their digests and never their text.",
		params: []param{
			{name: "session", kind: text, flag: "session", about: "A session of this workspace. The default is this one."},
			{name: "file", kind: text, flag: "file", about: "Find the sessions that loaded this file instead."},
		},
	}, {
		Name: "workspace_why", verb: []string{"why"}, params: []param{path("The file or folder, which may be gone")},
		Description: "Say who changed a file, newest first: the session, call and command, or that no call explains it.",
	}}
}

// Schema returns the JSON Schema of the tool's arguments.
func (t *Tool) Schema() json.RawMessage {
	properties, required := map[string]any{}, []string{}
	for _, p := range t.params {
		property := map[string]any{"type": p.kind, "description": p.about}
		switch p.kind {
		case list:
			property["items"] = map[string]any{"type": text}
		case mapping:
			property["additionalProperties"] = true
		}
		if properties[p.name] = property; p.required {
			required = append(required, p.name)
		}
	}
	schema, _ := json.Marshal(map[string]any{"type": "object", "properties": properties, "required": required, "additionalProperties": false}) // plain values
	return schema
}
