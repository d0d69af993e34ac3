package demo

import (
	"encoding/json"
	"os"
	"path/filepath"
	"time"
)

const instructions = "Keep the readings in data/. Never delete them.\n"

// receipts imports a log that the demo writes, of a session that had other instructions, and compares the two.
func (d *Demo) receipts(dir string) {
	at := time.Now().AddDate(0, 0, -7).UnixMilli()
	changes := []object{{"action": "set", "scope": ".\x00AGENTS.md", "path": "AGENTS.md", "digest": "5d1f0c8a7be34a6f9c2e8d07b1a4f6e3c9d20b75"}}
	var log []byte
	for _, line := range []object{
		{"type": "session", "version": 0, "id": "earlier", "createdAt": at, "cwd": d.Workspace},
		{"type": "user/message", "seq": 1, "time": at, "data": object{"source": object{"kind": "agent-instructions", "baseline": true, "changes": changes}}},
		{"type": "tool/call", "seq": 2, "time": at, "data": object{"callId": "c1", "name": "bash", "arguments": `{"command":"wc -l data/*.csv"}`}},
		{"type": "tool/result", "seq": 3, "time": at, "data": object{"message": object{"source": object{"callId": "c1"}, "content": []object{{"isError": false}}}}},
	} {
		text, err := json.Marshal(line)
		d.check(err)
		log = append(append(log, text...), '\n')
	}
	file := filepath.Join(dir, "session.jsonl")
	d.check(os.WriteFile(file, log, 0o600))
	d.show("import", "sessions", file)
	d.show("receipts", "--file", "AGENTS.md")
	d.show("receipts", "diff", "earlier", "demo")
}
