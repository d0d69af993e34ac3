package codex

import (
	"math"
	"path"
	"path/filepath"
	"strings"

	"wakebook/receipts/transcript"
)

const archiveFolder = "archived_sessions"

// Home implements transcript.Layout.
func (Host) Home(getenv func(string) string, _ string) string { return Home(getenv) }

// SessionData implements transcript.Layout. The host builds its databases again from the logs.
func (Host) SessionData() []string {
	return []string{"sessions", archiveFolder, "session_index.jsonl", "history.jsonl"}
}

// Thread returns the ID by which the host's commands know a log.
func Thread(head *transcript.Head) string {
	if head.Subagent != "" {
		return head.Subagent
	}
	return head.Session
}

// Owned implements transcript.Layout.
func (Host) Owned(name string, head *transcript.Head) []string {
	top, _, _ := strings.Cut(name, "/")
	plain, id := strings.TrimSuffix(name, ".zst"), Thread(head)
	if top != "sessions" && top != archiveFolder || !transcript.PlainID(id) ||
		!strings.HasPrefix(path.Base(plain), "rollout-") || !strings.HasSuffix(plain, "-"+id+".jsonl") {
		return nil
	}
	return []string{plain, plain + ".zst"}
}

// Index implements transcript.Layout.
func (Host) Index(string) (transcript.Index, error) {
	return transcript.Index{ArchiveFolder: archiveFolder}, nil
}

// Titles returns the names that sessions were given. The logs do not have them.
func (Host) Titles(home string) map[string]string {
	titles := map[string]string{}
	// Without the file, no session has a name.
	_ = transcript.Skim(filepath.Join(home, "session_index.jsonl"), math.MaxInt64, 0, func(line transcript.Object) {
		titles[line.Get("id").Name()] = strings.Clone(line.Get("thread_name").Text())
	})
	return titles
}

// Said implements transcript.Layout.
func (Host) Said(line transcript.Object) transcript.Saying {
	message := line.Get("payload")
	if line.Get("type").Text() != "response_item" || message.Get("type").Text() != "message" {
		return transcript.Saying{}
	}
	role, text := message.Get("role").Text(), transcript.Prose(message.Get("content"))
	if role == transcript.Model || role == transcript.Person && !injected(text) {
		return transcript.Saying{Role: role, Text: text}
	}
	return transcript.Saying{}
}

// injected reports whether a message in the person's role is the host's own.
func injected(text string) bool {
	for _, start := range [...]string{"# AGENTS.md instructions", "<environment_context>", "<user_instructions>", "<turn_aborted>", "<subagent_notification>", "<skill>"} {
		if strings.HasPrefix(text, start) {
			return true
		}
	}
	return false
}

// WriterLock returns the file on which the host holds a lock while it has a thread open.
func WriterLock(home, thread string) string {
	return filepath.Join(home, "thread-writer-locks", thread+".lock")
}
