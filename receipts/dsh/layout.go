package dsh

import (
	"cmp"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"wakebook/receipts/transcript"
)

// Home implements transcript.Layout. The host expands a leading "~" itself.
func (Host) Home(getenv func(string) string, home string) string {
	dir := cmp.Or(getenv("DSH_HOME"), "~/.dsh")
	if dir == "~" || strings.HasPrefix(filepath.ToSlash(dir), "~/") {
		return filepath.Join(home, dir[1:])
	}
	return filepath.Clean(dir)
}

// SessionData implements transcript.Layout.
func (Host) SessionData() []string {
	return []string{"sessions", "attachments", RegistryFile, CacheFile}
}

// Owned implements transcript.Layout.
func (Host) Owned(name string, head *transcript.Head) []string {
	parts, id := strings.Split(name, "/"), cmp.Or(head.Subagent, head.Session)
	if len(parts) != 4 || parts[0] != "sessions" || parts[2] != id || !transcript.PlainID(id) || !strings.HasPrefix(parts[3], "session.") {
		return nil
	}
	return []string{path.Dir(name)}
}

// Index implements transcript.Layout.
func (Host) Index(home string) (transcript.Index, error) {
	registry, err := ReadRegistry(home)
	if err != nil {
		return transcript.Index{}, err
	}
	index, all := transcript.Index{Archived: map[string]bool{}}, map[string]bool{}
	for _, id := range registry.archived {
		index.Archived[id], all[id] = true, true
	}
	for _, w := range registry.workspaces {
		for _, id := range w.sessions {
			all[id] = true
		}
	}
	index.Registered = slices.Sorted(maps.Keys(all))
	return index, nil
}

// Said implements transcript.Layout.
func (Host) Said(line transcript.Object) transcript.Saying {
	switch data := line.Get("data"); line.Get("type").Text() {
	case "session/title":
		return transcript.Saying{Role: transcript.Title, Text: data.Get("title").Text()}
	case "user/message":
		if data.Get("source", "kind").Text() == "user" {
			return transcript.Saying{Role: transcript.Person, Text: transcript.Prose(data.Get("content"))}
		}
	case "assistant/message":
		return transcript.Saying{Role: transcript.Model, Text: transcript.Prose(data.Get("message", "content"))}
	}
	return transcript.Saying{}
}

// WriterLock returns the file on which later versions of the host hold a lock while they write a log.
func WriterLock(log string) string { return filepath.Join(filepath.Dir(log), "session.lock") }

// IsCommand reports whether a process's arguments are those of the host.
func IsCommand(args []string) bool {
	base := func(arg string) string {
		return strings.TrimSuffix(strings.ToLower(arg[strings.LastIndexAny(arg, `/\`)+1:]), ".exe")
	}
	if len(args) == 0 || !slices.Contains([]string{"node", "nodejs", "bun", "dsh"}, base(args[0])) {
		return false
	}
	script := slices.IndexFunc(args[1:], func(arg string) bool { return !strings.HasPrefix(arg, "-") })
	return base(args[0]) == "dsh" || script >= 0 && base(args[1+script]) == "dsh" ||
		slices.ContainsFunc(args, func(arg string) bool {
			return strings.Contains(strings.ReplaceAll(arg, `\`, "/"), "@deepseek-ai/dsh/")
		})
}
