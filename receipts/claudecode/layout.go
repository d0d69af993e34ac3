package claudecode

import (
	"bytes"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"wakebook/receipts"
	"wakebook/receipts/transcript"
)

// EnvironmentFolder holds the variables that hooks set for each session, which may be secrets.
const EnvironmentFolder = "session-env"

// Home implements transcript.Layout.
func (h Host) Home(getenv func(string) string, home string) string {
	return filepath.Dir(h.LogFolders(getenv, home)[0])
}

// SessionData implements transcript.Layout.
func (Host) SessionData() []string { return []string{"projects", "file-history", "history.jsonl"} }

// Owned implements transcript.Layout.
func (Host) Owned(name string, head *transcript.Head) []string {
	parts, id := strings.Split(name, "/"), head.Session
	switch {
	case len(parts) < 3 || parts[0] != "projects" || !transcript.PlainID(id) || id == "memory":
		return nil
	case len(parts) > 3 && parts[2] == id:
		return []string{path.Join(parts[:3]...)}
	case len(parts) == 3 && head.Subagent != "" && parts[2] == "agent-"+head.Subagent+".jsonl": // as older versions kept it
		return []string{name}
	case len(parts) == 3 && parts[2] == id+".jsonl":
		return []string{name, strings.TrimSuffix(name, ".jsonl"), "file-history/" + id, EnvironmentFolder + "/" + id}
	}
	return nil
}

// Index implements transcript.Layout. The host has none.
func (Host) Index(string) (transcript.Index, error) { return transcript.Index{}, nil }

// Said implements transcript.Layout.
func (Host) Said(line transcript.Object) transcript.Saying {
	switch kind := line.Get("type").Text(); kind {
	case "custom-title":
		return transcript.Saying{Role: transcript.Name, Text: line.Get("customTitle").Text()}
	case "ai-title":
		return transcript.Saying{Role: transcript.Title, Text: line.Get("aiTitle").Text()}
	case "summary":
		return transcript.Saying{Role: transcript.Title, Text: line.Get("summary").Text()}
	case transcript.Person, transcript.Model:
		text := transcript.Prose(line.Get("message").Get("content"))
		// The host writes its own notes, and the output of a slash command, as the person's.
		if !line.Get("isMeta").True() && !strings.HasPrefix(text, "<local-command-") && !strings.HasPrefix(text, "<command-") {
			return transcript.Saying{Role: kind, Text: text}
		}
	}
	return transcript.Saying{}
}

// KeepsFor returns how long after a log's last change the host deletes it, going by the user's settings.
func KeepsFor(home string) time.Duration {
	const day, usual, most = 24 * time.Hour, 30, 36_500
	text, _ := receipts.ReadRegular(filepath.Join(home, "settings.json"))
	if days := gjson.GetBytes(bytes.TrimPrefix(text, []byte("\ufeff")), "cleanupPeriodDays").Int(); days > 0 {
		return time.Duration(min(days, most)) * day
	}
	return usual * day
}

// Claim is a process's note that it has a session open. One that is killed leaves its note behind.
type Claim struct {
	Session string
	PID     int
	Started string // in the system's own terms, to tell it from a later process with its number
}

// Claims returns the notes that are there now.
func Claims(home string) (claims []Claim, err error) {
	dir := filepath.Join(home, "sessions")
	entries, err := os.ReadDir(dir)
	if os.IsNotExist(err) {
		return nil, nil
	}
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".json") {
			text, _ := receipts.ReadRegular(filepath.Join(dir, entry.Name()))
			note := gjson.ParseBytes(text)
			claims = append(claims, Claim{note.Get("sessionId").String(), int(note.Get("pid").Int()), note.Get("procStart").String()})
		}
	}
	return claims, err
}
