package dsh

import (
	"cmp"
	"path/filepath"
	"strconv"
	"strings"

	"wakebook/events"
	"wakebook/receipts/transcript"
)

// newestLog is the highest version of the log's format that is known.
const newestLog = 3

// LogFolders implements transcript.Format.
func (h Host) LogFolders(getenv func(string) string, home string) []string {
	return []string{filepath.Join(h.Home(getenv, home), "sessions")}
}

// LogHead implements transcript.Format.
func (h Host) LogHead(line transcript.Object) (*transcript.Head, error) {
	id, version := line.Get("id").Name(), line.Get("version")
	if line.Get("type").Text() != "session" || id == "" || version == "" {
		return nil, nil
	}
	n, ok := version.Int()
	if !ok || n < 0 || n > newestLog {
		return nil, &transcript.VersionError{Host: h.Name(), Version: events.Cut(string(version), 40)}
	}
	head := &transcript.Head{
		Session: id, Parent: line.Get("parentSession").Name(), Cwd: strings.Clone(line.Get("cwd").Text()), Project: true,
		Started: transcript.TimeOf(line.Get("createdAt")), Version: strconv.FormatInt(n, 10), Generation: int(n),
	}
	if head.Inherited, _ = line.Get("seedLength").Int(); head.Parent != "" && line.Get("origin").Text() == "subagent" {
		head.Session, head.Subagent = head.Parent, id
	}
	return head, nil
}

// LogParser implements transcript.Format.
func (Host) LogParser(s *transcript.Stream) transcript.Parser {
	return &logParser{Stream: s, asked: map[string]string{}}
}

type logParser struct {
	*transcript.Stream
	asked map[string]string // calls, by the ID of the question about them
	// attended is whether questions reach a person. Where they do not, the host words its own refusal as theirs.
	attended *bool
}

func (p *logParser) Line(line transcript.Object) {
	seq, _ := line.Get("seq").Int()
	data := line.Get("data")
	p.At(transcript.TimeOf(line.Get("time")))
	kind := line.Get("type").Text()
	if strings.HasPrefix(kind, "tool/") && seq < p.Head().Inherited {
		return // the parent made these calls
	}
	switch kind {
	case "session":
		if head, _ := (Host{}).LogHead(line); head != nil && cmp.Or(head.Subagent, head.Session) != cmp.Or(p.Head().Subagent, p.Head().Session) {
			p.Switch(head)
		}
	case "user/message":
		if source := data.Get("source"); source.Get("kind").Text() == "agent-instructions" {
			p.Loaded(Loads(source.Parsed(), seq, budgetLine(data.Get("content").FirstText())))
		}
	case "compaction/end":
		p.Compacted("")
	case "tool/call":
		p.begin(data.Get("callId"), data.Get("name"), transcript.JSON(data.Get("arguments").Text()))
	case "tool/code-dispatch-start", "tool/ptc-dispatch-start":
		p.begin(data.Get("subCallId"), data.Get("name"), data.Get("arguments"))
	case "tool/code-dispatch", "tool/ptc-dispatch":
		if p.Open(data.Get("subCallId").Name()) == nil {
			p.begin(data.Get("subCallId"), data.Get("name"), data.Get("arguments"))
		}
		p.end(data.Get("subCallId").Name(), data, data)
	case "tool/result":
		message := data.Get("message")
		for _, result := range message.Get("content").All() {
			p.end(message.Get("source", "callId").Name(), result, data)
			break
		}
	case "approval/policy":
		p.attended = new(data.Get("policy").Text() != "never")
	case "approval/asked":
		const maxAsked = 1024
		if len(p.asked) == maxAsked {
			clear(p.asked)
		}
		p.asked[data.Get("id").Name()] = data.Get("callId").Name()
	case "approval/decided":
		p.decided(p.asked[data.Get("id").Name()], data.Get("outcome").Text())
	}
}

// budgetLine returns what the host says of files that did not fit. It comes before any file's text.
func budgetLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimPrefix(text, "<system-reminder>\n"), "\n")
	if !strings.HasPrefix(line, "Workspace instruction budget ") {
		return ""
	}
	return line
}

func (p *logParser) begin(id, tool, arguments transcript.JSON) {
	arguments = arguments.Checked()
	p.Begin(ToolCall(id.Name(), tool.Name(), arguments.Parsed()), arguments.Get("workdir").Text())
}

// decided notes a refusal. The call stays open, as the host goes on to write its result.
func (p *logParser) decided(id, outcome string) {
	switch call := p.Open(id); {
	case call == nil, strings.HasPrefix(outcome, "allowed"):
	case outcome != "rejected":
		call.Result = transcript.Refused(events.RefusedByHost)
	case p.attended == nil && p.Resumed:
		p.Rewind()
	case p.attended != nil && !*p.attended:
		call.Result = transcript.Refused(events.RefusedByHost)
	default:
		call.Result = transcript.Refused(events.RefusedByPerson)
	}
}

// end reads a result. The log lacks the tool's own value, so a command's end is read from the marks that close its text.
func (p *logParser) end(id string, result, data transcript.JSON) {
	call := p.Open(id)
	if call == nil {
		return
	}
	done := events.CallResult{Outcome: events.Succeeded}
	switch {
	case call.Result.Outcome == events.Denied:
		done = call.Result
	case data.Get("error", "code").Text() == "ABORTED":
		done.Outcome = events.Interrupted
	case result.Get("isError").True():
		// Another plugin's denial looks like any other error.
		if done.Outcome = events.Failed; strings.HasPrefix(result.Get("content").FirstText(), "Error: wakebook blocked") {
			done = transcript.Refused(events.RefusedByHook)
		}
	case call.Kind == "bash" || call.Kind == "pwsh":
		last := result.Get("content").LastLine()
		number, said := strings.CutPrefix(last, "[exit code: ")
		if code, err := strconv.Atoi(strings.TrimSuffix(number, "]")); said && err == nil {
			done = transcript.Exited(code)
		} else if strings.HasPrefix(last, "[killed by signal") || strings.HasPrefix(last, "[timed out after") {
			done.Outcome = events.Interrupted
		}
	}
	p.End(id, done)
}
