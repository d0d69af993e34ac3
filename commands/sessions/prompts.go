package sessions

import (
	"bufio"
	"os"
	"path/filepath"

	"github.com/tidwall/gjson"
)

// notePrompts tells the person if the host's list of typed prompts has some of the session's. That list is every
// session's, and a running host may be adding to it, so it is never rewritten.
func (j *job) notePrompts() {
	file := filepath.Join(j.s.site.Dir, "history.jsonl")
	if j.hunt.prompted == nil {
		j.hunt.prompted = map[string]map[string]bool{}
	}
	if j.hunt.prompted[file] == nil {
		j.hunt.prompted[file] = sessionsIn(file)
	}
	if j.hunt.prompted[file][j.s.ID] {
		j.note("the prompts that you typed stay in %s, which all sessions share; remove the lines with this session's ID while the host is not running", file)
	}
}

// sessionsIn returns the sessions that the lines of a list of prompts name, as Claude Code or Codex spells the field.
func sessionsIn(file string) map[string]bool {
	ids := map[string]bool{}
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return ids
	}
	f, err := os.Open(file)
	if err != nil {
		return ids
	}
	defer f.Close()
	const longestLine = 64 << 20
	lines := bufio.NewScanner(f)
	for lines.Buffer(nil, longestLine); lines.Scan(); {
		for _, id := range gjson.GetManyBytes(lines.Bytes(), "sessionId", "session_id") {
			ids[id.Str] = true
		}
	}
	return ids
}
