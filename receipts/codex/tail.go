package codex

import (
	"bytes"
	"os"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"wakebook/events"
	"wakebook/receipts"
)

// tailBytes is how much of a transcript a hook reads.
const tailBytes = 512 << 10

// scriptedPrefix begins the ID of a call that the model's JavaScript made.
const scriptedPrefix = "exec-"

// A tail is the end of a session's transcript, which has what the host leaves out
// of its payloads. It is read when first needed, and is empty if it cannot be.
type tail struct {
	path string
	text []byte
	read bool
}

func (t *tail) bytes() []byte {
	if t.read {
		return t.text
	}
	t.read = true
	info, err := os.Stat(t.path)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	f, err := os.Open(t.path)
	if err != nil {
		return nil
	}
	defer f.Close()
	t.text = make([]byte, min(info.Size(), tailBytes))
	n, _ := f.ReadAt(t.text, info.Size()-int64(len(t.text))) // what was read will do
	t.text = t.text[:n]
	return t.text
}

// last returns the latest record that holds mark and whose payload has one of the types.
// Each mark has quotes in it, so the text of a string, where they are escaped, cannot match.
func (t *tail) last(mark string, types ...string) gjson.Result {
	for text := t.bytes(); ; {
		at := bytes.LastIndex(text, []byte(mark))
		if at < 0 {
			return gjson.Result{}
		}
		start := bytes.LastIndexByte(text[:at], '\n') + 1
		line, _, whole := bytes.Cut(text[start:], []byte{'\n'})
		if whole && bytes.HasPrefix(line, []byte(`{"timestamp"`)) {
			kind := gjson.GetBytes(line, "payload.type").Str
			for _, wanted := range types {
				if kind == wanted {
					return gjson.ParseBytes(line)
				}
			}
		}
		text = text[:start]
	}
}

// launch returns the shell that a command asked for, and whether it may have a terminal to be typed into.
func (t *tail) launch(id string) (shell string, terminal bool) {
	if !strings.HasPrefix(id, scriptedPrefix) {
		arguments := t.last(`"call_id":"`+id+`"`, "function_call").Get("payload.arguments")
		in := receipts.FieldsOf(gjson.Parse(arguments.Str))
		return in.Text("shell"), !arguments.Exists() || in["tty"].Bool()
	}
	script := t.last(`"name":"exec"`, "custom_tool_call").Get("payload.input").Str
	return scriptedShell(script), script == "" || strings.Contains(script, "tty")
}

// completed fills in how a call ended, and reports whether the transcript says.
func (t *tail) completed(end *receipts.Ending) bool {
	item := t.last(`"id":"`+end.ID+`"`, "item_completed").Get("payload.item")
	switch item.Get("status").Str {
	case "completed":
		end.Outcome = events.Succeeded
	case "failed":
		end.Outcome = events.Failed
	case "declined":
		end.Outcome = events.Denied
		return true
	default:
		return false
	}
	if code := item.Get("exit_code"); code.Type == gjson.Number {
		end.ExitCode = new(int(code.Int()))
	}
	end.Took = time.Duration(item.Get("duration.secs").Int())*time.Second + time.Duration(item.Get("duration.nanos").Int())
	return true
}

// fate implements receipts.Report.Fate. The host sends no event for a patch or
// a tool that failed, a call that it refused, or a command that ends unwatched.
func (t *tail) fate(id, tool string, since time.Time) (end receipts.Ending, over bool) {
	end = receipts.Ending{Call: receipts.Call{ID: id, Tool: tool}, Inferred: true}
	if t.completed(&end) {
		return end, true
	}
	after := func(record gjson.Result) bool { return record.Get("timestamp").Time().After(since) }
	var answered bool
	if strings.HasPrefix(id, scriptedPrefix) {
		// Only the script's own result is kept. Once it is over, so is each of its calls that left nothing running.
		record := t.last(`"type":"custom_tool_call_output"`, "custom_tool_call_output")
		answered = after(record) && !strings.Contains(events.Cut(record.Get("payload.output").Raw, 200), "Script running")
		end.Background = tool == shellTool && after(t.last(`"status":"Running"`, ""))
	} else {
		output := t.last(`"call_id":"`+id+`"`, "function_call_output", "custom_tool_call_output").Get("payload.output")
		header, _, _ := strings.Cut(output.Str, "\nOutput:")
		answered, end.Background = output.Exists(), strings.Contains(header, "Process running with session ID")
		if strings.Contains(header, "Process exited with code") {
			end.Outcome = events.Ran
			return end, true
		}
	}
	end.Outcome = events.Failed
	return end, answered && !end.Background
}
