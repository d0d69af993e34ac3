package codex

import (
	"cmp"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"wakebook/events"
	"wakebook/receipts"
	"wakebook/receipts/transcript"
)

// LogFolders implements transcript.Format.
func (Host) LogFolders(getenv func(string) string, _ string) []string {
	return []string{filepath.Join(Home(getenv), "sessions"), filepath.Join(Home(getenv), "archived_sessions")}
}

// LogHead implements transcript.Format.
func (h Host) LogHead(line transcript.Object) (*transcript.Head, error) {
	meta := line.Get("payload")
	if line.Get("type").Text() != "session_meta" || meta.Get("id").Name() == "" {
		return nil, nil
	}
	head := &transcript.Head{
		Session: meta.Get("id").Name(), Cwd: strings.Clone(meta.Get("cwd").Text()), Version: meta.Get("cli_version").Name(),
		Started: cmp.Or(transcript.TimeOf(meta.Get("timestamp")), transcript.TimeOf(line.Get("timestamp"))),
		Parent:  cmp.Or(meta.Get("forked_from_id").Name(), meta.Get("history_base", "thread_id").Name()),
	}
	if mode := meta.Get("history_mode").Name(); mode != "" && mode != "legacy" && mode != "paginated" {
		return nil, &transcript.VersionError{Host: h.Name(), Version: strconv.Quote(mode) + " (written by " + head.Version + ")"}
	}
	for _, base := range []string{head.Parent, meta.Get("history_base", "thread_id").Name()} {
		if base != "" && !slices.Contains(head.Needs, base) {
			head.Needs = append(head.Needs, base)
		}
	}
	// A subagent's hooks name the session that it works for.
	spawner := cmp.Or(meta.Get("parent_thread_id").Name(), meta.Get("source", "subagent", "thread_spawn", "parent_thread_id").Name())
	if top := meta.Get("session_id").Name(); top != "" && top != head.Session && (spawner != "" || head.Parent == "") {
		head.Session, head.Subagent, head.Parent = top, head.Session, cmp.Or(spawner, top)
	} else if spawner != "" {
		head.Session, head.Subagent, head.Parent = spawner, head.Session, spawner
	}
	return head, nil
}

// LogParser implements transcript.Format.
func (Host) LogParser(s *transcript.Stream) transcript.Parser { return &logParser{Stream: s} }

type logParser struct {
	*transcript.Stream
	payload, item transcript.Object

	// answered holds the latest calls that their output ended. One that was aborted may still complete.
	answered [32]string
	answers  int

	loaded bool
	stated bool // the log has a world_state record, which says more than the message before it
	merged *mergedText
}

func (p *logParser) Line(line transcript.Object) {
	switch line.Get("type").Text() {
	case "session_meta":
		// A fork of the older kind repeats its parent's header after its own.
		if head, _ := (Host{}).LogHead(line); head != nil && line.Get("ordinal") == "0" && cmp.Or(head.Subagent, head.Session) != cmp.Or(p.Head().Subagent, p.Head().Session) {
			p.Switch(head)
			p.loaded, p.stated, p.merged = false, false, nil
		}
	case "compacted":
		p.At(transcript.TimeOf(line.Get("timestamp")))
		p.Compacted("")
	case "world_state":
		p.worldState(line)
	case "event_msg":
		if payload := line.Get("payload"); payload.Get("type").Text() == "item_completed" {
			p.At(transcript.TimeOf(line.Get("timestamp")))
			p.completed(payload.Get("item"))
		}
	case "response_item":
		p.payload.Split(line.Get("payload"))
		p.response(line)
	}
}

func (p *logParser) response(line transcript.Object) {
	f := p.payload
	if f.Get("type").Text() == "message" && f.Get("role").Text() != "assistant" {
		p.message(line)
		return
	}
	p.settle()
	p.At(transcript.TimeOf(line.Get("timestamp")))
	switch id := f.Get("call_id").Name(); f.Get("type").Text() {
	case "function_call":
		tool := f.Get("name").Name()
		if space := f.Get("namespace").Name(); strings.HasPrefix(space, "mcp__") {
			tool = strings.TrimSuffix(space, "__") + "__" + tool
		}
		p.begin(id, tool, transcript.JSON(f.Get("arguments").Text()).Checked())
	case "custom_tool_call":
		p.begin(id, f.Get("name").Name(), f.Get("input"))
	case "function_call_output", "custom_tool_call_output":
		if call := p.Open(id); call != nil {
			if result, over := logResult(call, f.Get("output").FirstText()); over {
				p.End(id, result)
				p.answered[p.answers%len(p.answered)] = id
				p.answers++
			}
		}
	}
}

