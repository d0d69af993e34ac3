package claudecode

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"wakebook/events"
	"wakebook/receipts"
	"wakebook/receipts/transcript"
)

// LogFolders implements transcript.Format.
func (Host) LogFolders(getenv func(string) string, home string) []string {
	return []string{filepath.Join(cmp.Or(getenv("CLAUDE_CONFIG_DIR"), filepath.Join(home, ".claude")), "projects")}
}

// LogHead implements transcript.Format. The log has no header and no version of
// its own, but each line of the conversation names its session and folder.
func (Host) LogHead(line transcript.Object) (*transcript.Head, error) { return logHead(line), nil }

func logHead(line transcript.Object) *transcript.Head {
	head := transcript.Head{
		Session: line.Get("sessionId").Name(), Subagent: line.Get("agentId").Name(), Cwd: strings.Clone(line.Get("cwd").Text()), Project: true,
		Started: transcript.TimeOf(line.Get("timestamp")), Version: line.Get("version").Name(),
	}
	if head.Session == "" || head.Cwd == "" || line.Get("type") == "" {
		return nil
	}
	return &head
}

// LogParser implements transcript.Format.
func (Host) LogParser(s *transcript.Stream) transcript.Parser { return &logParser{Stream: s} }

type logParser struct {
	*transcript.Stream
	block transcript.Object
}

func (p *logParser) Line(line transcript.Object) {
	var read func(transcript.Object)
	switch line.Get("type").Text() {
	case "assistant":
		read = p.calls
	case "user":
		read = p.results
	case "attachment":
		read = p.attachment
	case "system":
		read = p.system
	default:
		return
	}
	if line.Get("sessionId").Text() != p.Head().Session || line.Get("agentId").Text() != p.Head().Subagent {
		if head := logHead(line); head != nil {
			p.Switch(head)
		}
	}
	p.At(transcript.TimeOf(line.Get("timestamp")))
	read(line)
}

func (p *logParser) system(line transcript.Object) {
	if line.Get("subtype").Text() == "compact_boundary" {
		p.Compacted(line.Get("compactMetadata").Get("trigger").Name())
	}
}

func (p *logParser) calls(line transcript.Object) {
	for _, block := range line.Get("message").Get("content").All() {
		if block.Get("type").Text() == "tool_use" {
			p.block.Split(block)
			p.Begin(readCall(receipts.Fields{
				"tool_use_id": p.block.Get("id").Parsed(), "tool_name": p.block.Get("name").Parsed(), "tool_input": p.block.Get("input").Parsed(),
			}), line.Get("cwd").Text())
		}
	}
}

// personShell is our name for a command that the person ran with "!". No hook hears of one.
const personShell = "PersonShell"

func (p *logParser) results(line transcript.Object) {
	content := line.Get("message").Get("content")
	if typed, ok := strings.CutPrefix(content.Text(), "<bash-input>"); ok {
		command, whole := strings.CutSuffix(typed, "</bash-input>")
		if id := line.Get("uuid").Name(); whole {
			p.Begin(receipts.Call{ID: id, Tool: personShell, Kind: "bash", Command: command}, line.Get("cwd").Text())
			p.End(id, events.CallResult{Outcome: events.Ran})
		}
	}
	for _, block := range content.All() {
		if p.block.Split(block); p.block.Get("type").Text() == "tool_result" {
			p.End(p.block.Get("tool_use_id").Name(), logResult(line, p.block))
		}
	}
}

func logResult(line, block transcript.Object) events.CallResult {
	if !block.Get("is_error").True() {
		if line.Get("toolUseResult").Get("interrupted").True() {
			return events.CallResult{Outcome: events.Interrupted}
		}
		return events.CallResult{Outcome: events.Succeeded}
	}
	decision, text := line.Get("permissionDecision"), block.Get("content").FirstText()
	switch source := decision.Get("source").Text(); {
	case decision.Get("decision").Text() != "reject" && line.Get("toolDenialKind").Text() == "":
	case source == "hook":
		return transcript.Refused(events.RefusedByHook)
	case strings.HasPrefix(source, "user"):
		return transcript.Refused(events.RefusedByPerson)
	default:
		return transcript.Refused(events.RefusedByHost)
	}
	// Older logs say these only in words.
	switch code := exitCode(text); {
	case code != nil:
		return events.CallResult{Outcome: events.Failed, ExitCode: code}
	case strings.HasPrefix(text, "PreToolUse:"):
		return transcript.Refused(events.RefusedByHook)
	case strings.HasPrefix(text, "The user doesn't want to proceed"):
		return transcript.Refused(events.RefusedByPerson)
	case strings.HasPrefix(text, "[Request interrupted"):
		return events.CallResult{Outcome: events.Interrupted}
	}
	return events.CallResult{Outcome: events.Failed}
}

func (p *logParser) attachment(line transcript.Object) {
	var loads []events.InstructionLoaded
	switch a := line.Get("attachment"); a.Get("type").Text() {
	case "instructions":
		changed := a.Get("changed").True()
		for _, file := range a.Get("files").All() {
			load := logLoad(file)
			if changed || file.Get("changed").True() {
				load.Action = events.ActionReplace
			}
			if load.Baseline = load.Action == events.ActionSet; load.Path != "" {
				loads = append(loads, load)
			}
		}
	case "nested_memory":
		load := logLoad(a.Get("content"))
		if load.Path, load.Reason = cmp.Or(load.Path, a.Get("path").Text()), nestedReason; load.Path != "" {
			loads = append(loads, load)
		}
	case "hook_additional_context":
		for _, text := range a.Get("content").Texts() {
			if load, ok := contextLoad(text); ok {
				loads = append(loads, load)
			}
		}
	}
	p.Loaded(loads)
}

func logLoad(file transcript.JSON) events.InstructionLoaded {
	load := events.InstructionLoaded{
		Path: file.Get("path").Text(), Scope: strings.ToLower(file.Get("type").Name()), Action: events.ActionSet, Evidence: events.EvidenceReported,
	}
	if content := file.Get("content"); content.Parsed().Type == gjson.String {
		load.SetDelivered(content.Text())
	}
	return load
}

// contextLoad recognises a nested AGENTS.md, which comes as free text whose first line has its path. Any hook could have printed that.
func contextLoad(text string) (load events.InstructionLoaded, ok bool) {
	const name = "AGENTS.md"
	first, body, _ := strings.Cut(text, "\n")
	dir, rest, ok := strings.Cut(strings.TrimPrefix(first, "Contents of "), name)
	// If the name or the sentence goes on, the line only mentions the file.
	if rest = strings.TrimSpace(rest); rest != "" && !strings.ContainsAny(rest[:1], ":(") {
		return load, false
	}
	if absolute := strings.HasPrefix(dir, "/") || len(dir) > 2 && dir[1:3] == `:\`; !ok || !absolute || strings.TrimRight(dir, `/\`) == dir {
		return load, false
	}
	load = events.InstructionLoaded{Path: dir + name, Scope: "project", Action: events.ActionSet, Reason: nestedReason, Evidence: events.EvidenceInferred}
	load.SetDelivered(strings.TrimSpace(body))
	return load, true
}
