package clitest

import (
	"bytes"
	"crypto/sha1"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/klauspost/compress/zstd"
)

// logPlanted is in every prompt, output and instruction of the logs below, and must reach no store.
const logPlanted = "marmalade-lighthouse"

// hostLog builds a session's log as one of the hosts writes it.
type hostLog struct {
	*rig
	id, agent, file string
	lines           []string
	now             time.Time
}

func (r *rig) hostLog(id string, place ...string) *hostLog {
	return &hostLog{rig: r, id: id, file: filepath.Join(append([]string{r.home}, place...)...), now: time.Date(2025, 5, 6, 7, 0, 0, 0, time.UTC)}
}

func (l *hostLog) add(line object) *hostLog {
	l.lines = append(l.lines, toJSON(line)+"\n")
	l.now = l.now.Add(time.Second)
	return l
}

// save writes the log, with a zstd frame for each line if its name asks for that.
func (l *hostLog) save() *hostLog {
	var all bytes.Buffer
	encoder, err := zstd.NewWriter(nil)
	must(l.t, err)
	for _, line := range l.lines {
		if strings.Contains(filepath.Ext(l.file), "zst") {
			line = string(encoder.EncodeAll([]byte(line), nil))
		}
		all.WriteString(line)
	}
	l.write(l.file, all.String())
	return l
}

func (r *rig) claudeLog(id string) *hostLog {
	l := r.hostLog(id, ".claude", "projects", "-project", id+".jsonl").add(object{"type": "something-new", "sessionId": id})
	return l.claude("user", object{"message": object{"content": logPlanted}})
}

func (l *hostLog) claude(kind string, line object) *hostLog {
	line["type"], line["sessionId"], line["cwd"], line["timestamp"], line["uuid"] = kind, l.id, l.workspace, l.now, fmt.Sprint("u", len(l.lines))
	if l.agent != "" {
		line["agentId"] = l.agent
	}
	return l.add(line)
}

func (l *hostLog) claudeLoads(names ...string) *hostLog {
	var files []object
	for _, name := range names {
		files = append(files, object{"path": l.path(name), "type": "Project", "content": logPlanted})
	}
	return l.claude("attachment", object{"attachment": object{"type": "instructions", "files": files}})
}

func (l *hostLog) claudeCall(id, command string) *hostLog {
	return l.claude("assistant", object{"message": object{"content": []object{
		{"type": "text", "text": logPlanted}, {"type": "tool_use", "id": id, "name": "Bash", "input": object{"command": command, "description": logPlanted}},
	}}})
}

func (l *hostLog) claudeResult(id, failure string) *hostLog {
	return l.claude("user", object{"message": object{"content": []object{{"type": "tool_result", "tool_use_id": id, "content": failure + "\n" + logPlanted, "is_error": failure != ""}}}})
}

func (r *rig) codexLog(id string, meta object) *hostLog {
	meta["id"], meta["cwd"], meta["cli_version"] = id, r.dir, "0.177.4"
	return r.hostLog(id, ".codex", "sessions", "2025", "rollout-"+id+".jsonl").codex("session_meta", meta)
}

func (l *hostLog) codex(kind string, payload object) *hostLog {
	return l.add(object{"timestamp": l.now, "ordinal": len(l.lines), "type": kind, "payload": payload})
}

func (l *hostLog) codexText(text string) *hostLog {
	return l.codex("world_state", object{"state": object{"agents_md": object{"directory": l.dir, "text": text}}})
}

func (l *hostLog) codexCall(id, command, output string) *hostLog {
	l.codex("response_item", object{"type": "function_call", "name": "exec_command", "call_id": id, "arguments": toJSON(object{"cmd": command})})
	return l.codex("response_item", object{"type": "function_call_output", "call_id": id, "output": output + "\nOutput:\n" + logPlanted})
}

func (r *rig) dshLog(id string, header object) *hostLog {
	l := r.hostLog(id, ".dsh", "sessions", "--project--", id, "session.jsonl.zstd")
	header["type"], header["id"], header["cwd"], header["createdAt"] = "session", id, r.workspace, l.now.UnixMilli()
	if header["version"] == nil {
		header["version"] = 0
	}
	return l.add(header)
}

func (l *hostLog) dsh(kind string, data object) *hostLog {
	return l.add(object{"type": kind, "seq": len(l.lines) - 1, "time": l.now.UnixMilli(), "data": data})
}

// dshLoads takes changes as "action path content".
func (l *hostLog) dshLoads(baseline bool, lead string, changes ...string) *hostLog {
	var list []object
	for _, change := range changes {
		words := strings.Fields(change)
		list = append(list, object{"action": words[0], "path": words[1], "scope": ".\x00" + words[1]})
		if len(words) > 2 {
			list[len(list)-1]["digest"] = logDigest(words[2])
		}
	}
	source := object{"kind": "agent-instructions", "baseline": baseline, "changes": list}
	l.dsh("agent/inbox/spliced", object{"inserted": []object{{"source": source}}})
	return l.dsh("user/message", object{"source": source, "content": []object{{"type": "text", "text": "<system-reminder>\n" + lead + "\n\n" + logPlanted}}})
}

func (l *hostLog) dshCall(id, command, output string) *hostLog {
	l.dsh("tool/call", object{"callId": id, "name": "bash", "arguments": toJSON(object{"command": command})})
	content := []object{{"content": []object{{"type": "text", "text": logPlanted + "\n" + output}}}}
	return l.dsh("tool/result", object{"message": object{"source": object{"callId": id}, "content": content}})
}

func logDigest(text string) string { return fmt.Sprintf("%x", sha1.Sum([]byte(text))) }

type sessionsImported struct{ Imported, Duplicates, Malformed, Calls, Amended, Receipts, Forgotten, Torn int }

func (r *rig) importSessions(args ...string) sessionsImported {
	r.t.Helper()
	return decode[sessionsImported](r.t, r.run(append([]string{"import", "sessions", "--json"}, args...)...))
}

func (r *rig) wantImport(want sessionsImported, args ...string) {
	r.t.Helper()
	if got := r.importSessions(args...); got != want {
		r.t.Errorf("import sessions %q gave %+v, want %+v", args, got, want)
	}
}

type receiptLine struct {
	Session, Subagent, Scope, Path, Action, Digest, Evidence, Budget, Reason string
	Seq, Event, Bytes, Kept                                                  int
	Baseline, Delivered, Unconfirmed                                         bool
}

func (r *rig) receiptLines(args ...string) []receiptLine {
	r.t.Helper()
	return decodeLines[receiptLine](r.t, r.run(append([]string{"receipts", "--json"}, args...)...))
}

// wantReceipts compares each receipt's subagent, action, path and marks, with "; " between receipts.
func (r *rig) wantReceipts(want string, args ...string) []receiptLine {
	r.t.Helper()
	lines := r.receiptLines(args...)
	var got []string
	for _, l := range lines {
		path := filepath.ToSlash(strings.TrimPrefix(strings.TrimPrefix(l.Path, r.workspace+string(filepath.Separator)), r.home))
		words := []string{l.Subagent, l.Action, path, l.Budget}
		if l.Unconfirmed {
			words = append(words, "unconfirmed")
		}
		if l.Reason == "unmatched" {
			words = append(words, l.Reason)
		}
		got = append(got, strings.Join(strings.Fields(strings.Join(words, " ")), " "))
	}
	if strings.Join(got, "; ") != want {
		r.t.Fatalf("receipts %q:\n got %s\nwant %s", args, strings.Join(got, "; "), want)
	}
	return lines
}