func (p *logParser) begin(id, tool string, input transcript.JSON) {
	var call receipts.Call
	switch tool {
	case "shell", "shell_command", "exec_command": // older versions have the first two
		if call = ToolCall("exec_command", input.Parsed()); call.Command == "" {
			call = shellCall(input.Get("command"))
		}
		call.Tool = shellTool
	default:
		call = ToolCall(tool, input.Parsed())
	}
	call.ID = id
	p.Begin(call, input.Get("workdir").Text())
}

// shellCall reads a command that is given as a program's arguments.
func shellCall(argv transcript.JSON) receipts.Call {
	call, args := receipts.Call{Tool: shellTool, Kind: "other"}, argv.Texts()
	if n := len(args); n >= 3 && shellKind(args[0]) != "" {
		call.Kind, call.Command = shellKind(args[0]), args[n-1]
	} else if n > 0 {
		for i, arg := range args {
			if arg == "" || strings.ContainsAny(arg, " \t\n\"'\\$`|&;<>()*?") {
				args[i] = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
			}
		}
		call.Kind, call.Command = "bash", strings.Join(args, " ")
	}
	return call
}

// completed reads the record of a call that ran. For a call that a script made, it is the only one.
func (p *logParser) completed(item transcript.JSON) {
	kind := item.Get("type").Text()
	if kind != "CommandExecution" && kind != "FileChange" && kind != "McpToolCall" {
		return
	}
	f := &p.item
	f.Split(item)
	id := f.Get("id").Name()
	announced := p.Open(id) != nil
	if !announced {
		if slices.Contains(p.answered[:], id) {
			return
		}
		call := itemCall(kind, *f)
		call.ID = id
		p.Begin(call, filePath(f.Get("cwd").Text()))
	}
	result := events.CallResult{Outcome: events.Failed}
	switch code, exited := f.Get("exit_code").Int(); {
	case exited:
		result = transcript.Exited(int(code))
	case f.Get("status").Text() == "completed":
		result.Outcome = events.Succeeded
	case f.Get("status").Text() == "declined":
		result = transcript.Refused("")
	case announced && kind == "CommandExecution":
		return // it never started, and its output says why
	}
	p.End(id, result)
}

func itemCall(kind string, f transcript.Object) receipts.Call {
	switch kind {
	case "CommandExecution":
		return shellCall(f.Get("command"))
	case "McpToolCall":
		return receipts.Call{Tool: "mcp__" + f.Get("server").Name() + "__" + f.Get("tool").Name(), Kind: "other"}
	}
	// The patch itself is not kept, so its headers are written again.
	var patch strings.Builder
	verbs := map[string]string{"add": "Add", "delete": "Delete"}
	for path, change := range f.Get("changes").All() {
		patch.WriteString("*** " + cmp.Or(verbs[change.Get("type").Text()], "Update") + " File: " + path + "\n")
		if to := change.Get("move_path").Text(); to != "" {
			patch.WriteString("*** Move to: " + to + "\n")
		}
	}
	return receipts.Call{Tool: "apply_patch", Kind: "patch", Command: "*** Begin Patch\n" + patch.String() + "*** End Patch\n"}
}

// filePath returns the path in a file URL, and any other text as it is.
func filePath(text string) string {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "file" {
		return text
	}
	if len(u.Path) > 2 && u.Path[2] == ':' {
		return filepath.FromSlash(u.Path[1:])
	}
	return u.Path
}

// logResult reads the words with which the host begins a call's output. A command that runs on is not over.
func logResult(call *transcript.Call, output string) (result events.CallResult, over bool) {
	if code, ok := transcript.JSON(output).Get("metadata", "exit_code").Int(); ok && call.Tool == shellTool {
		return transcript.Exited(int(code)), true
	}
	header, _, _ := strings.Cut(events.Cut(output, 512), "\nOutput:")
	for line := range strings.Lines(header) {
		number := strings.TrimPrefix(strings.TrimPrefix(line, "Process exited with code "), "Exit code: ")
		if code, err := strconv.Atoi(strings.TrimSpace(number)); err == nil && number != line && call.Kind != "other" {
			return transcript.Exited(code), true
		}
	}
	first, _, _ := strings.Cut(header, "\n")
	switch {
	case strings.Contains(first, "blocked by PreToolUse hook"):
		return transcript.Refused(events.RefusedByHook), true
	case strings.Contains(first, "rejected by user"):
		return transcript.Refused(events.RefusedByPerson), true
	case strings.Contains(first, "Rejected("), strings.HasPrefix(first, "patch rejected"):
		return transcript.Refused(events.RefusedByHost), true
	case strings.HasPrefix(first, "aborted"):
		return events.CallResult{Outcome: events.Interrupted}, true
	case call.Tool == shellTool && strings.Contains(header, "Process running with session ID"):
		return result, false
	case call.Tool == shellTool, call.Kind == "patch", first == "Script failed":
		return events.CallResult{Outcome: events.Failed}, true
	}
	return events.CallResult{Outcome: events.Ran}, true
}
